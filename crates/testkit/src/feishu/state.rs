//! What the stand-in remembers, which its HTTP routes, its WebSocket and the test share.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, MutexGuard},
    time::Instant,
};

use serde_json::Value;
use tokio::sync::{mpsc, watch};

use super::{frame::Frame, sent::Sent};

pub(super) struct Shared {
    pub address: std::net::SocketAddr,
    pub state: Mutex<State>,
    pub changed: watch::Sender<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub ids: u64,
    pub tokens: Vec<String>,
    pub sent: Vec<Sent>,
    pub uuids: HashMap<String, String>,
    pub cards: HashMap<String, CardEntity>,
    /// Messages from people, as they are read back.
    pub received: HashMap<String, Value>,
    pub files: HashMap<String, (String, Vec<u8>)>,
    /// Each group's members, the owner first, as open id and name.
    pub groups: HashMap<String, Vec<(String, String)>>,
    pub recent: HashMap<String, VecDeque<Instant>>,
    pub troubles: Vec<Trouble>,
    pub faults: Vec<String>,
    pub connections: Vec<Connection>,
    pub pings: usize,
    pub acks: HashMap<String, Value>,
}

/// A card that was made before it was sent.
pub struct CardEntity {
    pub card: Value,
    pub sequence: u64,
    pub made: Instant,
}

pub struct Connection {
    pub id: String,
    pub frames: mpsc::UnboundedSender<Frame>,
    pub is_silent: bool,
}

/// An error for the stand-in to give.
#[derive(Clone, Debug)]
pub struct Trouble {
    /// Requests get it if `METHOD path body` holds this.
    pub matching: &'static str,
    /// Feishu's code, or 0 to carry the request out and lose the answer.
    pub code: i64,
    /// How many get it.
    pub times: usize,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("the stand-in does not panic")
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state());
        self.changed.send_replace(());
        outcome
    }

    pub async fn until<T>(&self, mut look: impl FnMut(&mut State) -> Option<T>) -> T {
        let mut changed = self.changed.subscribe();
        loop {
            if let Some(found) = look(&mut self.state()) {
                return found;
            }
            let _ = changed.changed().await;
        }
    }
}

impl State {
    pub fn new_id(&mut self, kind: &str) -> String {
        self.ids += 1;
        format!("{kind}_{}", self.ids)
    }
}
