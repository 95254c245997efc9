//! What an agent has seen of the files, which decides what it may overwrite.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::disk::FileSnapshot;

/// The content of a file that an agent knows, which lets it overwrite that content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seen {
    /// Relative to the root, with symlinks resolved.
    pub path: String,
    /// The hash of the whole file.
    pub hash: u64,
}

/// What an agent knows of the files.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    /// The latest [`Seen::hash`] that the agent was given for a [`Seen::path`].
    pub seen: &'a dyn Fn(&str) -> Option<u64>,
    /// When the agent began.
    pub since: SystemTime,
}

impl Known<'_> {
    /// Whether the file holds no change that the agent may have missed.
    pub(super) fn is_current(&self, path: &str, old: &FileSnapshot) -> bool {
        // The time is looked up after the read, so that a change during it counts.
        let meta = || old.node.folder.stat(&old.node.name).ok().flatten();
        let is_untouched = || meta().is_some_and(|meta| meta.unchanged_since(self.since));
        (self.seen)(path).map_or_else(is_untouched, |seen| seen == old.version.hash)
    }
}
