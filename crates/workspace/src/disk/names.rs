//! Relative paths as strings, with `/` between names and `""` for the root.
//!
//! A byte of a name that is not UTF-8 is carried as a private-use character, so such files can still be listed,
//! staged and merged.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const ESCAPE_BASE: u32 = 0x10_FF00;

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(ESCAPE_BASE)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

fn escape(bytes: &[u8], into: &mut String) {
    into.extend(
        bytes
            .iter()
            .filter_map(|&byte| char::from_u32(ESCAPE_BASE + u32::from(byte))),
    );
}

pub(crate) fn from_os(name: &OsStr) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.as_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                Some(_) => escape(c.encode_utf8(&mut [0; 4]).as_bytes(), &mut text),
                None => text.push(c),
            }
        }
        escape(chunk.invalid(), &mut text);
    }
    text
}

pub(crate) fn to_os(name: &str) -> Cow<'_, OsStr> {
    if name.is_ascii() {
        return Cow::Borrowed(name.as_ref());
    }
    let mut bytes = Vec::with_capacity(name.len());
    for c in name.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(OsString::from_vec(bytes))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        [folder, name].join("/")
    }
}

/// The folder and the last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(crate) fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/')
        .filter(|name| !name.is_empty() && *name != ".")
}

/// The folders above `path`, outermost first, without the root.
pub(crate) fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Whether `path` is `folder` or lies under it.
pub(crate) fn within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The paths under `folder`, for a sorted collection. They start at `folder/`, and `0` comes next after `/`.
pub(crate) fn under(folder: &str) -> std::ops::Range<String> {
    format!("{folder}/")..format!("{folder}0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_the_round_trip() {
        let pieces: [&[u8]; 7] = [
            b"a",
            b"\xff",
            b"\xd6\xd0",
            "中".as_bytes(),
            "\u{10FF80}".as_bytes(),
            b"\xf4",
            b"\x8f",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..6)
                .flat_map(|_| pieces[random.usize(..pieces.len())])
                .copied()
                .collect();
            assert_eq!(to_os(&from_os(OsStr::from_bytes(&bytes))).as_bytes(), bytes);
        }
    }
}
