//! Stands in for the broker on systems whose calls it does not know.

use std::io;

use crate::Workspace;
use crate::disk::BeforeChange;

pub(super) fn run<T>(
    _: &Workspace,
    _: BeforeChange,
    _: impl FnOnce() -> io::Result<T>,
) -> io::Result<(T, Vec<String>)> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn works(_: impl FnOnce(&str) -> bool) -> bool {
    false
}
