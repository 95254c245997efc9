//! Keeping up with other processes: their commands, their settings, and the sessions that they leave when they die.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use depute_store::{Notice, SessionRow};
use tokio::sync::broadcast::Receiver;

use crate::{LOCAL_USER, Result, runtime::Shared};

const ROUND: Duration = Duration::from_secs(1);
/// After this many crashes without progress, a session is resumed alone, so that it can blame no other.
const SUSPECT: u64 = 2;
const SET_ASIDE: u64 = 5;

/// Whether a session has crashed its owners too often to be resumed unasked.
pub fn is_set_aside(row: &SessionRow) -> bool {
    row.working && row.crashes >= SET_ASIDE
}

pub fn start_patrol(shared: &Arc<Shared>) {
    tokio::spawn(patrol(Arc::downgrade(shared), shared.store.notices()));
}

async fn patrol(runtime: Weak<Shared>, mut notices: Receiver<Notice>) {
    let mut rounds = tokio::time::interval(ROUND);
    rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut reported = Vec::new();
    loop {
        let notice = tokio::select! {
            biased;
            _ = rounds.tick() => None,
            notice = notices.recv() => Some(notice.unwrap_or(Notice::Anything)),
        };
        let Some(shared) = runtime
            .upgrade()
            .filter(|shared| !shared.owners.is_closed())
        else {
            return;
        };
        shared.recent.expire();
        let outcome = match notice {
            Some(notice) => heed(&shared, notice).await,
            None => adopt_orphans(&shared, &mut reported).await,
        };
        if let Err(error) = outcome {
            tracing::warn!(%error, "cannot keep up with other processes");
        }
    }
}

async fn heed(shared: &Arc<Shared>, notice: Notice) -> Result<()> {
    let (commanded, followed, users) = match notice {
        Notice::Command(id) => (vec![id], Vec::new(), Vec::new()),
        Notice::Entries(id) => (Vec::new(), vec![id], Vec::new()),
        Notice::User(name) => (
            Vec::new(),
            Vec::new(),
            shared.owners.users().take(&name).into_iter().collect(),
        ),
        Notice::Anything => (
            shared.store.commanded_sessions().await?,
            shared.hub.followed(),
            shared.owners.users().into_iter().collect(),
        ),
    };
    for session in followed
        .iter()
        .filter(|session| shared.owners.tree(session).is_none())
    {
        shared.hub.interrupt(session);
    }
    for user in users {
        shared.tenant(&user).await?;
    }
    for session in commanded {
        // The node that took the command leaves it to this one if this one has its user.
        if !shared.owners.command(&session)
            && shared.serving
            && let Some(row) = shared.store.session_by_id(&session).await?
            && row.crashes == 0
            && shared.owners.users().contains(&row.user)
        {
            shared.attend(&row);
        }
    }
    Ok(())
}

/// A server takes up all its users' unowned work. Anyone else takes up only what it waits for.
async fn adopt_orphans(shared: &Arc<Shared>, reported: &mut Vec<String>) -> Result<()> {
    let awaited = shared.hub.followed();
    let unowned = if shared.serving {
        shared.store.claimable_sessions().await?
    } else {
        awaited.clone()
    };
    let mut orphans = Vec::new();
    for session in unowned
        .iter()
        .filter(|session| !shared.owners.owns(session))
    {
        let row = shared.store.session_by_id(session).await?;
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
            shared.attend(&row);
            is_alone &= row.crashes < SUSPECT;
        }
    }
    Ok(())
}
