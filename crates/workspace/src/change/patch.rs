//! Writes a change as a unified diff.

use std::{borrow::Cow, fmt::Write, time::Duration};

use encoding_rs::{Encoding, UTF_8};
use similar::{ChangeTag, TextDiff};

use super::{
    delta::Delta,
    diff::{Change, FileDiff},
};
use crate::{
    disk::{Form, Version},
    encoding::{detect, utf_16},
};

/// The time allowed for finding the shortest patch. After it, the patch is still correct but may be longer.
const DIFF_TIME: Duration = Duration::from_secs(1);

pub(crate) fn folder_diff(path: &str, change: Change) -> FileDiff {
    let path = format!("{path}/");
    FileDiff {
        patch: format!("Empty folder {} {change}\n", quote(".", &path)),
        path,
        change,
        added: 0,
        removed: 0,
    }
}

/// `texts` are the base and the new content, if they can be shown.
pub(crate) fn file_diff(delta: &Delta, texts: Option<(Vec<u8>, Vec<u8>)>) -> FileDiff {
    let a = quote("a", &delta.path);
    let b = quote("b", &delta.path);
    let (change, modes) = match (delta.base.map(git_mode), delta.new.map(git_mode)) {
        (None, Some(mode)) => (Change::Added, format!("new file mode {mode:o}\n")),
        (Some(mode), None) => (Change::Deleted, format!("deleted file mode {mode:o}\n")),
        (Some(old), Some(new)) if old != new => (
            Change::Modified,
            format!("old mode {old:o}\nnew mode {new:o}\n"),
        ),
        _ => (Change::Modified, String::new()),
    };
    let patch = format!("diff --git {a} {b}\n{modes}");
    let mut file = FileDiff {
        path: delta.path.clone(),
        change,
        added: 0,
        removed: 0,
        patch,
    };
    let a = delta.base.map_or("/dev/null", |_| &a);
    let b = delta.new.map_or("/dev/null", |_| &b);
    match texts {
        _ if delta
            .base
            .zip(delta.new)
            .is_some_and(|(base, new)| base.same_content(&new)) => {}
        None => file.patch += &format!("Binary or long files {a} and {b} differ\n"),
        Some((old, new)) if old == new => {}
        Some((old, new)) => {
            let (from, to) = (detect(&old), detect(&new));
            if from != to && !old.is_empty() && !new.is_empty() {
                let (from, to) = (from.name(), to.name());
                file.patch += &format!("Encoding changed from {from} to {to}\n");
            }
            file.patch += &format!("--- {a}\n+++ {b}\n");
            write_hunks(&Side::new(&old, from), &Side::new(&new, to), &mut file);
        }
    }
    file
}

/// One version of a file. Its lines are compared as bytes, so that no change hides behind a decoding.
struct Side<'a> {
    bytes: Cow<'a, [u8]>,
    encoding: &'static Encoding,
}

impl<'a> Side<'a> {
    fn new(bytes: &'a [u8], encoding: &'static Encoding) -> Self {
        let (bytes, encoding) = match utf_16(bytes) {
            Some(wide) => (wide.decode(bytes).0.into_owned().into_bytes().into(), UTF_8),
            None => (bytes.into(), encoding),
        };
        Self { bytes, encoding }
    }
}

/// Lines end only at LF, as in git, so that a lone CR cannot be mistaken for the start of a line of the patch.
fn write_hunks(old: &Side, new: &Side, file: &mut FileDiff) {
    let [old_lines, new_lines] = [old, new].map(|side| {
        side.bytes
            .split_inclusive(|&byte| byte == b'\n')
            .collect::<Vec<_>>()
    });
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_slices(&old_lines, &new_lines);
    for hunk in diff.unified_diff().iter_hunks() {
        let _ = writeln!(file.patch, "{}", hunk.header());
        for line in hunk.iter_changes() {
            file.added += usize::from(line.tag() == ChangeTag::Insert);
            file.removed += usize::from(line.tag() == ChangeTag::Delete);
            let end = if line.value().ends_with(b"\n") {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            let side = if line.tag() == ChangeTag::Delete {
                old
            } else {
                new
            };
            let _ = write!(
                file.patch,
                "{}{}{end}",
                line.tag(),
                side.encoding.decode_without_bom_handling(line.value()).0
            );
        }
    }
}

fn git_mode(version: Version) -> u32 {
    match version.form {
        Form::File(bits) => 0o100_000 | bits,
        Form::Link => 0o120_000,
    }
}

/// A name with a line break in it must not be able to forge a header.
fn quote(side: &str, path: &str) -> String {
    let name = format!("{side}/{path}");
    if name.contains(|c: char| c.is_control() || c == '"' || c == '\\') {
        format!("{name:?}")
    } else {
        name
    }
}
