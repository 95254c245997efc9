//! Shows and reverses the changes that have landed.

use std::{collections::BTreeSet, io};

use depute_text::text;

use super::{
    lock::MergeLock,
    plan::{EMPTY, empty_plan, new_id, plan, retry_after_races},
};
use crate::{
    Change, Conflict, Diff, Error, Planned, Result, View, Workspace,
    change::{ChangeSet, Delta, Source, Stamp, reconcile},
    disk::{self, Folder, Tree},
    error::Doing,
    records::{Origin, Record, State, Step, Store},
    workspace::{Git, Guard, is_id},
};

impl Workspace {
    /// The diff of a merge, an undo or a lead's run, as long as its record is kept.
    pub fn diff_of(&self, id: &str) -> Result<Option<Diff>> {
        let store = Store::of(self);
        let diff = || {
            store
                .record(id)?
                .map(|record| change_set(&store, record).diff())
                .transpose()
        };
        diff().doing("read the change", id)
    }

    /// Works out the reverse of an earlier change to the workspace, keeping the edits made since. The plan's own id
    /// can be undone in turn, which redoes the change.
    pub fn plan_undo(&self, _lock: &MergeLock, id: &str) -> Result<Planned> {
        if id == EMPTY {
            return Ok(empty_plan());
        }
        let store = Store::of(self);

        let Some(record) = store.record(id).doing("read the change", id)? else {
            return Err(Error::Invalid(text!("change-originals-gone")));
        };
        if !record.target.is_empty()
            || store.state(id).doing("read the change", id)? != State::Merged
        {
            return Err(Error::Invalid(text!("change-never-landed")));
        }
        let today = Git::at(self.root()).and_then(|git| git.branch());
        let other_branch = record.branch.zip(today).filter(|(from, to)| from != to);
        let attempt = || {
            let record = store.record(id)?.ok_or(io::ErrorKind::NotFound)?;
            let private_folders = record.private_folders.clone();
            let set = self.reverse(&store, record)?;
            let outcomes = reconcile(&set, self, &self.view().tree()?)?;
            // Another branch is fine if it has the whole change. If not, an undo there would revert little or nothing,
            // and the change would still count as undone.
            let is_all_here = outcomes
                .as_ref()
                .is_ok_and(|outcomes| outcomes.len() == set.deltas.len());
            if let Some((from, to)) = other_branch.clone().filter(|_| !is_all_here) {
                return Ok(Planned::OtherBranch { from, to });
            }
            let origin = Some(Origin::Undo(id.to_owned()));
            let record = Record {
                id: new_id(id),
                origin,
                private_folders,
                ..Record::default()
            };
            match outcomes {
                Ok(outcomes) => plan(record, outcomes, set, &self.view()),
                Err(conflicts) => Ok(Planned::Conflict(conflicts)),
            }
        };
        retry_after_races(attempt).doing("plan the undoing of", id)
    }

    /// What takes `record` back. What cannot be brought back is left out, so that it does not stop the rest.
    fn reverse(&self, store: &Store, record: Record) -> io::Result<ChangeSet> {
        let displaced = disk::optional(Folder::open(&store.displaced(&record.id)))?
            .map(Tree::from)
            .unwrap_or_default();
        let mut set = change_set(store, record);
        set.left_out.retain(|left| {
            [
                text!("change-reason-original-too-large"),
                text!("change-reason-edited-since"),
            ]
            .contains(&left.reason)
        });
        for delta in &mut set.deltas {
            std::mem::swap(&mut delta.base, &mut delta.new);
        }
        let is_lost = |delta: &mut Delta| {
            delta
                .new
                .is_some_and(|version| !set.source.blobs.has(&version))
        };
        set.left_out.extend(
            set.deltas
                .extract_if(.., is_lost)
                .map(|delta| Conflict::new(&delta.path, text!("change-reason-original-too-large"))),
        );
        for change in set.folders.values_mut() {
            *change = if *change == Change::Added {
                Change::Deleted
            } else {
                Change::Added
            };
        }

        let real = Tree::from(self.folder()?);
        let guard = Guard::new(self);
        let mut blocked = BTreeSet::new();
        let mut moves = Vec::new();
        for one in set.moves.drain(..) {
            let one = one.reversed(&real)?;
            let today = Stamp::of(&real, &one.path)?;
            let reason = if today == one.after {
                continue;
            } else if today != one.before || guard.protects_any(&real, &one.path)? {
                text!("change-reason-changed-since")
            } else if Stamp::of(&displaced, &one.path)? != one.after {
                text!("change-reason-original-gone")
            } else {
                moves.push(one);
                continue;
            };
            if blocked.insert(one.top.clone()) {
                set.left_out.push(Conflict::new(&one.top, reason));
            }
        }
        set.moves = moves
            .into_iter()
            .filter(|one| !blocked.contains(&one.top))
            .collect();
        Ok(set)
    }
}

impl View {
    /// What the merge with this id left out, laid over this view. It is only to be read.
    pub fn kept_by(&self, id: &str) -> Option<View> {
        self.under_kept(&Store::of(&self.workspace).folder(id))
            .filter(|_| is_id(id))
    }
}

fn change_set(store: &Store, record: Record) -> ChangeSet {
    let folders = record.folders();
    let delta = |step: Step| Delta {
        path: step.path,
        base: step.before,
        base_is_certain: true,
        new: step.after,
    };
    let mut deltas: Vec<Delta> = record.steps.into_iter().map(delta).collect();
    deltas.sort_by(|a, b| a.path.cmp(&b.path));
    ChangeSet {
        deltas,
        moves: record.moves.into_iter().map(|placed| placed.one).collect(),
        folders,
        left_out: record.left_out,
        source: Source {
            blobs: store.blobs(&record.id),
            files: Tree::default(),
        },
    }
}
