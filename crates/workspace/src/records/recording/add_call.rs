//! Adds what one call changed to the record of its run.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io,
    time::SystemTime,
};

use depute_text::{Text, text};

use super::{originals::CallOriginals, others};
use crate::{
    Change, Conflict, Workspace,
    change::{Folders, MAX_TEXT_BYTES, Move},
    disk::{
        self, Blobs, Folder, Kind, Node, Tree, Version, names,
        subtree::{Copier, CopyMode},
    },
    records::{
        record::{PlacedMove, Record, Step, private_mode},
        store::Store,
    },
    workspace::{
        Git, Guard,
        ignores::{self, Ignores, is_cache},
    },
};

/// Adds a call to the record `earlier`, and stores that under `id`. Says whether the call changed anything.
pub(super) fn add_call(
    workspace: &Workspace,
    id: &str,
    earlier: Record,
    touched: CallOriginals,
) -> io::Result<bool> {
    let store = Store::of(workspace);
    let mut builder = RecordBuilder {
        guard: Guard::new(workspace),
        real: workspace.folder()?.into(),
        blobs: store.blobs(id),
        displaced: disk::open_private(&store.displaced(id))?,
        folders: earlier.folders(),
        steps: earlier
            .steps
            .into_iter()
            .map(|step| (step.path.clone(), step))
            .collect(),
        moves: earlier
            .moves
            .into_iter()
            .map(|placed| (placed.one.path.clone(), placed.one))
            .collect(),
        private_folders: earlier.private_folders,
        left_out: earlier
            .left_out
            .into_iter()
            .map(|left| (left.path, left.reason))
            .collect(),
        moved: BTreeMap::new(),
        has_changed: false,
        touched: &touched,
    };
    let mut rules = Rules {
        outer: Ignores::outer(workspace, ignores::FOR_DIFF),
        inside: HashMap::new(),
    };
    for (path, changed) in &touched.paths {
        let (rules, top) = rules.inside(&builder.real, names::split(path).0)?;
        builder.compare(path, *changed, &rules, top.as_deref())?;
    }
    builder.stamp_moves()?;
    if !builder.has_changed {
        return Ok(false);
    }

    let record = Record {
        id: id.to_owned(),
        steps: builder
            .steps
            .into_values()
            .filter(|step| step.before != step.after)
            .collect(),
        moves: builder
            .moves
            .into_values()
            .map(|one| PlacedMove {
                one,
                anchor: String::new(),
            })
            .collect(),
        folders: Some(builder.folders),
        private_folders: builder.private_folders,
        left_out: builder
            .left_out
            .into_iter()
            .map(|(path, reason)| Conflict { path, reason })
            .collect(),
        branch: Git::at(workspace.root()).and_then(|git| git.branch()),
        updated: Some(SystemTime::now()),
        began: earlier
            .began
            .or_else(|| store.folder(id).metadata().ok()?.created().ok()),
        ..Record::default()
    };
    let draft = store.record_path(id).with_extension("draft");
    std::fs::write(&draft, serde_json::to_vec(&record)?)?;
    std::fs::rename(draft, store.record_path(id)).map(|()| true)
}

/// The ignore rules of the folders that have been asked about.
struct Rules {
    outer: Ignores,
    inside: HashMap<String, (Ignores, Option<String>)>,
}

impl Rules {
    /// The rules in the folder at `path`, and the outermost ignored folder that it is or is in.
    fn inside(&mut self, real: &Tree, path: &str) -> io::Result<(Ignores, Option<String>)> {
        if !self.inside.contains_key(path) {
            let parent = names::split(path).0;
            let (around, top) = if path.is_empty() {
                (self.outer.clone(), None)
            } else {
                self.inside(real, parent)?
            };
            let is_ignored = top.is_none()
                && !path.is_empty()
                && around.ignores(&real.descend(parent)?, path, true);
            let top = top.or(is_ignored.then(|| path.to_owned()));
            let rules = if top.is_some() {
                around
            } else {
                around.inside(path, &real.descend(path)?)
            };
            self.inside.insert(path.to_owned(), (rules, top));
        }
        Ok(self.inside[path].clone())
    }
}

