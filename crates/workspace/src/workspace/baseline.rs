//! The state of the real files at one moment, which the stages that begin together share.

use std::{collections::HashMap, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::disk::Version;

/// What git had checked out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    /// Empty if it was no branch.
    pub branch: String,
    pub commit: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Baseline {
    pub taken: SystemTime,
    pub head: Option<Head>,
    /// Each file's version, and when it had last changed.
    pub files: HashMap<String, (Version, SystemTime)>,
}
