//! Works out a stage's merge, and stores it as a record.

use std::{collections::BTreeSet, io, time::SystemTime};

use depute_text::text;

use super::lock::MergeLock;
use crate::{
    Change, Conflict, FileDiff, Plan, Planned, Result, View,
    change::{ChangeSet, Folders, MergedFile},
    disk::{Kind, Tree, names},
    error::Doing,
    records::{Origin, PlacedMove, Record, Step, Store, private_mode},
    stage::Editor,
    workspace::Git,
};

/// The id of every plan that changes nothing, and so needs nothing on disk.
pub(super) const EMPTY: &str = "empty";
/// A longer original is not copied while planning. It is moved away once it has been displaced.
const MAX_COPIED_BYTES: u64 = 64 << 20;
/// How often a plan is made anew because someone saved one of its files meanwhile.
const ATTEMPTS: usize = 5;

pub(super) fn empty_plan() -> Planned {
    Planned::Ready(Plan {
        id: EMPTY.to_owned(),
        paths: Vec::new(),
    })
}

/// A new id with the first word of `related`, so that whoever owns that id can find this one too.
pub(super) fn new_id(related: &str) -> String {
    format!(
        "{}-merge-{:016x}",
        related.split('-').next().unwrap_or_default(),
        fastrand::u64(..)
    )
}

/// Repeats `attempt` while its only conflicts are files that someone saved during the attempt.
pub(super) fn retry_after_races(
    mut attempt: impl FnMut() -> io::Result<Planned>,
) -> io::Result<Planned> {
    for _ in 1..ATTEMPTS {
        match attempt()? {
            Planned::Conflict(conflicts) if conflicts.iter().all(Conflict::is_passing) => {}
            planned => return Ok(planned),
        }
    }
    attempt()
}

impl View {
    /// Works out the merge of this stage into its parent, changing nothing that the parent sees. Ignored changes that
    /// cannot land with it are left out of the stage.
    ///
    /// With the fingerprint of a [`Diff`](crate::Diff), it plans only that diff.
    pub fn plan_merge(
        &self,
        _lock: &MergeLock,
        expected_fingerprint: Option<&str>,
    ) -> Result<Planned> {
        let Some(stage) = self.touched_stage() else {
            return Ok(if expected_fingerprint.is_none_or(str::is_empty) {
                empty_plan()
            } else {
                Planned::Changed
            });
        };
        let _stage = stage.lock();
        let attempt = || {
            let mut editor = Editor::open(stage)?;
            let mut set = editor.changes_as_shown(expected_fingerprint)?;
            if !set.has_fingerprint(expected_fingerprint) {
                return Ok(Planned::Changed);
            }
            if let Some(obstacle) = editor.other_branch(true)? {
                return Ok(obstacle);
            }
            let outcomes = match editor.reconcile(&set)? {
                Ok(outcomes) => outcomes,
                Err(conflicts) => return Ok(Planned::Conflict(conflicts)),
            };
            set.moves = editor.leave_out_blocked(set.moves)?;
            set.left_out = editor.left_out(&set);

            let has_outputs = set.moves.iter().any(|one| one.after.is_some());
            let mut touched = if has_outputs {
                editor.unused_sources()?
            } else {
                BTreeSet::new()
            };
            for outcome in &outcomes {
                touched.remove(&outcome.path);
            }
            let folder = stage
                .folder()
                .strip_prefix(&self.workspace.0.data)
                .map_err(io::Error::other)?;
            let record = Record {
                id: new_id(self.stages().last().map_or("", |outermost| &outermost.id)),
                origin: Some(Origin::Stage(folder.to_owned())),
                touched: touched.into_iter().collect(),
                kept_bytes: editor.kept_bytes(),
                ..Record::default()
            };
            plan(record, outcomes, set, &stage.parent)
        };
        retry_after_races(attempt).doing("plan the merge of", &stage.id)
    }

    /// The paths that stop this stage's merge, for [`Self::give_up`], and the stage's changes at and under them.
    pub fn conflicting(&self) -> Result<(Vec<String>, Vec<FileDiff>)> {
        let Some(stage) = self.touched_stage() else {
            return Ok(Default::default());
        };
        let _stage = stage.lock();
        let attempt = || {
            let mut editor = Editor::open(stage)?;
            let set = editor.changes()?;
            let conflicts = editor.reconcile(&set)?.err().unwrap_or_default();
            // A file in the way of a folder conflicts with all that the other side did in that folder.
            let own_file_above = |path: &str| {
                let is_own_file =
                    |above: &&str| matches!(set.source.files.find_content(above), Ok(Some(_)));
                names::ancestors(path)
                    .find(is_own_file)
                    .unwrap_or(path)
                    .to_owned()
            };
            let lasting = conflicts.iter().filter(|conflict| !conflict.is_passing());
            let paths: BTreeSet<String> = lasting
                .map(|conflict| own_file_above(&conflict.path))
                .collect();
            let is_below_one =
                |path: &str| names::ancestors(path).any(|above| paths.contains(above));
            let deltas = set
                .deltas
                .iter()
                .filter(|delta| paths.contains(&delta.path) || is_below_one(&delta.path));
            let outermost = paths
                .iter()
                .filter(|path| !is_below_one(path))
                .cloned()
                .collect();
            Ok((outermost, set.source.describe(deltas)?))
        };
        attempt().doing("find the conflicts of", &stage.id)
    }
}

