//! The notice that is given just before a change to the real files.

use std::io;

/// What is about to happen to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    /// It is created, or a file's content or mode is changed in place. A file that gets a hard link counts too, as
    /// it can then be changed by another name.
    Write,
    /// It is the source of a rename.
    Move,
    /// It is removed, or is the destination of a rename.
    Remove,
}

/// Is given a path relative to the root, with no symlink in it. An error stops the change.
pub(crate) type BeforeChange<'a> = &'a (dyn Fn(&str, Touch) -> io::Result<()> + Sync);
