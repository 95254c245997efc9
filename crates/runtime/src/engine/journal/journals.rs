//! Reading sessions' journals, and loading their states.

use depute_core::{event::Entry, run::Run, state::State};
use depute_store::{SessionRow, Store};

use super::{
    checkpoint::{self, NewCheckpoint},
    hub::Hub,
    recent::RecentStates,
    stored,
};
use crate::Result;

const CHUNKS_PER_READ: u64 = 256;

pub struct Journals {
    pub store: Store,
    pub hub: Hub,
    pub recent: RecentStates,
}

impl Journals {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            hub: Hub::default(),
            recent: RecentStates::default(),
        }
    }

    /// The next entries after `position`, or none at the journal's end.
    pub async fn read(&self, session: &str, position: u64) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for chunk in self.store.read(session, position, CHUNKS_PER_READ).await? {
            entries.extend(stored::entries(&chunk)?);
        }
        entries.retain(|entry| entry.seq > position);
        Ok(entries)
    }

    /// The state of a session's stored journal, which may have shed its finished work.
    pub async fn load(&self, row: &SessionRow) -> Result<State> {
        let recent = self.recent.take(&row.id);
        let start = match recent.filter(|state| state.position <= row.position) {
            Some(state) => Some(state),
            None => checkpoint::latest(&self.store, row).await?,
        };
        let start = start.unwrap_or_else(|| empty_state(row));
        let mut state = self.fold(row, start, row.position).await?;
        self.checkpoint(&row.id, &mut state).await;
        Ok(state)
    }

    /// The fold of a session's whole journal, up to `position` at least.
    pub async fn load_whole(&self, row: &SessionRow, position: u64) -> Result<State> {
        self.fold(row, empty_state(row), position).await
    }

    /// All the runs of a state that has had `count` of them, and has shed all but those `kept`.
    pub async fn all_runs(
        &self,
        row: &SessionRow,
        kept: Vec<Run>,
        count: usize,
    ) -> Result<Vec<Run>> {
        if kept.len() == count {
            return Ok(kept);
        }
        let mut runs = checkpoint::shed_runs(&self.store, &row.id).await?;
        runs.extend(kept.into_iter().map(|run| (run.number, run)));
        if runs.range(..count).count() < count {
            // `row` may be older than the state, so the journal is read to its end.
            let mut whole = self.load_whole(row, u64::MAX).await?;
            for run in &whole.runs {
                runs.entry(run.number).or_insert_with(|| run.clone());
            }
            self.checkpoint(&row.id, &mut whole).await;
        }
        Ok(runs.into_values().take(count).collect())
    }

    async fn fold(&self, row: &SessionRow, mut state: State, position: u64) -> Result<State> {
        while state.position < position {
            let entries = self.read(&row.id, state.position).await?;
            if entries.is_empty() {
                break;
            }
            for entry in &entries {
                if !state.can_apply(entry) {
                    state = empty_state(row);
                    break;
                }
                state.apply(entry);
            }
        }
        Ok(state)
    }

    async fn checkpoint(&self, session: &str, state: &mut State) {
        if let Some(checkpoint) = NewCheckpoint::take(state) {
            checkpoint.save(&self.store, session).await;
        }
    }
}

/// The state of a session before its first entry.
pub fn empty_state(row: &SessionRow) -> State {
    let salt = u64::from_str_radix(&row.id, 16).unwrap_or_default();
    State::new(&row.user, &row.name, salt)
}
