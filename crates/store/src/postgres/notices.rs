//! Word between nodes. It only makes them quick: what a lost notice said is found by the next sweep.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use futures_util::StreamExt;
use tokio::{
    sync::{broadcast, mpsc, oneshot},
    time::{Instant, interval_at, sleep},
};
use tokio_postgres::AsyncMessage;

use super::connection::{Target, failed};
use crate::{Notice, Result, error::unavailable, notice::NOTICE_DELAY, random_id};

const SWEEP: Duration = Duration::from_secs(3);
/// `NOTIFY` takes a lock on the whole database as it commits, so notices go in batches and not in their transactions.
const BATCH: Duration = NOTICE_DELAY.checked_div(5).unwrap();

pub struct Notices {
    heard: broadcast::Sender<Notice>,
    outgoing: mpsc::Sender<Notice>,
    task: tokio::task::AbortHandle,
}

impl Notices {
    pub async fn start(target: Target) -> Result<Self> {
        let heard = broadcast::Sender::new(4_096);
        let (outgoing, mut queue) = mpsc::channel(65_536);
        let (listening, is_listening) = oneshot::channel();
        let hearers = heard.clone();
        let task = tokio::spawn(async move {
            let mut listening = Some(listening);
            loop {
                let Err(error) = exchange(&target, &hearers, &mut queue, &mut listening).await;
                match listening.take() {
                    Some(first_attempt) => return drop(first_attempt.send(Err(error))),
                    None => tracing::warn!(%error, "cannot hear from other nodes"),
                }
                sleep(Duration::from_millis(500)).await;
            }
        });
        is_listening.await.map_err(unavailable)??;
        Ok(Self {
            heard,
            outgoing,
            task: task.abort_handle(),
        })
    }

    pub fn send(&self, notice: Notice) {
        let _ = self.outgoing.try_send(notice);
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Notice> {
        self.heard.subscribe()
    }
}

impl Drop for Notices {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Sends and hears notices on one connection, until it breaks.
async fn exchange(
    target: &Target,
    heard: &broadcast::Sender<Notice>,
    queue: &mut mpsc::Receiver<Notice>,
    listening: &mut Option<oneshot::Sender<Result<()>>>,
) -> Result<Infallible> {
    let (client, mut connection) = target
        .config
        .connect(target.tls.clone())
        .await
        .map_err(failed)?;
    let me = random_id();
    let hear = async {
        let mut messages =
            futures_util::stream::poll_fn(|context| connection.poll_message(context));
        while let Some(message) = messages.next().await {
            if let AsyncMessage::Notification(notification) = message.map_err(failed)?
                && let Some((_, notice)) = notification
                    .payload()
                    .split_once(' ')
                    .filter(|(from, _)| *from != me)
            {
                let _ = heard.send(decode(notice));
            }
        }
        Err(unavailable("it closed the connection"))
    };
    let tell = async {
        client
            .batch_execute("SET synchronous_commit = off; LISTEN depute")
            .await
            .map_err(failed)?;
        match listening.take() {
            Some(first_attempt) => drop(first_attempt.send(Ok(()))),
            None => drop(heard.send(Notice::Anything)),
        }
        let notify = client
            .prepare("SELECT pg_notify('depute', payload) FROM unnest($1::text[]) payload")
            .await
            .map_err(failed)?;
        let mut sweeps = interval_at(Instant::now() + SWEEP, SWEEP);
        sweeps.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            let mut batch = Vec::new();
            tokio::select! {
                _ = sweeps.tick() => drop(heard.send(Notice::Anything)),
                _ = queue.recv_many(&mut batch, usize::MAX) => {
                    let payloads: Vec<_> = BTreeSet::from_iter(batch).iter().map(|notice| format!("{me} {}", encode(notice))).collect();
                    client.execute(&notify, &[&payloads]).await.map_err(failed)?;
                    sleep(BATCH).await;
                }
            }
        }
    };
    tokio::select! {
        broken = hear => broken,
        broken = tell => broken,
    }
}

fn encode(notice: &Notice) -> String {
    match notice {
        Notice::Command(session) => format!("command {session}"),
        Notice::Entries(session) => format!("entries {session}"),
        Notice::User(name) => format!("user {name}"),
        Notice::Anything => "anything".into(),
    }
}

fn decode(text: &str) -> Notice {
    match text.split_once(' ') {
        Some(("command", session)) => Notice::Command(session.into()),
        Some(("entries", session)) => Notice::Entries(session.into()),
        Some(("user", name)) => Notice::User(name.into()),
        _ => Notice::Anything,
    }
}
