//! Where the journal's stages are in a workspace.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use depute_core::{
    event::{Changes, Conflict, FileChange, IgnoredChange},
    id::{AgentId, RunId},
    state::State,
};
use depute_workspace::{Change, Diff, Error, FileDiff, IgnoredDiff, View, Workspace};

/// The longest diff that the journal keeps whole. A longer one is read from its stage.
pub const JOURNALED_PATCH_BYTES: usize = 256 << 10;

/// A journal's time as a file's. It is rounded up, so that what was written just before does not look newer.
pub fn file_time(at: u64) -> SystemTime {
    // A simulation must replay alike, but its files carry real times. So it takes every file to have changed since.
    if cfg!(test) {
        return UNIX_EPOCH;
    }
    UNIX_EPOCH + Duration::from_millis(at + 1)
}

/// Names the stage that a run opens, or the record of what a lead's run changes.
pub fn id(session: &str, run: &RunId) -> String {
    format!("{session}-{run}")
}

/// The files as an agent sees them, or nothing if it or an agent above it has no stage now.
pub fn view(workspace: &Workspace, session: &str, state: &State, agent: &AgentId) -> Option<View> {
    let agent = state.agent(agent);
    let Some(parent) = &agent.parent else {
        return Some(workspace.view());
    };
    let stage = agent.stage.as_ref()?;
    Some(
        view(workspace, session, state, parent)?
            .stage(&id(session, &stage.run_id), file_time(stage.opened_at)),
    )
}

/// A stage's diff. Its patches are left out unless they fit in `patch_bytes` together.
pub fn changes(view: &View, patch_bytes: usize) -> Result<Changes, Error> {
    Ok(to_changes(view.diff()?, patch_bytes))
}

pub fn to_changes(diff: Diff, patch_bytes: usize) -> Changes {
    let fits = diff
        .files
        .iter()
        .map(|file| file.patch.len())
        .sum::<usize>()
        <= patch_bytes;
    let file = |FileDiff {
                    path,
                    change,
                    added,
                    removed,
                    patch,
                }| FileChange {
        path,
        change: change.to_string(),
        added,
        removed,
        patch: fits.then_some(patch),
    };
    let named = |(path, change): (String, Change)| FileChange {
        path,
        change: change.to_string(),
        added: 0,
        removed: 0,
        patch: None,
    };
    let ignored = |IgnoredDiff {
                       path,
                       added,
                       modified,
                       deleted,
                       bytes,
                       replaced,
                   }| IgnoredChange {
        path,
        added,
        modified,
        deleted,
        bytes,
        replaced: replaced.into_iter().map(named).collect(),
    };
    Changes {
        files: diff.files.into_iter().map(file).collect(),
        ignored: diff.ignored.into_iter().map(ignored).collect(),
        left_out: conflicts(diff.left_out),
        fingerprint: diff.fingerprint,
    }
}

pub fn conflicts(found: Vec<depute_workspace::Conflict>) -> Vec<Conflict> {
    found
        .into_iter()
        .map(|conflict| Conflict {
            path: conflict.path,
            reason: conflict.reason,
        })
        .collect()
}