/// Completes `record` with all that landing `set` in `target` takes, and stores it.
pub(super) fn plan(
    record: Record,
    outcomes: Vec<MergedFile>,
    set: ChangeSet,
    target: &View,
) -> io::Result<Planned> {
    let id = record.id.clone();
    let planned = store_plan(record, outcomes, set, target);
    if !matches!(&planned, Ok(Planned::Ready(plan)) if plan.id == id) {
        Store::of(&target.workspace).remove(&id)?;
    }
    planned
}

/// Stores the contents of the steps too, so that they no longer depend on the stage.
fn store_plan(
    mut record: Record,
    outcomes: Vec<MergedFile>,
    set: ChangeSet,
    target: &View,
) -> io::Result<Planned> {
    let store = Store::of(&target.workspace);
    let tree = target.tree()?;
    let blobs = store.blobs(&record.id);
    let changed = outcomes
        .iter()
        .map(|outcome| &outcome.path)
        .chain(set.moves.iter().map(|one| &one.path));
    let paths: BTreeSet<String> = changed.cloned().collect();
    for outcome in outcomes {
        let path = outcome.path.clone();
        let before = outcome.before;
        let after = outcome.after;
        let node = tree.find_content(&path)?;
        if blobs.keep_up_to(node.as_ref(), MAX_COPIED_BYTES)? != before {
            return Ok(Planned::Conflict(vec![Conflict::changed_meanwhile(&path)]));
        }
        if let Some(after) = after {
            let content = outcome.open(&set.source, node.as_ref())?;
            if content
                .map(|mut content| blobs.keep(after.form, &mut content))
                .transpose()?
                != Some(after)
            {
                return Ok(Planned::Conflict(vec![Conflict::new(
                    &path,
                    text!("change-reason-content-gone"),
                )]));
            }
        }
        let changed = tree
            .find_content(&path)?
            .map_or(SystemTime::UNIX_EPOCH, |node| node.meta.changed);
        record.steps.push(Step {
            anchor: anchor(&tree, &path, &paths)?,
            path,
            before,
            changed,
            after,
        });
    }
    record.steps.sort_by_key(|step| step.after.is_some());
    for one in set.moves {
        record.moves.push(PlacedMove {
            anchor: anchor(&tree, &one.path, &paths)?,
            one,
        });
    }
    record.folders = Some(folders(&record, set.folders, &tree)?);
    for (path, change) in record.folders() {
        let side = if change == Change::Added {
            &set.source.files
        } else {
            &tree
        };
        record
            .private_folders
            .extend(private_mode(side.find(&path)?.as_ref()).map(|mode| (path, mode)));
    }
    record.left_out = set.left_out;
    if record.is_empty() {
        return Ok(empty_plan());
    }

    record.target = target
        .stages()
        .map(|stage| (stage.id.clone(), stage.created))
        .collect();
    record.target.reverse();
    if record.target.is_empty() {
        record.branch = Git::at(target.workspace.root()).and_then(|git| git.branch());
    }
    store.save(&record)?;
    Ok(Planned::Ready(Plan {
        id: record.id,
        paths: paths.into_iter().collect(),
    }))
}

fn anchor(tree: &Tree, path: &str, changed: &BTreeSet<String>) -> io::Result<String> {
    let mut anchor = "";
    for folder in names::ancestors(path) {
        if changed.contains(folder) || !tree.descend(folder)?.exists() {
            break;
        }
        anchor = folder;
    }
    Ok(anchor.to_owned())
}

/// Those of the `wanted` changes that `tree` lacks, and the new folders that the record's files need.
fn folders(record: &Record, mut wanted: Folders, tree: &Tree) -> io::Result<Folders> {
    let steps = record
        .steps
        .iter()
        .filter(|step| step.after.is_some())
        .map(|step| &step.path);
    let moves = record
        .moves
        .iter()
        .filter(|placed| placed.one.after.is_some())
        .map(|placed| &placed.one.path);
    let empty = wanted
        .iter()
        .filter(|(_, change)| **change == Change::Added)
        .map(|(path, _)| path);
    let needed: BTreeSet<String> = steps
        .chain(moves)
        .chain(empty)
        .flat_map(|path| names::ancestors(path))
        .map(str::to_owned)
        .collect();
    wanted.extend(needed.into_iter().map(|path| (path, Change::Added)));

    let mut folders = Folders::new();
    for (path, change) in wanted {
        let exists = tree
            .find(&path)?
            .is_some_and(|node| node.meta.kind == Kind::Folder);
        folders.extend((exists == (change == Change::Deleted)).then_some((path, change)));
    }
    Ok(folders)
}
