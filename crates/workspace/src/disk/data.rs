//! Folders, locks and JSON files in depute's own data folder.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Folder, flush, names, optional};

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
pub(crate) fn open_private(path: &Path) -> io::Result<Folder> {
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

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    Ok(optional(fs::read(path))?
        .map(|bytes| serde_json::from_slice(&bytes))
        .transpose()?)
}

/// Replaces a file atomically, and flushes it to disk. The caller holds a lock that covers it.
pub(crate) fn save(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let draft = path.with_extension("draft");
    let mut file = File::create(&draft)?;
    file.write_all(&serde_json::to_vec(value)?)?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    flush::name_of(path)
}
