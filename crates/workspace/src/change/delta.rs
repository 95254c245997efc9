//! The changes to one file and to folders, without any contents.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Change, disk::Version};

/// A change from one version to another, without the contents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Delta {
    pub path: String,
    pub base: Option<Version>,
    pub base_is_certain: bool,
    pub new: Option<Version>,
}

/// What a change does to folders. One is removed only if nothing is left in it.
pub(crate) type Folders = BTreeMap<String, Change>;
