//! Takes changes that cannot land out of a stage, and keeps them readable.

use std::{collections::BTreeSet, io, path::Path, sync::Arc, time::SystemTime};

use depute_text::text;

use super::editor::Editor;
use crate::{
    Conflict, Result, View,
    change::{ChangeSet, Move, Stamp},
    disk::{self, names, subtree},
    error::Doing,
    view::Stage,
    workspace::{kept_in, layer_in},
};

impl View {
    /// Takes this stage's changes at and under `paths` out of it, so that its agent sees today's files there and can
    /// redo them. The ignored changes that cannot land go too. Until the agent has redone them, the diff lists them as
    /// left out. It is safe to repeat.
    pub fn give_up(&self, paths: &[String]) -> Result<()> {
        let Some(stage) = self.touched_stage() else {
            return Ok(());
        };
        let _stage = stage.lock();
        let attempt = || {
            let mut editor = Editor::open(stage)?;
            for path in paths {
                let kept = Stamp::of(&editor.layer_tree(), path)?;
                editor.index.leave_out(
                    path,
                    text!("change-reason-not-redone"),
                    kept.map_or(0, |stamp| stamp.bytes),
                );
            }
            editor.save()?;
            paths.iter().try_for_each(|path| editor.set_aside(path))?;
            editor.scan()?;
            let moves = editor.moves()?;
            editor.leave_out_blocked(moves).map(drop)
        };
        attempt().doing("take the conflicts out of", &stage.id)
    }

    /// A view of the changes that were left out of this stage, laid over the stage's own files. Do not write to it.
    pub fn kept(&self) -> View {
        self.stage
            .as_deref()
            .and_then(|stage| self.under_kept(stage.folder()))
            .unwrap_or_else(|| self.clone())
    }

    /// What the stage or merge in `folder` left out, laid over this view. `None` if it left out nothing.
    pub(crate) fn under_kept(&self, folder: &Path) -> Option<View> {
        let stage = Stage::in_folder(self.clone(), kept_in(folder), SystemTime::UNIX_EPOCH);
        stage.is_touched().then(|| View {
            stage: Some(Arc::new(stage)),
            ..self.clone()
        })
    }
}

impl Editor<'_> {
    /// Takes out the moves that cannot land, and returns the rest.
    pub fn leave_out_blocked(&mut self, mut moves: Vec<Move>) -> io::Result<Vec<Move>> {
        let blocked = self.blocked_moves(&moves)?;
        for Conflict { path, reason } in &blocked {
            let sizes = moves
                .iter()
                .filter(|one| one.top == *path)
                .filter_map(|one| one.after);
            self.index
                .leave_out(path, reason.clone(), sizes.map(|stamp| stamp.bytes).sum());
        }
        self.save()?;
        let blocked: BTreeSet<String> = blocked.into_iter().map(|blocked| blocked.path).collect();
        for top in &blocked {
            self.set_aside_ignored(top)?;
            self.index.ignored.remove(top);
            self.index.rebased.insert(top.clone(), SystemTime::now());
        }
        self.save()?;
        moves.retain(|one| !blocked.contains(&one.top));
        Ok(moves)
    }

    /// Sets aside all at and under `path` but the files that are in the diff by themselves.
    fn set_aside_ignored(&mut self, path: &str) -> io::Result<()> {
        if self.index.bases.contains_key(path) {
            return Ok(());
        }
        if !self.index.has_bases_under(path) {
            return self.set_aside(path);
        }
        let own = self.layer_tree().descend(path)?.list()?;
        let seen = self.tree().descend(path)?.list()?;
        let hidden = self
            .below
            .descend(path)?
            .list()?
            .into_keys()
            .filter(|name| !seen.contains_key(name));
        own.into_keys()
            .chain(hidden)
            .try_for_each(|name| self.set_aside_ignored(&names::join(path, &name)))
    }

    fn set_aside(&mut self, path: &str) -> io::Result<()> {
        if let Some(node) = self.layer_tree().find(path)? {
            let (parent, name) = names::split(path);
            let kept = disk::open_private(&layer_in(&kept_in(self.stage.folder())))?;
            // A file that was kept earlier may stand where this one's folder goes.
            for folder in names::ancestors(path) {
                if let Some(file) = disk::Tree::from(kept.clone()).find_content(folder)? {
                    file.folder.remove_file(&file.name)?;
                }
            }
            subtree::transfer(&node.folder, name, &kept.make_path(parent)?, name)?;
        }
        self.forget(path)
    }

    /// What was taken out of the stage and has not been changed again.
    pub fn left_out(&self, set: &ChangeSet) -> Vec<Conflict> {
        let files = set.deltas.iter().map(|delta| &*delta.path);
        let moves = set.moves.iter().map(|one| &*one.path);
        let changed: BTreeSet<&str> = files.chain(moves).collect();
        let moved: BTreeSet<&str> = set.moves.iter().map(|one| &*one.top).collect();
        let is_redone = |path: &str| {
            let under = names::under(path);
            // A file that a tool wrote in an ignored folder does not make up for the rest of that folder.
            let is_conflict = self.index.left_out[path].reason == text!("change-reason-not-redone");
            let is_changed = changed.contains(path)
                || changed.range(&*under.start..&*under.end).next().is_some();
            moved.contains(path) || is_conflict && is_changed
        };
        let standing = self
            .index
            .left_out
            .iter()
            .filter(|(path, _)| !is_redone(path));
        standing
            .map(|(path, left)| Conflict::new(path, left.reason.clone()))
            .collect()
    }

    pub fn kept_bytes(&self) -> u64 {
        self.index.left_out.values().map(|left| left.bytes).sum()
    }
}
