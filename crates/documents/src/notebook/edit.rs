//! Makes an edit of a notebook's cells in its JSON. The cells that it does not touch keep their bytes.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    ops::Range,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, ser::PrettyFormatter, value::RawValue};

use super::{CELL_MARK, OUTPUT_MARK, joined, render::heading};

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: &'a RawValue,
    #[serde(default)]
    nbformat_minor: u32,
}

/// Replaces `old` with `new` in the cells as `read` shows them. Gives the new file and the number of places, or the reason to
/// refuse. Gives `None` if this is no notebook, or if `old` is a piece of its JSON and of no cell.
pub fn edit(
    file: &[u8],
    old: &str,
    new: &str,
    all: bool,
) -> Option<Result<(Vec<u8>, usize), &'static str>> {
    let file = str::from_utf8(file)
        .ok()
        .filter(|_| !old.is_empty() && old != new)?;
    let notebook: Notebook = serde_json::from_str(file).ok()?;
    let raw: Vec<&RawValue> = serde_json::from_str(notebook.cells.get()).ok()?;
    let cells: Vec<Value> = serde_json::from_str(notebook.cells.get())
        .ok()
        .filter(|cells: &Vec<Value>| cells.iter().all(Value::is_object))?;
    let shown: Vec<String> = cells
        .iter()
        .map(|cell| format!("{}{}\n\n", heading(cell), joined(&cell["source"])))
        .collect();
    let script = shown.concat();
    // Outputs are not part of the script, but an agent that quotes across a cell's end quotes them too.
    let (plain_old, plain_new) = match script.contains(old) {
        true => (old.to_owned(), new.to_owned()),
        false => (without_outputs(old), without_outputs(new)),
    };
    let places: Vec<usize> = script.match_indices(&plain_old).map(|(at, _)| at).collect();
    if plain_old.trim().is_empty() || plain_old == plain_new {
        return Some(Err("a cell's output changes only by running it"));
    } else if places.is_empty() && file.contains(old) {
        return None;
    } else if places.is_empty() {
        return Some(Err(
            "`old` is in none of its cells; read it and quote the text exactly, with its whitespace",
        ));
    } else if places.len() > 1 && !all {
        return Some(Err(
            "`old` occurs more than once; quote more of the text around it, or set `all`",
        ));
    }

    let style = Style::of(file);
    let mut written = Vec::new();
    let (mut next, mut start) = (0, 0);
    while next < cells.len() {
        // The cells that one place reaches into are edited together.
        let first = next;
        let mut end = start;
        while next == first
            || places
                .iter()
                .any(|&at| at < end && end < at + plain_old.len())
        {
            end += shown[next].len();
            next += 1;
        }
        let before = &script[start..end];
        let after = before.replace(&plain_old, &plain_new);
        if after == before {
            written.push(raw[first].get().to_owned());
        } else {
            let rebuilt = rebuild(&cells[first..next], &after, notebook.nbformat_minor >= 5);
            written.extend(rebuilt.iter().map(|cell| style.cell(cell)));
        }
        start = end;
    }
    let Range { start, end } = place_in(file, notebook.cells.get());
    let edited = [&file[..start], &style.list(&written), &file[end..]].concat();
    Some(Ok((edited.into_bytes(), places.len())))
}

fn without_outputs(text: &str) -> String {
    text.split_inclusive('\n')
        .filter(|line| !line.starts_with(OUTPUT_MARK))
        .collect()
}

fn place_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// The cells that `script` stands for, where it was made from `old`. One that is left empty is deleted.
fn rebuild(old: &[Value], script: &str, has_ids: bool) -> Vec<Value> {
    let sources: Vec<String> = old.iter().map(|cell| joined(&cell["source"])).collect();
    // A mark that is part of a cell's own text does not split it.
    let mut own_marks: HashMap<&str, usize> = HashMap::new();
    for line in sources
        .iter()
        .flat_map(|source| source.lines())
        .filter(|line| kind_of(line).is_some())
    {
        *own_marks.entry(line).or_default() += 1;
    }
    let mut pieces: Vec<(&str, String)> = Vec::new();
    for line in script.lines() {
        let own = own_marks
            .get_mut(line)
            .filter(|left| **left > 0 && !pieces.is_empty());
        match (
            kind_of(line).filter(|_| own.map(|left| *left -= 1).is_none()),
            pieces.last_mut(),
        ) {
            (Some(kind), _) => pieces.push((kind, String::new())),
            (None, Some((_, source))) => source.extend([line, "\n"]),
            (None, None) => pieces.push((
                old[0]["cell_type"].as_str().unwrap_or("code"),
                format!("{line}\n"),
            )),
        }
    }
    pieces.retain(|(_, source)| !source.trim().is_empty());

    // A cell that reads as before is that cell, outputs and all. The others take over what is left, in order.
    let is_same = |index: usize, (kind, source): &(&str, String)| {
        old[index]["cell_type"] == *kind && sources[index].trim_end() == source.trim_end()
    };
    let mut left: Vec<usize> = (0..old.len()).collect();
    let mut take = |wanted: &dyn Fn(usize) -> bool| {
        Some(&old[left.remove(left.iter().position(|&index| wanted(index))?)])
    };
    let same: Vec<_> = pieces
        .iter()
        .map(|piece| take(&|index| is_same(index, piece)))
        .collect();
    let cell = |((kind, source), same): (&(&str, String), Option<&Value>)| {
        same.cloned().unwrap_or_else(|| {
            let earlier = take(&|index| old[index]["cell_type"] == *kind);
            let mut cell = earlier.cloned().unwrap_or_else(|| new_cell(kind, has_ids));
            cell["source"] = source
                .trim_end_matches('\n')
                .split_inclusive('\n')
                .collect();
            // What the old code printed would pass for the result of the new.
            if *kind == "code" {
                cell["execution_count"] = Value::Null;
                cell["outputs"] = json!([]);
            }
            cell
        })
    };
    pieces.iter().zip(same).map(cell).collect()
}

