//! What agents may not change.
//!
//! Names are compared without regard to case, as some file systems do.

use super::special_names::{CONFIGURATION, DRAFT_PREFIX, fold_case, is_git};
use crate::{
    Workspace,
    disk::{Tree, names, subtree},
};

/// Git treats a folder as a repository only if it holds this file.
const HEAD: &str = "HEAD";
/// The entries in a repository's own folder that can name programs for git to run.
const GIT_CONFIGURATION: [&str; 4] = ["config", "config.worktree", "commondir", "hooks"];

/// The paths that no tool, command or merge may change.
pub(crate) struct Guard {
    /// Paths that are protected with all under them, as spelled on disk.
    pub protected: Vec<String>,
    folded: Vec<String>,
    root: Tree,
}

impl Guard {
    /// Where git's folder or the configuration is a symlink, what it leads to is protected too.
    pub fn new(workspace: &Workspace) -> Self {
        let root = workspace.folder().map(Tree::from).unwrap_or_default();
        let mut protected = workspace.0.hidden.clone();
        for path in CONFIGURATION
            .into_iter()
            .chain([".git", ".git/hooks", ".git/config"])
        {
            protected.push(path.to_owned());
            if let Ok(resolved) = workspace.resolve(&root, path) {
                protected.extend(resolved.links.into_iter().chain([resolved.path]));
            }
        }
        protected.retain(|path| !path.is_empty());
        protected.sort();
        protected.dedup_by(|inner, outer| names::within(inner, outer));
        Self {
            folded: protected.iter().map(|path| fold_case(path)).collect(),
            protected,
            root,
        }
    }

    pub fn protects(&self, path: &str) -> bool {
        let folded = fold_case(path);
        names::components(&folded).any(|name| is_git(name) || name.starts_with(DRAFT_PREFIX))
            || self
                .folded
                .iter()
                .any(|protected| names::within(&folded, protected))
            || names::ancestors(path)
                .chain([path])
                .any(|part| self.configures_a_repository(part))
    }

    /// Whether `path` can name programs for git to run, in a repository whose folder is not called `.git`.
    fn configures_a_repository(&self, path: &str) -> bool {
        let (folder, name) = names::split(path);
        GIT_CONFIGURATION
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known))
            && matches!(
                self.root.find_content(&names::join(folder, HEAD)),
                Ok(Some(_))
            )
    }

    /// Whether `tree` has anything protected at or under `path`.
    pub fn protects_any(&self, tree: &Tree, path: &str) -> std::io::Result<bool> {
        let mut found = false;
        subtree::walk_from(tree, path, &mut |_, inner, _| {
            found |= self.protects(inner);
            Ok(!found)
        })?;
        Ok(found)
    }

    /// Whether the real files have anything protected at or under `path`.
    pub fn protects_any_real(&self, path: &str) -> std::io::Result<bool> {
        self.protects_any(&self.root, path)
    }

    /// Whether a file or symlink may not be put at `path`. In place of a folder above a protected path, a symlink would
    /// change what that path means. A [`HEAD`] could turn its folder into a repository.
    pub fn forbids_content(&self, path: &str) -> bool {
        let folded = fold_case(path);
        let name = names::split(path).1;
        let is_head = name == HEAD || cfg!(target_os = "macos") && name.eq_ignore_ascii_case(HEAD);
        is_head
            || self.protects(path)
            || self
                .folded
                .iter()
                .any(|protected| names::within(protected, &folded))
    }
}
