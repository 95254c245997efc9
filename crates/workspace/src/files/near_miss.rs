//! Finds what an agent probably meant by a path or a quotation that is not there.

use std::{
    fmt::Write,
    ops::{ControlFlow, Range},
};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{page::numbered, search::Scope};
use crate::{
    Error, Result, View,
    disk::names,
    workspace::{Resolved, Target},
};

/// How many files, or lines, are compared with one that is missing.
const MAX_VISITED: usize = 20_000;
/// Longer lines are too slow to compare by their characters.
const COMPARED_BYTES: usize = 200;
const SHOWN_LINES: usize = 40;
const SHOWN_BYTES: usize = 4_000;
/// A shorter line, such as a closing brace, says little about where a quotation is from.
const ANCHOR_BYTES: usize = 8;

impl View {
    /// Resolves a path at which there must be something.
    pub(super) fn resolve_existing(&self, path: &str) -> Result<Resolved> {
        let resolved = self.resolve(path)?;
        match resolved.target {
            Target::Missing => Err(self.not_found(&resolved.path)),
            _ => Ok(resolved),
        }
    }

    /// `path` is from the root.
    pub(super) fn not_found(&self, path: &str) -> Error {
        match self
            .look_alike(path)
            .or_else(|| self.only_one_ending_in(path))
        {
            Some(real) => other_exists(path, &real),
            None => Error::NotFound(path.to_owned()),
        }
    }

