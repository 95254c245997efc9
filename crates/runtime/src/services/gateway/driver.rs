//! Runs the limiter on tokio's clock.

use std::{collections::HashMap, sync::Arc, time::Duration};

use depute_core::limits::{
    Admission, AttemptResult, Call, Failure, Limiter, Target, Ticket, Verdict,
};
use depute_models::{Completion, ErrorKind, ModelError};
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::oneshot, task::JoinHandle, time::Instant};

pub(super) struct Driver {
    epoch: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    limiter: Limiter,
    /// Calls that wait, each with the way to tell it to start or to fail.
    waiting: HashMap<Ticket, oneshot::Sender<Option<Box<ModelError>>>>,
    /// The task that will next tick the limiter, and when.
    timer: Option<(Duration, JoinHandle<()>)>,
    /// That of the latest call to wait, since a lane can be resized from any thread.
    runtime: Option<Handle>,
}

impl Default for Driver {
    fn default() -> Self {
        Self {
            epoch: Instant::now(),
            state: Mutex::default(),
        }
    }
}

impl Driver {
    /// Acts on the limiter, then on what it decided.
    pub fn with<T>(self: &Arc<Self>, act: impl FnOnce(&mut Limiter, Duration) -> T) -> T {
        self.change(None, |state, now| act(&mut state.limiter, now))
    }

    /// `cause` is what any calls that hear of an outage are told.
    fn change<T>(
        self: &Arc<Self>,
        cause: Option<&ModelError>,
        act: impl FnOnce(&mut State, Duration) -> T,
    ) -> T {
        let state = &mut *self.state.lock();
        let result = act(state, self.epoch.elapsed());
        for (ticket, admission) in state.limiter.admissions() {
            if let Some(waiter) = state.waiting.remove(&ticket) {
                // A call that has just been dropped gives its room back by itself.
                waiter
                    .send(
                        cause
                            .filter(|_| admission == Admission::Outage)
                            .cloned()
                            .map(Box::new),
                    )
                    .ok();
            }
        }
        self.set_timer(state);
        result
    }

    fn set_timer(self: &Arc<Self>, state: &mut State) {
        let (Some(due), Some(runtime)) = (state.limiter.next_tick(), &state.runtime) else {
            return;
        };
        if state
            .timer
            .as_ref()
            .is_some_and(|(set_for, task)| *set_for <= due && !task.is_finished())
        {
            return;
        }
        let driver = Arc::downgrade(self);
        let deadline = self.epoch + due;
        let task = runtime.spawn(async move {
            tokio::time::sleep_until(deadline).await;
            if let Some(driver) = driver.upgrade() {
                driver.change(None, |state, now| {
                    state.timer.take_if(|(set_for, _)| *set_for == due);
                    state.limiter.tick(now);
                });
            }
        });
        if let Some((_, later)) = state.timer.replace((due, task)) {
            later.abort();
        }
    }
}

/// One attempt's place in the queue, and then its room. Dropping it gives up either.
pub(super) struct Permit<'a> {
    driver: &'a Arc<Driver>,
    ticket: Option<Ticket>,
}

impl<'a> Permit<'a> {
    pub async fn acquire(
        driver: &'a Arc<Driver>,
        call: &Call,
        target: &Target<'_>,
        on_wait: impl FnOnce(),
    ) -> Result<Self, ModelError> {
        let permit = Self {
            driver,
            ticket: Some(call.ticket),
        };
        let (sender, mut receiver) = oneshot::channel();
        driver.change(None, |state, now| {
            state.waiting.insert(call.ticket, sender);
            state.runtime = Some(Handle::current());
            state.limiter.enqueue(call, target, now);
        });
        let refusal = match receiver.try_recv() {
            Ok(refusal) => refusal,
            Err(_) => {
                on_wait();
                receiver
                    .await
                    .expect("only this permit withdraws its sender")
            }
        };
        refusal.map_or(Ok(permit), |error| Err(*error))
    }

    pub fn finish(mut self, call: &mut Call, result: &Result<Completion, ModelError>) -> Verdict {
        self.ticket = None;
        let (outcome, rate) = match result {
            Ok(completion) => (AttemptResult::Replied(completion.usage), completion.rate),
            Err(error) => (
                AttemptResult::Failed(failure(error), error.retry_after),
                error.rate,
            ),
        };
        self.driver.change(result.as_ref().err(), |state, now| {
            state
                .limiter
                .finish(call, outcome, rate, fastrand::f64(), now)
        })
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            self.driver.change(None, |state, now| {
                state.waiting.remove(&ticket);
                state.limiter.leave(ticket, now);
            });
        }
    }
}

fn failure(error: &ModelError) -> Failure {
    match error.kind {
        ErrorKind::RateLimited | ErrorKind::Overloaded => Failure::Rejected,
        ErrorKind::Transient if error.is_partial => Failure::Broken,
        ErrorKind::Transient => Failure::Transient,
        ErrorKind::Unreachable => Failure::Unreachable,
        ErrorKind::Overflow
        | ErrorKind::Auth
        | ErrorKind::Quota
        | ErrorKind::Filtered
        | ErrorKind::Image
        | ErrorKind::Invalid => Failure::Final,
    }
}
