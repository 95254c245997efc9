//! What comes of planning a merge, and of applying it.

use serde::{Deserialize, Serialize};

use super::conflict::Conflict;

/// A merge that is ready to be applied. The contents wait on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) id: String,
    pub(crate) paths: Vec<String>,
}

impl Plan {
    /// Names this merge to [`Workspace::plan_undo`](crate::Workspace::plan_undo).
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The paths that it changes, sorted.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }
}

/// The outcome of planning a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Planned {
    /// All of it can land.
    Ready(Plan),
    /// None of it can land, because of these paths.
    Conflict(Vec<Conflict>),
    /// The stage no longer holds the diff that was shown.
    Changed,
    /// The user has checked out another branch since the work began. For a stage this is said once, and the next plan
    /// goes ahead.
    OtherBranch {
        /// The branch that the work began on, which is empty if there was none.
        from: String,
        /// The branch that is checked out now, likewise.
        to: String,
    },
}

/// The outcome of applying a [`Plan`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applied {
    /// All of it landed.
    Merged,
    /// None of it landed, because these paths changed after it was planned or could not be replaced.
    Conflict(Vec<Conflict>),
    /// None of it landed, because it does not fit the disk.
    DiskFull,
}
