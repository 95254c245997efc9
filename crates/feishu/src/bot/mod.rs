//! The whole bot: it hands events to their parts, and runs the jobs that those ask for.

mod events;
mod jobs;
mod patrol;

use std::sync::Arc;

use depute::{Result, Runtime};
use tokio::sync::mpsc::UnboundedReceiver;

use self::{events::Events, jobs::JobRunner, patrol::Patrol};
use crate::{
    cards::CardOwners,
    delivery::{Answers, Outbox},
    inbound::{Clicks, Inbox, MessageHandler},
    platform::{Api, Config, socket},
    records::{Job, JobQueue, People},
};

/// A bot that joins once it is [run](Feishu::run).
#[must_use]
pub struct Feishu {
    api: Arc<Api>,
    events: Events,
    runner: Arc<JobRunner>,
    queued_jobs: UnboundedReceiver<Job>,
    patrol: Patrol,
}

impl Feishu {
    /// The bot that the runtime's configuration describes, if it names an app.
    pub fn configured(runtime: &Runtime) -> Result<Option<Self>> {
        let config = Config::of(runtime)?;
        config.map(|config| Self::new(runtime, config)).transpose()
    }

    /// Serves until `stop` returns. What is undelivered then is delivered by the next process.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        tokio::select! {
            () = stop => {}
            () = socket::stay_connected(&self.api, self.events) => {}
            () = self.runner.run(self.queued_jobs) => {}
            () = self.patrol.run() => {}
        }
    }

    fn new(runtime: &Runtime, config: Config) -> Result<Self> {
        let allow = config.allow.clone();
        let api = Arc::new(Api::new(config)?);
        let people = Arc::new(People::new(runtime, api.clone(), allow));
        let (queue, queued_jobs) = JobQueue::new();
        let done = runtime.ledger("feishu-done");

        let outbox = Arc::new(Outbox::new(
            runtime,
            api.clone(),
            people.clone(),
            queue.clone(),
        ));
        let answers = Arc::new(Answers::new(
            runtime,
            api.clone(),
            people.clone(),
            queue.clone(),
        ));
        let handler = MessageHandler::new(
            runtime,
            api.clone(),
            people.clone(),
            outbox.clone(),
            answers.clone(),
        );
        let inbox = Arc::new(Inbox::new(runtime, handler, queue.clone(), done.clone()));
        let events = Events {
            inbox: inbox.clone(),
            clicks: Clicks::new(runtime, people.clone(), done),
        };
        let runner = Arc::new(JobRunner {
            queue,
            claims: runtime.ledger("feishu-duties"),
            inbox: inbox.clone(),
            outbox,
            answers,
        });
        let patrol = Patrol {
            runtime: runtime.clone(),
            runner: runner.clone(),
            inbox,
            people,
            card_owners: CardOwners::open(runtime),
        };
        Ok(Self {
            api,
            events,
            runner,
            queued_jobs,
            patrol,
        })
    }
}
