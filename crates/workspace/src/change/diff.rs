//! Changes as people and models read them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Conflict;

/// A stage's changes, or those of a merge or a lead's run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    /// In order of path.
    pub files: Vec<FileDiff>,
    /// The changes to ignored paths, except for caches.
    pub ignored: Vec<IgnoredDiff>,
    /// The changes that do not land, and why.
    pub left_out: Vec<Conflict>,
    /// The same for the same changes to files that are not ignored, and empty for none.
    pub fingerprint: String,
}

/// The change to one file, symlink or empty folder. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileDiff {
    /// Relative to the root. A folder's ends with `/`.
    pub path: String,
    /// What happened to it.
    pub change: Change,
    /// Lines added.
    pub added: usize,
    /// Lines removed.
    pub removed: usize,
    /// A unified diff with git's headers.
    pub patch: String,
}

/// What happened to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// It is new.
    Added,
    /// Its content, mode or kind differs.
    Modified,
    /// It is gone.
    Deleted,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        })
    }
}

/// What was done to the ignored files in one top folder, or to one ignored file at the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoredDiff {
    /// Relative to the root. A folder's ends with `/`.
    pub path: String,
    /// New files.
    pub added: usize,
    /// Files that were overwritten.
    pub modified: usize,
    /// Files that were deleted.
    pub deleted: usize,
    /// The size of what was written.
    pub bytes: u64,
    /// The first of the files that were overwritten or deleted.
    pub replaced: Vec<(String, Change)>,
}
