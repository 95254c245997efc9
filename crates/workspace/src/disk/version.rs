use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Flush, Folder, Node, Tree, make_private, optional, subtree};

const DRAFT: &str = "draft";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Form {
    /// With its permission bits.
    File(u32),
    Link,
}

/// What a path holds at some moment, without the content itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version {
    pub form: Form,
    pub len: u64,
    pub hash: u64,
}

impl Version {
    pub fn of_bytes(form: Form, bytes: &[u8]) -> Self {
        Self {
            form,
            len: bytes.len() as u64,
            hash: xxh3_64(bytes),
        }
    }

    pub fn of(node: Option<&Node>) -> io::Result<Option<Self>> {
        node.map(Self::of_node).transpose()
    }

    pub fn of_node(node: &Node) -> io::Result<Self> {
        Self::copy(node.form(), &mut node.content()?, &mut io::sink())
    }

    pub fn in_folder(folder: &Folder, name: &str) -> io::Result<Option<Self>> {
        Self::of(Tree::from(folder.clone()).find_content(name)?.as_ref())
    }

    fn copy(form: Form, from: &mut dyn Read, to: &mut dyn Write) -> io::Result<Self> {
        let mut hasher = Xxh3::new();
        let mut len = 0;
        let mut buffer = [0; 16 * 1024];
        loop {
            let count = from.read(&mut buffer)?;
            if count == 0 {
                return Ok(Self {
                    form,
                    len,
                    hash: hasher.digest(),
                });
            }
            hasher.update(&buffer[..count]);
            to.write_all(&buffer[..count])?;
            len += count as u64;
        }
    }

    pub fn is_of(&self, bytes: &[u8]) -> bool {
        *self == Self::of_bytes(self.form, bytes)
    }

    pub fn same_content(&self, other: &Self) -> bool {
        (self.len, self.hash) == (other.len, other.hash)
    }
}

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

    /// Makes those of `versions` that were kept outlast a power cut.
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
