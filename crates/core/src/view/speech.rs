//! The lead's words for an output from which nothing can be taken back, such as a pipe or an OpenAI stream.

use std::mem;

use super::{change::ViewChange, item::ItemKind};

/// How replies are set apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each ends with a line end.
    Lines,
    /// A blank line comes between them.
    Paragraphs,
}

/// Passes on each word of the lead once, whether it came as streamed text, in a whole reply or both.
///
/// A retry adds nothing while it repeats the attempt before, and is set apart like a new reply if it differs.
#[derive(Debug)]
pub struct Speech {
    layout: Layout,
    /// The present attempt at a reply.
    attempt: String,
    /// What has been passed on of it, or of an attempt that broke off.
    said: String,
    /// How many bytes at the start of those two are known to be the same.
    agreed: usize,
    /// What waits to be passed on.
    ready: String,
    has_spoken: bool,
}

impl Speech {
    /// One that has said nothing yet.
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            attempt: String::new(),
            said: String::new(),
            agreed: 0,
            ready: String::new(),
            has_spoken: false,
        }
    }

    /// Takes in a change, and returns whether it ended a reply or an attempt at one. To pass on only whole replies,
    /// leave out the [`ViewChange::Text`]s.
    pub fn take(&mut self, change: &ViewChange) -> bool {
        match (change, change.said()) {
            (ViewChange::Text { text }, _) => {
                self.attempt += text;
                return false;
            }
            (ViewChange::TextCleared, _) => {
                self.attempt.clear();
                self.agreed = 0;
                return false;
            }
            (_, Some(ItemKind::Reply { text, .. })) => self.finish(text),
            (_, Some(ItemKind::Ended { .. })) => self.end_reply(),
            (_, Some(ItemKind::Retry { .. })) => {}
            _ => return false,
        }
        true
    }

    /// Adds words that are no part of a reply. A reply that is being written starts over after them.
    pub fn interject(&mut self, text: &str) {
        self.end_reply();
        self.finish(text);
    }

    /// The words to pass on now.
    pub fn say(&mut self) -> String {
        self.say_up_to(|unsaid| unsaid.trim_end_matches('\r').len())
    }

    /// The same, but only up to the last line end of a reply that is being written.
    pub fn say_whole_lines(&mut self) -> String {
        self.say_up_to(|unsaid| unsaid.rfind('\n').map_or(0, |end| end + 1))
    }

    /// The part of the reply being written that has not been passed on.
    pub fn unsaid(&self) -> &str {
        self.attempt.strip_prefix(&self.said).unwrap_or_default()
    }

    fn say_up_to(&mut self, end: impl Fn(&str) -> usize) -> String {
        let shared = self.agreed..self.attempt.len().min(self.said.len());
        if self.attempt.as_bytes()[shared.clone()] != self.said.as_bytes()[shared] {
            self.end_reply();
        }
        let unsaid = self.attempt.get(self.said.len()..).unwrap_or_default();
        let words = unsaid[..end(unsaid)].to_owned();
        self.add(&words);
        self.agreed = self.attempt.len().min(self.said.len());
        mem::take(&mut self.ready)
    }

    fn finish(&mut self, whole: &str) {
        if !whole.starts_with(&self.said) {
            self.end_reply();
        }
        if !whole.trim().is_empty() {
            self.add(&whole[self.said.len()..]);
        }
        self.end_reply();
    }

    fn add(&mut self, words: &str) {
        if words.is_empty() {
            return;
        }
        if self.layout == Layout::Paragraphs && self.has_spoken && self.said.is_empty() {
            self.ready += "\n\n";
        }
        self.has_spoken = true;
        self.said += words;
        self.ready += words;
    }

    fn end_reply(&mut self) {
        if self.layout == Layout::Lines && self.said.ends_with(|last| last != '\n') {
            self.ready.push('\n');
        }
        self.said.clear();
        self.agreed = 0;
    }
}
