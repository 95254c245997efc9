//! The basic operations on a stage's layer and index. The other files in this folder build on them.

use std::{
    cell::OnceCell,
    collections::BTreeSet,
    io::{self, Read},
    time::{Duration, SystemTime},
};

use super::index::Index;
use crate::{
    disk::{self, Blobs, Flush, Folder, Form, Kind, Tree, names, whiteout},
    records::History,
    view::Stage,
    workspace::{Git, Head},
};

const INDEX: &str = "index.json";
/// In the stage's folder. Finding the moves takes a walk of them all, so they are stored until the layer next changes.
pub(super) const MOVES: &str = "moves.json";
/// In the stage's folder, a file that is about to be moved into the layer.
pub(super) const DRAFT: &str = "draft";

/// Changes a stage, whose lock the caller holds.
///
/// A base is saved before its path changes, and each change is a rename, so a crash leaves a stage that makes sense.
/// What was changed before a [`Self::save`] survives a power cut.
pub(crate) struct Editor<'a> {
    pub(super) stage: &'a Stage,
    pub(super) layer: Folder,
    /// The parent's files.
    pub below: Tree,
    pub(super) index: Index,
    saved: Index,
    /// The layer's paths that have changed since the last save.
    unflushed: BTreeSet<String>,
    pub(super) history: OnceCell<History>,
    /// The stage's own folder, which holds the layer.
    pub(super) stage_folder: Folder,
}

impl<'a> Editor<'a> {
    /// Creates the stage on disk if it is not there.
    pub fn open(stage: &'a Stage) -> io::Result<Self> {
        let layer = disk::open_private(&stage.layer_path)?;
        let stage_folder = Folder::open(stage.folder())?;
        let index: Index = disk::load(&stage.folder().join(INDEX))?.unwrap_or_default();
        let below = stage.parent.tree()?;
        let saved = index.clone();
        let unflushed = BTreeSet::new();
        let mut editor = Self {
            stage,
            layer,
            below,
            index,
            saved,
            unflushed,
            history: OnceCell::new(),
            stage_folder,
        };
        editor.remember_head();
        Ok(editor)
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.flush_layer()?;
        if self.index != self.saved {
            let new_bases = self
                .index
                .bases
                .iter()
                .filter(|(path, base)| self.saved.bases.get(*path) != Some(base));
            self.blobs()
                .flush(new_bases.filter_map(|(_, base)| base.version))?;
            disk::save(&self.stage.folder().join(INDEX), &self.index)?;
            self.saved = self.index.clone();
        }
        Ok(())
    }

    fn flush_layer(&mut self) -> io::Result<()> {
        let paths = std::mem::take(&mut self.unflushed);
        let own = self.layer_tree();
        let mut flush = Flush::default();
        if paths.is_empty() {
            return Ok(());
        }
        for path in &paths {
            if let Some(file) = own.find(path)?.filter(|node| node.meta.kind == Kind::File) {
                flush.add(file.open()?)?;
            }
        }
        flush.add_names(&self.layer, paths.iter().map(String::as_str))?;
        flush.finish()
    }

    /// The files as the stage's agent sees them.
    pub fn tree(&self) -> Tree {
        self.below.clone().under(self.layer.clone())
    }

    pub(super) fn layer_tree(&self) -> Tree {
        self.layer.clone().into()
    }

    pub(super) fn blobs(&self) -> Blobs {
        Blobs(self.stage.folder().join("bases"))
    }

    pub(super) fn put(&mut self, path: &str, form: Form, content: &mut dyn Read) -> io::Result<()> {
        self.stage_folder.remove_all(DRAFT)?;
        self.stage_folder.create(DRAFT, form, content)?;
        self.move_in(&self.stage_folder.clone(), DRAFT, path)
    }

    /// Moves an entry to `path`, in place of whatever the stage's agent sees there.
    pub fn move_in(&mut self, from: &Folder, name: &str, path: &str) -> io::Result<()> {
        if from.kind(name)? == Some(Kind::Folder) {
            self.expand_whiteouts(path, &from.enter(name)?)?;
        }
        let (folder, new_name) = self.prepare_to_change(path)?;
        replace(from, name, &folder, new_name)
    }

    /// Removes whatever is at `path` from the stage's view.
    pub fn delete(&mut self, path: &str) -> io::Result<()> {
        let (folder, name) = self.prepare_to_change(path)?;
        if self.below.find(path)?.is_none() {
            return folder.remove_all(name);
        }
        self.stage_folder.remove_all(DRAFT)?;
        whiteout::create(&self.stage_folder, DRAFT)?;
        replace(&self.stage_folder, DRAFT, &folder, name)
    }

    /// Readies the stage for a command, and gives the time for [`Self::scan_after_command`].
    pub fn begin_command(&self) -> io::Result<SystemTime> {
        self.forget_moves()?;
        self.bump_modified_times()?;
        Ok(SystemTime::now())
    }

    /// Makes the changed files newer than anything built so far, keeping their order. The parent may have run a build
    /// since they were written. Its output shows in this stage, and a build tool would think that it is up to date.
    fn bump_modified_times(&self) -> io::Result<()> {
        let own = self.layer_tree();
        let now = SystemTime::now();
        let mut files = Vec::new();
        for path in self.index.bases.keys() {
            let file = own.find(path)?.filter(|node| node.meta.kind == Kind::File);
            files.extend(file.map(|node| (node.meta.modified, path)));
        }
        files.sort();
        for (age, (_, path)) in (0..).zip(files.into_iter().rev()) {
            if let Some(node) = own.find(path)? {
                node.open()?.set_modified(now - Duration::from_nanos(age))?;
            }
        }
        Ok(())
    }

