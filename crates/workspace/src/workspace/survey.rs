//! What a workspace is like as a project: its checkout, its branch, and what it ignores.

use std::{ops::ControlFlow, path::Path};

use super::{
    git::{Git, checkout_of},
    ignores::{self, FOR_DIFF, FOR_SEARCH, Ignores},
    root::Workspace,
    special_names::home_folder,
};
use crate::disk::{Tree, names};

impl Workspace {
    /// The git checkout that the workspace is a subfolder of, unless that ignores it or holds the whole home folder.
    pub fn checkout(&self) -> Option<Self> {
        let top = checkout_of(self.root()).filter(|top| *top != self.root())?;
        let shared = [home_folder(), Some(std::env::temp_dir())];
        if shared
            .iter()
            .flatten()
            .any(|folder| folder.starts_with(top))
        {
            return None;
        }
        Ignores::none(self, FOR_DIFF).with_checkout()?;
        self.open_beside(top).ok()
    }

    /// The branch that is checked out, which is empty if there is none.
    pub fn git_branch(&self) -> Option<String> {
        Git::at(self.root())?.branch()
    }

    /// The lines of `git status --short`.
    pub fn git_status(&self) -> Option<Vec<String>> {
        Git::at(self.root())?.status()
    }

    /// Whether git's rules ignore the folder at this absolute path, or one above it.
    pub fn ignores_folder(&self, folder: &Path) -> bool {
        let is_ignored = || {
            let path = names::from_os(folder.strip_prefix(self.root()).ok()?.as_os_str());
            let mut tree = Tree::from(self.folder().ok()?);
            let mut rules = Ignores::outer(self, FOR_DIFF);
            let mut above = String::new();
            for name in names::components(&path) {
                rules = rules.inside(&above, &tree);
                above = names::join(&above, name);
                if rules.ignores(&tree, &above, true) {
                    return Some(true);
                }
                tree = tree.enter(name).ok()?;
            }
            None
        };
        is_ignored().unwrap_or(false)
    }

    /// Passes on the path of each file that a search would look at, as far as they can be listed.
    pub fn for_each_file(&self, mut visit: impl FnMut(&str)) {
        let Ok(root) = self.folder().map(Tree::from) else {
            return;
        };
        let rules = Ignores::outer(self, FOR_SEARCH);
        let _ = ignores::walk(self, ("", &root), &rules, &mut |_, path, _| {
            visit(path);
            Ok(ControlFlow::Continue(()))
        });
    }
}
