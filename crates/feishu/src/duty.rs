//! Work that one node at a time does, and that another takes over if it dies. With nothing to do, there is no task.

use std::{
    collections::{HashMap, hash_map::Entry},
    panic::AssertUnwindSafe,
    sync::Arc,
    time::Duration,
};

use depute::{Error, Ledger, Result};
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{sync::broadcast::error::RecvError, time::sleep};

use crate::{
    bot::{Bot, read_stored},
    delivery, inbound,
};

/// How often the duties of dead nodes are looked for, and failed ones tried again.
const ROUND: Duration = Duration::from_secs(2);
/// How often every session is looked at, for work that a process without a bot did.
const FULL_ROUND: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Duty {
    /// Deal with the stored messages of this chat, in order.
    Read(String),
    /// Send what is new in the session with this route.
    Deliver(String),
    /// Send the answer to the command with this id, when it comes.
    Answer(String),
}

pub struct Duties {
    claims: Ledger,
    /// Those with a task here, and whether each has been asked for again since it last looked.
    running: Mutex<HashMap<Duty, bool>>,
}

impl Duties {
    pub fn new(claims: Ledger) -> Self {
        Self {
            claims,
            running: Mutex::default(),
        }
    }
}

impl Duty {
    /// Has it done, here unless another node is at it.
    pub fn start(self, bot: &Arc<Bot>) {
        match bot.duties.running.lock().entry(self.clone()) {
            Entry::Occupied(mut asked_again) => drop(asked_again.insert(true)),
            Entry::Vacant(free) => {
                free.insert(false);
                let bot = bot.clone();
                tokio::spawn(
                    async move { bot.stopped.run_until_cancelled(self.persevere(&bot)).await },
                );
            }
        }
    }

    async fn persevere(&self, bot: &Arc<Bot>) {
        let mut pause = ROUND;
        loop {
            let attempt = AssertUnwindSafe(self.fulfil(bot)).catch_unwind().await;
            if let Err(error) =
                attempt.unwrap_or_else(|_| Err(Error::Failed("It panicked.".into())))
            {
                tracing::warn!(duty = ?self, %error, "cannot go on just now, and will try again");
                sleep(pause).await;
                pause = FULL_ROUND.min(pause * 2);
                continue;
            }
            let mut running = bot.duties.running.lock();
            if running.insert(self.clone(), false) != Some(true) {
                running.remove(self);
                return;
            }
        }
    }

    /// Whoever finds it claimed can leave, because the holder looks again after giving up its claim.
    async fn fulfil(&self, bot: &Arc<Bot>) -> Result<()> {
        let claims = &bot.duties.claims;
        let key = serde_json::json!(self).to_string();
        let mut is_inherited = claims.get(&key).await?.is_some();
        while std::mem::take(&mut is_inherited) || self.is_due(bot).await? {
            let Some(claim) = claims.claim(&key).await? else {
                break;
            };
            match self {
                Self::Read(chat) => inbound::read(bot, chat).await?,
                Self::Deliver(route) => delivery::deliver(bot, route).await?,
                Self::Answer(command) => delivery::send_answer(bot, command).await?,
            }
            claims.swap(&key, Some(&claim), None).await?;
        }
        Ok(())
    }

    async fn is_due(&self, bot: &Bot) -> Result<bool> {
        match self {
            Self::Read(chat) => Ok(!inbound::waiting(bot, chat).await?.is_empty()),
            Self::Deliver(route) => delivery::is_due(bot, route).await,
            Self::Answer(command) => Ok(bot.awaited.get(command).await?.is_some()),
        }
    }
}

/// Starts each duty as it falls due, for ever.
pub async fn keep_watch(bot: &Arc<Bot>) {
    let mut takeovers = bot.runtime.takeovers();
    let follow_takeovers = async {
        loop {
            match takeovers.recv().await {
                Ok((user, session)) if session.starts_with(inbound::SESSION_PREFIX) => {
                    Duty::Deliver(delivery::route_key(&user, &session)).start(bot);
                }
                Ok(_) => {}
                Err(RecvError::Lagged(_)) => report(start_due_deliveries(bot).await),
                Err(RecvError::Closed) => return,
            }
        }
    };
    let tidy = || async {
        start_due_deliveries(bot)
            .await
            .and(bot.forget_the_past().await)
    };
    tokio::join!(
        follow_takeovers,
        every(ROUND, || adopt_orphans(bot)),
        every(FULL_ROUND, tidy)
    );
}

async fn every<F: Future<Output = Result<()>>>(period: Duration, round: impl Fn() -> F) {
    loop {
        report(round().await);
        sleep(period).await;
    }
}

fn report(round: Result<()>) {
    if let Err(error) = round {
        tracing::warn!(%error, "cannot look for Feishu's unfinished work");
    }
}

async fn adopt_orphans(bot: &Arc<Bot>) -> Result<()> {
    let claimed = bot
        .duties
        .claims
        .list("")
        .await?
        .into_iter()
        .filter_map(|(key, _)| read_stored(&key).ok());
    let awaited = bot
        .awaited
        .ledger
        .list("")
        .await?
        .into_iter()
        .map(|(command, _)| Duty::Answer(command));
    for duty in claimed.chain(awaited).chain(
        inbound::chats_with_unread_messages(bot)
            .await?
            .into_iter()
            .map(Duty::Read),
    ) {
        if !bot.duties.running.lock().contains_key(&duty) {
            duty.start(bot);
        }
    }
    Ok(())
}

async fn start_due_deliveries(bot: &Arc<Bot>) -> Result<()> {
    for (route, _) in bot.routes.list("").await? {
        if delivery::is_due(bot, &route).await.unwrap_or(true) {
            Duty::Deliver(route).start(bot);
        }
    }
    Ok(())
}
