//! A message for a lead, and its limits.

use depute_text::text;

use crate::{Error, Result};

/// The most bytes in one message.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// The most attachments of one message.
pub const MAX_ATTACHMENTS: usize = 20;
const MAX_KEY_BYTES: usize = 255;

/// A message for a lead.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// The words.
    pub text: String,
    /// Paths in the workspace. The model is shown those that are images.
    pub attachments: Vec<String>,
    /// Who speaks, where several people share the session.
    pub speaker: Option<String>,
    /// Where a front end sends the answers. It comes back in the event stream.
    pub reply_to: Option<String>,
    /// A session takes one message with each key, however often it is sent.
    pub idempotency_key: Option<String>,
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

impl Message {
    pub(super) fn check(&self) -> Result<()> {
        let Self {
            text,
            attachments,
            idempotency_key,
            ..
        } = self;
        if text.len() > MAX_MESSAGE_BYTES || attachments.len() > MAX_ATTACHMENTS {
            return Err(Error::TooLarge(text!(
                "session-message-too-large",
                bytes = MAX_MESSAGE_BYTES,
                files = MAX_ATTACHMENTS
            )));
        }
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Error::Invalid(text!("session-empty-message")));
        }
        if idempotency_key
            .as_ref()
            .is_some_and(|key| key.len() > MAX_KEY_BYTES || key.contains(char::is_control))
        {
            return Err(Error::Invalid(text!(
                "session-bad-key",
                bytes = MAX_KEY_BYTES
            )));
        }
        Ok(())
    }
}
