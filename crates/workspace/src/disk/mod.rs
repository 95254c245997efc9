//! The file system, one name at a time and never through a symlink.

mod flush;
mod folder;
pub(crate) mod names;
pub(crate) mod subtree;
mod touch;
mod tree;
mod version;
pub(crate) mod whiteout;
mod writers;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use flush::Flush;
pub(crate) use folder::{Folder, Kind, Meta};
pub(crate) use touch::{BeforeChange, Touch};
pub(crate) use tree::{Node, Tree, predates};
pub(crate) use version::{Blobs, Form, Version};
pub(crate) use writers::wait_for_writers;

/// Turns "no such file" into `None`.
pub(crate) fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Whether the error only means that an entry has just gone, is unreadable or lies too deep.
pub(crate) fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidFilename
    )
}

pub(crate) fn is_full(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded
    )
}

/// Makes a folder, and its parents, that only this user can enter.
pub(crate) fn make_private(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path
        .ancestors()
        .take_while(|folder| !folder.is_dir())
        .collect();
    if !missing.is_empty() {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path)?;
    }
    missing.into_iter().try_for_each(flush::name_of)
}

/// Opens a folder that commands work in, making it if it is missing and undoing a `chmod` that locked depute out.
pub(crate) fn reclaim(path: &Path) -> io::Result<Folder> {
    make_private(path)?;
    if fs::metadata(path)?.permissions().mode() & 0o700 != 0o700 {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
    }
    Folder::open(path)
}

/// Removes whatever is at `path`, also folders that a command left unwritable.
pub(crate) fn remove_all(path: &Path) -> io::Result<()> {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Ok(());
    };
    optional(Folder::open(parent))?
        .map_or(Ok(()), |parent| parent.remove_all(&names::from_os(name)))
}

/// Waits for a lock that excludes threads and processes, and holds it until the file is dropped.
pub(crate) fn lock(folder: &Path, name: &str) -> io::Result<File> {
    make_private(folder)?;
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join(name))?;
    file.lock()?;
    Ok(file)
}

/// A program on `PATH` that depute runs outside the sandbox. `PATH` often names folders in the workspace, where an
/// agent can put programs, so those are passed over.
pub(crate) fn trusted_program(name: &str, workspace: Option<&Path>) -> Option<PathBuf> {
    let is_outside = |path: &Path| workspace.is_none_or(|root| !path.starts_with(root));
    let is_trusted = |program: &PathBuf| {
        let real = program.canonicalize();
        program.is_absolute()
            && is_outside(program)
            && real.is_ok_and(|real| real.is_file() && is_outside(&real))
    };
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(is_trusted)
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    Ok(optional(fs::read(path))?
        .map(|bytes| serde_json::from_slice(&bytes))
        .transpose()?)
}

/// Replaces a file atomically, and for good. The caller holds a lock that covers it.
pub(crate) fn save(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let draft = path.with_extension("draft");
    let mut file = File::create(&draft)?;
    file.write_all(&serde_json::to_vec(value)?)?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    flush::name_of(path)
}
