//! What lies outside the simulated process and outlives it: chance, and the record of what really happened.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use depute_core::message::{Message, Prefix};
use depute_models::ErrorKind;
use depute_store::Fate;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch;

/// As `(user, name)`.
pub const SESSIONS: [(&str, &str); 3] = [("ann", "a"), ("ann", "b"), ("bob", "a")];

pub struct World {
    facts: Mutex<Facts>,
    dead: watch::Sender<bool>,
}

pub struct Facts {
    pub chance: fastrand::Rng,
    /// What the people have yet to do.
    pub moves_left: u32,
    crashes_left: u32,
    serial: u64,
    /// The limit that each user's calls must keep to, and their calls in flight.
    pub limits: BTreeMap<String, usize>,
    pub in_flight: BTreeMap<String, usize>,
    /// The messages whose senders were told that they are stored.
    pub acknowledged: BTreeSet<String>,
    /// How often each side effect has happened.
    pub effects: BTreeMap<String, u32>,
    /// Each conversation's latest request.
    pub requests: BTreeMap<String, (Prefix, Vec<Message>)>,
    /// Each reply in order, with what tells its request from all others.
    pub replies: Vec<(String, String)>,
    /// The provider's present trouble, and how many more requests it fails.
    pub outage: Option<(ErrorKind, u32)>,
    /// What was seen to go wrong where a panic would have been contained.
    pub faults: Vec<String>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut chance = fastrand::Rng::with_seed(seed);
        let facts = Facts {
            moves_left: chance.u32(1..10),
            crashes_left: chance.u32(0..4),
            serial: 0,
            limits: BTreeMap::new(),
            in_flight: BTreeMap::new(),
            acknowledged: BTreeSet::new(),
            effects: BTreeMap::new(),
            requests: BTreeMap::new(),
            replies: Vec::new(),
            outage: None,
            faults: Vec::new(),
            chance,
        };
        Self {
            facts: facts.into(),
            dead: watch::Sender::new(false),
        }
    }

    pub fn facts(&self) -> MutexGuard<'_, Facts> {
        self.facts.lock()
    }

    pub fn fate_of_write(&self) -> Fate {
        let mut facts = self.facts();
        if *self.dead.borrow() {
            return Fate::Die { committed: false };
        }
        match facts.chance.u32(..100) {
            0..3 if facts.crashes_left > 0 => {
                facts.crashes_left -= 1;
                self.dead.send_replace(true);
                Fate::Die {
                    committed: facts.chance.bool(),
                }
            }
            3 => Fate::Fail,
            4..60 => Fate::Commit(Duration::ZERO),
            _ => Fate::Commit(facts.pause(8)),
        }
    }

    pub async fn died(&self) {
        self.dead.subscribe().wait_for(|dead| *dead).await.unwrap();
    }

    pub fn revive(&self) {
        self.dead.send_replace(false);
    }
}

impl Facts {
    /// A word that occurs nowhere else, and in no other word.
    pub fn unique(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}{}x", self.serial)
    }

    pub fn pause(&mut self, up_to_ms: u64) -> Duration {
        Duration::from_millis(self.chance.u64(..=up_to_ms))
    }

    pub fn expect(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        self.faults.extend((!holds).then(fault));
    }
}
