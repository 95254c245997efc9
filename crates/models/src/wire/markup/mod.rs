//! Reasoning and tool calls that arrive as text, because the server has no parser for its model's markup.
//!
//! Both come at the start of a reply. Text is held back only until its first characters show that it is an answer.

mod call_parser;
mod calls;
mod scan;
mod think;

use calls::Reading;
use depute_core::message::{ToolCall, ToolSpec};
use scan::{Begins, begins};

use crate::model::OnText;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    /// Too little has arrived to tell what comes next.
    #[default]
    Undecided,
    /// In reasoning that began at `opened` and ends with `closing`.
    Reasoning {
        opened: usize,
        closing: &'static str,
    },
    /// In what is reasoning if a closing tag follows, and otherwise the answer.
    Prefilled,
    /// In what may be tool calls.
    Calls,
    /// In the answer, which is passed on as it comes.
    Answer,
}

/// Passes on the answer in a reply's text, and holds back the rest.
#[derive(Default)]
pub(crate) struct Filter {
    state: State,
    /// Where the reasoning ends and the answer starts.
    answer: usize,
    /// How much of the text has been looked at.
    scanned: usize,
    /// Whether the reasoning has been found, so that no more is expected.
    has_reasoning: bool,
    may_be_prefilled: bool,
    has_tools: bool,
}

/// A reply's text, taken apart.
#[derive(Default)]
pub(super) struct Parts {
    /// With its tags, as it came.
    pub reasoning: String,
    pub answer: String,
    pub calls: Vec<ToolCall>,
    /// Whether the reply had reasoning with no opening tag, if the reply shows that either way.
    pub prefilled: Option<bool>,
}

/// Why a reply is neither an answer nor a call.
pub(super) enum Malformed {
    Call,
    Reasoning,
}

/// What the stream said of a reply, apart from its text.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub has_calls: bool,
    pub truncated: bool,
}

impl Filter {
    pub fn new(may_be_prefilled: bool, has_tools: bool) -> Self {
        Self {
            may_be_prefilled,
            has_tools,
            ..Self::default()
        }
    }

    /// Notes that the server sends reasoning apart from the text.
    pub(super) fn saw_reasoning(&mut self) {
        self.has_reasoning = true;
    }

    /// Takes all the text so far, of which `new` is the end.
    pub(super) fn feed(&mut self, text: &str, new: &str, on_text: &mut OnText<'_>) {
        if self.state == State::Answer {
            return on_text(new);
        }
        while let Some(next) = self.next_state(text) {
            self.state = next;
        }
        if self.state == State::Answer {
            on_text(&text[self.answer..]);
        }
    }

    /// The state that the text leads to, or none if more text is needed.
    fn next_state(&mut self, text: &str) -> Option<State> {
        match self.state {
            State::Undecided => self.decide(text),
            State::Reasoning { closing, .. } => {
                let end = self.find(text, closing)?;
                Some(self.end_reasoning(end))
            }
            State::Prefilled => loop {
                let end = self.find(text, think::CLOSING)?;
                if !think::is_quoted(&text[..end - think::CLOSING.len()]) {
                    return Some(self.end_reasoning(end));
                }
            },
            State::Calls | State::Answer => None,
        }
    }

    fn decide(&mut self, text: &str) -> Option<State> {
        let rest = text[self.scanned..].trim_start();
        self.scanned = text.len() - rest.len();
        if self.answer > 0 {
            self.answer = self.scanned;
        }
        if rest.is_empty() {
            return None;
        }
        if let Some((opening, closing)) = think::TAGS
            .iter()
            .find(|(opening, _)| rest.starts_with(opening))
        {
            let opened = self.scanned;
            self.scanned += opening.len();
            return Some(State::Reasoning { opened, closing });
        }
        if rest.starts_with(think::CLOSING) {
            return Some(self.end_reasoning(self.scanned + think::CLOSING.len()));
        }
        let tags = think::TAGS
            .iter()
            .map(|(opening, _)| *opening)
            .chain([think::CLOSING]);
        if tags
            .into_iter()
            .any(|tag| begins(rest, tag) == Begins::Maybe)
        {
            return None;
        }
        if self.may_be_prefilled && !self.has_reasoning {
            return Some(State::Prefilled);
        }
        match if self.has_tools {
            calls::begin(rest)
        } else {
            Begins::No
        } {
            Begins::Yes => Some(State::Calls),
            Begins::Maybe => None,
            Begins::No => Some(State::Answer),
        }
    }

    /// Where the next `tag` ends. Each part of the text is searched once, but for a tag that may have been split.
    fn find(&mut self, text: &str, tag: &str) -> Option<usize> {
        let found = text[self.scanned..]
            .find(tag)
            .map(|at| self.scanned + at + tag.len());
        let unfinished = || {
            text.floor_char_boundary(text.len().saturating_sub(tag.len()))
                .max(self.scanned)
        };
        self.scanned = found.unwrap_or_else(unfinished);
        found
    }

    fn end_reasoning(&mut self, end: usize) -> State {
        self.answer = end;
        self.scanned = end;
        self.has_reasoning = true;
        State::Undecided
    }

    /// Takes the whole text apart, and passes on any of the answer that is still held back.
    pub(super) fn finish(
        self,
        mut text: String,
        tools: &[ToolSpec],
        ending: Ending,
        on_text: &mut OnText<'_>,
    ) -> Result<Parts, Malformed> {
        let mut parts = Parts::default();
        let mut start = self.answer;
        match self.state {
            // A tag with a space after it is a word in an answer, and not the start of reasoning.
            State::Reasoning { opened, .. } if think::is_mentioned(&text[opened..]) => {
                start = opened
            }
            State::Reasoning { .. } | State::Prefilled if ending.truncated => start = text.len(),
            State::Reasoning { .. } if ending.has_calls => start = text.len(),
            State::Reasoning { .. } => return Err(Malformed::Reasoning),
            State::Prefilled => parts.prefilled = Some(false),
            _ if self.has_reasoning => {}
            _ => {
                // This reasoning has been passed on already. The caller learns to hold it back the next time.
                if let Some(end) =
                    think::unopened(&text).filter(|&end| end < text.len() || ending.has_calls)
                {
                    start = end;
                    parts.prefilled = Some(true);
                }
            }
        }
        parts.reasoning = text.drain(..start).collect();
        if !ending.has_calls && !tools.is_empty() {
            match calls::read(&text, tools) {
                Reading::Text => {}
                _ if ending.truncated => text.clear(),
                Reading::Calls(words, calls) => {
                    parts.calls = calls;
                    text.truncate(words);
                }
                Reading::Malformed => return Err(Malformed::Call),
            }
        }
        if self.state != State::Answer && !text.is_empty() {
            on_text(&text);
        }
        Ok(Parts {
            answer: text,
            ..parts
        })
    }
}
