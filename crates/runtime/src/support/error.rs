//! What can go wrong for a caller of the runtime.

/// An error whose text names the cause and, where there is one, the cure.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The configuration cannot work.
    #[error("{0}")]
    Config(String),
    /// The request is malformed.
    #[error("{0}")]
    Invalid(String),
    /// What the request names does not exist, for this user.
    #[error("{0}")]
    NotFound(String),
    /// The request is well formed, but cannot be granted as things stand.
    #[error("{0}")]
    Refused(String),
    /// The request is past a limit of size.
    #[error("{0}")]
    TooLarge(String),
    /// Too much is waiting already.
    #[error("{0}")]
    Busy(String),
    /// The work that was waited for failed or was cancelled.
    #[error("{0}")]
    Failed(String),
    /// The database or the disk cannot be used just now.
    #[error("{0}")]
    Unavailable(String),
}

/// The outcome of a request to the runtime.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<depute_store::Error> for Error {
    fn from(error: depute_store::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<depute_workspace::Error> for Error {
    fn from(error: depute_workspace::Error) -> Self {
        if error.is_disk_full() {
            Self::Unavailable(error.to_string())
        } else {
            Self::Invalid(error.to_string())
        }
    }
}

impl Error {
    pub(crate) fn io(path: &std::path::Path, error: impl std::fmt::Display) -> Self {
        Self::Unavailable(format!("Cannot use {}: {error}.", path.display()))
    }
}
