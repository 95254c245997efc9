//! Brings the parent's later changes into a stage, so that a check there sees what a merge would give.

use std::{collections::BTreeSet, hash::Hash, io, ops::ControlFlow};

use xxhash_rust::xxh3::Xxh3;

use super::{editor::Editor, index::Base};
use crate::{
    Conflict, Planned, Result, View,
    change::{MAX_TEXT_BYTES, MergedFile, Source},
    disk::{Version, names, subtree},
    error::Doing,
    records::latest_ignored_change,
    workspace::ignores::{self, Ignores},
};

impl View {
    /// Makes this stage show the files as its merge would leave them. Its own changes stay, on today's files. Gives
    /// the [`Self::parent_state`] that this holds for.
    ///
    /// If the merge could not be planned, nothing changes, and this gives what [`Self::plan_merge`] would. With a
    /// fingerprint, a change of branch is reported here, and not again by that call. The diff that it leaves can
    /// then be merged by its fingerprint, whatever a check does to the stage's files meanwhile.
    pub fn catch_up(&self, expected_fingerprint: Option<&str>) -> Result<Result<String, Planned>> {
        let Some(stage) = &self.stage else {
            return Ok(Ok(String::new()));
        };
        let _stage = stage.lock();
        let attempt = || {
            // Taken first, so that whatever changes from here on shows as another state.
            let state = state_of(&stage.parent)?;
            if !stage.is_touched() {
                return Ok(Ok(state));
            }
            let mut editor = Editor::open(stage)?;
            let set = editor.changes_as_shown(expected_fingerprint)?;
            if !set.has_fingerprint(expected_fingerprint) {
                return Ok(Err(Planned::Changed));
            }
            if let Some(obstacle) = editor.other_branch(expected_fingerprint.is_some())? {
                return Ok(Err(obstacle));
            }
            match editor.reconcile(&set)? {
                Ok(outcomes) => {
                    editor.leave_out_blocked(set.moves)?;
                    editor.rebase_onto_parent(outcomes, &set.source)?;
                    if expected_fingerprint.is_some() {
                        editor.pin()?;
                    }
                    Ok(Ok(state))
                }
                Err(conflicts) => Ok(Err(Planned::Conflict(conflicts))),
            }
        };
        attempt().doing("bring today's files into", &stage.id)
    }

    /// Identifies the state of the files under this stage. While it stays as [`Self::catch_up`] gave it, the stage
    /// shows the files that a merge would give.
    pub fn parent_state(&self) -> Result<String> {
        let Some(stage) = &self.stage else {
            return Ok(String::new());
        };
        let mut state = state_of(&stage.parent).doing("look at the files under", &stage.id)?;
        state.extend(
            self.blocked_moves()?
                .into_iter()
                .map(|blocked| blocked.path),
        );
        Ok(state)
    }

    /// The ignored paths whose changes a merge would now leave out.
    pub(crate) fn blocked_moves(&self) -> Result<Vec<Conflict>> {
        let Some(stage) = self.touched_stage() else {
            return Ok(Vec::new());
        };
        let _stage = stage.lock();
        let attempt = || {
            let mut editor = Editor::open(stage)?;
            editor.scan()?;
            let moves = editor.moves()?;
            editor.blocked_moves(&moves)
        };
        attempt().doing("look at the ignored files of", &stage.id)
    }
}

fn state_of(view: &View) -> io::Result<String> {
    let workspace = &view.workspace;
    let mut hasher = Xxh3::new();
    let rules = Ignores::outer(workspace, ignores::FOR_DIFF);
    let _ = ignores::walk(
        workspace,
        ("", &view.tree()?),
        &rules,
        &mut |folder, path, _| {
            let meta = folder.node(names::split(path).1)?.map(|node| node.meta);
            (
                path,
                meta.map(|meta| (meta.len, meta.inode, meta.modified, meta.changed)),
            )
                .hash(&mut hasher);
            Ok(ControlFlow::Continue(()))
        },
    )?;
    // Ignored files such as logs change all the time, so only what agents do to them counts.
    latest_ignored_change(workspace)?.hash(&mut hasher);
    Ok(format!("{:016x}", hasher.digest()))
}

impl Editor<'_> {
    fn rebase_onto_parent(&mut self, outcomes: Vec<MergedFile>, source: &Source) -> io::Result<()> {
        let landing: BTreeSet<String> = outcomes
            .iter()
            .map(|outcome| outcome.path.clone())
            .collect();
        for outcome in outcomes {
            let base = self.index.bases[&outcome.path];
            let node = self.below.find_content(&outcome.path)?;
            // A file that has changed yet again is skipped. The parent's state then differs, so the caller catches up again.
            if outcome.before == base.version
                || self.blobs().keep_up_to(node.as_ref(), MAX_TEXT_BYTES)? != outcome.before
            {
                continue;
            }
            let path = outcome.path.clone();
            let before = outcome.before;
            if let Some(after) = outcome.after {
                let Some(mut content) = outcome.open(source, node.as_ref())? else {
                    continue;
                };
                self.put(&path, after.form, &mut content)?;
            }
            self.index.bases.insert(
                path,
                Base {
                    version: before,
                    certain: true,
                    ..base
                },
            );
        }

        // These bring nothing to the merge, and only hide what the parent has today.
        let mut hiding = Vec::new();
        for (path, base) in self
            .index
            .bases
            .iter()
            .filter(|(path, _)| !landing.contains(*path))
        {
            if Version::of(self.below.find_content(path)?.as_ref())? != base.version {
                hiding.push(path.clone());
            }
        }
        let seen = self.tree();
        for deleted in &self.index.accounted {
            subtree::walk_from(&self.below, deleted, &mut |folder, path, node| {
                let is_ours =
                    self.index.bases.contains_key(path) || self.index.ignored.contains_key(path);
                let is_cache = ignores::is_cache(folder, path, node.meta.kind);
                if node.meta.kind.has_content()
                    && !is_ours
                    && !is_cache
                    && seen.find(path)?.is_none()
                {
                    hiding.push(path.to_owned());
                }
                Ok(!is_ours && !is_cache)
            })?;
        }
        hiding.iter().try_for_each(|path| self.forget(path))?;
        self.save()
    }
}
