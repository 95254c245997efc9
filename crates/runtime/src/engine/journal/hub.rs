//! Passing what happens in a session to its readers.

use std::{collections::HashMap, iter, sync::Arc};

use depute_core::{
    event::{Entry, Event},
    view::Signal,
};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::mpsc;

/// How far a reader may fall behind before it is left to catch up from the store.
const MAX_BACKLOG: usize = 512;

/// Something that happened in a session.
#[derive(Clone, Debug)]
pub(crate) enum Published {
    /// An entry of the journal, which is stored by now.
    Entry(Arc<Entry>),
    /// Something that happened between entries, and is not stored.
    Signal(Signal),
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
    pub(crate) fn shows(self, published: &Published) -> bool {
        use Event::*;
        let Published::Entry(entry) = published else {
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

type Reader = (Detail, mpsc::Sender<Published>);

/// The readers of every session. A reader that is dropped from here catches up from the store and comes back.
#[derive(Default)]
pub(crate) struct Hub {
    readers: Mutex<HashMap<String, Vec<Reader>>>,
}

impl Hub {
    /// Passes on entries that have been stored.
    pub fn publish(&self, session: &str, entries: impl IntoIterator<Item = Entry>) {
        let entries = entries.into_iter().map(Arc::new);
        self.send(session, entries.map(Published::Entry));
    }

    /// Passes on a signal, which is made only if the session has readers.
    pub fn signal(&self, session: &str, signal: impl FnOnce() -> Signal) {
        self.send(session, iter::once_with(signal).map(Published::Signal));
    }

    /// Never waits for a reader.
    fn send(&self, session: &str, all: impl Iterator<Item = Published>) {
        let mut sessions = self.readers.lock();
        let Some(readers) = sessions.get_mut(session) else {
            return;
        };
        for published in all {
            readers.retain(|(detail, reader)| {
                !detail.shows(&published) || reader.try_send(published.clone()).is_ok()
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

    pub fn subscribe(&self, session: &str, detail: Detail) -> mpsc::Receiver<Published> {
        let (sender, receiver) = mpsc::channel(MAX_BACKLOG);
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
