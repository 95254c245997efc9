//! Limits that a provider states in its headers.

use std::time::Duration;

/// What a response's headers said of the account's rate limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RateHints {
    /// The limit on requests.
    pub requests: Option<Allowance>,
    /// The limit on tokens.
    pub tokens: Option<Allowance>,
}

/// One limit that refills with time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance {
    /// Its size when full.
    pub limit: u64,
    /// What is left.
    pub remaining: u64,
    /// How long until it is full again.
    pub reset: Duration,
}

/// However dry a bucket looks, one call goes out this often to see.
const LONGEST_PACING: Duration = Duration::from_secs(60);

/// Our estimate of one stated limit: the last reading, plus what has refilled, less what has been sent since.
#[derive(Default)]
pub(super) struct Bucket {
    /// All that has ever been sent.
    spent: f64,
    /// What `spent` was when the latest reading's request went out.
    read_at: f64,
    state: Option<Level>,
}

struct Level {
    amount: f64,
    at: Duration,
    size: f64,
    per_second: f64,
}

impl Bucket {
    /// Charges for a request, and returns the mark to pass to [`Self::read`] with its headers.
    pub fn spend(&mut self, cost: f64, now: Duration) -> f64 {
        if let Some(level) = &mut self.state {
            let refilled = now.saturating_sub(level.at).as_secs_f64() * level.per_second;
            level.amount = (level.amount + refilled).min(level.size) - cost;
            level.at = now;
        }
        self.spent += cost;
        self.spent
    }

    /// Takes in headers that were true `age` ago, unless newer ones have come.
    pub fn read(&mut self, allowance: Option<Allowance>, mark: f64, age: Duration, now: Duration) {
        let Some(Allowance {
            limit,
            remaining,
            reset,
        }) = allowance.filter(|_| mark >= self.read_at)
        else {
            return;
        };
        self.read_at = mark;
        self.state = (remaining < limit && !reset.is_zero()).then(|| {
            let per_second = (limit - remaining) as f64 / reset.as_secs_f64();
            let amount = remaining as f64 + per_second * age.as_secs_f64() - (self.spent - mark);
            Level {
                amount: amount.min(limit as f64),
                at: now,
                size: limit as f64,
                per_second,
            }
        });
    }

    /// When there will be room for `cost`.
    pub fn ready_at(&self, cost: f64) -> Duration {
        self.state.as_ref().map_or(Duration::ZERO, |level| {
            let seconds = (cost.min(level.size) - level.amount) / level.per_second;
            level.at + Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_PACING.as_secs_f64()))
        })
    }
}
