//! What can be wrong in a file that configures agents.

use std::fmt;

use depute_text::{Text, fields, text};
use serde::Serialize;

/// Something wrong in a file, or worth a note.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FileProblem {
    /// Which.
    pub file: String,
    /// Where, counted from 1.
    pub line: usize,
    /// What.
    #[serde(flatten, with = "fields::message")]
    #[cfg_attr(feature = "openapi", schema(value_type = fields::MessageText))]
    pub message: Text,
}

impl FileProblem {
    /// All three in one line.
    pub fn text(&self) -> Text {
        text!(
            "project-problem",
            file = self.file,
            line = self.line,
            message = self.message
        )
    }
}

impl fmt::Display for FileProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

/// What was found wanting while files were read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// What could not be used.
    pub problems: Vec<FileProblem>,
    /// What was passed over, and does no harm.
    pub notes: Vec<FileProblem>,
}
