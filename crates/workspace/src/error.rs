use std::{io, path::Path};

use depute_text::{Text, text};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as a sentence that a model or a person can act on.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.text())]
#[non_exhaustive]
pub enum Error {
    /// The path leads out of the workspace.
    Outside(String),
    /// The path is git's or depute's own.
    Protected(String),
    /// The path is in a folder that agents may not see.
    Hidden(String),
    /// Nothing is at the path.
    NotFound(String),
    /// A write would undo a change that the agent has not seen.
    Stale(String),
    /// The request cannot be met as it was made. Holds the whole sentence.
    Invalid(Text),
    /// Commands cannot be run here. Holds the cause and the fix.
    NoSandbox(Text),
    /// The operating system refused.
    Io {
        /// What was being done, such as `write src/main.rs`.
        action: String,
        /// The operating system's answer.
        cause: io::Error,
    },
}

impl Error {
    /// The cause and the fix, for a person.
    pub fn text(&self) -> Text {
        match self {
            Self::Outside(path) => text!("workspace-outside", path),
            Self::Protected(path) => text!("workspace-protected", path),
            Self::Hidden(path) => text!("workspace-hidden", path),
            Self::NotFound(path) => text!("workspace-not-found", path),
            Self::Stale(path) => text!("workspace-stale", path),
            Self::Invalid(text) | Self::NoSandbox(text) => text.clone(),
            Self::Io { action, cause } => text!("workspace-io", action, cause),
        }
    }

    /// Whether it failed for want of room on a disk, so that the same request may work later.
    pub fn is_disk_full(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if crate::disk::is_full(cause))
    }
}

/// Says what was being done when I/O failed.
pub(crate) trait Doing<T> {
    fn doing(self, verb: &str, object: impl AsRef<Path>) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, verb: &str, object: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io {
            action: format!("{verb} {}", object.as_ref().display()),
            cause,
        })
    }
}
