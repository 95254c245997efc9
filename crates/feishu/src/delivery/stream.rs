//! Showing a reply while it is written. Whatever fails here, the reply still goes out whole.

use std::time::Duration;

use depute::{Result, core::text};
use serde_json::json;
use tokio::time::Instant;

use super::route::{OpenRoute, StreamingCard};
use crate::{
    cards,
    platform::{Api, ApiError, markdown, retry_briefly},
};

/// A reply that is done sooner than this goes out whole, in one call.
const DELAY: Duration = Duration::from_millis(600);
/// Only a reply's first card streams. This much of the reply is enough to know what goes on that card.
const DRAFT_BYTES: usize = 60_000;

pub struct Streamer<'a> {
    api: &'a Api,
    /// When the draft should next be shown.
    pub due: Option<Instant>,
    /// Set when the draft cannot stream, so that it waits until it is whole.
    is_held: bool,
}

impl<'a> Streamer<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            due: None,
            is_held: false,
        }
    }

    /// Notes that the draft has grown.
    pub fn schedule(&mut self) {
        self.due.get_or_insert(Instant::now() + DELAY);
    }

    /// Whether some of a reply has been written, and it has yet to be finished.
    pub fn has_draft(&self, route: &OpenRoute) -> bool {
        self.due.is_some() || self.is_held || route.state.stream.is_some()
    }

    pub async fn show_draft(&mut self, route: &mut OpenRoute, draft: &str) -> Result<()> {
        self.due = None;
        if self.is_held {
            return Ok(());
        }
        let parts = markdown::split(text::head(draft, DRAFT_BYTES));
        let Some(first) = parts.first() else {
            return Ok(());
        };
        let shown = match &route.state.stream {
            Some(stream) => self.show(stream, first).await,
            None => {
                let mut card = cards::reply(first);
                card["config"]["streaming_mode"] = true.into();
                let made = self.api.create_card(&card).await;
                route.state.stream = made.clone().ok().map(|card| StreamingCard {
                    card,
                    opened_at: now(),
                    is_sent: false,
                });
                route.save().await?;
                self.send_card(route).await;
                route.save().await?;
                made.map(drop)
            }
        };
        self.is_held = parts.len() > 1
            || route.state.stream.is_none()
            || shown.is_err_and(|error| !error.is_temporary());
        Ok(())
    }

    /// Puts the first part of a whole reply on the card that streamed. Returns whether it is there now.
    pub async fn show_whole(&self, route: &mut OpenRoute, first: Option<&String>) -> bool {
        self.send_card(route).await;
        let Some(stream) = &route.state.stream else {
            return false;
        };
        // A retry may have no words where the failed attempt had some.
        let shown = retry_briefly(|| self.show(stream, first.map_or("…", String::as_str))).await;
        shown.is_ok() && first.is_some()
    }

    /// Gets ready for the next reply, and closes the card that streamed, if any. Feishu would close it after ten minutes.
    pub async fn close(&mut self, stream: Option<StreamingCard>, reply: &str) {
        *self = Self::new(self.api);
        let Some(stream) = stream else { return };
        let summary = markdown::without_mentions(&text::headline(reply, 50));
        let config = json!({ "streaming_mode": false, "summary": { "content": summary } });
        let close = || {
            self.api
                .configure_card(&stream.card, config.clone(), sequence(&stream))
        };
        let _ = retry_briefly(close).await;
    }

    async fn show(&self, stream: &StreamingCard, markdown: &str) -> Result<(), ApiError> {
        let content = markdown::escaped(markdown);
        self.api
            .stream_text(
                &stream.card,
                cards::REPLY_ELEMENT,
                &content,
                sequence(stream),
            )
            .await
    }

    /// Puts the card into the chat unless it is there. If Feishu refuses it, the card is forgotten.
    async fn send_card(&self, route: &mut OpenRoute) {
        let Some(stream) = route.state.stream.take_if(|stream| !stream.is_sent) else {
            return;
        };
        let content = json!({ "type": "card", "data": { "card_id": stream.card } });
        let sent = self
            .api
            .send(route.address(), &stream.card, "interactive", &content)
            .await;
        route.state.stream = sent.ok().map(|_| StreamingCard {
            is_sent: true,
            ..stream
        });
    }
}

/// Each change to a card needs a higher number than the last. The time gives one, also after a restart.
fn sequence(stream: &StreamingCard) -> u64 {
    now().saturating_sub(stream.opened_at) + 1
}

/// Milliseconds since 1970.
fn now() -> u64 {
    jiff::Timestamp::now().as_millisecond().unsigned_abs()
}
