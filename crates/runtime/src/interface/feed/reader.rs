//! Reading a session's journal without a gap or a repeat, and the signals between its entries.

use std::{collections::VecDeque, sync::Arc};

use depute_core::{event::Entry, view::Signal};
use depute_text::text;
use tokio::sync::mpsc;

use crate::{
    Detail, Error, Result,
    engine::{journal::Published, supervisor::Engine},
};

/// A slow reader holds up nobody, and misses only signals.
pub(crate) struct Reader {
    engine: Arc<Engine>,
    session: String,
    detail: Detail,
    position: u64,
    live: mpsc::Receiver<Published>,
    missed: VecDeque<Published>,
    is_caught_up: bool,
    /// The position at which the lead's last attempt at a reply ended.
    draft_ended_at: u64,
    /// The bytes of its next attempt that have been passed on.
    draft_bytes: usize,
}

impl Reader {
    /// Starts after `position`.
    pub fn new(engine: Arc<Engine>, session: String, position: u64, detail: Detail) -> Self {
        Self {
            live: engine.journals().hub.subscribe(&session, detail),
            engine,
            session,
            detail,
            position,
            missed: VecDeque::new(),
            is_caught_up: false,
            draft_ended_at: 0,
            draft_bytes: 0,
        }
    }

    /// Fails once the session is deleted or the runtime shut down.
    pub async fn next(&mut self) -> Result<Published> {
        loop {
            let published = self.receive().await?;
            if self.is_new(&published) && self.detail.shows(&published) {
                return Ok(published);
            }
        }
    }

    pub async fn next_entry(&mut self) -> Result<Arc<Entry>> {
        loop {
            if let Published::Entry(entry) = self.next().await? {
                return Ok(entry);
            }
        }
    }

    async fn receive(&mut self) -> Result<Published> {
        loop {
            if let Some(published) = self.missed.pop_front() {
                return Ok(published);
            }
            if !self.is_caught_up {
                self.catch_up().await?;
            } else if let Some(published) = self.live.recv().await {
                return Ok(published);
            } else {
                // Subscribing comes before reading, so that nothing falls between the two.
                let hub = &self.engine.journals().hub;
                self.live = hub.subscribe(&self.session, self.detail);
                self.is_caught_up = false;
            }
        }
    }

    async fn catch_up(&mut self) -> Result<()> {
        // These are taken before the read, so that none of them comes ahead of an entry that it follows.
        let tree = self.engine.owners.tree(&self.session);
        let signals = tree
            .filter(|_| self.detail == Detail::Everything)
            .map_or_else(Vec::new, |tree| tree.signals_so_far());
        let journals = self.engine.journals();
        let entries = journals.read(&self.session, self.position).await?;
        if entries.is_empty() {
            if self.engine.owners.is_closed() {
                return Err(Error::Unavailable(text!("session-shutting-down")));
            }
            if journals.store.session_by_id(&self.session).await?.is_none() {
                return Err(Error::NotFound(text!("session-deleted")));
            }
        }
        self.is_caught_up = entries.is_empty();
        self.missed = if self.is_caught_up {
            signals.into_iter().map(Published::Signal).collect()
        } else {
            let entries = entries.into_iter().map(Arc::new);
            entries.map(Published::Entry).collect()
        };
        Ok(())
    }

    /// What is read from the store overlaps with what comes live.
    fn is_new(&mut self, published: &Published) -> bool {
        match published {
            Published::Entry(entry) if entry.seq <= self.position => false,
            Published::Entry(entry) => {
                self.position = entry.seq;
                if entry.ends_draft() {
                    self.draft_ended_at = entry.seq;
                    self.draft_bytes = 0;
                }
                true
            }
            Published::Signal(Signal::Text {
                text,
                offset,
                since,
            }) => {
                let follows =
                    *since >= self.draft_ended_at && (*offset == 0 || *offset == self.draft_bytes);
                if follows {
                    self.draft_bytes = offset + text.len();
                }
                follows
            }
            Published::Signal(_) => true,
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.live.close();
        self.engine.journals().hub.forget_closed(&self.session);
    }
}
