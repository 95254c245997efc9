//! Who may use each card.

use std::time::Duration;

use depute::{Result, Runtime};
use serde::{Deserialize, Serialize};

use crate::records::{Chat, Table};

/// Feishu lets a card be changed for this long.
const CARD_LIFETIME: Duration = Duration::from_hours(14 * 24);

/// The one person who may use a card, and where.
#[derive(Clone, Serialize, Deserialize)]
pub struct CardOwner {
    pub person: String,
    pub chat: Chat,
    /// The session that a progress card shows. A settings card has none.
    pub session: Option<String>,
}

/// The owner of each card, by the card's id. It is stored before the card is sent.
#[derive(Clone)]
pub struct CardOwners(Table<CardOwner>);

impl CardOwners {
    pub fn open(runtime: &Runtime) -> Self {
        Self(Table::open(runtime, "holders"))
    }

    pub async fn get(&self, card: &str) -> Result<Option<CardOwner>> {
        self.0.get(card).await
    }

    pub async fn put(&self, card: &str, owner: &CardOwner) -> Result<()> {
        self.0.put(card, owner).await
    }

    pub async fn remove(&self, card: &str) -> Result<()> {
        self.0.remove(card).await
    }

    pub async fn expire(&self) -> Result<()> {
        self.0.ledger.expire(CARD_LIFETIME).await
    }
}
