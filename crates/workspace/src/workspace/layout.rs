//! Where stages and their parts are in a workspace's data folder.

use std::path::{Path, PathBuf};

pub(crate) fn is_id(id: &str) -> bool {
    !id.is_empty()
        && id
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Where the stages over a workspace or stage are.
pub(crate) fn stages_in(folder: &Path) -> PathBuf {
    folder.join("stages")
}

/// Where the stage in `folder` has its changed files.
pub(crate) fn layer_in(folder: &Path) -> PathBuf {
    folder.join("files")
}

/// Where a stage, and after it its merge, has what was left out. It is laid out like a stage.
pub(crate) fn kept_in(folder: &Path) -> PathBuf {
    folder.join("kept")
}
