//! A message as it is stored until it has been dealt with.

use depute::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    platform::{Address, text_of},
    records::{Chat, Table, is_id},
};

/// A stored message.
#[derive(Clone, Serialize, Deserialize)]
pub struct IncomingMessage {
    pub id: String,
    pub chat: Chat,
    pub thread: Option<String>,
    /// The message that it quotes.
    pub parent: Option<String>,
    pub sender: String,
    /// Whether the sender belongs to another organisation.
    pub is_outsider: bool,
    pub kind: String,
    pub content: String,
    pub mentions: Vec<Value>,
    /// The answer to the command in it. It is set before the command begins, so that a restart never repeats that.
    pub answer: Option<String>,
}

impl IncomingMessage {
    /// The message in an event, if a person sent it.
    pub fn from_event(envelope: &Value) -> Option<Self> {
        let sender = &envelope["event"]["sender"];
        let message = &envelope["event"]["message"];
        let id = |value: &Value| value.as_str().filter(|id| is_id(id)).map(str::to_owned);
        (sender["sender_type"] == "user").then_some(Self {
            id: id(&message["message_id"])?,
            chat: Chat {
                id: id(&message["chat_id"])?,
                is_group: message["chat_type"] != "p2p",
            },
            thread: id(&message["thread_id"]),
            parent: id(&message["parent_id"]),
            sender: id(&sender["sender_id"]["open_id"])?,
            is_outsider: sender["tenant_key"]
                .as_str()
                .is_some_and(|key| envelope["header"]["tenant_key"] != key),
            kind: text_of(&message["message_type"]).into(),
            content: text_of(&message["content"]).into(),
            mentions: message["mentions"].as_array().cloned().unwrap_or_default(),
            answer: None,
        })
    }

    /// Where its answers go. In a group or a thread they are replies to it.
    pub fn address(&self) -> Address {
        let in_thread = self.thread.is_some();
        Address {
            chat: self.chat.id.clone(),
            after: (self.chat.is_group || in_thread).then(|| self.id.clone()),
            in_thread,
        }
    }
}

/// A message with its place in the inbox.
pub struct StoredMessage<'a> {
    pub message: IncomingMessage,
    pub table: &'a Table<IncomingMessage>,
    pub key: &'a str,
    /// Its JSON as the table has it.
    pub stored: String,
}

impl StoredMessage<'_> {
    /// Stores the answer to its command. Fails if another node has taken over the chat.
    pub async fn save_answer(&mut self, answer: &str) -> Result<()> {
        self.message.answer = Some(answer.into());
        self.stored = self
            .table
            .replace(self.key, &self.stored, &self.message)
            .await?;
        Ok(())
    }
}
