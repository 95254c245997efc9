//! A notebook as a script, with its outputs cut short.

use std::fmt::Write;

use serde_json::Value;

use super::{CELL_MARK, OUTPUT_MARK, joined};
use crate::Unreadable;

/// How many lines are shown from each end of a cell's output.
const END_LINES: usize = 20;
const LINE_BYTES: usize = 300;

pub fn render(bytes: &[u8]) -> Result<String, Unreadable> {
    let notebook: Value = serde_json::from_slice(bytes).map_err(Unreadable::damaged)?;
    let cells = notebook["cells"]
        .as_array()
        .ok_or("it has no list of cells")?;
    let mut text = String::new();
    for cell in cells {
        text += &heading(cell);
        text.extend([&joined(&cell["source"]), "\n"]);
        let output: String = cell["outputs"]
            .as_array()
            .into_iter()
            .flatten()
            .map(output)
            .collect();
        let lines: Vec<&str> = output.lines().collect();
        let hidden = END_LINES..lines.len().saturating_sub(END_LINES);
        for (index, line) in lines.iter().enumerate() {
            if !hidden.contains(&index) {
                let line = as_on_screen(line);
                let end = line.floor_char_boundary(LINE_BYTES);
                let _ = writeln!(
                    text,
                    "{OUTPUT_MARK} {}{}",
                    &line[..end],
                    if end < line.len() { "…" } else { "" }
                );
            } else if index == hidden.start {
                let _ = writeln!(text, "{OUTPUT_MARK} [{} lines are left out.]", hidden.len());
            }
        }
        text.push('\n');
    }
    Ok(text)
}

/// The line above a cell. It has no number, or one new cell would show in a diff as a change to all that follow.
pub fn heading(cell: &Value) -> String {
    match cell["cell_type"].as_str() {
        Some(kind) if kind != "code" => format!("{CELL_MARK} [{kind}]\n"),
        _ => format!("{CELL_MARK}\n"),
    }
}

fn output(output: &Value) -> String {
    let data = output["data"].as_object();
    let kinds = || data.into_iter().flat_map(|data| data.keys());
    let text = if let Some(image) = kinds().find(|kind| kind.starts_with("image/")) {
        format!("[{image}]")
    } else if let Some(text) = ["text/markdown", "text/plain"]
        .iter()
        .find_map(|kind| data?.get(*kind))
    {
        joined(text)
    } else if let Some(kind) = kinds().next() {
        format!("[{kind}]")
    } else if let Some(name) = output["ename"].as_str() {
        let frames = output["traceback"]
            .as_array()
            .filter(|frames| !frames.is_empty());
        frames.map_or_else(
            || format!("{name}: {}", joined(&output["evalue"])),
            |frames| frames.iter().map(|frame| joined(frame) + "\n").collect(),
        )
    } else {
        joined(&output["text"])
    };
    format!("{}\n", text.trim_end())
}

/// Leaves out colours, and all but the last frame of a progress bar.
fn as_on_screen(line: &str) -> String {
    let last = line
        .rsplit('\r')
        .find(|frame| !frame.is_empty())
        .unwrap_or_default();
    let mut pieces = last.split("\u{1b}[");
    let first = pieces.next();
    let after_codes =
        pieces.filter_map(|piece| Some(piece.split_once(|c: char| c.is_ascii_alphabetic())?.1));
    first.into_iter().chain(after_codes).collect()
}
