//! Stores the contents of files under their hashes.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::PathBuf,
};

use super::{Flush, Folder, Form, Node, Version, make_private, optional, subtree};

const DRAFT: &str = "draft";

/// A folder of contents, found by their [`Version`]. Whoever writes to it holds a lock that covers it.
#[derive(Clone, Debug)]
pub(crate) struct Blobs(pub PathBuf);

fn name_of(version: &Version) -> String {
    format!("{:016x}-{}", version.hash, version.len)
}

impl Blobs {
    fn path(&self, version: &Version) -> PathBuf {
        self.0.join(name_of(version))
    }

    pub fn keep(&self, form: Form, content: &mut dyn Read) -> io::Result<Version> {
        make_private(&self.0)?;
        let draft = self.0.join(DRAFT);
        let version = Version::copy(form, content, &mut File::create(&draft)?)?;
        fs::rename(draft, self.path(&version))?;
        Ok(version)
    }

    /// The node's version. Its content is kept unless it is longer than `limit`.
    pub fn keep_up_to(&self, node: Option<&Node>, limit: u64) -> io::Result<Option<Version>> {
        match node {
            Some(node) if node.meta.len <= limit => {
                self.keep(node.form(), &mut node.content()?).map(Some)
            }
            _ => Version::of(node),
        }
    }

    /// Takes over the file `name` of `folder`, which is known to hold `version`.
    pub fn adopt(&self, version: &Version, folder: &Folder, name: &str) -> io::Result<()> {
        make_private(&self.0)?;
        let blobs = Folder::open(&self.0)?;
        subtree::transfer(folder, name, &blobs, DRAFT)
            .inspect_err(|_| drop(blobs.remove_file(DRAFT)))?;
        fs::rename(self.0.join(DRAFT), self.path(version))
    }

    /// Like [`Self::adopt`], for a file in the data folder that nothing changes any more.
    pub fn link(&self, version: &Version, folder: &Folder, name: &str) -> io::Result<()> {
        make_private(&self.0)?;
        let blobs = Folder::open(&self.0)?;
        folder
            .hard_link(name, &blobs, &name_of(version))
            .or_else(|_| subtree::copy(folder, name, &blobs, &name_of(version)))
    }

    pub fn has(&self, version: &Version) -> bool {
        self.path(version).exists()
    }

    /// Makes those of `versions` that were kept survive a power cut.
    pub fn flush(&self, versions: impl IntoIterator<Item = Version>) -> io::Result<()> {
        let mut flush = Flush::default();
        let mut any = false;
        for version in versions {
            if let Some(file) = self.open(&version)? {
                flush.add(file)?;
                any = true;
            }
        }
        if any {
            flush.add(File::open(&self.0)?)?;
        }
        flush.finish()
    }

    pub fn open(&self, version: &Version) -> io::Result<Option<File>> {
        optional(File::open(self.path(version)))
    }

    /// The content, unless it was not kept or is longer than `limit`.
    pub fn bytes(&self, version: &Version, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let bytes = if version.len > limit {
            None
        } else {
            optional(fs::read(self.path(version)))?
        };
        Ok(bytes.filter(|bytes| version.is_of(bytes)))
    }
}
