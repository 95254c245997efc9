//! Replaces text in a file's bytes, whatever their encoding and line ends.

use std::ops::Range;

use memchr::memmem;

use super::text::{MAX_FILE_BYTES, Utf16};
use crate::change::is_binary;

pub(super) struct Edit<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub all: bool,
    /// Whether the agent has seen the content that is being edited.
    pub current: bool,
}

/// Why an edit was not made, and what to do instead.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("`old` is empty; quote the text to replace, or use write")]
    Empty,
    #[error("`old` and `new` are the same")]
    NoChange,
    #[error(
        "it is binary, or UTF-16 that is malformed or has no byte order mark; change it with a command"
    )]
    Binary,
    #[error("`old` is not in it; read the file and quote the text exactly, with its whitespace")]
    Absent,
    #[error("`old` occurs more than once; quote more of the text around it, or set `all`")]
    Ambiguous,
    #[error(
        "it has changed and already holds `new`; read it to see whether the edit is still needed"
    )]
    Repeated,
    #[error(
        "it is not UTF-8, so `old` and `new` must be ASCII; convert it with a command to change other text"
    )]
    NotAscii,
    #[error(
        "it is not UTF-8 and `old` may begin inside a character; begin `old` at a space or on a new line"
    )]
    InsideCharacter,
    #[error("it would grow past {} MiB; change it with a command", MAX_FILE_BYTES >> 20)]
    TooBig,
}

/// The new content, and how many places changed.
pub(super) fn apply(content: &[u8], edit: &Edit) -> Result<(Vec<u8>, usize), Refusal> {
    if edit.old.is_empty() {
        return Err(Refusal::Empty);
    }
    if edit.old == edit.new {
        return Err(Refusal::NoChange);
    }
    if let Some((order, text)) = Utf16::decode(content) {
        let (edited, count) = replace(text.as_bytes(), edit)?;
        return Ok((order.encode(&String::from_utf8_lossy(&edited)), count));
    }
    if is_binary(content) {
        Err(Refusal::Binary)
    } else {
        replace(content, edit)
    }
}

fn replace(content: &[u8], edit: &Edit) -> Result<(Vec<u8>, usize), Refusal> {
    let is_utf8 = str::from_utf8(content).is_ok();
    if !(is_utf8 || edit.old.is_ascii() && edit.new.is_ascii()) {
        return Err(Refusal::NotAscii);
    }
    // An edit that differs in nothing but line ends is about them, so it is taken literally.
    let plain_old = edit.old.replace("\r\n", "\n");
    let plain_new = edit.new.replace("\r\n", "\n");
    let literal = plain_old == plain_new || edit.old.ends_with('\r');
    let (old, new) = if literal {
        (edit.old, edit.new)
    } else {
        (&*plain_old, &*plain_new)
    };
    let old = old.as_bytes();
    let new = new.as_bytes();
    let text = if literal {
        Lines {
            text: content.to_vec(),
            crlf: Vec::new(),
        }
    } else {
        Lines::new(content)
    };

    let starts: Vec<usize> = memmem::find_iter(&text.text, old).collect();
    let &first = starts.first().ok_or(Refusal::Absent)?;
    if !edit.current && memmem::find(new, old).is_some() && memmem::find(&text.text, new).is_some()
    {
        return Err(Refusal::Repeated);
    }
    if !edit.all && memmem::find(&text.text[first + 1..], old).is_some() {
        return Err(Refusal::Ambiguous);
    }
    if !is_utf8
        && starts
            .iter()
            .any(|&start| may_be_trail_byte(&text.text, start))
    {
        return Err(Refusal::InsideCharacter);
    }
    if (content.len() + starts.len() * new.len().saturating_sub(old.len())) as u64 > MAX_FILE_BYTES
    {
        return Err(Refusal::TooBig);
    }

    // Only what differs is replaced, so that lines quoted for context keep their own ends.
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..]
        .iter()
        .rev()
        .zip(new[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let lf = &new[head..new.len() - tail];
    let crlf = lf
        .split(|&byte| byte == b'\n')
        .collect::<Vec<_>>()
        .join(&b"\r\n"[..]);
    let mut edited = Vec::with_capacity(content.len());
    let mut copied = 0;
    for &start in &starts {
        let range = text.original(start + head..start + old.len() - tail);
        edited.extend(&content[copied..range.start]);
        edited.extend(if lf.contains(&b'\n') && text.is_crlf_at(start + head) {
            &crlf
        } else {
            lf
        });
        copied = range.end;
    }
    edited.extend(&content[copied..]);
    Ok((edited, starts.len()))
}

/// In GBK, Big5 and Shift JIS, the second byte of a character can look like ASCII.
fn may_be_trail_byte(text: &[u8], at: usize) -> bool {
    text[at] >= 0x40
        && text[..at]
            .iter()
            .rev()
            .take_while(|byte| !byte.is_ascii())
            .count()
            % 2
            == 1
}

/// Text with each CRLF turned into LF.
struct Lines {
    text: Vec<u8>,
    /// Where in `text` the LFs are that lost a CR.
    crlf: Vec<usize>,
}

impl Lines {
    fn new(content: &[u8]) -> Self {
        let mut text = Vec::with_capacity(content.len());
        let mut crlf = Vec::new();
        let mut copied = 0;
        for at in memmem::find_iter(content, b"\r\n") {
            text.extend(&content[copied..at]);
            crlf.push(text.len());
            copied = at + 1;
        }
        text.extend(&content[copied..]);
        Self { text, crlf }
    }

    fn original(&self, range: Range<usize>) -> Range<usize> {
        let shift = |at: usize| at + self.crlf.partition_point(|&end| end < at);
        shift(range.start)..shift(range.end)
    }

    /// Whether the line that holds `at` ends in CRLF, or the one before it if it has no end.
    fn is_crlf_at(&self, at: usize) -> bool {
        let end = || {
            memchr::memchr(b'\n', &self.text[at..])
                .map(|end| at + end)
                .or(memchr::memrchr(b'\n', &self.text))
        };
        !self.crlf.is_empty() && end().is_some_and(|end| self.crlf.binary_search(&end).is_ok())
    }
}
