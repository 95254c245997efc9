use std::io;
use std::path::Path;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as a sentence that a model or a person can act on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The path leads out of the workspace.
    #[error("{0} leads outside the workspace; use a path inside it.")]
    Outside(String),
    /// The path is git's or depute's own.
    #[error(
        "{0} belongs to git or to depute's configuration and cannot be changed; ask the user to change it."
    )]
    Protected(String),
    /// The path is in a folder that agents may not see.
    #[error(
        "{0} is among depute's own data or the user's credentials, which are out of reach; use another path."
    )]
    Hidden(String),
    /// Nothing is at the path.
    #[error("{0} does not exist; check the path, or find the file with glob.")]
    NotFound(String),
    /// A write would undo a change that the agent has not seen.
    #[error("{0} has changed and you have not seen the change; read it again, then redo your own.")]
    Stale(String),
    /// The request cannot be met as it was made. Holds the whole sentence.
    #[error("{0}")]
    Invalid(String),
    /// Commands cannot be run here. Holds the cause and the cure.
    #[error("{0}")]
    NoSandbox(String),
    /// The operating system refused.
    #[error("Could not {action}: {cause}.")]
    Io {
        /// What was being done, such as `write src/main.rs`.
        action: String,
        /// The operating system's answer.
        cause: io::Error,
    },
}

impl Error {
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
