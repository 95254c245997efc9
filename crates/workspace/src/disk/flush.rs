//! Makes what has been written survive a power cut.

use std::{
    collections::{BTreeSet, HashMap},
    fs::File,
    io::{self, ErrorKind},
    os::{fd::AsFd, unix::fs::MetadataExt},
    path::Path,
};

use super::{Folder, Tree, names};

/// Past this many files and folders, it is quicker to flush their whole file system, even with other programs' writes.
const ONE_BY_ONE: usize = if cfg!(target_os = "linux") {
    32
} else {
    usize::MAX
};

/// Files and folders that are all on the disk once [`Self::finish`] returns.
///
/// A file's content and its name are flushed separately, because the name belongs to its folder.
#[derive(Default)]
#[must_use]
pub(crate) struct Flush {
    count: usize,
    /// An open file on each file system that is to be flushed whole.
    devices: HashMap<u64, File>,
}

impl Flush {
    /// Adds a file or folder that has had its last change.
    pub fn add(&mut self, entry: impl AsFd) -> io::Result<()> {
        let entry = File::from(entry.as_fd().try_clone_to_owned()?);
        self.count += 1;
        if self.count <= ONE_BY_ONE {
            return flush(&entry);
        }
        self.devices.entry(entry.metadata()?.dev()).or_insert(entry);
        Ok(())
    }

    /// Adds `root` and the folders that still lead from it to `paths`.
    pub fn add_names<'a>(
        &mut self,
        root: &Folder,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<()> {
        let root = Tree::from(root.clone());
        let folders = paths.into_iter().flat_map(names::ancestors);
        for folder in folders.chain([""]).collect::<BTreeSet<_>>() {
            root.descend(folder)?
                .top()
                .map_or(Ok(()), |folder| self.add(folder))?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        self.devices.values().try_for_each(rustix::fs::syncfs)?;
        Ok(())
    }
}

/// Flushes the names in the folder that holds `path`.
pub(super) fn name_of(path: &Path) -> io::Result<()> {
    path.parent()
        .map_or(Ok(()), |folder| flush(&File::open(folder)?))
}

fn flush(entry: &File) -> io::Result<()> {
    match entry.sync_all() {
        // Some network file systems cannot flush a folder, and have no need to.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        flushed => flushed,
    }
}
