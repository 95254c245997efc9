//! Looking for work that no event announces, and removing old records.

use std::{sync::Arc, time::Duration};

use depute::{Result, Runtime};
use tokio::{sync::broadcast::error::RecvError, time::sleep};

use super::jobs::JobRunner;
use crate::{
    cards::CardOwners,
    delivery::route_key,
    inbound::{Inbox, SESSION_PREFIX},
    records::{Job, People},
};

/// How often the jobs of dead nodes are looked for.
const UNFINISHED_INTERVAL: Duration = Duration::from_secs(2);
/// How often every session is looked at, for work that a process without a bot did.
const FULL_SCAN_INTERVAL: Duration = Duration::from_secs(60);

pub struct Patrol {
    pub runtime: Runtime,
    pub runner: Arc<JobRunner>,
    pub inbox: Arc<Inbox>,
    pub people: Arc<People>,
    pub card_owners: CardOwners,
}

impl Patrol {
    /// Never returns.
    pub async fn run(&self) {
        let scan = || async {
            let queued = self.runner.queue_due_deliveries().await;
            queued.and(self.expire_old_records().await)
        };
        tokio::join!(
            self.follow_takeovers(),
            every(UNFINISHED_INTERVAL, || self.runner.queue_unfinished()),
            every(FULL_SCAN_INTERVAL, scan)
        );
    }

    /// Starts the delivery of each session that this node starts work on, as only it can stream the replies.
    async fn follow_takeovers(&self) {
        let mut takeovers = self.runtime.takeovers();
        loop {
            match takeovers.recv().await {
                Ok((user, session)) if session.starts_with(SESSION_PREFIX) => {
                    self.runner
                        .queue
                        .push(Job::Deliver(route_key(&user, &session)));
                }
                Ok(_) => {}
                Err(RecvError::Lagged(_)) => log_failure(self.runner.queue_due_deliveries().await),
                Err(RecvError::Closed) => return,
            }
        }
    }

    async fn expire_old_records(&self) -> Result<()> {
        self.inbox.expire().await?;
        self.card_owners.expire().await?;
        self.people.expire_names().await
    }
}

async fn every<F: Future<Output = Result<()>>>(interval: Duration, look: impl Fn() -> F) {
    loop {
        log_failure(look().await);
        sleep(interval).await;
    }
}

fn log_failure(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "cannot look for Feishu's unfinished work");
    }
}
