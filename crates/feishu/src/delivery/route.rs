//! Where a session's replies go, and how far they have been sent. All of it is stored, so another node can carry on.

use depute::Result;
use serde::{Deserialize, Serialize};

use crate::{
    platform::Address,
    records::{Chat, Table},
};

/// Who asked, and where. It travels with a message, as its `reply_to`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Asker {
    pub person: String,
    pub address: Address,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    pub chat: Chat,
    /// Who asked last, as of the cursor.
    pub asker: Asker,
    /// When the session began, which tells it apart from a deleted one of the same name.
    pub created_at: u64,
    /// The position of the journal up to which all has been sent.
    pub cursor: u64,
    pub stream: Option<StreamingCard>,
    pub progress: Progress,
}

/// The card that shows a reply while it is written.
#[derive(Clone, Serialize, Deserialize)]
pub struct StreamingCard {
    /// Its id.
    pub card: String,
    pub opened_at: u64,
    /// Whether it is in the chat yet.
    pub is_sent: bool,
}

/// The state of the card that shows the work from a session's waking to its next rest.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The position and time of that work's first entry.
    pub since: Option<(u64, u64)>,
    /// Set before the card is sent, so that a crash cannot leave one that is never finished.
    pub is_begun: bool,
    /// The card's message, once it is sent.
    pub message: Option<String>,
    /// Set when Feishu will not take the card.
    pub is_refused: bool,
}

/// A route that this node has loaded, and changes as it sends.
pub struct OpenRoute {
    pub state: Route,
    pub table: Table<Route>,
    pub key: String,
    /// Its JSON as the table has it.
    pub stored: String,
}

/// The key of a session's route. It can be split again, because a user's name has no slash.
pub fn route_key(user: &str, session: &str) -> String {
    format!("{user}/{session}")
}

impl Route {
    pub fn new(chat: Chat, asker: Asker, created_at: u64, cursor: u64) -> Self {
        Self {
            chat,
            asker,
            created_at,
            cursor,
            stream: None,
            progress: Progress::default(),
        }
    }
}

impl OpenRoute {
    /// Fails if another node has moved the route on.
    pub async fn save(&mut self) -> Result<()> {
        self.stored = self
            .table
            .replace(&self.key, &self.stored, &self.state)
            .await?;
        Ok(())
    }

    /// Names an entry among those of all sessions, so that Feishu drops a repeat of what is sent for it.
    pub fn dedup_key(&self, seq: u64) -> String {
        format!("{} {} {seq}", self.key, self.state.created_at)
    }

    pub fn address(&self) -> &Address {
        &self.state.asker.address
    }
}
