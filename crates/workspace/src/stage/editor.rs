use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use super::Stage;
use super::index::{Base, Index};
use crate::disk::{self, Blobs, Flush, Folder, Form, Kind, Tree, Version, names, whiteout};
use crate::files::Original;
use crate::merge::{History, MAX_TEXT_BYTES};

const INDEX: &str = "index.json";
/// Beside the layer: what is about to be moved into it.
const DRAFT: &str = "draft";

/// Changes a stage, whose lock the caller holds.
///
/// A base is saved before its path changes, and each change is a rename, so a crash leaves a stage that makes sense.
/// What was changed before a [`Self::save`] outlasts a power cut.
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
    beside: Folder,
}

impl<'a> Editor<'a> {
    /// Creates the stage on disk if it is not there.
    pub fn open(stage: &'a Stage) -> io::Result<Self> {
        let layer = disk::reclaim(&stage.layer_path)?;
        let beside = Folder::open(stage.folder())?;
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
            beside,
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
        let own = self.own();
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

    pub(super) fn own(&self) -> Tree {
        self.layer.clone().into()
    }

    pub(super) fn blobs(&self) -> Blobs {
        Blobs(self.stage.folder().join("bases"))
    }

    /// A file tool's write over `old`. The base is the very bytes that the tool read: the path may hold others by now.
    pub fn write(
        mut self,
        path: &str,
        old: Option<&Original>,
        mut content: &[u8],
    ) -> io::Result<()> {
        self.claim(path, |bases| {
            if let Some(Original {
                version,
                bytes: Some(bytes),
                ..
            }) = old.filter(|old| old.version.len <= MAX_TEXT_BYTES)
            {
                bases.keep(version.form, &mut &bytes[..])?;
            }
            Ok(old.map(|old| old.version))
        })?;
        self.save()?;
        self.beside.remove_all(DRAFT)?;
        self.beside
            .create_file(DRAFT, old.map(|old| old.node.meta.mode), &mut content)?
            .sync_all()?;
        self.move_in(&self.beside.clone(), DRAFT, path)?;
        self.save()
    }

    /// Records that `path` is about to be changed on purpose. If the stage has not changed it before, its base is
    /// the version that `keep` stores.
    pub fn claim(
        &mut self,
        path: &str,
        keep: impl FnOnce(&Blobs) -> io::Result<Option<Version>>,
    ) -> io::Result<()> {
        let base = match self.index.bases.get(path) {
            _ if !self.overrides(path)? => Base {
                version: keep(&self.blobs())?,
                certain: true,
                explicit: true,
            },
            Some(base) => *base,
            None => self.infer_base(path)?,
        };
        self.index.bases.insert(
            path.to_owned(),
            Base {
                explicit: true,
                ..base
            },
        );
        Ok(())
    }

    pub(super) fn put(&mut self, path: &str, form: Form, content: &mut dyn Read) -> io::Result<()> {
        self.beside.remove_all(DRAFT)?;
        self.beside.create(DRAFT, form, content)?;
        self.move_in(&self.beside.clone(), DRAFT, path)
    }

    /// Gives a file the current time, as a change that leaves its content as it is.
    pub fn touch(&mut self, path: &str) -> io::Result<()> {
        let Some(node) = self.tree().find_content(path)? else {
            return Ok(());
        };
        let content = node.bytes(MAX_TEXT_BYTES)?;
        let Some(content) = content else {
            return Ok(());
        };
        self.claim(path, |bases| {
            bases.keep(node.form(), &mut &content[..]).map(Some)
        })?;
        self.save()?;
        self.put(path, node.form(), &mut &content[..])
    }

    /// Moves an entry to `path`, in place of whatever the stage's agent sees there.
    pub fn move_in(&mut self, from: &Folder, name: &str, path: &str) -> io::Result<()> {
        if from.kind(name)? == Some(Kind::Folder) {
            self.spell_out(path, &from.enter(name)?)?;
        }
        let (folder, new_name) = self.place_of(path)?;
        replace(from, name, &folder, new_name)
    }

    /// Removes whatever is at `path` from the stage's view.
    pub fn delete(&mut self, path: &str) -> io::Result<()> {
        let (folder, name) = self.place_of(path)?;
        if self.below.find(path)?.is_none() {
            return folder.remove_all(name);
        }
        self.beside.remove_all(DRAFT)?;
        whiteout::create(&self.beside, DRAFT)?;
        replace(&self.beside, DRAFT, &folder, name)
    }

    /// Readies the stage for a command, and gives the time for [`Self::settle_after`].
    pub fn begin_command(&self) -> io::Result<SystemTime> {
        self.forget_moves()?;
        self.freshen()?;
        Ok(SystemTime::now())
    }

    /// Makes the changed files newer than anything built so far, keeping their order. The parent may have built
    /// since they were written, and a build tool would take that output, which shows through, for theirs.
    fn freshen(&self) -> io::Result<()> {
        let own = self.own();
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
                .own()
                .descend(ancestor)?
                .top()
                .filter(|folder| whiteout::is_opaque(folder))
            {
                self.spell_out(ancestor, folder)?;
            }
        }
        let (folder, name) = self.place_of(path)?;
        folder.remove_all(name)?;
        self.index.give_back(path);
        // A folder that only held this path must not pass for a new, empty one.
        for above in names::ancestors(path).rev() {
            if let (None, Some(own)) = (self.below.find(above)?, self.own().find(above)?) {
                let _ = own.folder.remove_empty_folder(&own.name);
            }
        }
        Ok(())
    }

    /// The layer's folder and the name for `path`, which is about to change.
    fn place_of<'p>(&mut self, path: &'p str) -> io::Result<(Folder, &'p str)> {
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
                self.beside.remove_all(&reopened)?;
                self.spell_out(&here, &self.beside.make(&reopened, mode)?)?;
                replace(&self.beside, &reopened, &folder, name)?;
            }
            folder = folder.make(name, mode)?;
            below = below.enter(name)?;
        }
        Ok(folder)
    }

    /// Makes `folder`, which stands for `path`, hide the parent's files one by one instead of all at once.
    pub(super) fn spell_out(&mut self, path: &str, folder: &Folder) -> io::Result<()> {
        let accounted = self.index.accounted.remove(path);
        for (name, kind) in self.below.descend(path)?.list()? {
            let child = names::join(path, &name);
            if accounted {
                self.index.accounted.insert(child.clone());
            }
            match folder.kind(&name)? {
                None => whiteout::create(folder, &name)?,
                Some(Kind::Folder) if kind == Kind::Folder => {
                    self.spell_out(&child, &folder.enter(&name)?)?
                }
                Some(_) => {}
            }
        }
        whiteout::clear_opaque(folder)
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
