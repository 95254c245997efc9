//! Changes as values: how they are described, shown and combined. Nothing here changes a file.

mod change_set;
mod conflict;
mod delta;
mod diff;
mod document;
mod ignored;
mod outcome;
mod patch;
mod reconcile;
mod text_merge;

pub(crate) use change_set::{ChangeSet, Source};
pub use conflict::Conflict;
pub(crate) use delta::{Delta, Folders};
pub use diff::{Change, Diff, FileDiff, IgnoredDiff};
pub(crate) use ignored::{Move, Stamp};
pub use outcome::{Applied, Plan, Planned};
pub(crate) use reconcile::{MergedFile, obstacle, reconcile};
pub(crate) use text_merge::{MAX_TEXT_BYTES, merge_text};
