//! Rolls a plan forward. Each state is saved before the work that it stands for, and that work can be repeated.

use std::io;

use depute_text::text;

use super::{
    checkpoint::checkpoint, into_stage::IntoStage, landing::Landing, lock::MergeLock, plan,
    swap::Swap,
};
use crate::{
    Applied, Conflict, Plan, Result, Workspace,
    change::{Stamp, obstacle},
    disk::{self, Folder, Tree, Version},
    error::Doing,
    records::{Origin, Record, State, Store, original_limit},
    view::Stage,
    workspace::{kept_in, layer_in},
};

impl Workspace {
    /// Waits until no other thread or process is merging here. A merge that one left half done is finished first.
    pub fn lock_merges(&self) -> Result<MergeLock> {
        let lock = || {
            let file = disk::lock(&self.0.data, "merges.lock")?;
            let store = Store::of(self);
            // Only the one that was begun last can be half done.
            if let Some(latest) = store.log()?.pop()
                && matches!(
                    store.state(&latest.id)?,
                    State::Swapping | State::Reverting(_)
                )
                && let Some(record) = store.record(&latest.id)?
            {
                self.roll_forward(&record)?;
            }
            Ok(MergeLock { _file: file })
        };
        lock().doing("prepare to merge in", self.root())
    }

    /// Makes all of the plan's changes, or none. After a crash or an error, call it again to finish; once finished,
    /// it only repeats its answer. The stage that was merged keeps all but its ignored changes, which are moved.
    pub fn apply(&self, _lock: &MergeLock, plan: &Plan) -> Result<Applied> {
        if plan.id == plan::EMPTY {
            return Ok(Applied::Merged);
        }
        let Some(record) = Store::of(self)
            .record(&plan.id)
            .doing("read the merge", &plan.id)?
        else {
            // A retry cannot bring the record back, so ask for a new merge. Merging the same changes twice does no harm.
            let reason = text!("change-reason-interrupted");
            let paths = if plan.paths.is_empty() {
                &[".".to_owned()]
            } else {
                &plan.paths[..]
            };
            return Ok(Applied::Conflict(
                paths
                    .iter()
                    .map(|path| Conflict::new(path, reason.clone()))
                    .collect(),
            ));
        };
        self.roll_forward(&record).doing("merge into", self.root())
    }

    fn roll_forward(&self, record: &Record) -> io::Result<Applied> {
        let target = record
            .target
            .iter()
            .fold(self.view(), |view, (id, created)| view.stage(id, *created));
        let stage = target.stage.as_deref();
        let _stage = stage.map(Stage::lock);
        let _files = stage.is_none().then(|| self.lock_files()).transpose()?;
        let store = Store::of(self);
        let blobs = store.blobs(&record.id);
        let incoming = self.incoming(&store, record)?;
        let landing: &dyn Landing = match stage {
            Some(stage) => &IntoStage {
                stage,
                record,
                blobs,
                incoming,
            },
            None => {
                let displaced = store.displaced(&record.id);
                let original_limit = original_limit(self)?;
                &Swap {
                    root: self.folder()?,
                    record,
                    blobs,
                    incoming,
                    displaced,
                    original_limit,
                }
            }
        };

        let mut state = store.state(&record.id)?;
        if state == State::Planned {
            state = match self.begin(&store, record, &target.tree()?, landing) {
                Err(error) if disk::is_full(&error) => {
                    // Waiting for room would hold up every other merge, and land this one when nobody expects it.
                    landing.clean_up(false)?;
                    store.remove(&record.id)?;
                    let _ = store.unlist(|id| id == record.id);
                    return Ok(Applied::DiskFull);
                }
                begun => begun?,
            };
        }
        let applied = loop {
            checkpoint();
            state = match state {
                State::Planned | State::Swapping => landing
                    .forward()?
                    .map_or(State::Merged, |one| State::Reverting(vec![one])),
                State::Reverting(conflicts) => {
                    landing.back().map(|()| State::Refused(conflicts))?
                }
                State::Refused(conflicts) => break Applied::Conflict(conflicts),
                State::Merged => break Applied::Merged,
            };
            checkpoint();
            store.set_state(&record.id, &state)?;
        };
        landing.clean_up(applied == Applied::Merged)?;
        match (&applied, &record.origin) {
            (Applied::Merged, Some(Origin::Stage(folder))) if !record.left_out.is_empty() => {
                let from = kept_in(&self.0.data.join(folder));
                let to = kept_in(&store.folder(&record.id));
                if from.exists() && !to.exists() {
                    std::fs::rename(from, to)?;
                }
            }
            (Applied::Merged, _) => {}
            _ => {
                disk::remove_all(&store.blobs(&record.id).0)?;
                disk::remove_all(&store.displaced(&record.id))?;
                store.unlist(|id| id == record.id)?;
            }
        }
        Ok(applied)
    }

    /// Takes a planned record to its next state.
    fn begin(
        &self,
        store: &Store,
        record: &Record,
        target: &Tree,
        landing: &dyn Landing,
    ) -> io::Result<State> {
        store.begin(self, record)?;
        let mut conflicts = changed_since_plan(record, target)?;
        if conflicts.is_empty() {
            conflicts.extend(landing.prepare()?);
        }
        let state = if conflicts.is_empty() {
            State::Swapping
        } else {
            State::Refused(conflicts)
        };
        checkpoint();
        store.set_state(&record.id, &state).map(|()| state)
    }

    /// The folder that has the new sides of a record's moves, at their paths.
    fn incoming(&self, store: &Store, record: &Record) -> io::Result<Option<Folder>> {
        let path = match &record.origin {
            Some(Origin::Stage(folder)) => layer_in(&self.0.data.join(folder)),
            Some(Origin::Undo(id)) => store.displaced(id),
            None => return Ok(None),
        };
        disk::optional(Folder::open(&path))
    }
}

/// The paths that no longer hold what the plan found there.
fn changed_since_plan(record: &Record, tree: &Tree) -> io::Result<Vec<Conflict>> {
    let moves = record.moves.iter().map(|placed| &placed.one);
    let deleted_files = record
        .steps
        .iter()
        .filter(|step| step.after.is_none())
        .map(|step| &*step.path);
    let deleted = deleted_files
        .chain(
            moves
                .clone()
                .filter(|one| one.after.is_none())
                .map(|one| &*one.path),
        )
        .collect();
    let mut conflicts = Vec::new();
    for step in &record.steps {
        if Version::of(tree.find_content(&step.path)?.as_ref())? != step.before {
            conflicts.push(Conflict::changed_meanwhile(&step.path));
        } else if step.before.is_none() {
            conflicts.extend(obstacle(tree, &step.path, &deleted)?);
        }
    }
    for one in moves {
        if Stamp::of(tree, &one.path)? != one.before {
            conflicts.push(Conflict::changed_meanwhile(&one.path));
        }
    }
    Ok(conflicts)
}
