//! What all parts of the bot share.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use depute::{Error, Ledger, Result, Runtime};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    cards::{self, Holder},
    config::Config,
    delivery::Awaited,
    duty::Duties,
    inbound::{self, IncomingMessage},
    platform::{Api, socket::Handler},
};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Bot {
    pub runtime: Runtime,
    pub api: Api,
    pub allow: Option<Vec<String>>,
    pub duties: Duties,
    pub stopped: CancellationToken,
    /// Messages that have been acknowledged and not yet dealt with, by chat and time.
    pub inbox: Book<IncomingMessage>,
    /// The messages and clicks that have been dealt with.
    pub done: Ledger,
    /// How often each conversation has started afresh.
    pub restarts: Book<u64>,
    /// Where each session's replies go, and how far they have been sent.
    pub routes: Ledger,
    /// The commands whose answers are yet to be sent, by their ids.
    pub awaited: Book<Awaited>,
    /// Who may use each card.
    pub holders: Book<Holder>,
    /// What people are called, by open id.
    pub names: Book<String>,
}

impl Bot {
    pub fn new(runtime: Runtime, config: Config) -> Result<Self> {
        Ok(Self {
            allow: config.allow.clone(),
            api: Api::new(config)?,
            duties: Duties::new(runtime.ledger("feishu-duties")),
            stopped: CancellationToken::new(),
            inbox: Book::open(&runtime, "inbox"),
            done: runtime.ledger("feishu-done"),
            restarts: Book::open(&runtime, "restarts"),
            routes: runtime.ledger("feishu-routes"),
            awaited: Book::open(&runtime, "awaited"),
            holders: Book::open(&runtime, "holders"),
            names: Book::open(&runtime, "names"),
            runtime,
        })
    }

    /// Feishu redelivers for about seven hours, and lets a card change for fourteen days.
    pub async fn forget_the_past(&self) -> Result<()> {
        self.done.expire(15 * DAY).await?;
        self.holders.ledger.expire(14 * DAY).await?;
        self.names.ledger.expire(DAY).await
    }
}

impl Handler for Arc<Bot> {
    async fn handle(&self, envelope: Value) -> Result<Option<Value>> {
        match envelope["header"]["event_type"].as_str() {
            Some("im.message.receive_v1") => inbound::receive(self, &envelope).await.map(|()| None),
            Some("card.action.trigger") => {
                Ok(Some(cards::answer_click(self, &envelope["event"]).await))
            }
            _ => Ok(None),
        }
    }
}

/// A ledger whose values are of one type.
pub struct Book<T> {
    pub ledger: Ledger,
    values: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Book<T> {
    pub fn open(runtime: &Runtime, name: &str) -> Self {
        Self {
            ledger: runtime.ledger(&format!("feishu-{name}")),
            values: PhantomData,
        }
    }

    pub async fn get(&self, key: &str) -> Result<Option<T>> {
        self.ledger
            .get(key)
            .await?
            .as_deref()
            .map(read_stored)
            .transpose()
    }

    pub async fn put(&self, key: &str, value: &T) -> Result<()> {
        self.ledger.set(key, Some(&json!(value).to_string())).await
    }

    pub async fn remove(&self, key: &str) -> Result<()> {
        self.ledger.set(key, None).await
    }
}

pub fn read_stored<T: DeserializeOwned>(stored: &str) -> Result<T> {
    serde_json::from_str(stored).map_err(|error| {
        Error::Unavailable(format!("A Feishu record is damaged ({error}).").into())
    })
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    jiff::Timestamp::now().as_millisecond().unsigned_abs()
}

/// A JSON string's text, and none for any other value.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
