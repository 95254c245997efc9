//! What can go wrong for a caller of the runtime.

use depute_text::{Text, text};

/// An error. The variant is its kind, and its [`Text`] has a stable code and names the cause and any cure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The configuration cannot work.
    #[error("{0}")]
    Config(Text),
    /// The request is malformed.
    #[error("{0}")]
    Invalid(Text),
    /// What the request names does not exist, for this user.
    #[error("{0}")]
    NotFound(Text),
    /// The request is well formed, but cannot be granted as things stand.
    #[error("{0}")]
    Refused(Text),
    /// The request is past a limit of size.
    #[error("{0}")]
    TooLarge(Text),
    /// Too much is waiting already.
    #[error("{0}")]
    Busy(Text),
    /// The work that was waited for failed or was cancelled.
    #[error("{0}")]
    Failed(Text),
    /// The database or the disk cannot be used just now.
    #[error("{0}")]
    Unavailable(Text),
}

/// The outcome of a request to the runtime.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<depute_store::Error> for Error {
    fn from(error: depute_store::Error) -> Self {
        Self::Unavailable(error.text())
    }
}

impl From<depute_workspace::Error> for Error {
    fn from(error: depute_workspace::Error) -> Self {
        if error.is_disk_full() {
            Self::Unavailable(error.text())
        } else {
            Self::Invalid(error.text())
        }
    }
}

impl Error {
    /// What to tell a person.
    pub fn text(&self) -> &Text {
        let (Self::Config(text)
        | Self::Invalid(text)
        | Self::NotFound(text)
        | Self::Refused(text)
        | Self::TooLarge(text)
        | Self::Busy(text)
        | Self::Failed(text)
        | Self::Unavailable(text)) = self;
        text
    }

    pub(crate) fn io(path: &std::path::Path, error: impl std::fmt::Display) -> Self {
        Self::Unavailable(text!(
            "config-unusable-path",
            path,
            cause = error.to_string()
        ))
    }
}

/// `text` as a member of a team is told it. A cure that only the operator can apply goes to the log instead.
pub fn told_to_member(text: &Text) -> Text {
    let told = text.for_member();
    if told != *text {
        tracing::warn!(error = %text, "a user was told to ask their operator");
    }
    told
}
