//! Following a session: its journal without a gap or a repeat, and what happens between entries.

use std::{collections::VecDeque, sync::Arc};

use depute_core::event::{Entry, Event};
use depute_text::text;
use tokio::sync::mpsc;

use crate::{Detail, Error, Result, Update, engine::supervisor::Engine};

/// A session's updates, in order. A slow reader holds up nobody, and misses only what is not stored.
pub struct Feed {
    engine: Arc<Engine>,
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
    pub(crate) fn new(engine: Arc<Engine>, session: String, position: u64, detail: Detail) -> Self {
        let live = Some(engine.journals().hub.subscribe(&session, detail));
        Self {
            engine,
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
                self.live = Some(
                    self.engine
                        .journals()
                        .hub
                        .subscribe(&self.session, self.detail),
                );
                self.caught_up = false;
            }
        }
    }

    async fn catch_up(&mut self) -> Result<()> {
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
        self.caught_up = entries.is_empty();
        self.missed = match self.engine.owners.tree(&self.session) {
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
        self.engine.journals().hub.forget_closed(&self.session);
    }
}
