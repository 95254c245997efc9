//! The messages that an agent's next request holds.

use std::sync::Arc;

use crate::{
    event::Withdrawal,
    message::{Content, Message, Reply, ToolCall},
};

/// Where the messages begin that the provider has never accepted: the latest reply, and all after it.
pub fn first_unaccepted(history: &[Message]) -> usize {
    history
        .iter()
        .rposition(|message| matches!(message, Message::Assistant(_)))
        .unwrap_or(0)
}

/// Puts each note in the place of its part. The parts are in the order of the history.
pub fn withdraw(history: &mut [Message], withdrawals: &[Withdrawal]) {
    let (images, texts): (Vec<_>, Vec<_>) = withdrawals
        .iter()
        .partition(|withdrawal| withdrawal.image.is_some());
    // Images go from the last to the first, so that no removal moves one that has yet to go.
    for Withdrawal {
        message,
        image,
        note,
    } in texts.into_iter().chain(images.into_iter().rev())
    {
        match (&mut history[*message], image) {
            (Message::User(content) | Message::Result { content, .. }, Some(image)) => {
                content.images.remove(*image);
                content.text = format!("{}\n{note}", content.text).into();
            }
            (Message::User(content) | Message::Result { content, .. }, None) => {
                content.text = note.clone()
            }
            (Message::Assistant(reply), _) => {
                let calls = reply.calls.iter().map(|call| ToolCall {
                    arguments: "{}".into(),
                    ..call.clone()
                });
                *reply = Arc::new(Reply {
                    text: note.to_string(),
                    calls: calls.collect(),
                    native: None,
                });
            }
        }
    }
}

pub(crate) fn content(message: &Message) -> Option<&Content> {
    match message {
        Message::User(content) | Message::Result { content, .. } => Some(content),
        Message::Assistant(_) => None,
    }
}
