//! Replaces some or all of the text in a file's bytes, and keeps their encoding and line ends.

use std::ops::Range;

use memchr::memmem;

use super::{near_miss, page::MAX_FILE_BYTES};
use crate::encoding::{BYTE_ORDER_MARK, Decoded, is_binary};

const NAMED_LINES: usize = 10;

pub(super) struct Edit<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub all: bool,
    /// Whether the agent has seen the content that is being edited.
    pub current: bool,
}

/// Why a file was not changed, and what to do instead.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("`old` is empty; quote the text to replace, or use write.")]
    Empty,
    #[error("`old` and `new` are the same.")]
    NoChange,
    #[error("it is binary, or UTF-16 with no byte order mark; change it with a command.")]
    Binary,
    #[error("`old` is not in it. {advice}")]
    Absent { advice: String },
    #[error(
        "`old` occurs more than once, at lines {lines}; quote more of the text around it, or set `all`."
    )]
    Ambiguous { lines: String },
    #[error(
        "it has changed and already holds `new`; read it to see whether the edit is still needed."
    )]
    Repeated,
    #[error(
        "it is in {encoding}, which has no {lost} (U+{:04X}); do without that, or first convert the file with a command.",
        u32::from(*lost)
    )]
    Unwritable { encoding: &'static str, lost: char },
    #[error(
        "some of its bytes would not be the same after they were read as {encoding} and written again; change it with a command."
    )]
    NoRoundTrip { encoding: &'static str },
    #[error(
        "it has too little text to tell whether it is in {encoding} or GBK; look at it with iconv, and change it with a command."
    )]
    UncertainEncoding { encoding: &'static str },
    #[error("each U+FFFD would replace bytes that could not be shown; use edit.")]
    StandIns,
    #[error("it would grow past {} MiB; change it with a command.", MAX_FILE_BYTES >> 20)]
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
    if is_binary(content) {
        return Err(Refusal::Binary);
    }
    let file = Decoded::new(content);
    // UTF-8 is edited as bytes, which keeps any that are malformed.
    if file.encoding == encoding_rs::UTF_8 {
        return replace(content, edit);
    }
    if !file.round_trips(content) {
        return Err(Refusal::NoRoundTrip {
            encoding: file.encoding.name(),
        });
    }
    let (edited, count) = replace(file.text.as_bytes(), edit)?;
    Ok((
        encode(&file, content, &String::from_utf8_lossy(&edited))?,
        count,
    ))
}

/// `new` with the byte order mark, encoding and line ends of `old`, which a reader of `old` was not shown.
pub(super) fn rewrite(old: &[u8], new: &[u8]) -> Result<Vec<u8>, Refusal> {
    let Some(text) = str::from_utf8(new).ok().filter(|_| !is_binary(old)) else {
        return Ok(new.to_vec());
    };
    let file = Decoded::new(old);
    if file.is_malformed && text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Refusal::StandIns);
    }
    let is_mostly_crlf = 2 * file.text.matches("\r\n").count() > file.text.matches('\n').count();
    let mut text = if is_mostly_crlf && !text.contains("\r\n") {
        text.replace('\n', "\r\n")
    } else {
        text.to_owned()
    };
    if file.text.starts_with(BYTE_ORDER_MARK) && !text.starts_with(BYTE_ORDER_MARK) {
        text.insert(0, BYTE_ORDER_MARK);
    }
    encode(&file, old, &text)
}

fn encode(file: &Decoded, old: &[u8], text: &str) -> Result<Vec<u8>, Refusal> {
    // The characters that it has already get their old bytes back, whatever those really mean.
    let is_new = |c: char| !c.is_ascii() && !file.text.contains(c);
    if file.may_be_chinese_instead(old) && text.contains(is_new) {
        return Err(Refusal::UncertainEncoding {
            encoding: file.encoding.name(),
        });
    }
    file.encode(text).map_err(|lost| Refusal::Unwritable {
        encoding: file.encoding.name(),
        lost,
    })
}

fn replace(content: &[u8], edit: &Edit) -> Result<(Vec<u8>, usize), Refusal> {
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
    let &first = starts.first().ok_or_else(|| Refusal::Absent {
        advice: near_miss::advice(&String::from_utf8_lossy(&text.text), &plain_old),
    })?;
    if !edit.current && memmem::find(new, old).is_some() && memmem::find(&text.text, new).is_some()
    {
        return Err(Refusal::Repeated);
    }
    if !edit.all && memmem::find(&text.text[first + 1..], old).is_some() {
        return Err(Refusal::Ambiguous {
            lines: line_numbers(&text.text, &starts),
        });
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

/// A list of the first lines that these places are in.
fn line_numbers(text: &[u8], places: &[usize]) -> String {
    let line_of = |&at: &usize| (memchr::memchr_iter(b'\n', &text[..at]).count() + 1).to_string();
    let lines: Vec<_> = places.iter().take(NAMED_LINES).map(line_of).collect();
    lines.join(", ")
        + if places.len() > NAMED_LINES {
            " and more"
        } else {
            ""
        }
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
