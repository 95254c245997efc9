//! The hash by which a chat's history is recognised when it comes again.

use depute::sha256;
use serde::{Deserialize, Serialize};

/// A hash of the messages so far. It leaves out system messages, into which clients put the time of day, and the
/// spacing of the text, which they trim.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark(String);

impl Mark {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The mark after one more message. `attachments` are the sources of its photos and files.
    pub fn then_message(&self, is_from_user: bool, text: &str, attachments: &[&str]) -> Self {
        let words: Vec<_> = text.split_whitespace().collect();
        let chain = serde_json::json!([self.0, is_from_user, words, attachments]);
        Self(sha256(&chain.to_string()))
    }

    pub fn then_answer(&self, answer: &str) -> Self {
        self.then_message(false, answer, &[])
    }

    /// Like [`then_answer`](Self::then_answer), leaving out the question that was answered.
    pub fn then_any_question(&self, answer: &str) -> Self {
        Self(format!("{}?", self.then_answer(answer).0))
    }
}
