//! Showing a reply while it is written. Whatever fails here, the reply still goes out whole.

use depute::{Result, core::text};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Courier;
use crate::{
    bot::now,
    cards, markdown,
    platform::{Api, Fault, retry_briefly},
};

/// Only a reply's first card streams, and no more than this decides what is on it.
const DRAFT_BYTES: usize = 60_000;

/// A card that streams.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stream {
    card: String,
    opened_at: u64,
    is_sent: bool,
}

impl Stream {
    /// Each change needs a higher number than the last. The time gives one, also after a restart.
    fn sequence(&self) -> u64 {
        now().saturating_sub(self.opened_at) + 1
    }

    async fn show(&self, api: &Api, markdown: &str) -> Result<(), Fault> {
        api.stream_text(
            &self.card,
            cards::REPLY_ELEMENT,
            &markdown::escaped(markdown),
            self.sequence(),
        )
        .await
    }

    /// Feishu closes it anyway after ten minutes.
    pub async fn close(&self, api: &Api, reply: &str) {
        let summary = markdown::defused(&text::headline(reply, 50));
        let config = json!({ "streaming_mode": false, "summary": { "content": summary } });
        let _ =
            retry_briefly(|| api.configure_card(&self.card, config.clone(), self.sequence())).await;
    }
}

impl Courier<'_> {
    pub(super) async fn stream_draft(&mut self, draft: &str) -> Result<()> {
        if self.is_draft_held {
            return Ok(());
        }
        let parts = markdown::split(text::head(draft, DRAFT_BYTES));
        let (api, Some(first)) = (&self.bot.api, parts.first()) else {
            return Ok(());
        };
        let shown = match &self.route.stream {
            Some(stream) => stream.show(api, first).await,
            None => {
                let mut card = cards::reply(first);
                card["config"]["streaming_mode"] = true.into();
                let made = api.create_card(&card).await;
                self.route.stream = made.clone().ok().map(|card| Stream {
                    card,
                    opened_at: now(),
                    is_sent: false,
                });
                self.save().await?;
                self.send_stream().await;
                self.save().await?;
                made.map(drop)
            }
        };
        self.is_draft_held = parts.len() > 1
            || self.route.stream.is_none()
            || shown.is_err_and(|fault| !fault.is_passing());
        Ok(())
    }

    /// Puts the card into the chat, or forgets it.
    async fn send_stream(&mut self) {
        let Some(stream) = self.route.stream.take_if(|stream| !stream.is_sent) else {
            return;
        };
        let content = json!({ "type": "card", "data": { "card_id": stream.card } });
        let sent = self
            .bot
            .api
            .send(self.address(), &stream.card, "interactive", &content)
            .await;
        self.route.stream = sent.ok().map(|_| Stream {
            is_sent: true,
            ..stream
        });
    }

    /// Returns whether the first part of a whole reply is now on the card that streamed.
    pub(super) async fn finish_stream(&mut self, first: Option<&String>) -> bool {
        self.send_stream().await;
        let Some(stream) = &self.route.stream else {
            return false;
        };
        // A retry may have no words where the failed attempt had some.
        retry_briefly(|| stream.show(&self.bot.api, first.map_or("…", String::as_str)))
            .await
            .is_ok()
            && first.is_some()
    }
}