    /// Lets the parent's files show again at and under `path`.
    pub fn forget(&mut self, path: &str) -> io::Result<()> {
        for ancestor in names::ancestors(path) {
            if let Some(folder) = self
                .layer_tree()
                .descend(ancestor)?
                .top()
                .filter(|folder| whiteout::is_opaque(folder))
            {
                self.expand_whiteouts(ancestor, folder)?;
            }
        }
        let (folder, name) = self.prepare_to_change(path)?;
        folder.remove_all(name)?;
        self.index.reset(path);
        // A folder that only held this path must not be mistaken for a new, empty one.
        for above in names::ancestors(path).rev() {
            if let (None, Some(own)) = (self.below.find(above)?, self.layer_tree().find(above)?) {
                let _ = own.folder.remove_empty_folder(&own.name);
            }
        }
        Ok(())
    }

    /// The layer's folder and the name for `path`, which is about to change.
    fn prepare_to_change<'p>(&mut self, path: &'p str) -> io::Result<(Folder, &'p str)> {
        if self.unflushed.is_empty() {
            self.forget_moves()?;
        }
        self.unflushed.insert(path.to_owned());
        let (parent, name) = names::split(path);
        Ok((self.make_folders(parent)?, name))
    }

    /// The layer's folder at `path`, made without changing anything else that the agent sees.
    pub fn make_folders(&mut self, path: &str) -> io::Result<Folder> {
        let mut here = String::new();
        let mut folder = self.layer.clone();
        let mut below = self.below.clone();
        for name in names::components(path) {
            here = names::join(&here, name);
            let under = below
                .node(name)?
                .filter(|node| node.meta.kind == Kind::Folder);
            let mode = under.map(|node| node.meta.mode | 0o700);
            if folder.kind(name)?.is_some_and(|kind| kind != Kind::Folder) {
                let reopened = format!("{DRAFT}-folder");
                self.stage_folder.remove_all(&reopened)?;
                self.expand_whiteouts(&here, &self.stage_folder.make(&reopened, mode)?)?;
                replace(&self.stage_folder, &reopened, &folder, name)?;
            }
            folder = folder.make(name, mode)?;
            below = below.enter(name)?;
        }
        Ok(folder)
    }

    /// Gives `folder`, which is meant for `path`, a whiteout for each of the parent's files that it lacks, and clears
    /// its opaque mark. The agent sees the same, and single files can then be made to show again.
    pub(super) fn expand_whiteouts(&mut self, path: &str, folder: &Folder) -> io::Result<()> {
        let accounted = self.index.accounted.remove(path);
        for (name, kind) in self.below.descend(path)?.list()? {
            let child = names::join(path, &name);
            if accounted {
                self.index.accounted.insert(child.clone());
            }
            match folder.kind(&name)? {
                None => whiteout::create(folder, &name)?,
                Some(Kind::Folder) if kind == Kind::Folder => {
                    self.expand_whiteouts(&child, &folder.enter(&name)?)?
                }
                Some(_) => {}
            }
        }
        whiteout::clear_opaque(folder)
    }

    /// Stores what git had checked out when the stage began. If that was not noted, the current branch is used instead.
    fn remember_head(&mut self) {
        if self.index.head.is_none() {
            self.index.head = match &*self.stage.state.baseline.lock() {
                Some((baseline, true)) => baseline.head.clone(),
                _ => self.git().and_then(|git| {
                    Some(Head {
                        branch: git.branch()?,
                        commit: None,
                    })
                }),
            };
        }
    }

    pub(super) fn git(&self) -> Option<Git<'_>> {
        Git::at(self.stage.parent.workspace.root())
    }

    /// Whether the layer has a file of its own at `path`, or hides the parent's.
    pub(super) fn overrides(&self, path: &str) -> io::Result<bool> {
        Ok(self.layer_tree().find_content(path)?.is_some()
            || self.below.find_content(path)?.is_some()
                && self.tree().find_content(path)?.is_none())
    }

    /// The earliest time at which the agent may have looked at the parent's `path`.
    pub(super) fn start_of(&self, path: &str) -> SystemTime {
        let rebased = names::ancestors(path)
            .chain([path])
            .filter_map(|path| self.index.rebased.get(path));
        rebased.fold(self.stage.created, |since, &time| since.max(time))
    }

    pub(super) fn forget_moves(&self) -> io::Result<()> {
        disk::optional(std::fs::remove_file(self.stage.folder().join(MOVES))).map(drop)
    }
}

/// Renames over anything, also a folder over a file or a file over a folder.
fn replace(from: &Folder, name: &str, to: &Folder, new_name: &str) -> io::Result<()> {
    let involves_folder = [from.kind(name)?, to.kind(new_name)?].contains(&Some(Kind::Folder));
    if involves_folder && to.kind(new_name)?.is_some() {
        if from.exchange(name, to, new_name)? {
            return from.remove_all(name);
        }
        to.remove_all(new_name)?;
    }
    from.rename(name, to, new_name)
}
