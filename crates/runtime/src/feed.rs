//! Following a session: its journal without a gap or a repeat, and what happens between entries.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use depute_core::{
    event::{Entry, Event},
    id::AgentId,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{Error, Result, runtime::Shared, tree};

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
        error: String,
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
    fn shows(self, update: &Update) -> bool {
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

    fn subscribe(&self, session: &str, detail: Detail) -> mpsc::Receiver<Update> {
        let (sender, receiver) = mpsc::channel(SLACK);
        self.readers
            .lock()
            .entry(session.to_owned())
            .or_default()
            .push((detail, sender));
        receiver
    }

    fn forget_closed(&self, session: &str) {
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

/// A session's updates, in order. A slow reader holds up nobody, and misses only what is not stored.
pub struct Feed {
    shared: Arc<Shared>,
    session: String,
    detail: Detail,
    position: u64,
    live: Option<mpsc::Receiver<Update>>,
    missed: VecDeque<Update>,
    caught_up: bool,
    /// The position of the lead's last reply, and the bytes of the next one that have been passed on.
    replied_at: u64,
    text_offset: usize,
}

impl Feed {
    pub(crate) fn new(shared: Arc<Shared>, session: String, position: u64, detail: Detail) -> Self {
        let live = Some(shared.hub.subscribe(&session, detail));
        Self {
            shared,
            session,
            detail,
            position,
            live,
            missed: VecDeque::new(),
            caught_up: false,
            replied_at: 0,
            text_offset: 0,
        }
    }

    /// The next update. Fails once the session is deleted or the runtime shut down. Dropping the future loses nothing.
    pub async fn next(&mut self) -> Result<Update> {
        loop {
            let update = self.receive().await?;
            if self.is_news(&update) && self.detail.shows(&update) {
                return Ok(update);
            }
        }
    }

    /// The next update that is an entry of the journal.
    pub async fn next_entry(&mut self) -> Result<Arc<Entry>> {
        loop {
            if let Update::Entry(entry) = self.next().await? {
                return Ok(entry);
            }
        }
    }

    async fn receive(&mut self) -> Result<Update> {
        loop {
            if let Some(update) = self.missed.pop_front() {
                return Ok(update);
            }
            if !self.caught_up {
                self.catch_up().await?;
            } else if let Some(update) = futures_util::future::OptionFuture::from(
                self.live.as_mut().map(mpsc::Receiver::recv),
            )
            .await
            .flatten()
            {
                return Ok(update);
            } else {
                // Subscribing comes before reading, so that nothing falls between the two.
                self.live = Some(self.shared.hub.subscribe(&self.session, self.detail));
                self.caught_up = false;
            }
        }
    }

    async fn catch_up(&mut self) -> Result<()> {
        let store = &self.shared.store;
        let entries = tree::read_entries(store, &self.session, self.position).await?;
        if entries.is_empty() {
            if self.shared.owners.is_closed() {
                return Err(Error::Unavailable(
                    "The runtime is shutting down; the work goes on when it is back.".into(),
                ));
            }
            if store.session_by_id(&self.session).await?.is_none() {
                return Err(Error::NotFound("The session was deleted.".into()));
            }
        }
        self.caught_up = entries.is_empty();
        self.missed = match self.shared.owners.tree(&self.session) {
            Some(tree) if self.caught_up => tree.standing_of_calls().into(),
            _ => entries
                .into_iter()
                .map(|entry| Update::Entry(entry.into()))
                .collect(),
        };
        Ok(())
    }

    fn is_news(&mut self, update: &Update) -> bool {
        match update {
            Update::Entry(entry) if entry.seq <= self.position => false,
            Update::Entry(entry) => {
                self.position = entry.seq;
                if entry.agent.is_lead()
                    && matches!(entry.event, Event::Replied { .. } | Event::Retrying { .. })
                {
                    self.replied_at = entry.seq;
                    self.text_offset = 0;
                }
                true
            }
            Update::Text {
                text,
                offset,
                since,
            } => {
                let follows =
                    *since >= self.replied_at && (*offset == 0 || *offset == self.text_offset);
                if follows {
                    self.text_offset = offset + text.len();
                }
                follows
            }
            _ => true,
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.live = None;
        self.shared.hub.forget_closed(&self.session);
    }
}
