//! The parts of a history that a provider can refuse, and what takes their place when it does.

use std::{borrow::Cow, ops::Range, sync::Arc};

use depute_text::{Text, text};

use crate::{
    compaction::is_summary,
    event::Withdrawal,
    goal::Progress,
    history::content,
    message::{Content, Message},
    report::FROM_RUNTIME,
    state::State,
    text::headline,
};

/// How much of a message or call is quoted to name it.
const NAME_CHARS: usize = 60;

/// The text of a message, or one of its images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The place of the message in the history.
    pub message: usize,
    /// Which of its images, if not its text.
    pub image: Option<usize>,
}

/// The parts of some of a history's messages, in order.
pub fn parts(history: &[Message], messages: Range<usize>) -> Vec<Part> {
    let parts_of = |message: usize| {
        let images = content(&history[message]).map_or(0, |content| content.images.len());
        std::iter::once(None)
            .chain((0..images).map(Some))
            .map(move |image| Part { message, image })
    };
    messages.flat_map(parts_of).collect()
}

/// One message that holds just these parts, for finding out whether the provider refuses them.
pub fn sample(history: &[Message], parts: &[Part]) -> Message {
    let mut text = String::from("Reply with the word OK.");
    let mut images = Vec::new();
    for part in parts {
        let message = &history[part.message];
        match part.image.zip(content(message)) {
            Some((image, content)) => images.push(content.images[image].clone()),
            None => text.extend(["\n\n", &words(message)]),
        }
    }
    Message::User(Content {
        text: text.into(),
        images,
    })
}

/// Says what the model reads in the place of a part.
pub fn describe(state: &State, history: &[Message], part: Part) -> Withdrawal {
    let message = &history[part.message];
    let is_this =
        |result: &Arc<str>| content(message).is_some_and(|content| content.text == *result);
    let shown_work = state
        .goals
        .iter()
        .find_map(|goal| match goal.work.as_ref() {
            Some(work) if matches!(&work.progress, Progress::Shown(result) if is_this(result)) => {
                Some((goal, work))
            }
            _ => None,
        });
    let note = match (message, shown_work) {
        _ if let Some(index) = part.image => {
            format!("[Image {} of this message is left out, because the model's provider refused it.]", index + 1)
        }
        (Message::User(_), Some((goal, work))) => format!(
            "{FROM_RUNTIME} The work of {} on the goal {} has ended with the status {}, but the model's provider refused \
             the text of its result. You have not seen it, so ask the user to review it.",
            work.agent,
            goal.fields.name,
            state.run_of(work).status
        ),
        (Message::User(_), None) if is_summary(message) => format!(
            "{FROM_RUNTIME} The summary of the earlier conversation is lost, because the model's provider refused it."
        ),
        (Message::User(_), None) => {
            format!("{FROM_RUNTIME} A message is left out here, because the model's provider refused it.")
        }
        (Message::Result { .. }, _) => {
            "[This call ran, but its result is left out, because the model's provider refused \
                                        it. Do not fetch the same text again.]"
                .into()
        }
        (Message::Assistant(_), _) => {
            "[This reply's words and arguments are left out, because the model's provider refused them.]".into()
        }
    };
    Withdrawal {
        message: part.message,
        image: part.image,
        note: note.into(),
    }
}

/// A line that tells a person which part this is.
pub fn name(history: &[Message], part: Part) -> Text {
    let message = &history[part.message];
    let source = match message {
        Message::Result { call_id, .. } => {
            let calls = history[..part.message]
                .iter()
                .rev()
                .flat_map(|earlier| match earlier {
                    Message::Assistant(reply) => reply.calls.as_slice(),
                    _ => &[],
                });
            let call = { calls }.find(|call| call.id == *call_id);
            call.map(|call| format!("{} {}", call.name, call.arguments))
                .unwrap_or_default()
        }
        _ => words(message).trim_start_matches(FROM_RUNTIME).to_owned(),
    };
    let source = headline(&source, NAME_CHARS);
    match (part.image, message) {
        (Some(index), _) => text!("run-refused-image", number = index + 1, source),
        _ if is_summary(message) => {
            text!("run-refused-summary")
        }
        (None, Message::Result { .. }) => text!("run-refused-result", source),
        (None, _) => text!("run-refused-message", source),
    }
}

/// All the text of a message.
pub fn words(message: &Message) -> Cow<'_, str> {
    match message {
        Message::User(content) | Message::Result { content, .. } => Cow::Borrowed(&content.text),
        Message::Assistant(reply) => {
            Cow::Owned(reply.calls.iter().fold(reply.text.clone(), |text, call| {
                text + "\n" + &call.arguments
            }))
        }
    }
}