fn kind_of(line: &str) -> Option<&'static str> {
    match line.strip_prefix(CELL_MARK)?.trim() {
        "" | "[code]" => Some("code"),
        "[markdown]" => Some("markdown"),
        "[raw]" => Some("raw"),
        _ => None,
    }
}

fn new_cell(kind: &str, has_ids: bool) -> Value {
    let mut cell = json!({ "cell_type": kind, "metadata": {}, "source": [] });
    if kind == "code" {
        cell["execution_count"] = Value::Null;
        cell["outputs"] = json!([]);
    }
    if has_ids {
        cell["id"] = format!("{:016x}", RandomState::new().hash_one(kind)).into();
    }
    cell.sort_all_objects();
    cell
}

/// How a file lays out its JSON.
struct Style<'a> {
    /// Empty if it is all on one line.
    line_end: &'a str,
    indent: &'a str,
}

impl<'a> Style<'a> {
    fn of(file: &'a str) -> Self {
        let inside = file.trim_start().trim_start_matches('{');
        let space = &inside[..inside.len() - inside.trim_start().len()];
        let (line_end, indent) = space.split_at(space.rfind('\n').map_or(0, |end| end + 1));
        Self { line_end, indent }
    }

    fn line(&self, depth: usize) -> String {
        format!("{}{}", self.line_end, self.indent.repeat(depth))
    }

    fn cell(&self, cell: &Value) -> String {
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent.as_bytes());
        cell.serialize(&mut serde_json::Serializer::with_formatter(
            &mut bytes, formatter,
        ))
        .expect("it is JSON already");
        String::from_utf8_lossy(&bytes).replace('\n', &self.line(2))
    }

    fn list(&self, cells: &[String]) -> String {
        let line = self.line(2);
        format!(
            "[{line}{}{}]",
            cells.join(&format!(",{line}")),
            self.line(1)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notebook::render;

    fn notebook() -> String {
        let code = |source: Value, output: &str| {
            let outputs = json!([{ "output_type": "stream", "text": [output] }]);
            json!({ "cell_type": "code", "execution_count": 1, "outputs": outputs, "source": source })
        };
        let cells = [
            code(json!(["a = \"一\"\n", "print(a)"]), "一\n"),
            code(json!("print(2)"), "2\n"),
        ];
        serde_json::to_string_pretty(&json!({ "cells": cells, "nbformat_minor": 5 })).unwrap()
    }

    fn edited(old: &str, new: &str) -> String {
        match edit(notebook().as_bytes(), old, new, false).unwrap() {
            Ok((file, _)) => render(&file).unwrap(),
            Err(refusal) => refusal.to_owned(),
        }
    }

    const FIRST: &str = "# %%\na = \"一\"\nprint(a)\n#> 一\n\n";
    const SECOND: &str = "# %%\nprint(2)\n#> 2\n\n";

    #[test]
    fn an_edited_cell_loses_its_output_and_the_others_keep_theirs() {
        assert_eq!(
            edited("\"一\"\nprint(a)", "\"二\""),
            format!("# %%\na = \"二\"\n\n{SECOND}")
        );
    }

    #[test]
    fn a_mark_adds_a_cell() {
        let expected = format!("{FIRST}# %% [markdown]\nNote\n\n{SECOND}");
        assert_eq!(
            edited("print(a)", "print(a)\n# %% [markdown]\nNote"),
            expected
        );
        assert_eq!(
            edited(
                "#> 一\n\n# %%\nprint(2)",
                "#> 一\n\n# %% [markdown]\nNote\n\n# %%\nprint(2)"
            ),
            expected
        );
    }

    #[test]
    fn a_cell_that_is_emptied_or_quoted_whole_is_deleted() {
        assert_eq!(edited("print(2)", ""), FIRST);
        assert_eq!(edited(FIRST, ""), SECOND);
    }

    #[test]
    fn the_file_keeps_its_layout() {
        let (file, _) = edit(notebook().as_bytes(), "print(a)", "print(b)", false)
            .unwrap()
            .unwrap();
        let parsed: Value = serde_json::from_slice(&file).unwrap();
        assert_eq!(
            String::from_utf8(file).unwrap(),
            serde_json::to_string_pretty(&parsed).unwrap()
        );
    }

    #[test]
    fn what_is_not_one_place_in_the_cells_is_refused_or_left_to_an_edit_of_the_json() {
        assert!(edited("print", "show").contains("more than once"));
        assert!(edited("absent", "x").contains("none of its cells"));
        assert!(edited("#> 2", "#> 3").contains("only by running"));
        assert!(edit(notebook().as_bytes(), "nbformat_minor", "x", false).is_none());
    }
}
