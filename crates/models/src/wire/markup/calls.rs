//! Tool calls in the markup of open models.
//!
//! The families differ in their wrappers, and have four ways to write the call inside:
//!
//! | Call | Families |
//! |---|---|
//! | `{"name": …, "arguments": {…}}` | Hermes, Qwen 2.5 and 3, Llama, older Mistral |
//! | `<function=NAME><parameter=KEY>…` | Qwen Coder and later |
//! | `<invoke name="NAME"><parameter name="KEY">…` | MiniMax, DeepSeek 3.2 and later |
//! | The name, then JSON or `<arg_key>` pairs | Mistral, Kimi K2, DeepSeek 3, GLM |

use depute_core::message::{ToolCall, ToolSpec};

use super::{
    call_parser::{OPENING_WRAPPERS, Parser},
    scan::{Begins, begins, is_in_code, last_line},
};

/// These start a call too, and a word follows them at once. The last three are known but not read.
const OPENING_TAGS: &[&str] = &[
    "<function=",
    "<invoke name=",
    "<｜DSML｜",
    "<|tool_call>call:",
    "<|tool_call_start|>",
    "<|open|>tools<|sep|>",
];
/// How a call with no wrapper starts, without its white space.
const BARE_STARTS: [&str; 3] = [
    r#"{"name":"#,
    r#"[{"name":"#,
    r#"{"type":"function","name":"#,
];
/// The start of a reply in which a call with no wrapper is looked for.
const BARE_START_BYTES: usize = 128;
/// Words with which a model says that it is about to act, in lower case.
const ANNOUNCEMENTS: &[&str] = &[
    "let me ", "let's ", "i'll ", "i will ", "让我", "我来", "我将", "我先",
];

pub enum Reading {
    Text,
    /// Calls, after this many bytes of words.
    Calls(usize, Vec<ToolCall>),
    /// The model meant to call a tool, but nothing can be run.
    Malformed,
}

/// Whether `text` may be the start of a call.
pub fn begin(text: &str) -> Begins {
    if !text.starts_with(['<', '[', '{']) {
        return Begins::No;
    }
    let wrapped = OPENING_WRAPPERS
        .iter()
        .chain(OPENING_TAGS)
        .map(|markup| begins(text, markup));
    let start = compact_start(text);
    let bare = BARE_STARTS.iter().map(|markup| begins(&start, markup));
    wrapped.chain(bare).max().unwrap_or(Begins::No)
}

fn compact_start(text: &str) -> String {
    text[..text.floor_char_boundary(BARE_START_BYTES)]
        .split_whitespace()
        .collect()
}

/// Reads the whole text of a reply.
pub fn read(text: &str, tools: &[ToolSpec]) -> Reading {
    if begin(text.trim()) != Begins::Yes {
        return words_then_calls(text.trim_end(), tools).unwrap_or(Reading::Text);
    }
    let text = text.trim();
    let mut parser = Parser { rest: text, tools };
    let calls = parser.calls();
    let are_offered = !calls.is_empty() && calls.iter().all(|call| is_offered(&call.name, tools));
    if parser.rest.trim().is_empty() && are_offered {
        return Reading::Calls(0, calls);
    }
    let is_bare = !text.starts_with('<') && !text.starts_with("[TOOL_CALLS]");
    let rest_of_line = parser.rest.lines().next().unwrap_or_default().trim();
    let is_in_sentence =
        !calls.is_empty() && !rest_of_line.is_empty() && begin(rest_of_line) != Begins::Yes;
    let is_meant = if is_bare {
        is_bare_call(text, tools)
    } else {
        is_wrapped_call(text, tools)
    };
    if is_meant && !is_in_sentence {
        Reading::Malformed
    } else {
        Reading::Text
    }
}

fn is_offered(name: &str, tools: &[ToolSpec]) -> bool {
    tools.iter().any(|tool| tool.name == name)
}

/// JSON is a common answer, so it counts as a call only if it starts with an offered tool and its arguments.
fn is_bare_call(text: &str, tools: &[ToolSpec]) -> bool {
    let start = compact_start(text);
    let named = BARE_STARTS.iter().find_map(|markup| {
        start
            .strip_prefix(markup)?
            .strip_prefix('"')?
            .split_once('"')
    });
    named.is_some_and(|(name, rest)| {
        is_offered(name, tools)
            && [r#","arguments":"#, r#","parameters":"#]
                .iter()
                .any(|key| rest.starts_with(key))
    })
}

/// Tells markup from a sentence that starts by naming it, such as `<tool_call> is a tag`.
fn is_wrapped_call(text: &str, tools: &[ToolSpec]) -> bool {
    let Some(inside) = OPENING_WRAPPERS
        .iter()
        .find_map(|wrapper| text.strip_prefix(wrapper))
    else {
        return true;
    };
    let mut parser = Parser {
        rest: inside.trim_start(),
        tools,
    };
    let name = parser.name();
    let after_name = parser.rest.trim_start();
    inside.starts_with(['\n', '\r'])
        || is_offered(name, tools)
        || after_name.starts_with(['{', '[', '<'])
        || inside.is_empty()
}

/// Reads words that are followed by nothing but calls, on lines of their own.
///
/// A block of code holds an example. So does what follows a colon, unless the words announce an action.
fn words_then_calls(text: &str, tools: &[ToolSpec]) -> Option<Reading> {
    if !text.ends_with('>') {
        return None;
    }
    let mut line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    let is_markup = |&at: &usize| text[at..].starts_with('<') && begin(&text[at..]) == Begins::Yes;
    let (words, markup) = text.split_at(line_starts.find(is_markup)?);
    let lead_in = last_line(words.trim_end()).to_lowercase();
    let is_announced = ANNOUNCEMENTS.iter().any(|words| lead_in.contains(words));
    let is_example = is_in_code(words) || (lead_in.ends_with([':', '：']) && !is_announced);
    match read(markup, tools) {
        Reading::Calls(_, calls) if !is_example => {
            Some(Reading::Calls(words.trim_end().len(), calls))
        }
        _ => None,
    }
}
