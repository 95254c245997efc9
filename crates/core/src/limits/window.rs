//! How many calls at once a provider will take, learned from its rejections.

use std::time::Duration;

const START: usize = 8;
/// The least time between two widenings.
const QUICKEST: Duration = Duration::from_millis(25);
/// The rest after a rejection doubles with each widening that fails, between these bounds.
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(8);

pub(super) struct Window {
    pub limit: usize,
    /// The earliest time for the next widening.
    pub widen_at: Duration,
    /// What the next widening adds. It doubles until a rejection.
    step: usize,
    /// Long enough for a widening's rejections to come back before the next one.
    interval: Duration,
    rest: Duration,
    /// Widenings since the last rejection.
    widenings: u32,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            limit: START,
            widen_at: Duration::ZERO,
            step: START,
            interval: QUICKEST,
            rest: SHORTEST_REST,
            widenings: 0,
        }
    }
}

impl Window {
    /// Called only while this limit is all that holds a call back, so it never runs far ahead of demand.
    pub fn widen(&mut self, now: Duration) {
        self.limit += self.step;
        self.step = (2 * self.step).min(self.limit);
        self.widenings += 1;
        self.widen_at = now + self.interval;
    }

    /// Takes in a rejection that met `crowd` calls, itself included, and came back after `latency`.
    ///
    /// Each one takes a slot away, so a burst of them leaves just what was admitted. Returns whether that is nothing.
    pub fn narrow(&mut self, crowd: usize, latency: Duration, now: Duration) -> bool {
        let left = self.limit.min(crowd).saturating_sub(1);
        self.rest = match self.widenings {
            0 => self.rest,
            1 if self.step <= 2 => (2 * self.rest).min(LONGEST_REST),
            _ => SHORTEST_REST,
        };
        self.limit = left.max(1);
        self.step = 1;
        self.widenings = 0;
        self.interval = QUICKEST.max(2 * latency);
        self.widen_at = now + self.rest.max(self.interval);
        left == 0
    }

    /// A provider that took nothing showed its rate, not its width, so widening resumes with the calls.
    pub fn reopen_at(&mut self, time: Duration) {
        self.widen_at = time + self.interval;
        self.rest = SHORTEST_REST;
    }
}
