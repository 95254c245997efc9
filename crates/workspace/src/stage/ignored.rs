//! What commands did to a stage's ignored paths, as moves.

use std::{collections::BTreeSet, io, ops::ControlFlow, time::SystemTime};

use depute_text::text;

use super::{
    editor::{Editor, MOVES},
    index::IgnoredChange,
};
use crate::{
    Conflict,
    change::Move,
    disk::{self, Kind, Node, Tree, Version, names, subtree},
    records::original_limit,
    workspace::{
        Guard,
        ignores::{self, Ignores, is_cache},
    },
};

/// One folder of the layer, of the parent's files and of the two together.
struct Sides {
    own: Tree,
    below: Tree,
    seen: Tree,
}

impl Sides {
    fn descend(&self, path: &str) -> io::Result<Self> {
        Ok(Self {
            own: self.own.descend(path)?,
            below: self.below.descend(path)?,
            seen: self.seen.descend(path)?,
        })
    }
}

impl Editor<'_> {
    /// The changes to ignored paths, without caches. The stage must be scanned first.
    pub(super) fn moves(&mut self) -> io::Result<Vec<Move>> {
        if self.index.ignored.is_empty() {
            return Ok(Vec::new());
        }
        let file = self.stage.folder().join(MOVES);
        if let Some(moves) = disk::load(&file)? {
            return Ok(moves);
        }
        let guard = Guard::new(&self.stage.parent.workspace);
        let root = Sides {
            own: self.layer_tree(),
            below: self.below.clone(),
            seen: self.tree(),
        };
        let is_outermost = |top: &&String| {
            !names::ancestors(top).any(|above| self.index.ignored.contains_key(above))
        };
        let mut moves = Vec::new();
        for top in self
            .index
            .ignored
            .keys()
            .filter(is_outermost)
            .cloned()
            .collect::<Vec<_>>()
        {
            let mut paths = Vec::new();
            self.find_changes(&top, &root.descend(names::split(&top).0)?, &mut paths)?;
            for path in paths {
                self.clean(&path, &guard)?;
                let is_cleaned_away =
                    root.own.find(&path)?.is_none() && root.seen.find(&path)?.is_some();
                let one = Move::between(&root.below, &root.seen, &path, &top)?;
                let is_change = !is_cleaned_away
                    && one.before.or(one.after).is_some()
                    && !guard.protects(&path);
                moves.extend(is_change.then_some(one));
            }
        }
        self.save()?;
        disk::save(&file, &moves)?;
        Ok(moves)
    }

    /// Finds the largest entries at or under `path` that can be moved whole. `around` is the folder that holds it.
    fn find_changes(&self, path: &str, around: &Sides, found: &mut Vec<String>) -> io::Result<()> {
        let name = names::split(path).1;
        let old = around.below.node(name)?;
        let new = around.seen.node(name)?;
        let shows_through = new.is_some() && around.own.node(name)?.is_none();
        let is_cache_in = |side: &Tree, node: &Option<Node>| {
            node.as_ref()
                .is_some_and(|node| is_cache(side, path, node.meta.kind))
        };
        if shows_through || self.index.bases.contains_key(path) {
            return Ok(());
        }
        if is_cache_in(&around.seen, &new) || is_cache_in(&around.below, &old) {
            return Ok(());
        }
        if let Some(own) = &new {
            own.folder.unlock(name, &own.meta)?;
        }
        let [old_kind, new_kind] =
            [&old, &new].map(|node| node.as_ref().map(|node| node.meta.kind));
        if [old_kind, new_kind] == [Some(Kind::Folder); 2] || self.index.has_bases_under(path) {
            let inside = around.descend(name)?;
            let children: BTreeSet<String> = inside
                .seen
                .list()?
                .into_keys()
                .chain(inside.below.list()?.into_keys())
                .collect();
            return children.iter().try_for_each(|child| {
                self.find_changes(&names::join(path, child), &inside, found)
            });
        }
        if ![old_kind, new_kind].contains(&Some(Kind::Special))
            && !is_same(old.as_ref(), new.as_ref())?
        {
            found.push(path.to_owned());
        }
        Ok(())
    }

    /// Removes from the layer, at and under `path`, what must not reach the parent's files.
    fn clean(&mut self, path: &str, guard: &Guard) -> io::Result<()> {
        let (parent, name) = names::split(path);
        let Some(folder) = self.layer_tree().descend(parent)?.top().cloned() else {
            return Ok(());
        };
        let mut protected = Vec::new();
        if folder.kind(name)? != Some(Kind::Whiteout) {
            clean(&folder, path, guard, &mut protected)?;
        }
        for path in protected {
            self.index
                .leave_out(&path, text!("change-reason-gits-own"), 0);
        }
        Ok(())
    }

    /// The top paths whose moves cannot land, and why.
    pub(super) fn blocked_moves(&self, moves: &[Move]) -> io::Result<Vec<Conflict>> {
        let workspace = &self.stage.parent.workspace;
        let guard = Guard::new(workspace);
        let mut blocked = Vec::new();
        for moves in moves.chunk_by(|a, b| a.top == b.top) {
            let top = &moves[0].top;
            let replaced: u64 = moves
                .iter()
                .filter_map(|one| one.before)
                .map(|stamp| stamp.bytes)
                .sum();
            let mut is_protected = false;
            for one in moves {
                is_protected |= guard.protects_any(&self.below, &one.path)?;
            }
            if self.parent_has_changed(top)? {
                blocked.push(Conflict::new(top, text!("change-reason-other-side-stays")));
            } else if is_protected {
                blocked.push(Conflict::new(top, text!("change-reason-removes-protected")));
            } else if replaced > 0 && replaced > original_limit(workspace)? {
                blocked.push(Conflict::new(top, text!("change-reason-too-large-to-undo")));
            }
        }
        Ok(blocked)
    }

    /// Whether the parent's files at or under an ignored path have changed since the stage first changed its own.
    fn parent_has_changed(&self, top: &str) -> io::Result<bool> {
        let Some(&IgnoredChange { since, existed }) = self.index.ignored.get(top) else {
            return Ok(true);
        };
        let Some(node) = self.below.find(top)? else {
            return Ok(existed);
        };
        // A single file may have been written from what the agent saw of it much earlier.
        let since = if node.meta.kind == Kind::Folder {
            since
        } else {
            self.start_of(top)
        };
        let mut changed = BTreeSet::new();
        let mut explained = BTreeSet::new();
        subtree::walk_from(&self.below, top, &mut |folder, path, node| {
            let is_new = !node.meta.unchanged_since(since);
            let is_cache = is_cache(folder, path, node.meta.kind);
            if is_new && is_cache {
                // A new cache also changes the time of the folder that it is made in.
                explained.insert(names::split(path).0.to_owned());
            } else if is_new {
                changed.insert(path.to_owned());
            }
            Ok(!is_cache)
        })?;
        Ok(!existed || !changed.is_subset(&explained))
    }

    /// The parent's files that are older than the stage's build outputs, but may not be what those were built from:
    /// the files that the stage changed and then changed back, and those that changed while one of its commands ran.
    pub fn unused_sources(&self) -> io::Result<BTreeSet<String>> {
        let workspace = &self.stage.parent.workspace;
        let during_a_command =
            |time: SystemTime| self.index.commands.iter().any(|span| span.contains(&time));
        let rules = Ignores::outer(workspace, ignores::FOR_DIFF);
        let mut sources = BTreeSet::new();
        let _ = ignores::walk(
            workspace,
            ("", &self.below),
            &rules,
            &mut |folder, path, _| {
                let node = folder
                    .node(names::split(path).1)?
                    .filter(|node| node.meta.kind == Kind::File);
                let was_the_stages =
                    self.index.bases.contains_key(path) || self.index.rebased.contains_key(path);
                if node.is_some_and(|node| was_the_stages || during_a_command(node.meta.changed)) {
                    sources.insert(path.to_owned());
                }
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(sources)
    }
}

fn is_same(old: Option<&Node>, new: Option<&Node>) -> io::Result<bool> {
    let Some((a, b)) = old.zip(new) else {
        return Ok(old.is_none() && new.is_none());
    };
    let may_be =
        a.meta.kind.has_content() && a.meta.kind == b.meta.kind && a.meta.len == b.meta.len;
    Ok(may_be && Version::of(old)? == Version::of(new)?)
}

/// Removes protected paths, marks of deletion and special files at or under `path`, which is an entry of `folder`.
fn clean(
    folder: &disk::Folder,
    path: &str,
    guard: &Guard,
    protected: &mut Vec<String>,
) -> io::Result<()> {
    let name = names::split(path).1;
    let Some(meta) = folder.stat(name)? else {
        return Ok(());
    };
    if guard.protects(path) || meta.kind.has_content() && guard.forbids_content(path) {
        protected.push(path.to_owned());
        return folder.remove_all(name);
    }
    folder.unlock(name, &meta)?;
    match meta.kind {
        Kind::File | Kind::Link => Ok(()),
        Kind::Whiteout | Kind::Special => folder.remove_file(name),
        Kind::Folder => {
            let inner = folder.enter(name)?;
            inner.list()?.iter().try_for_each(|(child, _)| {
                clean(&inner, &names::join(path, child), guard, protected)
            })
        }
    }
}
