//! The list of the sessions that this process owns.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use depute_core::run::Status;
use depute_store::SessionRow;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;

use crate::{
    engine::tree::{Signals, Tree},
    services::tenant::Tenant,
};

/// Sessions and runs in this process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Census {
    /// Sessions at work.
    pub sessions: usize,
    /// Sub-agents at work.
    pub subagents: usize,
    /// Sub-agents that wait for a slot.
    pub queued_subagents: usize,
    /// Runs that have ended since the process started, by how.
    pub runs: BTreeMap<Status, u64>,
}

#[derive(Default)]
pub(crate) struct Owners {
    owners: Mutex<BTreeMap<String, Arc<Owner>>>,
    closed: AtomicBool,
    left: Notify,
}

/// The task that owns one session, or is trying to.
pub(super) struct Owner {
    user: String,
    pub tree: Mutex<Weak<Tree>>,
    pub signals: Arc<Signals>,
}

impl Owner {
    fn command(&self) {
        self.signals.commanded.store(true, SeqCst);
        self.signals.attention.notify_one();
    }
}

impl Owners {
    /// Has a session's commands read. If it has no owner here, returns a new one, for which the caller starts a task.
    pub(super) fn command_or_add(&self, row: &SessionRow) -> Option<Arc<Owner>> {
        let mut owners = self.owners.lock();
        if let Some(owner) = owners.get(&row.id) {
            owner.command();
            return None;
        }
        let owner = Arc::new(Owner {
            user: row.user.clone(),
            tree: Mutex::default(),
            signals: Arc::default(),
        });
        owners.insert(row.id.clone(), owner.clone());
        Some(owner)
    }

    /// Removes a session's owner and returns true, unless a command has come for it meanwhile.
    pub(super) fn remove_if_idle(&self, session: &str, owner: &Owner) -> bool {
        let mut owners = self.owners.lock();
        let is_idle = !owner.signals.commanded.load(SeqCst) || self.is_closed();
        if is_idle {
            owners.remove(session);
            self.left.notify_waiters();
        }
        is_idle
    }

    pub fn tree(&self, session: &str) -> Option<Arc<Tree>> {
        self.owners.lock().get(session)?.tree.lock().upgrade()
    }

    pub fn owns(&self, session: &str) -> bool {
        self.owners.lock().contains_key(session)
    }

    /// Has a session's commands read, and returns true, if this process owns it.
    pub fn command(&self, session: &str) -> bool {
        self.owners
            .lock()
            .get(session)
            .inspect(|owner| owner.command())
            .is_some()
    }

    /// How many of a user's sessions are at work here.
    pub fn sessions_of(&self, user: &str) -> usize {
        self.owners
            .lock()
            .values()
            .filter(|owner| owner.user == user)
            .count()
    }

    /// The users who have a session at work here.
    pub fn users(&self) -> std::collections::BTreeSet<String> {
        self.owners
            .lock()
            .values()
            .map(|owner| owner.user.clone())
            .collect()
    }

    /// Of one user, or of all, whose tenants these are.
    pub fn census(&self, user: Option<&str>, tenants: &[Arc<Tenant>]) -> Census {
        let counts = |name: &str| user.is_none_or(|user| user == name);
        let owners: Vec<_> = self
            .owners
            .lock()
            .values()
            .filter(|owner| counts(&owner.user))
            .cloned()
            .collect();
        let mut census = Census {
            sessions: owners.len(),
            ..Census::default()
        };
        for tree in owners
            .iter()
            .filter_map(|owner| owner.tree.lock().upgrade())
        {
            tree.read(|state| {
                let with = |status| {
                    state
                        .live_runs()
                        .filter(|run| run.status == status && !run.agent_id.is_lead())
                        .count()
                };
                census.subagents += with(Status::Working);
                census.queued_subagents += with(Status::Queued);
            });
        }
        for (status, count) in tenants
            .iter()
            .flat_map(|tenant| tenant.ended_runs.lock().clone())
        {
            *census.runs.entry(status).or_default() += count;
        }
        census
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// Has every owner leave its session, and waits until they have.
    pub async fn close(&self) {
        self.closed.store(true, SeqCst);
        self.owners
            .lock()
            .values()
            .for_each(|owner| owner.signals.attention.notify_one());
        loop {
            let left = std::pin::pin!(self.left.notified());
            if self.owners.lock().is_empty() {
                return;
            }
            left.await;
        }
    }
}
