//! Writing to the terminal. Control characters from models, tools and files are escaped, and a closed pipe is not an
//! error.

use std::{
    borrow::Cow,
    io::{IsTerminal, Write},
};

use depute::{
    core::{message::Usage, settings::Language},
    tr,
};

/// `text` with its control characters made visible, apart from line ends and tabs.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let picture = |c: char| {
        char::from_u32(0x2400 + c as u32)
            .filter(|_| c < ' ')
            .unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    text.replace("\r\n", "\n")
        .chars()
        .map(|c| if is_active(c) { picture(c) } else { c })
        .collect()
}

/// Text for standard output.
pub fn text(text: &str) {
    write(&escape_controls(text));
}

/// A line for standard output.
pub fn line(line: &str) {
    text(&format!("{line}\n"));
}

/// Output that a program may need byte for byte, such as a diff.
pub fn exact(content: &str) {
    if std::io::stdout().is_terminal() {
        text(content)
    } else {
        write(content)
    }
}

pub fn json(value: &impl serde::Serialize) {
    exact(&(serde_json::to_string(value).expect("the runtime's types are plain data") + "\n"));
}

fn write(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
}

/// A line for standard error.
pub fn note(line: &str) {
    let _ = std::io::stderr().write_all(format!("{}\n", escape_controls(line)).as_bytes());
}

/// Rows whose columns line up, also with Chinese in them.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| console::measure_text_width(cell))
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let render = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(render).collect()
}

/// Such as `850`, `12.3k` or `4.1M`.
pub fn count(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        1_000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Such as `0.4s` or `3m05s`.
pub fn duration(ms: u64) -> String {
    if ms < 60_000 {
        format!("{:.1}s", ms as f64 / 1e3)
    } else {
        format!("{}m{:02}s", ms / 60_000, ms / 1_000 % 60)
    }
}

/// Tokens in and out, with cache hits and cost where there are any.
pub fn usage(usage: &Usage, language: Language) -> String {
    let input = match usage.cached {
        0 => count(usage.input),
        cached => tr!(
            language,
            "cli-input-with-cached",
            input = count(usage.input),
            cached = count(cached)
        ),
    };
    let cost = usage
        .nanodollars
        .map_or_else(String::new, |cost| format!(" ${:.4}", cost as f64 / 1e9));
    format!("↑{input} ↓{}{cost}", count(usage.output))
}

/// `word` as it must be typed in a shell.
pub fn quoted(word: &str) -> String {
    match word
        .chars()
        .all(|c| c.is_alphanumeric() || "-_.".contains(c))
    {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
