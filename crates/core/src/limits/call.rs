//! One call as the limiter knows it, and how its attempts end.

use std::time::Duration;

use super::{Failure, LaneId, Priority, Ticket, Verdict, retry::Tries};
use crate::message::Usage;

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
