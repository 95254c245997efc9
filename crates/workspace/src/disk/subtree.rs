//! Walks, copies and moves a file, a symlink or a folder with all that is in it.

use std::io::{self, ErrorKind};

use super::{Flush, Folder, Kind, Node, Tree, is_inaccessible, names};

/// Gets an entry's folder, its path and the entry, and says whether to go into it.
pub(crate) type Visitor<'a> = dyn FnMut(&Tree, &str, &Node) -> io::Result<bool> + 'a;

/// Visits the entry `name` of `parent` and all under it, naming them from `path`. Skips what is out of reach.
pub(crate) fn walk(parent: &Tree, name: &str, path: &str, visit: &mut Visitor) -> io::Result<()> {
    let Some(node) = parent.node(name)? else {
        return Ok(());
    };
    if !visit(parent, path, &node)? || node.meta.kind != Kind::Folder {
        return Ok(());
    }
    let folder = match parent.enter(name) {
        Err(error) if is_inaccessible(&error) => return Ok(()),
        entered => entered?,
    };
    folder
        .list()?
        .keys()
        .try_for_each(|child| walk(&folder, child, &names::join(path, child), visit))
}

/// Visits what is at `path` under `root`, and all under it.
pub(crate) fn walk_from(root: &Tree, path: &str, visit: &mut Visitor) -> io::Result<()> {
    let (parent, name) = names::split(path);
    walk(&root.descend(parent)?, name, path, visit)
}

/// What [`Copier`] does with one entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyMode {
    Skip,
    Copy,
    /// A hard link, or a copy where there can be none.
    Link,
}

/// Copies entries with their modes and times, leaving out pipes, sockets and devices.
pub(crate) struct Copier<'a> {
    /// Gets an entry's folder, its path and the entry.
    pub choose: &'a mut dyn FnMut(&Tree, &str, &Node) -> CopyMode,
    pub flush: Option<&'a mut Flush>,
}

impl Copier<'_> {
    /// Copies `node`, the entry of `parent` at `path`, to `name` in `to`. A folder that is there is added to.
    pub fn copy(
        &mut self,
        parent: &Tree,
        path: &str,
        node: &Node,
        to: &Folder,
        name: &str,
    ) -> io::Result<()> {
        match ((self.choose)(parent, path, node), node.meta.kind) {
            (CopyMode::Skip, _) | (_, Kind::Special | Kind::Whiteout) => Ok(()),
            (_, Kind::Folder) => {
                let source = parent.enter(&node.name)?;
                let copy = to.make(name, None)?;
                copy.set_mode(".", node.meta.mode | 0o700)?;
                for child in source.list()?.keys() {
                    if let Some(node) = source.node(child)? {
                        self.copy(&source, &names::join(path, child), &node, &copy, child)?;
                    }
                }
                self.flush.as_mut().map_or(Ok(()), |flush| flush.add(&copy))
            }
            (CopyMode::Link, _) if node.folder.hard_link(&node.name, to, name).is_ok() => Ok(()),
            (_, Kind::Link) => to.create(name, node.form(), &mut node.content()?).map(drop),
            (_, Kind::File) => {
                let file = to.create_file(name, Some(node.meta.mode), &mut node.open()?)?;
                file.set_modified(node.meta.modified)?;
                self.flush.as_mut().map_or(Ok(()), |flush| flush.add(&file))
            }
        }
    }
}

/// Copies the entry `name` of `from` in place of `new_name` in `to`, and flushes it to disk.
pub(crate) fn copy(from: &Folder, name: &str, to: &Folder, new_name: &str) -> io::Result<()> {
    let parent = Tree::from(from.clone());
    let node = parent.node(name)?.ok_or(ErrorKind::NotFound)?;
    let mut flush = Flush::default();
    to.remove_all(new_name)?;
    Copier {
        choose: &mut |_, _, _| CopyMode::Copy,
        flush: Some(&mut flush),
    }
    .copy(&parent, name, &node, to, new_name)?;
    flush.finish()
}

/// Moves the entry `name` of `from` in place of `new_name` in `to`. Across file systems it is copied, and also stays.
pub(crate) fn transfer(from: &Folder, name: &str, to: &Folder, new_name: &str) -> io::Result<()> {
    to.remove_all(new_name)?;
    match from.rename(name, to, new_name) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => copy(from, name, to, new_name),
        renamed => renamed,
    }
}
