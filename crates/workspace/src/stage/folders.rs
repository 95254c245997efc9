//! The folders that a stage makes and removes, apart from the files in them.

use std::io;

use super::editor::Editor;
use crate::{
    Change,
    change::Folders,
    disk::{Folder, Kind, Tree, names, subtree},
    workspace::{ignores::is_cache, is_git},
};

impl Editor<'_> {
    /// The empty folders that the stage made, and all that it removed. The stage must be scanned first.
    pub(super) fn folders(&self) -> io::Result<Folders> {
        let mut found = Folders::new();
        self.find_folders("", &self.layer, &self.below, &mut found)?;
        Ok(found)
    }

    fn find_folders(
        &self,
        path: &str,
        layer: &Folder,
        below: &Tree,
        found: &mut Folders,
    ) -> io::Result<()> {
        let own = Tree::from(layer.clone());
        for (name, kind) in layer.list()? {
            let child = names::join(path, &name);
            if self.index.ignored.contains_key(&child)
                || is_cache(&own, &child, kind)
                || is_cache(below, &child, kind)
            {
                continue;
            }
            if kind != Kind::Folder {
                subtree::walk(below, &name, &child, &mut |parent, inner, node| {
                    let is_moved = self.index.ignored.contains_key(inner)
                        || is_cache(parent, inner, node.meta.kind);
                    let counts = node.meta.kind == Kind::Folder && !is_moved && !is_git(&node.name);
                    found.extend(counts.then(|| (inner.to_owned(), Change::Deleted)));
                    Ok(counts)
                })?;
                continue;
            }
            let inner = layer.enter(&name)?;
            let under = below.enter(&name)?;
            if !under.exists() && inner.list()?.is_empty() {
                found.insert(child.clone(), Change::Added);
            }
            self.find_folders(&child, &inner, &under, found)?;
        }
        Ok(())
    }
}
