//! What agents may not see, and what they may not change.
//!
//! Names are compared without regard to case, as some file systems do.

use std::path::{Path, PathBuf};

use crate::Workspace;
use crate::disk::{Tree, names, subtree};

/// depute's configuration in a workspace.
pub(crate) const CONFIGURATION: [&str; 3] = [".depute", ".claude/agents", ".mcp.json"];

/// Git takes no folder for a repository unless it holds this file.
const HEAD: &str = "HEAD";
/// What git takes programs from, in a repository's own folder.
const OBEYED: [&str; 4] = ["config", "config.worktree", "commondir", "hooks"];

/// Starts the name of a file that depute is about to move into place.
pub(crate) const DRAFT_PREFIX: &str = ".depute-draft-";

/// Under the home folder. Out of sight even when the workspace or a toolchain holds them.
const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass \
    .password-store .config/gh .config/gcloud .config/git/credentials .local/share/keyrings .cargo/credentials \
    .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .cache/huggingface/token .claude.json \
    .claude/.credentials.json .codex .bash_history .zsh_history .mozilla .config/google-chrome .config/chromium";

pub(crate) fn home_folder() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

pub(crate) fn credentials(home: &Path) -> impl Iterator<Item = PathBuf> {
    CREDENTIALS.split_whitespace().map(|name| home.join(name))
}

pub(crate) fn is_git(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git")
}

/// Upper-casing first also folds letters such as `ſ`, which macOS takes for `s`.
fn fold(path: &str) -> String {
    if path.is_ascii() {
        path.to_ascii_lowercase()
    } else {
        path.to_uppercase().to_lowercase()
    }
}

impl Workspace {
    /// Whether `path` itself is out of sight. Walks stop there, so they never ask about what is under it.
    pub(crate) fn hides(&self, path: &str) -> bool {
        names::split(path).1.starts_with(DRAFT_PREFIX)
            || self
                .0
                .hidden
                .iter()
                .any(|hidden| fold(hidden) == fold(path))
    }
}

/// The paths that no tool, command or merge may change.
pub(crate) struct Guard {
    /// Paths that are sealed with all under them, as spelt on disk.
    pub sealed: Vec<String>,
    folded: Vec<String>,
    root: Tree,
}

impl Guard {
    /// Where git's folder or the configuration is a symlink, what it leads to is sealed too.
    pub fn new(workspace: &Workspace) -> Self {
        let root = workspace.folder().map(Tree::from).unwrap_or_default();
        let mut sealed = workspace.0.hidden.clone();
        for path in CONFIGURATION
            .into_iter()
            .chain([".git", ".git/hooks", ".git/config"])
        {
            sealed.push(path.to_owned());
            if let Ok(resolved) = workspace.resolve(&root, path) {
                sealed.extend(resolved.links.into_iter().chain([resolved.path]));
            }
        }
        sealed.retain(|path| !path.is_empty());
        sealed.sort();
        sealed.dedup_by(|inner, outer| names::within(inner, outer));
        Self {
            folded: sealed.iter().map(|path| fold(path)).collect(),
            sealed,
            root,
        }
    }

    pub fn seals(&self, path: &str) -> bool {
        let folded = fold(path);
        names::components(&folded).any(|name| is_git(name) || name.starts_with(DRAFT_PREFIX))
            || self
                .folded
                .iter()
                .any(|sealed| names::within(&folded, sealed))
            || names::ancestors(path)
                .chain([path])
                .any(|part| self.commands_a_repository(part))
    }

    /// Whether `path` can name programs for git to run, in a repository whose folder is not called `.git`.
    fn commands_a_repository(&self, path: &str) -> bool {
        let (folder, name) = names::split(path);
        OBEYED
            .iter()
            .any(|obeyed| name.eq_ignore_ascii_case(obeyed))
            && matches!(
                self.root.find_content(&names::join(folder, HEAD)),
                Ok(Some(_))
            )
    }

    /// Whether `tree` has anything sealed at or under `path`.
    pub fn seals_any(&self, tree: &Tree, path: &str) -> std::io::Result<bool> {
        let mut found = false;
        subtree::walk_from(tree, path, &mut |_, inner, _| {
            found |= self.seals(inner);
            Ok(!found)
        })?;
        Ok(found)
    }

    /// Whether the real files have anything sealed at or under `path`.
    pub fn seals_any_real(&self, path: &str) -> std::io::Result<bool> {
        self.seals_any(&self.root, path)
    }

    /// Whether a file or symlink may not be put at `path`. In place of a folder above a sealed path, a symlink would
    /// change what that path means. A [`HEAD`] could turn its folder into a repository.
    pub fn forbids_content(&self, path: &str) -> bool {
        let folded = fold(path);
        let name = names::split(path).1;
        let is_head = name == HEAD || cfg!(target_os = "macos") && name.eq_ignore_ascii_case(HEAD);
        is_head
            || self.seals(path)
            || self
                .folded
                .iter()
                .any(|sealed| names::within(sealed, &folded))
    }
}
