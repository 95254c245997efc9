//! The lock that lets one merge run at a time.

use std::fs::File;

/// The right to merge in a workspace, which excludes other threads and processes until it is dropped.
#[derive(Debug)]
pub struct MergeLock {
    pub(super) _file: File,
}
