//! Cuts a text into pages.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
};

/// The largest file that is held in memory: to be edited, or to be read whole and so count as seen.
pub(super) const MAX_FILE_BYTES: u64 = 32 << 20;

const PAGE_LINES: usize = 2000;
pub(super) const PAGE_BYTES: usize = 48 * 1024;

/// A page of `text`: from line `offset`, counted from 1, at most `limit` lines (2,000 by default) and 48 KiB.
/// If there is more, a last line says how to go on.
pub fn page(text: &str, offset: Option<usize>, limit: Option<usize>) -> String {
    Page::of(text, offset, limit).text
}

/// Some lines of a text, and then any notes about them.
pub(super) struct Page {
    pub text: String,
    /// The numbers of the lines.
    pub lines: Range<usize>,
    pub has_more: bool,
}

impl Page {
    /// One that holds no line of a file.
    pub fn of_note(text: String) -> Self {
        Self {
            text,
            lines: 0..0,
            has_more: false,
        }
    }

    pub fn of(text: &str, offset: Option<usize>, limit: Option<usize>) -> Self {
        let is_open = !text.is_empty() && !text.ends_with('\n');
        let total = memchr::memchr_iter(b'\n', text.as_bytes()).count() + usize::from(is_open);
        if offset.is_none() && limit.is_none() && text.len() <= PAGE_BYTES && total <= PAGE_LINES {
            return Self {
                text: text.to_owned(),
                lines: 1..total + 1,
                has_more: false,
            };
        }
        Self::of_stream(text.as_bytes(), Some(total), offset, limit)
            .expect("reading from memory cannot fail")
    }

    /// `text` is UTF-8, and has `total` lines.
    pub fn of_stream(
        mut text: impl BufRead,
        total: Option<usize>,
        offset: Option<usize>,
        limit: Option<usize>,
    ) -> io::Result<Self> {
        let first = offset.unwrap_or(1).max(1);
        let mut next = 1;
        while next < first && text.skip_until(b'\n')? > 0 {
            next += 1;
        }
        if first > 1 && text.fill_buf()?.is_empty() {
            return Ok(Self::of_note(format!(
                "[There is no line {first}: the text ends at line {}.]",
                next - 1
            )));
        }

        let mut bytes = Vec::new();
        let mut note = None;
        let end = first.saturating_add(limit.filter(|&limit| limit > 0).unwrap_or(PAGE_LINES));
        while note.is_none() && !text.fill_buf()?.is_empty() {
            let start = bytes.len();
            (&mut text)
                .take((PAGE_BYTES + 1 - start) as u64)
                .read_until(b'\n', &mut bytes)?;
            if next == end || (bytes.len() > PAGE_BYTES && start > 0) {
                bytes.truncate(start);
                let total = total.map_or_else(String::new, |total| format!(" of {total}"));
                note = Some(format!(
                    "[Lines {first} to {}{total} are shown. Go on with offset={next}.]",
                    next - 1
                ));
                break;
            }
            if bytes.len() > PAGE_BYTES {
                let is_boundary = |&cut: &usize| bytes[cut] & 0xC0 != 0x80;
                let cut = (PAGE_BYTES - 3..=PAGE_BYTES).rev().find(is_boundary);
                bytes.truncate(cut.unwrap_or(PAGE_BYTES));
                let after = next + 1;
                note = Some(format!(
                    "[Line {next} is cut; grep can search the rest. Go on with offset={after}.]"
                ));
            }
            next += 1;
        }
        let mut page = Self {
            text: String::from_utf8_lossy(&bytes).into_owned(),
            lines: first..next,
            has_more: note.is_some(),
        };
        if let Some(note) = note {
            page.add_note(&note);
        }
        Ok(page)
    }

    /// For a text whose lines are not those of a file.
    pub fn unnumbered(self) -> Self {
        Self {
            lines: 0..0,
            ..self
        }
    }

    pub fn add_note(&mut self, note: &str) {
        if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text.push_str(note);
    }
}

/// `text` with each of these `numbers` and a bar before one of its first lines. Padding would cost tokens, and a tab
/// or a space after the number would be taken for indentation.
pub(super) fn numbered(text: &str, mut numbers: Range<usize>) -> String {
    use std::fmt::Write;

    let mut numbered = String::with_capacity(text.len() + 5 * numbers.len());
    for line in text.split_inclusive('\n') {
        if let Some(number) = numbers.next() {
            let _ = write!(numbered, "{number}|");
        }
        numbered.push_str(line);
    }
    numbered
}
