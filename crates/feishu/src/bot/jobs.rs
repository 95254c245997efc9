//! Running jobs. One node at a time claims each, and another takes over if it dies. With nothing to do, there is no task.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use depute::{Ledger, Result};
use futures_util::FutureExt;
use tokio::{sync::mpsc::UnboundedReceiver, task::JoinSet, time::sleep};

use crate::{
    delivery::{Answers, Outbox},
    inbound::Inbox,
    records::{Job, JobQueue, parse_record},
};

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const MAX_PAUSE: Duration = Duration::from_secs(60);

pub struct JobRunner {
    pub queue: JobQueue,
    /// Which node has each job.
    pub claims: Ledger,
    pub inbox: Arc<Inbox>,
    pub outbox: Arc<Outbox>,
    pub answers: Arc<Answers>,
}

impl JobRunner {
    /// Gives each queued job a task. Dropping the future stops them all.
    pub async fn run(self: Arc<Self>, mut queued: UnboundedReceiver<Job>) {
        let mut tasks = JoinSet::new();
        loop {
            tokio::select! {
                Some(job) = queued.recv() => drop(tasks.spawn(self.clone().run_until_finished(job))),
                Some(_) = tasks.join_next() => {}
            }
        }
    }

    /// Queues the messages, answers and claimed jobs that a node which died may have left.
    pub async fn queue_unfinished(&self) -> Result<()> {
        let claims = self.claims.list("").await?;
        let claimed = claims.iter().filter_map(|(key, _)| parse_record(key).ok());
        let answers = self.answers.commands().await?.into_iter().map(Job::Answer);
        let reads = self.inbox.chats().await?.into_iter().map(Job::Read);
        for job in claimed.chain(answers).chain(reads) {
            if !self.queue.contains(&job) {
                self.queue.push(job);
            }
        }
        Ok(())
    }

    /// Looks at every session, and queues a delivery for each that has something to send.
    pub async fn queue_due_deliveries(&self) -> Result<()> {
        for key in self.outbox.keys().await? {
            if self.outbox.is_due(&key).await.unwrap_or(true) {
                self.queue.push(Job::Deliver(key));
            }
        }
        Ok(())
    }

    async fn run_until_finished(self: Arc<Self>, job: Job) {
        let mut pause = FIRST_PAUSE;
        loop {
            let attempt = AssertUnwindSafe(self.run_while_due(&job)).catch_unwind();
            let error = match attempt.await {
                Ok(Ok(())) if self.queue.finish(&job) => return,
                Ok(Ok(())) => continue,
                Ok(Err(error)) => error.to_string(),
                Err(_) => "It panicked.".into(),
            };
            tracing::warn!(?job, error, "cannot go on just now, and will try again");
            sleep(pause).await;
            pause = MAX_PAUSE.min(pause * 2);
        }
    }

    /// A node that finds the job claimed can leave it, because the other node looks again after giving up its claim.
    async fn run_while_due(&self, job: &Job) -> Result<()> {
        let key = serde_json::json!(job).to_string();
        // A dead node's claim must be taken and given up even if nothing is due, or it would stay for ever.
        let mut was_claimed = self.claims.get(&key).await?.is_some();
        while std::mem::take(&mut was_claimed) || self.is_due(job).await? {
            let Some(claim) = self.claims.claim(&key).await? else {
                break;
            };
            match job {
                Job::Read(chat) => self.inbox.read(chat).await?,
                Job::Deliver(route) => self.outbox.deliver(route).await?,
                Job::Answer(command) => self.answers.send(command).await?,
            }
            self.claims.swap(&key, Some(&claim), None).await?;
        }
        Ok(())
    }

    async fn is_due(&self, job: &Job) -> Result<bool> {
        match job {
            Job::Read(chat) => self.inbox.is_due(chat).await,
            Job::Deliver(route) => self.outbox.is_due(route).await,
            Job::Answer(command) => self.answers.is_due(command).await,
        }
    }
}
