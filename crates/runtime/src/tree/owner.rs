//! Which sessions this process owns. A session at rest has no owner, and so no task.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use depute_core::run::Status;
use depute_store::SessionRow;
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;

use super::{Journal, Lost, Tree};
use crate::{Error, Result, Update, project::Project, runtime::Shared, tenant::Tenant};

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
    tree: Mutex<Weak<Tree>>,
    /// Whether the store may hold commands that it has not read.
    pub commanded: AtomicBool,
    pub attention: Notify,
}

impl Shared {
    /// Has a session's commands read and its work carried on, unless another process is doing that.
    pub fn attend(self: &Arc<Self>, row: &SessionRow) {
        let mut owners = self.owners.owners.lock();
        if let Some(owner) = owners.get(&row.id) {
            return owner.command();
        }
        let owner = Owner {
            user: row.user.clone(),
            tree: Mutex::default(),
            commanded: true.into(),
            attention: Notify::new(),
        };
        let owner = owners
            .entry(row.id.clone())
            .or_insert(Arc::new(owner))
            .clone();
        tokio::spawn(own(self.clone(), row.id.clone(), owner));
    }
}

async fn own(shared: Arc<Shared>, session: String, owner: Arc<Owner>) {
    loop {
        owner.commanded.store(false, SeqCst);
        let attempt = std::panic::AssertUnwindSafe(take_over(&shared, &session, &owner))
            .catch_unwind()
            .await;
        let panicked = |_| {
            Err(Error::Unavailable(
                "The session's owner panicked; see the log.".into(),
            ))
        };
        if let Err(error) = attempt.unwrap_or_else(panicked) {
            tracing::error!(session, %error, "the session cannot be taken up");
            shared.hub.publish(
                &session,
                [Update::Trouble {
                    error: error.to_string(),
                }],
            );
            owner.commanded.store(false, SeqCst);
        }
        let mut owners = shared.owners.owners.lock();
        if !owner.commanded.load(SeqCst) || shared.owners.is_closed() {
            owners.remove(&session);
            return shared.owners.left.notify_waiters();
        }
    }
}

async fn take_over(shared: &Arc<Shared>, session: &str, owner: &Arc<Owner>) -> Result<()> {
    if shared.owners.is_closed() {
        return Ok(());
    }
    let Some((lease, row)) = shared.store.claim(session).await? else {
        return Ok(());
    };
    let _ = shared.takeovers.send((row.user.clone(), row.name.clone()));
    let (state, tenant) =
        match futures_util::future::try_join(super::load(shared, &row), shared.tenant(&row.user))
            .await
        {
            Ok(loaded) => loaded,
            Err(error) => {
                return shared
                    .store
                    .leave(&lease)
                    .await
                    .map_err(Into::into)
                    .and(Err(error));
            }
        };
    let opened = shared
        .open_workspace(row.folder.as_ref())
        .map_err(|error| error.to_string());
    // A lead's run reads the project afresh, so only work that is carried on needs it now.
    let project = match &opened {
        Ok(opened) if state.position > 0 => Project::load(shared, &opened.workspace).await,
        _ => Project::default(),
    };
    // Readers may not have seen all that the last owner appended.
    shared.hub.interrupt(session);
    let tree = Arc::new(Tree {
        shared: shared.clone(),
        project: Mutex::new(project.into()),
        prefixes: Mutex::default(),
        calls_under_way: Mutex::default(),
        given_up_on: Mutex::default(),
        reviewing: Default::default(),
        checking: Default::default(),
        accepts: Mutex::default(),
        cancels: Default::default(),
        owner: owner.clone(),
        saved: state.position.into(),
        journal: Mutex::new(Journal {
            state,
            unsaved: Vec::new(),
        }),
        stops: Notify::new(),
        ends: Notify::new(),
        row,
        tenant,
        opened,
        lease,
    });
    *owner.tree.lock() = Arc::downgrade(&tree);
    owner.commanded.store(true, SeqCst);
    let outcome = tree.supervise().await;
    *owner.tree.lock() = Weak::new();
    if let Err(Lost) = outcome {
        tracing::warn!(
            session,
            "the session's journal has moved on without this process"
        );
        #[cfg(test)]
        crate::simulation::report_lost_journal();
        shared.hub.interrupt(session);
        owner.commanded.store(true, SeqCst);
    } else if let Some(tree) = Arc::into_inner(tree).filter(|_| !shared.owners.is_closed()) {
        // It is at rest, so all of its state is stored.
        shared.recent.put(session, tree.journal.into_inner().state);
    }
    Ok(())
}

impl Owner {
    fn command(&self) {
        self.commanded.store(true, SeqCst);
        self.attention.notify_one();
    }
}

impl Owners {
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

    /// Has a user's sessions look again for runs to start.
    pub fn nudge_all_of(&self, user: &str) {
        self.owners
            .lock()
            .values()
            .filter(|owner| owner.user == user)
            .for_each(|owner| owner.attention.notify_one());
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
            .for_each(|owner| owner.attention.notify_one());
        loop {
            let left = std::pin::pin!(self.left.notified());
            if self.owners.lock().is_empty() {
                return;
            }
            left.await;
        }
    }
}
