//! Markdown tables.

/// The first row is the head. An empty line follows the table.
pub fn markdown(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut text = String::new();
    for (index, cells) in rows.iter().enumerate().filter(|_| width > 0) {
        write_row(
            &mut text,
            (0..width).map(|column| cells.get(column).map_or("", |cell| cell)),
        );
        if index == 0 {
            write_rule(&mut text, width);
        }
    }
    text + "\n"
}

pub fn write_row(text: &mut String, cells: impl IntoIterator<Item = impl AsRef<str>>) {
    for cell in cells {
        *text += "| ";
        let lines = cell
            .as_ref()
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        for (index, line) in lines.enumerate() {
            text.extend([
                if index > 0 { "<br>" } else { "" },
                &line.replace('|', "\\|"),
            ]);
        }
        text.push(' ');
    }
    *text += "|\n";
}

pub fn write_rule(text: &mut String, width: usize) {
    text.extend(["|---".repeat(width).as_str(), "|\n"]);
}
