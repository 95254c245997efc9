//! Messages on their way in: stored, acknowledged, and then dealt with once, in each chat's order.

mod content;
mod turn;

use std::{collections::BTreeSet, sync::Arc};

use depute::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    bot::{Bot, read_stored, text_of},
    duty::Duty,
    people::{Chat, is_id},
    platform::Address,
};

/// How the name of a chat's or a thread's session starts.
pub const SESSION_PREFIX: &str = "feishu-";

/// A stored message.
#[derive(Clone, Serialize, Deserialize)]
pub struct IncomingMessage {
    id: String,
    chat: Chat,
    thread: Option<String>,
    /// The message that it quotes.
    parent: Option<String>,
    sender: String,
    is_outsider: bool,
    kind: String,
    content: String,
    mentions: Vec<Value>,
    /// What the command in it was answered, from the moment that the command begins.
    answer: Option<String>,
}

impl IncomingMessage {
    /// None unless a person sent it.
    fn from_event(envelope: &Value) -> Option<Self> {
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
    fn address(&self) -> Address {
        let in_thread = self.thread.is_some();
        Address {
            chat: self.chat.id.clone(),
            after: (self.chat.is_group || in_thread).then(|| self.id.clone()),
            in_thread,
        }
    }
}

/// Stores a message, after which it can be acknowledged. A repeat is stored too, and dropped when its turn comes.
pub async fn receive(bot: &Arc<Bot>, envelope: &Value) -> Result<()> {
    let Some(incoming) = IncomingMessage::from_event(envelope) else {
        return Ok(());
    };
    // Feishu's documents make it a string, and its SDK a number.
    let sent_at = &envelope["event"]["message"]["create_time"];
    let sent_at = sent_at
        .as_u64()
        .or(text_of(sent_at).parse().ok())
        .unwrap_or_default();
    let key = format!(
        "{}/{sent_at:020}/{}",
        incoming.chat.id,
        jiff::Timestamp::now().as_nanosecond()
    );
    bot.inbox
        .put(&format!("{key}/{}", incoming.id), &incoming)
        .await?;
    Duty::Read(incoming.chat.id).start(bot);
    Ok(())
}

pub async fn waiting(bot: &Bot, chat: &str) -> Result<Vec<(String, String)>> {
    bot.inbox.ledger.list(&format!("{chat}/")).await
}

pub async fn chats_with_unread_messages(bot: &Bot) -> Result<BTreeSet<String>> {
    let messages = bot.inbox.ledger.list("").await?;
    Ok(messages
        .iter()
        .filter_map(|(key, _)| Some(key.split_once('/')?.0.to_owned()))
        .collect())
}

/// Deals with a chat's stored messages.
pub async fn read(bot: &Arc<Bot>, chat: &str) -> Result<()> {
    for (key, stored) in waiting(bot, chat).await? {
        let incoming: IncomingMessage = read_stored(&stored)?;
        if bot.done.get(&incoming.id).await?.is_none() {
            turn::take(bot, &key, &stored, &incoming).await?;
            bot.done.set(&incoming.id, Some("")).await?;
        }
        bot.inbox.remove(&key).await?;
    }
    Ok(())
}
