//! The words in which a driver talks to the limiter.

use std::time::Duration;

use super::{Failure, Priority, Verdict, retry::Tries};
use crate::message::Usage;

/// Names a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LaneId(pub(super) usize);

/// Names a call. Older calls go first, and a call keeps its ticket when it is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub(super) u64);

/// Where a call is going.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// The account.
    pub key_id: u64,
    /// The model.
    pub model: &'a str,
    /// Whether the key is a user's own.
    pub personal: bool,
    /// The operator's cap for the model.
    pub max_concurrent: Option<usize>,
    /// The operator's cap for the key.
    pub key_max_concurrent: Option<usize>,
}

/// One call, over all its attempts.
#[derive(Debug)]
pub struct Call {
    /// Its name in the limiter.
    pub ticket: Ticket,
    pub(super) lane: LaneId,
    pub(super) priority: Priority,
    pub(super) tries: Tries,
}

impl Call {
    /// What follows an [`Admission::Outage`].
    pub fn after_outage(&mut self, now: Duration) -> Verdict {
        self.tries
            .wait_out(Duration::ZERO, now)
            .unwrap_or(Verdict::GiveUp)
    }
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug)]
pub enum AttemptResult {
    /// With a reply.
    Replied(Usage),
    /// Without one, and perhaps with a wait that the provider asked for.
    Failed(Failure, Option<Duration>),
}

/// The end of a call's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// It is in flight, and must be finished or left.
    Start,
    /// The attempt just finished showed that its model is down. It leaves the queue with that attempt's error.
    Outage,
}
