//! A reply while it is still arriving.

use depute_core::message::{ToolCall, Usage};
use serde_json::Value;

use super::markup::Filter;
use crate::model::OnText;

/// In the native data, reasoning that came at the start of the text, with its tags.
pub(super) const TAGGED_REASONING: &str = "tagged_reasoning";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Whole,
    OutputLimit,
}

#[derive(Default)]
pub(crate) struct Draft {
    /// As it came, with any markup.
    pub text: String,
    pub(super) filter: Filter,
    pub calls: Vec<ToolCall>,
    pub native: Option<Value>,
    pub usage: Usage,
    /// How the model stopped. A stream that ends without saying was cut.
    pub end: Option<End>,
    /// Whether the format's last event has come.
    pub closed: bool,
    /// Grows with every event that is more than a keep-alive.
    pub progress: usize,
    /// Whether the model has said that it is reasoning. It may send nothing but keep-alives until it is done.
    pub is_reasoning: bool,
}

impl Draft {
    pub(super) fn new(filter: Filter) -> Self {
        Self {
            filter,
            ..Self::default()
        }
    }

    pub(super) fn push_text(&mut self, text: &str, on_text: &mut OnText<'_>) {
        if !text.is_empty() {
            self.progress += 1;
            self.text.push_str(text);
            self.filter.feed(&self.text, text, on_text);
        }
    }

    /// Notes reasoning that came apart from the text.
    pub(super) fn saw_reasoning(&mut self) {
        self.progress += 1;
        self.filter.saw_reasoning();
    }
}
