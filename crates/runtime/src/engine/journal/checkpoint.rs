//! Stored states, from which a long session loads without a fold of its whole journal.
//!
//! A checkpoint is only a shortcut. One that is missing, damaged or from other code is passed over, and made again.

use std::collections::BTreeMap;

use depute_core::{
    SOURCE_HASH,
    run::Run,
    state::{State, StoredRun},
};
use depute_store::{Checkpoint, SessionRow, Store};

use crate::Result;

/// How many entries make a new checkpoint worth its cost. The simulation takes one at every rest.
const INTERVAL: u64 = if cfg!(test) { 1 } else { 300 };
const STATE: &str = "state";
/// Each checkpoint of this kind holds the runs that were shed since the one before.
const SHED_RUNS: &str = "runs";

/// A checkpoint that has yet to be stored.
pub struct NewCheckpoint {
    position: u64,
    previous_position: u64,
    state: String,
    shed_runs: String,
}

impl NewCheckpoint {
    /// If a checkpoint is due, has `state` shed its finished work, and takes one. `state` must hold only stored entries.
    pub fn take(state: &mut State) -> Option<Self> {
        let previous_position = state.shed_at;
        if !state.is_at_rest() || state.position - previous_position < INTERVAL {
            return None;
        }
        let shed_runs: Vec<_> = state.shed().into_iter().map(StoredRun::from).collect();
        Some(Self {
            position: state.position,
            previous_position,
            state: serde_json::to_string(state).expect("a state is plain data"),
            shed_runs: serde_json::to_string(&shed_runs).expect("runs are plain data"),
        })
    }

    pub async fn save(self, store: &Store, session: &str) {
        let position = self.position;
        let put = |kind, body, replaces_after| {
            let checkpoint = Checkpoint { position, body };
            store.put_checkpoint(session, kind, SOURCE_HASH, checkpoint, replaces_after)
        };
        let saved = async {
            put(SHED_RUNS, self.shed_runs, self.previous_position).await?;
            put(STATE, self.state, 0).await
        };
        if let Err(error) = saved.await {
            tracing::warn!(session, %error, "a checkpoint could not be stored");
        }
    }
}

/// The latest stored state of a session, if there is one that this code can use.
pub async fn latest(store: &Store, row: &SessionRow) -> Result<Option<State>> {
    if row.position < INTERVAL {
        return Ok(None);
    }
    let stored = store.checkpoints(&row.id, STATE, SOURCE_HASH).await?;
    let latest = stored
        .iter()
        .rfind(|checkpoint| checkpoint.position <= row.position);
    Ok(latest.and_then(|checkpoint| serde_json::from_str(&checkpoint.body).ok()))
}

/// The runs that a session's checkpoints have shed, by number. Some may be missing.
pub async fn shed_runs(store: &Store, session: &str) -> Result<BTreeMap<usize, Run>> {
    let pages = store.checkpoints(session, SHED_RUNS, SOURCE_HASH).await?;
    let runs = pages
        .into_iter()
        .flat_map(|page| serde_json::from_str::<Vec<StoredRun>>(&page.body).unwrap_or_default())
        .map(Run::from);
    Ok(runs.map(|run| (run.number, run)).collect())
}
