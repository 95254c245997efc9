//! A stage's `index.json`.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    time::SystemTime,
};

use depute_text::{Text, fields};
use serde::{Deserialize, Serialize};

use crate::{
    change::Delta,
    disk::{Version, names},
    workspace::Head,
};

/// What the layer's files alone do not show: which of its paths belong in the diff, and what each started from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Index {
    pub bases: BTreeMap<String, Base>,
    /// Deleted paths whose files are all in `bases`. What the parent adds under them later was never deleted.
    pub accounted: BTreeSet<String>,
    /// When each path was last reset to the parent's version. For that path, the stage counts as starting then.
    pub rebased: BTreeMap<String, SystemTime>,
    /// The outermost ignored paths that commands have changed.
    pub ignored: BTreeMap<String, IgnoredChange>,
    /// When each command ran, from the first that changed an ignored path.
    pub commands: Vec<Range<SystemTime>>,
    /// The changes that were taken out of the stage.
    pub left_out: BTreeMap<String, LeftOut>,
    pub head: Option<Head>,
    /// Another branch, on which a merge has been refused once.
    pub refused_on: Option<String>,
    pub pin: Option<Pin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Base {
    /// `None` if there was no file.
    pub version: Option<Version>,
    /// Whether the change is known to have started from `version`. If not, that is only what the parent had afterwards.
    pub certain: bool,
    /// Whether a tool or a merge named this path, which keeps it in the diff even if it is ignored.
    pub explicit: bool,
}

/// The stage's first change at or under an ignored path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct IgnoredChange {
    pub since: SystemTime,
    /// Whether the parent had anything there.
    pub existed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LeftOut {
    #[serde(flatten, with = "fields::reason")]
    pub reason: Text,
    /// The size of what is kept of it.
    pub bytes: u64,
}

impl Index {
    pub fn has_bases_under(&self, path: &str) -> bool {
        self.bases.range(names::under(path)).next().is_some()
    }

    pub fn leave_out(&mut self, path: &str, reason: Text, bytes: u64) {
        self.left_out
            .insert(path.to_owned(), LeftOut { reason, bytes });
    }

    /// Forgets all that is known at and under `path`, and notes the time.
    pub fn reset(&mut self, path: &str) {
        self.bases.remove(path);
        self.bases
            .extract_if(names::under(path), |_, _| true)
            .for_each(drop);
        self.accounted.remove(path);
        self.accounted
            .extract_if(names::under(path), |_| true)
            .for_each(drop);
        self.ignored.remove(path);
        self.ignored
            .extract_if(names::under(path), |_, _| true)
            .for_each(drop);
        self.rebased.insert(path.to_owned(), SystemTime::now());
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pin {
    pub fingerprint: String,
    /// Their new contents are kept with the bases.
    pub deltas: Vec<Delta>,
}
