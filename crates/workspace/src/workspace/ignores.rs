//! Ignore files, read through a view, and the walk that obeys them.

use std::{
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    rc::Rc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::{git::checkout_of, special_names::is_git};
use crate::{
    Workspace,
    disk::{self, Kind, Tree, names},
};

/// The ignore files that searches follow. Later ones take precedence.
pub(crate) const FOR_SEARCH: &[&str] = &[".gitignore", ".ignore"];
/// The ignore files that decide which changes a diff only summarises. `.ignore` is not among them, because it often
/// lists files that are under version control.
pub(crate) const FOR_DIFF: &[&str] = &[".gitignore"];

/// Ignored even in a folder that has no ignore file.
const ALWAYS: &str = "__pycache__/\nnode_modules/";
/// Marks a folder as a cache, by the Cache Directory Tagging Specification. Cargo and pytest write one.
const CACHE_TAG: &str = "CACHEDIR.TAG";
/// Marks a folder as a Python environment.
const ENVIRONMENT_TAG: &str = "pyvenv.cfg";
/// What build and test tools write among the packages in `node_modules`.
const NODE_CACHES: [&str; 4] = [".cache", ".tmp", ".vite", ".vite-temp"];
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The rules in force in one folder.
#[derive(Clone)]
pub(crate) struct Ignores {
    root: Rc<Path>,
    files: &'static [&'static str],
    /// Weakest first.
    rules: Vec<Rc<Gitignore>>,
    /// How many of the first rules apply in every repository.
    global: usize,
}

/// Whether the entry of `tree` at `path` is one that tools make again as they need it.
pub(crate) fn is_cache(tree: &Tree, path: &str, kind: Kind) -> bool {
    let (parent, name) = names::split(path);
    // Some tools tag a Python environment as a cache, but nothing installs its packages again by itself.
    let is_tagged = || {
        kind == Kind::Folder && holds(tree, name, CACHE_TAG) && !holds(tree, name, ENVIRONMENT_TAG)
    };
    name == "__pycache__"
        || names::split(parent).1 == "node_modules" && NODE_CACHES.contains(&name)
        || is_tagged()
}

fn holds(tree: &Tree, folder: &str, file: &str) -> bool {
    matches!(
        tree.enter(folder).and_then(|folder| folder.node(file)),
        Ok(Some(_))
    )
}

impl Ignores {
    /// No rules, until a folder that has some is entered.
    pub fn none(workspace: &Workspace, files: &'static [&'static str]) -> Self {
        Self {
            root: workspace.root().into(),
            files,
            rules: Vec::new(),
            global: 0,
        }
    }

    /// The rules that come from outside the workspace's own ignore files.
    pub fn outer(workspace: &Workspace, files: &'static [&'static str]) -> Self {
        let root = workspace.root();
        let mut own = Self::none(workspace, files);
        own.add(root, ALWAYS.as_bytes());
        own.add_file(root, gitconfig_excludes_path());
        own.global = own.rules.len();
        own.with_checkout().unwrap_or(own)
    }

    /// Adds the rules of the checkout around the root. Gives nothing if that ignores the whole workspace, as none of its
    /// rules then apply.
    pub fn with_checkout(&self) -> Option<Self> {
        let top = checkout_of(&self.root)?;
        let mut all = self.clone();
        all.add_file(top, Some(top.join(".git/info/exclude")));
        let inside: Vec<&Path> = self
            .root
            .ancestors()
            .take_while(|folder| *folder != top)
            .collect();
        for folder in inside.into_iter().rev() {
            let parent = folder.parent().unwrap_or(top);
            all.add_file(parent, Some(parent.join(".gitignore")));
            if all.matches(folder, true) {
                return None;
            }
        }
        Some(all)
    }

    /// The rules inside `tree`, the folder at `path`.
    pub fn inside(&self, path: &str, tree: &Tree) -> Self {
        let mut inner = self.clone();
        // As in git, the rules around a submodule or a nested checkout do not apply inside it.
        if !path.is_empty()
            && inner.rules.len() > self.global
            && matches!(tree.node(".git"), Ok(Some(_)))
        {
            inner.rules.truncate(self.global);
        }
        for name in self.files {
            let file = tree
                .node(name)
                .ok()
                .flatten()
                .filter(|node| node.meta.kind == Kind::File);
            if let Some(Ok(Some(text))) = file.map(|node| node.bytes(MAX_FILE_BYTES)) {
                inner.add(&self.root.join(path), &text);
            }
        }
        inner
    }

    /// Whether the entry of `tree` at `path` is ignored.
    pub fn ignores(&self, tree: &Tree, path: &str, is_folder: bool) -> bool {
        let is_tagged = || {
            [CACHE_TAG, ENVIRONMENT_TAG]
                .iter()
                .any(|tag| holds(tree, names::split(path).1, tag))
        };
        self.matches(&self.root.join(path), is_folder)
            || is_folder && !self.files.is_empty() && is_tagged()
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = self
            .rules
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder));
        verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    fn add_file(&mut self, base: &Path, file: Option<PathBuf>) {
        if let Some(Ok(text)) = file.filter(|file| file.is_file()).map(std::fs::read) {
            self.add(base, &text);
        }
    }

    fn add(&mut self, base: &Path, text: &[u8]) {
        let mut builder = GitignoreBuilder::new(base);
        for line in String::from_utf8_lossy(text)
            .trim_start_matches('\u{feff}')
            .lines()
        {
            // Git too skips a line that it cannot parse.
            let _ = builder.add_line(None, line);
        }
        self.rules.extend(
            builder
                .build()
                .ok()
                .filter(|rules| !rules.is_empty())
                .map(Rc::new),
        );
    }
}

/// Gets an entry's folder, path and kind.
pub(crate) type Visitor<'a> = dyn FnMut(&Tree, &str, Kind) -> io::Result<ControlFlow<()>> + 'a;

/// Visits each entry under `tree` that is not a folder, in order of name. `path` is the path of `tree`, and `around` has
/// the rules of its parent. Skips `.git`, and whatever is ignored, hidden or unreadable.
pub(crate) fn walk(
    workspace: &Workspace,
    start: (&str, &Tree),
    around: &Ignores,
    visit: &mut Visitor,
) -> io::Result<ControlFlow<()>> {
    walk_noting_ignored(workspace, start, around, visit, &mut |_, _| {})
}

/// The same, and gives `note` the path and kind of each ignored entry that it passes.
pub(crate) fn walk_noting_ignored(
    workspace: &Workspace,
    (path, tree): (&str, &Tree),
    around: &Ignores,
    visit: &mut Visitor,
    note: &mut dyn FnMut(&str, Kind),
) -> io::Result<ControlFlow<()>> {
    let rules = around.inside(path, tree);
    for (name, kind) in tree.list()? {
        let child = names::join(path, &name);
        if is_git(&name) || workspace.hides(&child) {
            continue;
        }
        if rules.ignores(tree, &child, kind == Kind::Folder) {
            note(&child, kind);
            continue;
        }
        let flow = match kind {
            Kind::Folder => tree.enter(&name).and_then(|inner| {
                walk_noting_ignored(workspace, (&child, &inner), &rules, visit, note)
            }),
            _ => visit(tree, &child, kind),
        };
        match flow {
            Ok(ControlFlow::Continue(())) => {}
            Err(error) if disk::is_inaccessible(&error) => {}
            stop => return stop,
        }
    }
    Ok(ControlFlow::Continue(()))
}
