//! Notices a server that drops the start of a long conversation without saying so, as Ollama does.
//!
//! A word takes at least one token, so a server that reports fewer tokens than we sent words has dropped some.

use depute_core::message::Message;
use depute_text::text;

use crate::{ErrorKind, Request, encoded::InputCount, refusal::Failure};

/// Fails if `counted`, the input tokens that the server reports, is less than `request` must have taken.
pub(super) fn check(request: &mut Request<'_>, counted: u64) -> Result<(), Failure> {
    // At each user message, a chat template may drop old reasoning or move the tools. So an earlier count is a lower
    // bound only if no user message has come since.
    let is_user = |message: &Message| match message {
        // A result's images are sent as a user's message.
        Message::Result { content, .. } => !content.images.is_empty(),
        other => matches!(other, Message::User(_)),
    };
    let earlier = Some(request.encoded.input_count)
        .filter(|input_count| !request.messages[input_count.messages..].iter().any(is_user));
    let InputCount { messages, tokens } = earlier.unwrap_or(InputCount {
        messages: 0,
        tokens: words(&request.prefix.system),
    });
    let said = |message: &Message| match message {
        Message::User(content) | Message::Result { content, .. } => words(&content.text),
        Message::Assistant(_) => 0,
    };
    if counted < tokens + request.messages[messages..].iter().map(said).sum::<u64>() {
        let what = text!("model-did-drop-input", tokens = counted);
        return Err(Failure::observed(ErrorKind::Overflow, what));
    }
    if !request.messages.last().is_some_and(is_user) {
        request.encoded.input_count = InputCount {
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
