//! Notices a server that drops the start of a long conversation without saying so, as Ollama does.
//!
//! A word takes at least one token, so a count that is below the words that were sent gives the server away.

use depute_core::message::Message;

use crate::{ErrorKind, Request, refusal::Failure};

/// The server's count for an earlier request, which the next ones extend.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    messages: usize,
    tokens: u64,
}

/// Holds `counted`, the input tokens that the server reports, against what `request` must have taken.
pub(super) fn check(request: &mut Request<'_>, counted: u64) -> Result<(), Failure> {
    // A template may drop reasoning or move the tools at a user's message, so counts compare only between two of them.
    let is_user = |message: &Message| match message {
        // A result's images are sent as a user's message.
        Message::Result { content, .. } => !content.images.is_empty(),
        other => matches!(other, Message::User(_)),
    };
    let earlier = Some(request.encoded.tally)
        .filter(|tally| !request.messages[tally.messages..].iter().any(is_user));
    let Tally { messages, tokens } = earlier.unwrap_or(Tally {
        messages: 0,
        tokens: words(&request.prefix.system),
    });
    let said = |message: &Message| match message {
        Message::User(content) | Message::Result { content, .. } => words(&content.text),
        Message::Assistant(_) => 0,
    };
    if counted < tokens + request.messages[messages..].iter().map(said).sum::<u64>() {
        let what = format!(
            "read only {counted} tokens and dropped the rest, as its server's context is too small"
        );
        return Err(Failure::own(ErrorKind::Overflow, what));
    }
    if !request.messages.last().is_some_and(is_user) {
        request.encoded.tally = Tally {
            messages: request.messages.len(),
            tokens: counted,
        };
    }
    Ok(())
}

fn words(text: &str) -> u64 {
    text.split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric))
        .count() as u64
}
