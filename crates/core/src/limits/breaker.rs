//! Notices that a model is down, and then lets only an occasional probe through to it.

use std::time::Duration;

use super::Ticket;

/// This many faults in a row, from more than one call, mean that the model is down.
const FAULTS_TO_TRIP: u32 = 5;
const SHORTEST_GAP: Duration = Duration::from_millis(500);
const LONGEST_GAP: Duration = Duration::from_secs(20);
/// Faults that no other has followed for this long are forgotten.
const MEMORY: Duration = Duration::from_secs(60);

/// The time between two probes, once an outage has lasted for `age`.
pub(super) fn probe_gap(age: Duration) -> Duration {
    (age / 2).clamp(SHORTEST_GAP, LONGEST_GAP)
}

/// The faults since a model last answered.
pub(super) struct Breaker {
    since: Duration,
    last_fault_at: Duration,
    faults: u32,
    first_call: Ticket,
    /// One call that always fails says more about that call than about the model.
    is_widespread: bool,
    /// No request starts before this time.
    pub next_probe: Duration,
}

impl Breaker {
    /// Counts a fault of a request that was sent at `sent_at`.
    pub fn after_fault(
        earlier: Option<Self>,
        call: Ticket,
        sent_at: Duration,
        now: Duration,
    ) -> Self {
        let mut breaker = earlier
            .filter(|breaker| sent_at <= breaker.last_fault_at + MEMORY)
            .unwrap_or(Self {
                since: now,
                last_fault_at: now,
                faults: 0,
                first_call: call,
                is_widespread: false,
                next_probe: Duration::ZERO,
            });
        let was_down = breaker.down_for(now).is_some();
        breaker.last_fault_at = now;
        breaker.faults += 1;
        breaker.is_widespread |= call != breaker.first_call;
        if !was_down {
            breaker.note_request(now);
        }
        breaker
    }

    /// How long the model has been down, if it is.
    pub fn down_for(&self, now: Duration) -> Option<Duration> {
        (self.is_widespread && self.faults >= FAULTS_TO_TRIP)
            .then(|| now.saturating_sub(self.since))
    }

    /// Probes are spaced by time, not one after another, since one that succeeds can take minutes to say so.
    pub fn note_request(&mut self, now: Duration) {
        if let Some(age) = self.down_for(now) {
            self.next_probe = now + probe_gap(age);
        }
    }
}
