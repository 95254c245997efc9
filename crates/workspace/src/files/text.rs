//! Paging and encodings.

use std::{
    borrow::Cow,
    io::{self, BufRead, Read},
};

use crate::{Result, change::is_binary};

/// The largest file that is held in memory: to be edited, or to be read whole and so count as seen.
pub(super) const MAX_FILE_BYTES: u64 = 32 << 20;

const PAGE_LINES: usize = 2000;
pub(super) const PAGE_BYTES: usize = 48 * 1024;

/// A page of `text`: from line `offset`, counted from 1, at most `limit` lines (2,000 by default) and 48 KiB.
/// If there is more, a last line says how to go on.
pub fn page(text: &str, offset: Option<usize>, limit: Option<usize>) -> String {
    page_bytes(text.as_bytes(), offset, limit)
}

/// Whether a [`page`] stops short of the end of its text.
pub(super) fn has_more(page: &str) -> bool {
    page.lines()
        .next_back()
        .is_some_and(|note| note.starts_with("[Line") && note.contains("Go on with offset="))
}

pub(super) fn page_bytes(bytes: &[u8], offset: Option<usize>, limit: Option<usize>) -> String {
    let fits =
        || bytes.len() <= PAGE_BYTES && memchr::memchr_iter(b'\n', bytes).count() < PAGE_LINES;
    if offset.is_none() && limit.is_none() && fits() {
        return decode(bytes.to_vec(), None);
    }
    page_stream(bytes, offset, limit).expect("reading from memory cannot fail")
}

pub(super) fn page_stream(
    mut text: impl BufRead,
    offset: Option<usize>,
    limit: Option<usize>,
) -> io::Result<String> {
    let first = offset.unwrap_or(1).max(1);
    let mut next = 1;
    while next < first && text.skip_until(b'\n')? > 0 {
        next += 1;
    }
    if first > 1 && text.fill_buf()?.is_empty() {
        return Ok(format!(
            "[There is no line {first}: the text ends at line {}.]",
            next - 1
        ));
    }

    let mut page = Vec::new();
    let mut note = None;
    let end = first.saturating_add(limit.filter(|&limit| limit > 0).unwrap_or(PAGE_LINES));
    while note.is_none() && !text.fill_buf()?.is_empty() {
        let start = page.len();
        (&mut text)
            .take((PAGE_BYTES + 1 - start) as u64)
            .read_until(b'\n', &mut page)?;
        if next == end || (page.len() > PAGE_BYTES && start > 0) {
            page.truncate(start);
            note = Some(format!(
                "[Lines {first} to {} are shown. Go on with offset={next}.]",
                next - 1
            ));
        } else if page.len() > PAGE_BYTES {
            let is_boundary = |&cut: &usize| page[cut] & 0xC0 != 0x80;
            page.truncate(
                (PAGE_BYTES - 3..=PAGE_BYTES)
                    .rev()
                    .find(is_boundary)
                    .unwrap_or(PAGE_BYTES),
            );
            let after = next + 1;
            note = Some(format!(
                "[Line {next} is cut; grep can search the rest. Go on with offset={after}.]"
            ));
        }
        next += 1;
    }
    Ok(decode(page, note))
}

fn decode(page: Vec<u8>, note: Option<String>) -> String {
    let (mut text, encoding_note) = match String::from_utf8(page) {
        Ok(text) => (text, None),
        Err(error) => {
            let note = "[This is not UTF-8: \u{fffd} stands for other bytes, so change it with edit, not write.]";
            (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                Some(note),
            )
        }
    };
    for note in encoding_note.into_iter().chain(note.as_deref()) {
        if !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(note);
    }
    text
}

/// `new` with the byte order mark, encoding and line ends of `old`, which a reader of `old` was not shown. `None` if `new` holds
/// the stand-ins for bytes of `old` that could not be shown, which would be lost.
pub(super) fn in_encoding_of<'a>(old: &[u8], new: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let Ok(text) = str::from_utf8(new) else {
        return Some(new.into());
    };
    let wide = Utf16::decode(old);
    let ends_in_crlf = is_mostly_crlf(wide.as_ref().map_or(old, |(_, text)| text.as_bytes()));
    let text = if ends_in_crlf && !text.contains("\r\n") {
        text.replace('\n', "\r\n")
    } else {
        text.to_owned()
    };
    let marked = || format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
    if let Some((order, _)) = wide {
        Some(order.encode(&marked()).into())
    } else if text.contains('\u{fffd}') && str::from_utf8(old).is_err() {
        None
    } else if old.starts_with("\u{feff}".as_bytes()) {
        Some(marked().into_bytes().into())
    } else {
        Some(text.into_bytes().into())
    }
}

fn is_mostly_crlf(text: &[u8]) -> bool {
    !is_binary(text)
        && 2 * memchr::memmem::find_iter(text, b"\r\n").count()
            > memchr::memchr_iter(b'\n', text).count()
}

/// The byte order of UTF-16 text.
#[derive(Clone, Copy)]
pub(super) struct Utf16 {
    big_endian: bool,
}

impl Utf16 {
    /// The text, with its byte order mark, if `bytes` begin with such a mark and are well-formed.
    pub fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        let (units @ [mark @ ([0xFF, 0xFE] | [0xFE, 0xFF]), ..], []) = bytes.as_chunks() else {
            return None;
        };
        let big_endian = mark[0] == 0xFE;
        let unit = if big_endian {
            u16::from_be_bytes
        } else {
            u16::from_le_bytes
        };
        let text: String = char::decode_utf16(units.iter().copied().map(unit))
            .collect::<Result<_, _>>()
            .ok()?;
        (!text.contains('\0')).then_some((Self { big_endian }, text))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        text.encode_utf16()
            .flat_map(if self.big_endian {
                u16::to_be_bytes
            } else {
                u16::to_le_bytes
            })
            .collect()
    }
}
