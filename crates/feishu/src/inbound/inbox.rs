//! Messages are stored, acknowledged, and then dealt with once, in each chat's order.

use std::{collections::BTreeSet, time::Duration};

use depute::{Ledger, Result, Runtime};
use serde_json::Value;

use super::{
    handler::MessageHandler,
    message::{IncomingMessage, StoredMessage},
};
use crate::{
    platform::text_of,
    records::{Job, JobQueue, Table, parse_record},
};

/// Feishu repeats a message for about seven hours, and a card can be clicked for fourteen days.
const DONE_LIFETIME: Duration = Duration::from_hours(15 * 24);

pub struct Inbox {
    handler: MessageHandler,
    jobs: JobQueue,
    /// The messages that have been acknowledged and not yet dealt with, by chat and time.
    waiting: Table<IncomingMessage>,
    /// The messages and clicks that have been dealt with.
    done: Ledger,
}

impl Inbox {
    pub fn new(runtime: &Runtime, handler: MessageHandler, jobs: JobQueue, done: Ledger) -> Self {
        Self {
            handler,
            jobs,
            waiting: Table::open(runtime, "inbox"),
            done,
        }
    }

    /// Stores a message, after which it can be acknowledged. A repeat is stored too, and dropped when its turn comes.
    pub async fn receive(&self, envelope: &Value) -> Result<()> {
        let Some(message) = IncomingMessage::from_event(envelope) else {
            return Ok(());
        };
        // It is a string in Feishu's documents, and a number in its SDK.
        let sent_at = &envelope["event"]["message"]["create_time"];
        let sent_at = sent_at.as_u64().or(text_of(sent_at).parse().ok());
        let key = format!(
            "{}/{:020}/{}/{}",
            message.chat.id,
            sent_at.unwrap_or_default(),
            jiff::Timestamp::now().as_nanosecond(),
            message.id
        );
        self.waiting.put(&key, &message).await?;
        self.jobs.push(Job::Read(message.chat.id));
        Ok(())
    }

    /// The chats that have messages waiting.
    pub async fn chats(&self) -> Result<BTreeSet<String>> {
        let messages = self.waiting.ledger.list("").await?;
        Ok(messages
            .iter()
            .filter_map(|(key, _)| Some(key.split_once('/')?.0.to_owned()))
            .collect())
    }

    pub async fn is_due(&self, chat: &str) -> Result<bool> {
        Ok(!self.messages_of(chat).await?.is_empty())
    }

    /// Deals with a chat's waiting messages.
    pub async fn read(&self, chat: &str) -> Result<()> {
        for (key, stored) in self.messages_of(chat).await? {
            let mut stored = StoredMessage {
                message: parse_record(&stored)?,
                table: &self.waiting,
                key: &key,
                stored,
            };
            if self.done.get(&stored.message.id).await?.is_none() {
                self.handler.handle(&mut stored).await?;
                self.done.set(&stored.message.id, Some("")).await?;
            }
            self.waiting.remove(&key).await?;
        }
        Ok(())
    }

    /// Forgets what was dealt with so long ago that it cannot come again.
    pub async fn expire(&self) -> Result<()> {
        self.done.expire(DONE_LIFETIME).await
    }

    async fn messages_of(&self, chat: &str) -> Result<Vec<(String, String)>> {
        self.waiting.ledger.list(&format!("{chat}/")).await
    }
}
