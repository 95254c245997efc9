//! Keeping up with other processes: their commands, their settings, and the sessions that they leave when they die.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use depute_store::{Notice, SessionRow};
use tokio::sync::broadcast::Receiver;

use super::engine::Engine;
use crate::{LOCAL_USER, Result};

const ROUND: Duration = Duration::from_secs(1);
/// After this many crashes without progress, a session is resumed alone, so that it can blame no other.
const SUSPECT: u64 = 2;
const SET_ASIDE: u64 = 5;

/// Which work this process takes up when no other owns it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adoption {
    /// Only that of the sessions which it follows.
    Followed,
    /// That of all users, as a server does.
    All,
}

/// Whether a session has crashed its owners too often to be resumed unasked.
pub fn is_set_aside(row: &SessionRow) -> bool {
    row.working && row.crashes >= SET_ASIDE
}

pub fn start_patrol(engine: &Arc<Engine>, adoption: Adoption) {
    tokio::spawn(patrol(
        Arc::downgrade(engine),
        adoption,
        engine.journals().store.notices(),
    ));
}

async fn patrol(runtime: Weak<Engine>, adoption: Adoption, mut notices: Receiver<Notice>) {
    let mut rounds = tokio::time::interval(ROUND);
    rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut reported = Vec::new();
    loop {
        let notice = tokio::select! {
            biased;
            _ = rounds.tick() => None,
            notice = notices.recv() => Some(notice.unwrap_or(Notice::Anything)),
        };
        let Some(engine) = runtime
            .upgrade()
            .filter(|engine| !engine.owners.is_closed())
        else {
            return;
        };
        engine.journals().recent.expire();
        let outcome = match notice {
            Some(notice) => take_notice(&engine, adoption, notice).await,
            None => adopt_orphans(&engine, adoption, &mut reported).await,
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "cannot keep up with other processes");
        }
    }
}

async fn take_notice(engine: &Arc<Engine>, adoption: Adoption, notice: Notice) -> Result<()> {
    let (commanded, followed, users) = match notice {
        Notice::Command(id) => (vec![id], Vec::new(), Vec::new()),
        Notice::Entries(id) => (Vec::new(), vec![id], Vec::new()),
        Notice::User(name) => (
            Vec::new(),
            Vec::new(),
            engine.owners.users().take(&name).into_iter().collect(),
        ),
        Notice::Anything => (
            engine.journals().store.commanded_sessions().await?,
            engine.journals().hub.followed(),
            engine.owners.users().into_iter().collect(),
        ),
    };
    for session in followed
        .iter()
        .filter(|session| engine.owners.tree(session).is_none())
    {
        engine.journals().hub.interrupt(session);
    }
    for user in users {
        engine.tenants.get(&user).await?;
    }
    for session in commanded {
        // The node that took the command leaves it to this one if this one has its user.
        if !engine.owners.command(&session)
            && adoption == Adoption::All
            && let Some(row) = engine.journals().store.session_by_id(&session).await?
            && row.crashes == 0
            && engine.owners.users().contains(&row.user)
        {
            engine.attend(&row);
        }
    }
    Ok(())
}

async fn adopt_orphans(
    engine: &Arc<Engine>,
    adoption: Adoption,
    reported: &mut Vec<String>,
) -> Result<()> {
    let awaited = engine.journals().hub.followed();
    let unowned = if adoption == Adoption::All {
        engine.journals().store.claimable_sessions().await?
    } else {
        awaited.clone()
    };
    let mut orphans = Vec::new();
    for session in unowned
        .iter()
        .filter(|session| !engine.owners.owns(session))
    {
        let row = engine.journals().store.session_by_id(session).await?;
        orphans.extend(
            row.filter(|row| row.working && (row.user != LOCAL_USER || awaited.contains(session))),
        );
    }
    orphans.sort_by_key(|row| row.crashes);
    let mut is_alone = true;
    for row in orphans {
        if is_set_aside(&row) {
            if !reported.contains(&row.id) {
                let user = &row.user;
                let session = &row.name;
                tracing::error!(
                    user,
                    session,
                    "set aside after {SET_ASIDE} crashes; a new message or a cancel takes it up again"
                );
                reported.push(row.id);
            }
        } else if row.crashes < SUSPECT || is_alone {
            engine.attend(&row);
            is_alone &= row.crashes < SUSPECT;
        }
    }
    Ok(())
}
