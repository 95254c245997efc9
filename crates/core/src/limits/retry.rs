//! Whether and when a failed call is tried again.

use std::time::Duration;

use super::breaker::probe_gap;

/// A provider that asks for a longer wait than this is treated as down.
pub const LONGEST_WAIT: Duration = Duration::from_secs(300);

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
const MAX_FAULTS: u32 = 5;
/// A model that has never been reached is more likely misconfigured than down.
const MAX_FAULTS_UNREACHED: u32 = 3;
/// An attempt that took this long to fail counts twice.
const SLOW_FAULT: Duration = Duration::from_secs(60);
/// The most that one call waits for its turns at the shared allowance.
const MAX_RATIONING: Duration = Duration::from_secs(20);
/// Rejections are the limiter's doing as much as the call's, so this only keeps them finite.
const MAX_REJECTIONS: u32 = 100;

/// The retries that a key always has at hand, how fast they come back, and what success adds to them.
const RESERVE: f64 = 20.0;
const REFILL_PER_SECOND: f64 = 5.0;
const EARNED_BY_SUCCESS: f64 = 0.2;
const MOST_SAVED: f64 = 1000.0;

/// How an attempt failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The provider had no room for it.
    Rejected,
    /// Something broke that may work later.
    Transient,
    /// The reply began, and then broke off or was of no use. Each such attempt costs money, so few are made.
    Broken,
    /// There was no connection.
    Unreachable,
    /// Another attempt would fail too.
    Final,
}

/// What follows an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing: it succeeded, or cannot.
    Done,
    /// Another attempt, after this long.
    Retry(Duration),
    /// The model is taken to be down, and is waited for.
    WaitOut {
        /// The time until the next attempt.
        delay: Duration,
        /// The time until the call gives up.
        left: Duration,
    },
    /// Its retries are spent.
    GiveUp,
    /// The provider asked for a longer wait than the call will make.
    WaitTooLong(Duration),
}

/// One call's failures so far.
#[derive(Debug, Default)]
pub(super) struct Tries {
    /// How long it waits for a model that is down.
    pub timeout: Duration,
    pub faults: u32,
    pub rejections: u32,
    broken_replies: u32,
    rationed: Duration,
    failing_since: Option<Duration>,
    is_waiting_out: bool,
}

impl Tries {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            ..Self::default()
        }
    }

    /// Counts a failure, and says whether the quick retries are spent.
    pub fn count(
        &mut self,
        failure: Failure,
        took: Duration,
        has_answered: bool,
        now: Duration,
    ) -> bool {
        self.failing_since.get_or_insert(now);
        if failure == Failure::Rejected {
            self.rejections += 1;
            return self.rejections >= MAX_REJECTIONS;
        }
        let weight = if took >= SLOW_FAULT { 2 } else { 1 };
        self.faults += weight;
        if failure == Failure::Broken {
            self.broken_replies += weight;
        }
        let is_unreached =
            failure == Failure::Unreachable && !has_answered && self.timeout.is_zero();
        self.faults
            >= if is_unreached {
                MAX_FAULTS_UNREACHED
            } else {
                MAX_FAULTS
            }
    }

    /// When its wait for a model that is down ends, once it has begun.
    pub fn deadline(&self) -> Option<Duration> {
        self.failing_since
            .filter(|_| self.is_waiting_out)
            .map(|since| since + self.timeout)
    }

    /// Goes on after the quick retries, for as long as the timeout allows. The next attempt waits at least `delay`.
    pub fn wait_out(&mut self, delay: Duration, now: Duration) -> Option<Verdict> {
        let age = now.saturating_sub(*self.failing_since.get_or_insert(now));
        let left = self.timeout.saturating_sub(age);
        let is_hopeless =
            left.is_zero() || delay > left.max(LONGEST_WAIT) || self.broken_replies >= MAX_FAULTS;
        self.is_waiting_out = !is_hopeless;
        self.is_waiting_out.then(|| Verdict::WaitOut {
            delay: delay.max(probe_gap(age).min(left)),
            left,
        })
    }
}

/// The wait after `earlier` failures. It is never less than the provider's hint. `jitter` is from 0 to 1.
pub(super) fn backoff(earlier: u32, hint: Option<Duration>, jitter: f64) -> Duration {
    let grown = |first: Duration| (first * (1 << earlier.min(10))).min(LONGEST_BACKOFF);
    match hint {
        // The floor keeps a hint of zero from making a tight loop.
        Some(hint) => {
            hint.max(grown(FIRST_BACKOFF / 10)) + hint.min(LONGEST_BACKOFF).mul_f64(jitter / 10.0)
        }
        None => grown(FIRST_BACKOFF).mul_f64(1.0 - jitter / 4.0),
    }
}

/// The retries after faults that all calls on a key share, so that a swarm cannot multiply an outage.
pub(super) struct RetryAllowance {
    /// Below zero when retries are booked ahead.
    balance: f64,
    at: Duration,
}

impl Default for RetryAllowance {
    fn default() -> Self {
        Self {
            balance: RESERVE,
            at: Duration::ZERO,
        }
    }
}

impl RetryAllowance {
    pub fn earn(&mut self) {
        self.balance = (self.balance + EARNED_BY_SUCCESS).min(MOST_SAVED);
    }

    /// Books a retry for no sooner than `delay`, and returns its wait, unless the line for them is too long.
    pub fn book(&mut self, tries: &mut Tries, delay: Duration, now: Duration) -> Option<Duration> {
        let refilled = self.balance + now.saturating_sub(self.at).as_secs_f64() * REFILL_PER_SECOND;
        self.balance = self.balance.max(refilled.min(RESERVE));
        self.at = now;
        let turn = Duration::from_secs_f64((1.0 - self.balance).max(0.0) / REFILL_PER_SECOND);
        tries.rationed += turn.saturating_sub(delay);
        if tries.rationed > MAX_RATIONING {
            return None;
        }
        self.balance -= 1.0;
        Some(delay.max(turn))
    }
}
