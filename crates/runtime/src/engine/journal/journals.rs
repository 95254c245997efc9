//! Reading sessions' journals, and loading their states.

use depute_core::{event::Entry, state::State};
use depute_store::{SessionRow, Store};

use super::{hub::Hub, recent::RecentStates, stored};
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

    /// The fold of a session's stored journal.
    pub async fn load(&self, row: &SessionRow) -> Result<State> {
        let empty = || {
            let salt = u64::from_str_radix(&row.id, 16).unwrap_or_default();
            State::new(&row.user, &row.name, salt)
        };
        let mut state = self
            .recent
            .take(&row.id)
            .filter(|state| state.position <= row.position)
            .unwrap_or_else(empty);
        while state.position < row.position {
            let entries = self.read(&row.id, state.position).await?;
            if entries.is_empty() {
                break;
            }
            entries.iter().for_each(|entry| state.apply(entry));
        }
        Ok(state)
    }
}
