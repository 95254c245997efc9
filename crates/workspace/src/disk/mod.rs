//! The file system, one name at a time and never through a symlink.

mod blobs;
mod data;
mod errors;
mod flush;
mod folder;
mod meta;
pub(crate) mod names;
mod program;
mod snapshot;
pub(crate) mod subtree;
mod touch;
mod tree;
mod version;
pub(crate) mod whiteout;
mod writers;

pub(crate) use blobs::Blobs;
pub(crate) use data::{load, lock, make_private, open_private, remove_all, save};
pub(crate) use errors::{is_full, is_inaccessible, optional};
pub(crate) use flush::Flush;
pub(crate) use folder::Folder;
pub(crate) use meta::{Form, Kind, Meta, predates};
pub(crate) use program::trusted_program;
pub(crate) use snapshot::FileSnapshot;
pub(crate) use touch::{BeforeChange, Touch};
pub(crate) use tree::{Node, Tree};
pub(crate) use version::Version;
pub(crate) use writers::wait_for_writers;
