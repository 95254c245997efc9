//! Why a document has no text.

use std::fmt;

#[cfg(feature = "parsers")]
pub const ENCRYPTED: &str = "it is encrypted; ask for a copy without a password";

/// Why a document's text cannot be given, as a clause for a model, such as "it is encrypted".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable(pub(crate) String);

impl Unreadable {
    /// It is over [`crate::MAX_DOCUMENT_BYTES`].
    pub fn too_large() -> Self {
        Self(format!(
            "it is over the limit of {} MiB",
            crate::MAX_DOCUMENT_BYTES >> 20
        ))
    }

    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        let cause: String = cause.to_string().chars().take(200).collect();
        Self(format!("it is damaged ({cause})"))
    }
}

impl From<&str> for Unreadable {
    fn from(clause: &str) -> Self {
        Self(clause.to_owned())
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}
