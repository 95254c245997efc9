//! A folder as it looks through a stack of layers.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, ErrorKind, Read},
};

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};

use super::{Folder, Form, Kind, Meta, names, whiteout};

/// The most that Linux allows for one extended attribute, or for all their names.
const ATTRIBUTE_BYTES: usize = 64 * 1024;

/// One folder as it looks through a stack of layers, by the rules of overlayfs. With no layers, it does not exist.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    /// Topmost first.
    layers: Vec<Folder>,
}

/// An entry of a [`Tree`], in the layer that holds it.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub folder: Folder,
    pub name: String,
    pub meta: Meta,
}

impl From<Folder> for Tree {
    fn from(folder: Folder) -> Self {
        Self {
            layers: vec![folder],
        }
    }
}

impl Tree {
    /// This tree with `layer` laid over it.
    pub fn under(mut self, layer: Folder) -> Self {
        self.layers.insert(0, layer);
        self
    }

    pub fn exists(&self) -> bool {
        !self.layers.is_empty()
    }

    pub fn top(&self) -> Option<&Folder> {
        self.layers.first()
    }

    pub fn node(&self, name: &str) -> io::Result<Option<Node>> {
        for folder in &self.layers {
            if let Some(meta) = folder.stat(name)? {
                let node = || Node {
                    folder: folder.clone(),
                    name: name.to_owned(),
                    meta,
                };
                return Ok((meta.kind != Kind::Whiteout).then(node));
            }
        }
        Ok(None)
    }

    pub fn enter(&self, name: &str) -> io::Result<Tree> {
        let mut layers = Vec::new();
        for (depth, layer) in self.layers.iter().enumerate() {
            match layer.enter(name) {
                Ok(folder) => {
                    let hides_the_rest =
                        depth + 1 < self.layers.len() && whiteout::is_opaque(&folder);
                    layers.push(folder);
                    if hides_the_rest {
                        break;
                    }
                }
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if error.kind() == ErrorKind::NotADirectory => break,
                Err(error) => return Err(error),
            }
        }
        Ok(Tree { layers })
    }

    pub fn list(&self) -> io::Result<BTreeMap<String, Kind>> {
        let mut entries = BTreeMap::new();
        for layer in self.layers.iter().rev() {
            entries.extend(layer.list()?);
        }
        entries.retain(|_, kind| *kind != Kind::Whiteout);
        Ok(entries)
    }

    /// The folder at `path`, reached through no symlink.
    pub fn descend(&self, path: &str) -> io::Result<Tree> {
        names::components(path).try_fold(self.clone(), |tree, name| tree.enter(name))
    }

    /// Whatever is at `path`, reached through no symlink.
    pub fn find(&self, path: &str) -> io::Result<Option<Node>> {
        let (folder, name) = names::split(path);
        self.descend(folder)?.node(name)
    }

    /// The file or symlink at `path`.
    pub fn find_content(&self, path: &str) -> io::Result<Option<Node>> {
        Ok(self.find(path)?.filter(|node| node.meta.kind.has_content()))
    }
}

impl Node {
    pub fn form(&self) -> Form {
        if self.meta.kind == Kind::Link {
            Form::Link
        } else {
            Form::File(self.meta.mode)
        }
    }

    pub fn open(&self) -> io::Result<File> {
        self.folder.open_file(&self.name)
    }

    /// A file's bytes or a symlink's target.
    pub fn content(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self.meta.kind {
            Kind::Link => Box::new(io::Cursor::new(self.folder.read_link(&self.name)?)),
            _ => Box::new(self.open()?),
        })
    }

    /// The content, or `None` if it is longer than `limit`.
    pub fn bytes(&self, limit: u64) -> io::Result<Option<Vec<u8>>> {
        if self.meta.len > limit {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(self.meta.len as usize + 1);
        self.content()?.take(limit + 1).read_to_end(&mut bytes)?;
        Ok((bytes.len() as u64 <= limit).then_some(bytes))
    }

    /// Gives this file's owner and extended attributes, which hold its access list, to the one that is to replace it.
    /// What cannot be given is left: only root can give a file away, and not every file system has attributes.
    pub fn copy_ownership_to(&self, successor: &File) {
        let _ =
            std::os::unix::fs::fchown(successor, Some(self.meta.owner.0), Some(self.meta.owner.1));
        let Ok(file) = self.open() else { return };
        let mut names = [0; ATTRIBUTE_BYTES];
        let mut value = [0; ATTRIBUTE_BYTES];
        let listed = flistxattr(&file, &mut names).unwrap_or(0);
        // A write in place would not keep privileges either.
        for name in names[..listed]
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty() && *name != b"security.capability")
        {
            if let Ok(len) = fgetxattr(&file, name, &mut value) {
                let _ = fsetxattr(successor, name, &value[..len], XattrFlags::empty());
            }
        }
    }
}
