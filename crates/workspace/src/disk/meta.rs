//! What is known of an entry without reading its content.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Link,
    Folder,
    /// Marks a deletion in a stage.
    Whiteout,
    /// A pipe, socket or device.
    Special,
}

impl Kind {
    /// Whether this is something that a diff can hold.
    pub fn has_content(self) -> bool {
        matches!(self, Self::File | Self::Link)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Form {
    /// With its permission bits.
    File(u32),
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Meta {
    pub kind: Kind,
    pub mode: u32,
    pub len: u64,
    pub inode: u64,
    pub owner: (u32, u32),
    pub modified: SystemTime,
    /// The ctime, which no program can set.
    pub changed: SystemTime,
}

impl Meta {
    /// Whether the last change came no later than `time`, which may have been rounded down to a millisecond.
    pub fn unchanged_since(&self, time: SystemTime) -> bool {
        predates(self.changed, time)
    }
}

pub(crate) fn predates(change: SystemTime, time: SystemTime) -> bool {
    change <= time + Duration::from_millis(1)
}
