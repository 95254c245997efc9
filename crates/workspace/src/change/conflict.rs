//! Why a path cannot be merged.

use std::fmt;

use depute_text::{Text, fields, text};
use serde::{Deserialize, Serialize};

/// A path that cannot land.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    /// Relative to the root.
    pub path: String,
    /// A clause such as "both sides changed the same lines".
    #[serde(flatten, with = "fields::reason")]
    pub reason: Text,
}

impl Conflict {
    pub(crate) fn new(path: &str, reason: Text) -> Self {
        Self {
            path: path.to_owned(),
            reason,
        }
    }

    pub(crate) fn changed_meanwhile(path: &str) -> Self {
        Self::new(path, text!("change-reason-moved-on"))
    }

    /// Whether the only cause is that someone saved the file during the merge, so that planning again may be enough.
    pub fn is_passing(&self) -> bool {
        self.reason == text!("change-reason-moved-on")
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.reason)
    }
}
