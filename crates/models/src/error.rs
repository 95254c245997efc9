//! What can go wrong.

use std::time::Duration;

use depute_text::Text;
use serde::Deserialize;

use crate::RateHints;

/// Why an attempt failed, as far as it decides what happens next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The account is sending too much.
    RateLimited,
    /// The provider is too busy.
    Overloaded,
    /// A fault that may pass: a server error, or a cut or silent stream.
    Transient,
    /// No connection could be made.
    Unreachable,
    /// The conversation does not fit the model.
    Overflow,
    /// The key was refused.
    Auth,
    /// The account is out of money or quota.
    Quota,
    /// A content filter refused something in the request.
    Filtered,
    /// An image in the request was refused.
    Image,
    /// The same request would fail again, for any other reason.
    Invalid,
}

impl ErrorKind {
    /// Whether something in the request may be to blame, so that another could work.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Filtered | Self::Image | Self::Invalid)
    }

    /// Whether the same request may work later.
    pub fn is_temporary(self) -> bool {
        matches!(
            self,
            Self::RateLimited | Self::Overloaded | Self::Transient | Self::Unreachable
        )
    }
}

/// A failed attempt. It displays as one sentence with the cause and the cure, and never holds the key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    /// Its class.
    pub kind: ErrorKind,
    /// The sentence.
    pub message: Text,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
    /// The rate limits that came with it.
    pub rate: RateHints,
    /// Whether the provider had begun to reply, so that the attempt may have been charged for.
    pub is_partial: bool,
}

impl ModelError {
    /// An error with no hints.
    pub fn new(kind: ErrorKind, message: impl Into<Text>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
            rate: RateHints::default(),
            is_partial: false,
        }
    }
}

/// A model cannot be set up as asked. It displays as one sentence with the cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub Text);
