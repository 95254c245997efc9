//! Finds the files that a stage has moved to a place that is not merged, such as a cache. Merging only the deletion
//! would lose them, so each is a conflict.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    time::SystemTime,
};

use depute_text::text;

use super::editor::Editor;
use crate::{
    Conflict,
    change::{ChangeSet, MergedFile, reconcile},
    disk::{Kind, names, subtree},
    workspace::ignores::is_cache,
};

/// A move keeps a file's size and time, which a copy does not.
type Identity = (u64, SystemTime);

impl Editor<'_> {
    /// What each changed path becomes in the parent's files, or the paths that stop the merge.
    pub fn reconcile(&self, set: &ChangeSet) -> io::Result<Result<Vec<MergedFile>, Vec<Conflict>>> {
        let parent = &self.stage.parent;
        let outcomes = reconcile(set, &parent.workspace, &parent.tree()?)?;
        let lost_moves = self.lost_moves(set)?;
        if lost_moves.is_empty() {
            return Ok(outcomes);
        }
        Ok(Err(outcomes
            .err()
            .into_iter()
            .flatten()
            .chain(lost_moves)
            .collect()))
    }

    fn lost_moves(&self, set: &ChangeSet) -> io::Result<Vec<Conflict>> {
        let deleted = self.deleted_files(set)?;
        if deleted.is_empty() {
            return Ok(Vec::new());
        }
        let blocked: BTreeSet<String> = self
            .blocked_moves(&set.moves)?
            .into_iter()
            .map(|blocked| blocked.path)
            .collect();
        let landing: BTreeSet<&str> = set
            .moves
            .iter()
            .filter(|one| !blocked.contains(&one.top))
            .map(|one| &*one.path)
            .collect();
        let own = self.layer_tree();
        let mut dead_ends = Vec::new();
        for name in own.list()?.keys() {
            subtree::walk(&own, name, name, &mut |folder, path, node| {
                let is_cache_below = || {
                    Ok::<_, io::Error>(is_cache(
                        &self.below.descend(names::split(path).0)?,
                        path,
                        Kind::Folder,
                    ))
                };
                let is_dead_end = blocked.contains(path)
                    || node.meta.kind == Kind::Folder
                        && (is_cache(folder, path, Kind::Folder) || is_cache_below()?);
                dead_ends.extend(is_dead_end.then(|| path.to_owned()));
                Ok(!is_dead_end && !landing.contains(path))
            })?;
        }

        let mut lost_moves = BTreeSet::new();
        for dead_end in &dead_ends {
            subtree::walk_from(&own, dead_end, &mut |_, _, node| {
                let sources = deleted
                    .get(&(node.meta.len, node.meta.modified))
                    .into_iter()
                    .flatten();
                let is_lost =
                    |source: &&String| !blocked.iter().any(|top| names::within(source, top));
                lost_moves.extend(
                    sources
                        .filter(is_lost)
                        .map(|source| (source.clone(), dead_end)),
                );
                Ok(true)
            })?;
        }
        let conflict = |(path, to): (String, &String)| {
            Conflict::new(&path, text!("change-reason-moved-away", to))
        };
        Ok(lost_moves.into_iter().map(conflict).collect())
    }

    /// The parent's files that the stage deletes, each by the changed path that holds it. A path that has conflicted
    /// before is not among them, as its agent has been told and has deleted it all the same.
    fn deleted_files(&self, set: &ChangeSet) -> io::Result<HashMap<Identity, Vec<String>>> {
        let files = set
            .deltas
            .iter()
            .filter(|delta| delta.new.is_none())
            .map(|delta| &delta.path);
        let ignored = set
            .moves
            .iter()
            .filter(|one| one.after.is_none())
            .map(|one| &one.path);
        let mut deleted = HashMap::<_, Vec<_>>::new();
        for path in files
            .chain(ignored)
            .filter(|path| !self.index.left_out.contains_key(*path))
        {
            subtree::walk_from(&self.below, path, &mut |_, _, node| {
                if node.meta.kind == Kind::File && node.meta.len > 0 {
                    deleted
                        .entry((node.meta.len, node.meta.modified))
                        .or_default()
                        .push(path.clone());
                }
                Ok(true)
            })?;
        }
        Ok(deleted)
    }
}
