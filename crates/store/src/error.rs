//! What can go wrong with the store.

use depute_text::{Text, text};

/// What can go wrong with the store.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.text())]
pub enum Error {
    /// It cannot be read or written just now.
    Unavailable(String),
    /// It cannot be used in the way asked.
    Refused(Text),
    /// A later version wrote it.
    Newer {
        /// The data's version.
        found: i64,
        /// The latest that this program knows.
        known: i64,
    },
}

impl Error {
    /// The cause and the cure, for a person.
    pub fn text(&self) -> Text {
        match self {
            Self::Unavailable(cause) => text!("store-unavailable", cause),
            Self::Refused(text) => text.clone(),
            Self::Newer { found, known } => text!(
                "store-newer",
                found = found.to_string(),
                known = known.to_string()
            ),
        }
    }
}

pub(crate) fn unavailable(cause: impl ToString) -> Error {
    Error::Unavailable(cause.to_string())
}

/// The outcome of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;