    /// Compilers and tests name a file from the folder of its package.
    fn only_one_ending_in(&self, path: &str) -> Option<String> {
        let ending = format!("/{path}");
        let scope = Scope {
            start: "",
            includes_ignored: false,
            misses: &|_, _| false,
        };
        let mut found = Vec::new();
        let mut visited = 0;
        self.search(&scope, &mut |_, path, _| {
            found.extend(path.ends_with(&ending).then(|| spelled_out(path)));
            visited += 1;
            Ok(if visited < MAX_VISITED && found.len() < 2 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })
        .ok()?;
        found.pop().filter(|_| found.is_empty())
    }

    /// A path that differs from this missing one only in case, Unicode form, quotes or spaces, as it must be written.
    pub(super) fn look_alike(&self, path: &str) -> Option<String> {
        let mut tree = self.tree().ok()?;
        let mut real = String::new();
        let mut rest = names::components(path).peekable();
        while let Some(name) = rest.next() {
            let name = if tree.node(name).ok()?.is_some() {
                name.to_owned()
            } else {
                let wanted = skeleton(name);
                let mut others = tree.list().ok()?.into_keys();
                others.find(|other| skeleton(other) == wanted)?
            };
            real = names::join(&real, &name);
            if self.workspace.hides(&real) {
                return None;
            }
            if rest.peek().is_some() {
                tree = tree.enter(&name).ok()?;
            }
        }
        Some(spelled_out(&real))
    }
}

pub(super) fn other_exists(missing: &str, real: &str) -> Error {
    Error::Invalid(format!("{missing} does not exist, but {real} does.").into())
}

/// A model cannot see, and so cannot copy, a narrow space or an accent that is a character of its own.
fn spelled_out(path: &str) -> String {
    let is_invisible = |c: char| c != ' ' && c.is_whitespace() || is_combining_mark(c);
    if !path.contains(is_invisible) && path.trim() == path {
        return path.to_owned();
    }
    let mut escaped = String::new();
    for c in path.chars() {
        if is_invisible(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    format!("{path} (in JSON, \"{escaped}\")")
}

/// What is left of a text without its spaces, its case, and the differences between characters that look alike.
fn skeleton(text: &str) -> String {
    let plain = |c| match c {
        '\'' | '‘' | '’' | '‚' | '“' | '”' | '„' | '«' | '»' | '「' | '」' => '"',
        '‐'..='―' | '−' => '-',
        '。' => '.',
        c => c,
    };
    text.nfkd()
        .filter(|c| {
            !c.is_whitespace() && !matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}' | '\u{ad}')
        })
        .flat_map(char::to_lowercase)
        .map(plain)
        .collect()
}

/// What to do about an `old` that is not in `text`, with the lines that were probably meant.
pub(super) fn advice(text: &str, old: &str) -> String {
    if without_numbers(old).is_some_and(|bare| text.contains(&bare)) {
        return "The numbers and bars that read puts before lines are not in the file; leave them out of `old` and `new`.".into();
    }
    let lines: Vec<&str> = text.lines().collect();
    let skeletons: Vec<String> = lines.iter().map(|line| skeleton(line)).collect();
    if let Some(place) = find_alike(&skeletons, &skeleton(old)) {
        let difference = difference(&lines[place.clone()].join("\n"), old);
        return format!(
            "This differs only in {difference}; quote it exactly:\n{}",
            show(&lines, place)
        );
    }
    match find_by_one_line(&skeletons, old).or_else(|| find_similar(&skeletons, old)) {
        Some(place) => format!("The closest text is:\n{}", show(&lines, place)),
        None => "Read the file and quote the text exactly, with its whitespace.".into(),
    }
}

fn without_numbers(old: &str) -> Option<String> {
    let bare = |line| {
        let (number, rest) = str::split_once(line, '|')?;
        number.trim_start().parse::<usize>().ok().map(|_| rest)
    };
    old.split_inclusive('\n').map(bare).collect()
}

/// The first lines whose skeletons hold `wanted`.
fn find_alike(skeletons: &[String], wanted: &str) -> Option<Range<usize>> {
    let start = skeletons
        .concat()
        .find(wanted)
        .filter(|_| !wanted.is_empty())?;
    let line_at = |at: usize| {
        let mut end = 0;
        skeletons.iter().position(|line| {
            end += line.len();
            end > at
        })
    };
    Some(line_at(start)?..line_at(start + wanted.len() - 1)? + 1)
}

/// Where `old` would lie, going by the longest of its lines that is in the file once.
fn find_by_one_line(skeletons: &[String], old: &str) -> Option<Range<usize>> {
    let places = old
        .lines()
        .take(SHOWN_LINES)
        .enumerate()
        .filter_map(|(index, line)| {
            let wanted = skeleton(line);
            let mut same = (0..skeletons.len()).filter(|&at| skeletons[at] == wanted);
            let at = same
                .next()
                .filter(|_| wanted.len() >= ANCHOR_BYTES && same.next().is_none())?;
            Some((wanted.len(), at.saturating_sub(index)))
        });
    let (_, start) = places.max()?;
    Some(start..skeletons.len().min(start + old.lines().count() + 1))
}

/// Where `old` would lie, going by the line that is most like its first.
fn find_similar(skeletons: &[String], old: &str) -> Option<Range<usize>> {
    let is_comparable = |line: &&str| (ANCHOR_BYTES..COMPARED_BYTES).contains(&line.len());
    let first = skeleton(old.trim_start().lines().next()?);
    let first = Some(first.as_str()).filter(is_comparable)?;
    let lines: Vec<_> = skeletons
        .iter()
        .take(MAX_VISITED)
        .map(String::as_str)
        .filter(is_comparable)
        .collect();
    let closest = similar::get_close_matches(first, &lines, 1, 0.8).pop()?;
    let start = skeletons.iter().position(|line| line == closest)?;
    Some(start..skeletons.len().min(start + old.trim().lines().count()))
}

fn difference(real: &str, old: &str) -> String {
    let is_same_after = |trim: fn(&str) -> &str| {
        let trimmed = |text: &str| text.lines().map(trim).collect::<Vec<_>>().join("\n");
        trimmed(real).contains(&trimmed(old))
    };
    let unspaced = |text: &str| text.split_ascii_whitespace().collect::<String>();
    let is_look_alike = |c: &char| {
        let own = c.to_string();
        !c.is_ascii() && !old.contains(*c) && (skeleton(&own) != own || is_combining_mark(*c))
    };
    if is_same_after(str::trim_ascii_end) {
        "spaces at the ends of lines".into()
    } else if is_same_after(str::trim_ascii) {
        let kind = if real.lines().any(|line| line.starts_with('\t')) {
            "tabs"
        } else {
            "spaces"
        };
        format!("indentation, which is by {kind}")
    } else if unspaced(real).contains(&unspaced(old)) {
        "spaces or line breaks".into()
    } else if let Some(c) = real.chars().find(is_look_alike) {
        format!(
            "characters that look alike, such as {c} (U+{:04X})",
            u32::from(c)
        )
    } else {
        "quotes, letter case or characters that look alike".into()
    }
}

fn show(lines: &[&str], place: Range<usize>) -> String {
    let end = place.end.min(place.start + SHOWN_LINES);
    let text = lines[place.start..end].join("\n");
    let shown = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    let more = if end < place.end || shown.len() < text.len() {
        "\n[Read the file for the rest.]"
    } else {
        ""
    };
    numbered(shown, place.start + 1..end + 1) + more
}
