//! The gateway against simulated providers, on a paused clock.

mod lanes;
mod learning;
mod outages;
mod retries;

use std::{sync::Arc, time::Duration};

use depute_core::message::{Prefix, Reply, Usage};
use depute_models::{
    AnyModel, Completion, Encoded, ErrorKind, Model, ModelError, ModelInfo, RateHints, Request,
};
use parking_lot::Mutex;
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep},
};

use super::{Gateway, Lane, Priority, Progress, Terms};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// What a simulated provider knows when a request arrives.
struct Arrival {
    seconds: f64,
    busy: usize,
    /// How many arrived before it.
    number: usize,
    tokens: u64,
}

type Door = Box<dyn FnMut(&Arrival) -> Result<RateHints, ModelError> + Send>;

/// A provider whose `door` admits or refuses each request. A request's system message is its name, length and size.
struct Sim {
    info: ModelInfo,
    born: Instant,
    door: Mutex<Door>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    busy: usize,
    peak: usize,
    refused: usize,
    names: Vec<String>,
}

struct Busy<'a>(&'a Sim);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.seen.lock().busy -= 1;
    }
}

impl Sim {
    fn new(
        door: impl FnMut(&Arrival) -> Result<RateHints, ModelError> + Send + 'static,
    ) -> Arc<Self> {
        Self::with(ModelInfo::new("sim/model"), door)
    }

    fn with(
        info: ModelInfo,
        door: impl FnMut(&Arrival) -> Result<RateHints, ModelError> + Send + 'static,
    ) -> Arc<Self> {
        fastrand::seed(1);
        Arc::new(Self {
            info,
            born: Instant::now(),
            door: Mutex::new(Box::new(door)),
            seen: Mutex::default(),
        })
    }

    fn roomy() -> Arc<Self> {
        Self::admitting(|_| usize::MAX)
    }

    /// Admits so many at once, by the second, and asks the rest to wait for one.
    fn admitting(capacity: impl Fn(f64) -> usize + Send + 'static) -> Arc<Self> {
        Self::new(move |it| {
            if it.busy < capacity(it.seconds) {
                Ok(RateHints::default())
            } else {
                Err(too_many(Some(1.0)))
            }
        })
    }

    fn model(self: &Arc<Self>) -> AnyModel {
        AnyModel::new(SimModel(self.clone()))
    }

    fn seconds(&self) -> f64 {
        self.born.elapsed().as_secs_f64()
    }

    fn names(&self) -> String {
        self.seen.lock().names.join(" ")
    }
}

/// The model that a simulated provider serves.
struct SimModel(Arc<Sim>);

impl Model for SimModel {
    fn info(&self) -> ModelInfo {
        self.0.info.clone()
    }

    async fn complete(
        &self,
        request: Request<'_>,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Completion, ModelError> {
        let Self(sim) = self;
        let (name, millis, tokens): (String, u64, u64) =
            serde_json::from_str(&request.prefix.system).unwrap();
        let admitted = {
            let seen = &mut *sim.seen.lock();
            let arrival = Arrival {
                seconds: sim.seconds(),
                busy: seen.busy,
                number: seen.names.len(),
                tokens,
            };
            seen.names.push(name);
            let admitted = sim.door.lock()(&arrival);
            *if admitted.is_ok() {
                &mut seen.busy
            } else {
                &mut seen.refused
            } += 1;
            seen.peak = seen.peak.max(seen.busy);
            admitted.map(|rate| (rate, Busy(sim)))
        };
        sleep(ms(if admitted.is_ok() { millis } else { 5 })).await;
        let (rate, _busy) = admitted?;
        on_text("done");
        let usage = Usage {
            input: tokens,
            ..Usage::default()
        };
        Ok(Completion {
            rate,
            usage,
            ..Completion::new(Reply::default())
        })
    }
}

fn too_many(hint: Option<f64>) -> ModelError {
    ModelError {
        retry_after: hint.map(Duration::from_secs_f64),
        ..ModelError::new(ErrorKind::RateLimited, "Too many.")
    }
}

/// One user's way to one provider.
#[derive(Clone)]
struct User {
    gateway: Gateway,
    lane: Lane,
    sim: Arc<Sim>,
    /// How long their calls wait for a model that is down.
    timeout: Duration,
    /// How often a call has told them that it does.
    outage_notices: Arc<Mutex<usize>>,
}

type Job = JoinHandle<Result<Completion, ModelError>>;

impl User {
    fn new(gateway: &Gateway, limit: usize, sim: &Arc<Sim>) -> Self {
        let lane = gateway.lane(false);
        lane.resize(limit);
        Self {
            gateway: gateway.clone(),
            lane,
            sim: sim.clone(),
            timeout: Duration::ZERO,
            outage_notices: Arc::default(),
        }
    }

    fn alone(limit: usize, sim: &Arc<Sim>) -> Self {
        Self::new(&Gateway::default(), limit, sim)
    }

    async fn call(
        &self,
        priority: Priority,
        name: &str,
        millis: u64,
        tokens: u64,
    ) -> Result<Completion, ModelError> {
        let prefix = Prefix {
            system: serde_json::to_string(&(name, millis, tokens)).unwrap(),
            tools: Vec::new(),
        };
        let terms = Terms {
            priority,
            timeout: self.timeout,
            until: std::future::pending(),
        };
        let mut observe = |progress: Progress<'_>| {
            *self.outage_notices.lock() +=
                usize::from(matches!(progress, Progress::Backoff { left: Some(_), .. }));
        };
        let model = self.sim.model();
        let mut encoded = Encoded::default();
        let request = Request::new(&prefix, &[], &mut encoded);
        self.lane
            .call(terms, &model, request, &mut observe)
            .await
            .unwrap()
    }

    fn start(&self, priority: Priority, name: &str, millis: u64) -> Job {
        let user = self.clone();
        let name = name.to_owned();
        tokio::spawn(async move { user.call(priority, &name, millis, 1).await })
    }

    fn start_many(&self, count: usize, name: &str, millis: u64) -> Vec<Job> {
        (0..count)
            .map(|_| self.start(Priority::SubAgent, name, millis))
            .collect()
    }
}

/// Waits for them all, and returns how many succeeded.
async fn successes(jobs: impl IntoIterator<Item = Job>) -> usize {
    let mut count = 0;
    for job in jobs {
        count += usize::from(job.await.is_ok_and(|result| result.is_ok()));
    }
    count
}
