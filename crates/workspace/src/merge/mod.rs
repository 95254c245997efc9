//! Lands changes three-way, keeps what they displace, and takes them back.

mod apply;
mod change_set;
mod history;
mod into_stage;
mod plan;
mod reconcile;
mod record;
mod recording;
mod store;
mod swap;
#[cfg(test)]
mod tests;
mod text;
mod undo;

use std::fmt;
use std::fs::File;

use depute_text::{Text, fields, text};
use serde::{Deserialize, Serialize};

pub(crate) use change_set::{ChangeSet, Delta, Source};
pub(crate) use history::History;
pub(crate) use reconcile::{MergedFile, reconcile};
pub(crate) use recording::Recording;
pub(crate) use store::{latest_with_moves, original_limit};
pub(crate) use text::{MAX_TEXT_BYTES, merge_text};

/// The right to merge in a workspace, which excludes other threads and processes until it is dropped.
#[derive(Debug)]
pub struct MergeLock {
    _file: File,
}

/// A merge that is ready to be applied. The contents wait on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    id: String,
    paths: Vec<String>,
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

    pub(crate) fn moved_on(path: &str) -> Self {
        Self::new(path, text!("change-reason-moved-on"))
    }

    /// Whether it only came of a save at the wrong moment, so that planning again may be enough.
    pub fn is_passing(&self) -> bool {
        self.reason == text!("change-reason-moved-on")
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.reason)
    }
}

/// A point at which tests stop a merge, as `kill -9` would, or change files under it.
fn checkpoint() {
    #[cfg(test)]
    tests::checkpoint();
}
