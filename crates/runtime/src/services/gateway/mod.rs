//! The one door to the models: every call waits here for room, and is retried here.
//!
//! The rules are in [`depute_core::limits`]. This module gives them a clock and wakes the calls that they admit.

mod driver;
#[cfg(test)]
mod tests;

use std::{pin::pin, sync::Arc, time::Duration};

pub use depute_core::limits::{LaneFigures, Priority, ProviderFigures};
use depute_core::limits::{LaneId, Target, Verdict};
use depute_models::{AnyModel, Completion, ModelError, ModelInfo, Request};
use depute_text::text;
use driver::{Driver, Permit};

/// The limits that all users' model calls share. Clones are the same gateway.
#[derive(Clone, Default)]
pub struct Gateway(Arc<Driver>);

/// One user's calls on the shared key, or on their own.
#[derive(Clone)]
pub struct Lane {
    driver: Arc<Driver>,
    id: LaneId,
    personal: bool,
}

/// What is happening to a call.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// It has to wait for room.
    Queued,
    /// An attempt begins. Any text from an earlier one is void.
    Started,
    /// More of the reply.
    Text(&'a str),
    /// An attempt failed, and another will follow.
    Backoff {
        /// How long until then.
        delay: Duration,
        /// What went wrong.
        error: &'a ModelError,
        /// If the model is taken to be down, how much longer the call waits for it.
        left: Option<Duration>,
    },
}

/// How a call waits.
pub struct Terms<F> {
    pub priority: Priority,
    /// How long it waits for a model that is down. With zero, it fails after a few seconds of retries.
    pub timeout: Duration,
    /// Once this is ready, the call makes no further attempt.
    pub until: F,
}

impl Gateway {
    /// A new lane. It has no limit until it is [resized](Lane::resize).
    pub fn lane(&self, personal: bool) -> Lane {
        Lane {
            driver: self.0.clone(),
            id: self.0.with(|limiter, _| limiter.add_lane()),
            personal,
        }
    }

    /// The figures of each key and model that has been called.
    pub fn figures(&self) -> Vec<ProviderFigures> {
        self.0.with(|limiter, _| limiter.figures())
    }

    /// How many calls at once a model is thought to take, if it has been called.
    pub fn learned_limit(&self, model: &ModelInfo) -> Option<usize> {
        self.0
            .with(|limiter, _| limiter.learned_limit(model.key_id, &model.id))
    }
}

impl Lane {
    /// Gets one reply, waiting and retrying as the limits say, or nothing if its terms end first. Dropping the future
    /// frees whatever it holds.
    pub async fn call(
        &self,
        terms: Terms<impl Future<Output = ()>>,
        model: &AnyModel,
        mut request: Request<'_>,
        observe: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Option<Result<Completion, ModelError>> {
        let ModelInfo {
            ref id,
            key_id,
            max_concurrent,
            key_max_concurrent,
            ..
        } = *model.info();
        let target = Target {
            key_id,
            model: id,
            personal: self.personal,
            max_concurrent,
            key_max_concurrent,
        };
        let mut call = self
            .driver
            .with(|limiter, _| limiter.call(self.id, terms.priority, terms.timeout));
        let mut ended = pin!(terms.until);
        loop {
            let permit = tokio::select! {
                biased;
                () = &mut ended => return None,
                permit = Permit::acquire(&self.driver, &call, &target, || observe(Progress::Queued)) => permit,
            };
            let (verdict, result) = match permit {
                Ok(permit) => {
                    observe(Progress::Started);
                    let result = model
                        .complete(request.reborrow(), &mut |text| {
                            observe(Progress::Text(text))
                        })
                        .await;
                    (permit.finish(&mut call, &result), result)
                }
                Err(outage) => (
                    self.driver.with(|_, now| call.after_outage(now)),
                    Err(outage),
                ),
            };
            let (delay, left, error) = match (verdict, result) {
                (Verdict::Retry(delay), Err(error)) => (delay, None, error),
                (Verdict::WaitOut { delay, left }, Err(error)) => (delay, Some(left), error),
                (Verdict::WaitTooLong(wait), Err(error)) => {
                    return Some(Err(with_wait(error, wait)));
                }
                (_, result) => return Some(result),
            };
            tracing::debug!(model = id, ?delay, %error, "retrying a model call");
            observe(Progress::Backoff {
                delay,
                error: &error,
                left,
            });
            tokio::select! {
                biased;
                () = &mut ended => return None,
                () = tokio::time::sleep(delay) => {}
            }
        }
    }

    /// Sets how many calls may be in flight; 0 is no limit. After it is lowered, none starts until they are under it.
    pub fn resize(&self, limit: usize) {
        self.driver
            .with(|limiter, now| limiter.resize(self.id, limit, now));
    }

    /// Its state and totals.
    pub fn figures(&self) -> LaneFigures {
        self.driver
            .with(|limiter, now| limiter.lane_figures(self.id, now))
    }
}

fn with_wait(error: ModelError, wait: Duration) -> ModelError {
    let cause = &error.message;
    let message = match wait.as_secs().div_ceil(60) {
        minutes @ ..120 => text!("model-wait-minutes", cause, minutes),
        minutes => text!("model-wait-hours", cause, hours = minutes.div_ceil(60)),
    };
    ModelError { message, ..error }
}