struct RecordBuilder<'a> {
    guard: Guard,
    touched: &'a CallOriginals,
    real: Tree,
    blobs: Blobs,
    displaced: Folder,
    steps: BTreeMap<String, Step>,
    moves: BTreeMap<String, Move>,
    folders: Folders,
    private_folders: BTreeMap<String, u32>,
    /// The paths that an undo leaves as they are, each with the reason.
    left_out: BTreeMap<String, Text>,
    /// The moves that this call made or added to, each with its top path.
    moved: BTreeMap<String, String>,
    has_changed: bool,
}

impl RecordBuilder<'_> {
    /// Compares the original at `path` with what is there now. `top` is the ignored folder that it is in, if any.
    fn compare(
        &mut self,
        path: &str,
        changed: SystemTime,
        rules: &Ignores,
        top: Option<&str>,
    ) -> io::Result<()> {
        let (parent, name) = names::split(path);
        let sides = [
            self.touched.files.descend(parent)?,
            self.real.descend(parent)?,
        ];
        let old = sides[0].node(name)?;
        let new = sides[1].node(name)?;
        let present = || {
            sides
                .iter()
                .zip([&old, &new])
                .filter_map(|(side, node)| Some((side, node.as_ref()?.meta.kind)))
        };
        if self.guard.protects(path) || present().any(|(side, kind)| is_cache(side, path, kind)) {
            return Ok(());
        }
        if let Some(outer) = names::ancestors(path).find_map(|above| self.moves.get(above)) {
            self.moved.insert(outer.path.clone(), outer.top.clone());
            return Ok(());
        }
        if self.touched.unkept.contains(path) {
            return self.leave_out(path, text!("change-reason-original-too-large"));
        }

        let is_ignored =
            present().any(|(side, kind)| rules.ignores(side, path, kind == Kind::Folder));
        let top = top
            .or(self.moves.get(path).map(|_| path))
            .or(is_ignored.then_some(path));
        // A path that was recorded as an ordinary file stays one, even if the ignore rules change later.
        let has_steps =
            self.steps.contains_key(path) || self.steps.range(names::under(path)).next().is_some();
        let is_whole = self
            .touched
            .unkept
            .range(names::under(path))
            .next()
            .is_none();
        if let Some(top) = top.filter(|_| !has_steps && is_whole) {
            return self.add_move(path, top, &sides[0], old.as_ref());
        }

        let content =
            |node: &Option<Node>| node.clone().filter(|node| node.meta.kind.has_content());
        if content(&new).is_some() && self.is_edited_since(path)? {
            return self.leave_out(path, text!("change-reason-edited-since"));
        }
        self.add_step(path, changed, content(&old), content(&new))?;
        let [was, is] = [sides[0].enter(name)?, sides[1].enter(name)?];
        if was.exists() != is.exists() {
            let change = if is.exists() {
                Change::Added
            } else {
                Change::Deleted
            };
            if self
                .folders
                .remove(path)
                .is_none_or(|earlier| earlier == change)
            {
                self.folders.insert(path.to_owned(), change);
            }
            if let Some(mode) = private_mode(if is.exists() { &new } else { &old }.as_ref()) {
                self.private_folders.entry(path.to_owned()).or_insert(mode);
            }
            self.has_changed = true;
        }
        let rules = rules.inside(path, if is.exists() { &is } else { &was });
        let unkept = self
            .touched
            .unkept
            .range(names::under(path))
            .filter(|inner| names::split(inner).0 == path);
        let listed = was
            .list()?
            .into_keys()
            .chain(is.list()?.into_keys())
            .map(|child| names::join(path, &child));
        let children: BTreeSet<String> = listed.chain(unkept.cloned()).collect();
        children
            .iter()
            .try_for_each(|child| self.compare(child, changed, &rules, top))
    }

    /// Whether someone has changed anything at or under `path` between a crash and now.
    fn is_edited_since(&self, path: &str) -> io::Result<bool> {
        self.touched.interrupted.map_or(Ok(false), |time| {
            others::has_file_after(&self.real, path, time, |_| false)
        })
    }

    fn leave_out(&mut self, path: &str, reason: Text) -> io::Result<()> {
        self.has_changed |= self.left_out.insert(path.to_owned(), reason).is_none();
        Ok(())
    }

    fn add_step(
        &mut self,
        path: &str,
        changed: SystemTime,
        old: Option<Node>,
        new: Option<Node>,
    ) -> io::Result<()> {
        let before = Version::of(old.as_ref())?;
        let after = self.blobs.keep_up_to(new.as_ref(), MAX_TEXT_BYTES)?;
        if before == after {
            return Ok(());
        }
        if let Some((before, old)) = before
            .zip(old.as_ref())
            .filter(|(before, _)| !self.blobs.has(before))
        {
            match old.meta.kind {
                Kind::File => self.blobs.link(&before, &old.folder, &old.name)?,
                _ => drop(self.blobs.keep(before.form, &mut old.content()?)?),
            }
        }
        let (before, changed) = match self.steps.remove(path) {
            Some(earlier) if earlier.after == before => (earlier.before, earlier.changed),
            Some(earlier) => {
                let theirs = others::without(&earlier, old.as_ref(), &self.blobs)?;
                let theirs = theirs
                    .map(|(form, text)| self.blobs.keep(form, &mut &text[..]))
                    .transpose()?;
                (theirs.or(before), changed)
            }
            None => (before, changed),
        };
        self.steps.insert(
            path.to_owned(),
            Step {
                path: path.to_owned(),
                before,
                changed,
                after,
                anchor: String::new(),
            },
        );
        self.has_changed = true;
        Ok(())
    }

    /// Keeps the original of an ignored path, except for the parts whose earlier originals the run has already.
    fn add_move(
        &mut self,
        path: &str,
        top: &str,
        around: &Tree,
        old: Option<&Node>,
    ) -> io::Result<()> {
        self.moved.insert(path.to_owned(), top.to_owned());
        let (parent, name) = names::split(path);
        if self.moves.contains_key(path) {
            return Ok(());
        }
        let inner: BTreeMap<String, Move> = self
            .moves
            .extract_if(names::under(path), |_, _| true)
            .collect();
        self.moved
            .extract_if(names::under(path), |_, _| true)
            .for_each(drop);
        let Some(old) = old else { return Ok(()) };
        let mut choose = |_: &Tree, path: &str, _: &Node| {
            if inner.contains_key(path) {
                CopyMode::Skip
            } else {
                CopyMode::Link
            }
        };
        Copier {
            choose: &mut choose,
            flush: None,
        }
        .copy(around, path, old, &self.displaced.make_path(parent)?, name)
    }

    fn stamp_moves(&mut self) -> io::Result<()> {
        let displaced = Tree::from(self.displaced.clone());
        for (path, top) in std::mem::take(&mut self.moved) {
            if self.is_edited_since(&path)? {
                self.moves.remove(&path);
                self.leave_out(&path, text!("change-reason-edited-since"))?;
                continue;
            }
            let one = Move::between(&displaced, &self.real, &path, &top)?;
            let earlier = self.moves.remove(&path);
            self.has_changed |= one.after != earlier.map_or(one.before, |earlier| earlier.after);
            if one.before != one.after {
                self.moves.insert(path, one);
            } else if let Some(same) = displaced.find(&path)? {
                same.folder.remove_all(&same.name)?;
            }
        }
        Ok(())
    }
}
