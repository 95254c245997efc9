//! Notices a model that goes round in circles on calls that fail.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde::{Deserialize, Serialize};

use crate::message::ToolCall;

/// A model is warned at the first of each pair, and stopped at the second.
const REPEATS: [u32; 2] = [2, 5];
const FAILURES: [u32; 2] = [8, 16];

/// An agent's replies that made no progress. Progress is a call that works, and that it has not made before.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repetition {
    /// The calls since the first that failed, each with whether it failed.
    calls: HashSet<(u64, bool)>,
    /// Replies with a failed call since the last progress, and those of them that repeated an earlier failure.
    failures: u32,
    repeats: u32,
    /// Whether the model has yet to be told.
    pub(crate) needs_warning: bool,
}

impl Repetition {
    /// Takes in the calls of one reply, each with whether it failed.
    pub(crate) fn count<'a>(&mut self, calls: impl Iterator<Item = (&'a ToolCall, bool)> + Clone) {
        let has_failure = calls.clone().any(|(_, failed)| failed);
        if self.calls.is_empty() && !has_failure {
            return;
        }
        let keys: Vec<_> = calls.map(|(call, failed)| (hash(call), failed)).collect();
        let has_progress = keys
            .iter()
            .any(|key @ (_, failed)| !failed && !self.calls.contains(key));
        let has_repeat = keys
            .iter()
            .any(|key @ (_, failed)| *failed && self.calls.contains(key));
        if has_progress {
            self.failures = 0;
            self.repeats = 0;
            // What failed before may be worth another try now.
            self.calls.retain(|(_, failed)| !failed);
        } else if has_failure {
            let was_warned = self.has_reached(0);
            self.failures += 1;
            self.repeats += u32::from(has_repeat);
            self.needs_warning = !was_warned && self.has_reached(0);
        }
        self.calls.extend(keys);
    }

    pub(crate) fn is_stuck(&self) -> bool {
        self.has_reached(1)
    }

    fn has_reached(&self, level: usize) -> bool {
        self.repeats >= REPEATS[level] || self.failures >= FAILURES[level]
    }
}

fn hash(call: &ToolCall) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&call.name, &call.arguments).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a reply with one call, which fails if the letter is a capital. Returns the replies after which the
    /// model is warned and stopped, counted from 1.
    fn outcome(replies: &str) -> (Option<usize>, Option<usize>) {
        let mut repetition = Repetition::default();
        let mut warned = None;
        for (letter, number) in replies.chars().zip(1..) {
            let call = ToolCall {
                id: String::new(),
                name: letter.into(),
                arguments: String::new(),
            };
            repetition.count([(&call, letter.is_uppercase())].into_iter());
            if std::mem::take(&mut repetition.needs_warning) {
                assert_eq!(warned.replace(number), None);
            }
            if repetition.is_stuck() {
                return (warned, Some(number));
            }
        }
        (warned, None)
    }

    #[test]
    fn repeats_cycles_and_endless_failures_are_warned_of_and_then_stopped() {
        assert_eq!(outcome("AAAAAAAA"), (Some(3), Some(6)));
        assert_eq!(outcome("ABABABABAB"), (Some(4), Some(7)));
        assert_eq!(outcome("ArArArArArArArAr"), (Some(7), Some(13)));
        assert_eq!(outcome("ABCDEFGHIJKLMNOPQR"), (Some(8), Some(16)));
    }

    #[test]
    fn a_test_that_fails_again_after_each_new_edit_is_no_loop() {
        assert_eq!(outcome("TaTbTcTdTeTfTgThTiTjTkTlTmTnToTpTq"), (None, None));
        assert_eq!(outcome("AAAbAAcAA"), (Some(3), None));
    }
}
