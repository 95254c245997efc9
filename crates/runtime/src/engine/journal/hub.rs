//! Passing what happens in a session to its readers.

use std::{collections::HashMap, sync::Arc};

use depute_core::{
    event::{Entry, Event},
    id::AgentId,
};
use depute_text::{Text, fields};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

/// Updates that a reader may fall behind by before it is left to catch up from the store.
const SLACK: usize = 512;

/// Something that happened in a session.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    /// More of the reply that the lead is writing. Its `replied` entry has the whole of it.
    Text {
        /// The new words.
        text: String,
        /// The bytes of this attempt that came before them.
        offset: usize,
        /// The position of the journal when the attempt began.
        #[serde(skip)]
        since: u64,
    },
    /// An agent waits for a model permit.
    Waiting {
        /// Which.
        agent: AgentId,
    },
    /// An agent's request is with the model.
    Asking {
        /// Which.
        agent: AgentId,
    },
    /// The session cannot go on until something is fixed. It keeps trying.
    Trouble {
        /// The cause and the cure.
        #[serde(flatten, with = "fields::error")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::ErrorText))]
        error: Text,
    },
    /// An entry of the journal. Only these are stored.
    #[serde(untagged)]
    Entry(Arc<Entry>),
}

/// How much of a session a feed shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// Every update.
    Everything,
    /// The entries that make up the conversation with the lead: messages, replies, files, failures, answers to
    /// commands, and rests.
    Replies,
}

impl Detail {
    pub(crate) fn shows(self, update: &Update) -> bool {
        use Event::*;
        let Update::Entry(entry) = update else {
            return self == Self::Everything;
        };
        let spoken = matches!(
            entry.event,
            UserSaid { .. }
                | Replied { .. }
                | FileSent { .. }
                | CommandEnded { .. }
                | Rested { .. }
        );
        self == Self::Everything || (spoken && entry.agent.is_lead()) || entry.failure().is_some()
    }
}

type Reader = (Detail, mpsc::Sender<Update>);

/// The readers of every session. A reader that is dropped from here catches up from the store and comes back.
#[derive(Default)]
pub(crate) struct Hub {
    readers: Mutex<HashMap<String, Vec<Reader>>>,
}

impl Hub {
    /// Never waits for a reader.
    pub fn publish(&self, session: &str, updates: impl IntoIterator<Item = Update>) {
        let mut sessions = self.readers.lock();
        let Some(readers) = sessions.get_mut(session) else {
            return;
        };
        for update in updates {
            readers.retain(|(detail, reader)| {
                !detail.shows(&update) || reader.try_send(update.clone()).is_ok()
            });
        }
    }

    /// Makes a session's readers look in the store.
    pub fn interrupt(&self, session: &str) {
        self.readers.lock().remove(session);
    }

    pub fn interrupt_all(&self) {
        self.readers.lock().clear();
    }

    /// The sessions that have readers.
    pub fn followed(&self) -> Vec<String> {
        self.readers.lock().keys().cloned().collect()
    }

    pub fn subscribe(&self, session: &str, detail: Detail) -> mpsc::Receiver<Update> {
        let (sender, receiver) = mpsc::channel(SLACK);
        self.readers
            .lock()
            .entry(session.to_owned())
            .or_default()
            .push((detail, sender));
        receiver
    }

    pub fn forget_closed(&self, session: &str) {
        let mut sessions = self.readers.lock();
        let Some(readers) = sessions.get_mut(session) else {
            return;
        };
        readers.retain(|(_, reader)| !reader.is_closed());
        if readers.is_empty() {
            sessions.remove(session);
        }
    }
}
