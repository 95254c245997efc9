//! The tags that models put around their reasoning.

use super::scan::{is_in_code, last_line};

/// The only closing tag that is looked for without its opening one.
pub const CLOSING: &str = "</think>";
const OPENING: &str = "<think>";

pub const TAGS: [(&str, &str); 7] = [
    (OPENING, CLOSING),
    ("<thought>", "</thought>"),
    ("<mm:think>", "</mm:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
];

/// Whether `text` starts with an opening tag that is used as a word.
pub fn is_mentioned(text: &str) -> bool {
    TAGS.iter().any(|(opening, _)| {
        text.strip_prefix(opening)
            .is_some_and(|rest| rest.starts_with(' '))
    })
}

/// Whether a tag that follows `before` is a word in a sentence.
pub fn is_quoted(before: &str) -> bool {
    before.ends_with(['`', ' '])
}

/// Where the answer starts, in a reply whose reasoning has a closing tag and no opening one.
///
/// The model is not known to write this way, so the tag counts only where an answer that mentions it would not put it.
pub fn unopened(text: &str) -> Option<usize> {
    let at =
        memchr::memchr_iter(b'<', text.as_bytes()).find(|&at| text[at..].starts_with(CLOSING))?;
    let before = &text[..at];
    let after = &text[at + CLOSING.len()..];
    let line = last_line(before);
    let stands_apart = line.is_empty()
        || line.ends_with(['.', '!', '?', '。', '！', '？'])
        || (after.starts_with(['\n', '\r']) && !line.ends_with(' '));
    let is_markup = stands_apart && !before.contains(OPENING) && !is_in_code(before);
    is_markup.then(|| text.len() - after.trim_start().len())
}
