//! Taking a session over, and giving it up again.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, Weak, atomic::Ordering::SeqCst},
};

use depute_core::view::Signal;
use depute_store::SessionRow;
use depute_text::text;
use futures_util::{FutureExt, future::try_join};
use tokio::sync::broadcast;

use super::owners::{Owner, Owners};
use crate::{
    Error, Result,
    engine::{
        journal::Journals,
        tree::{Lost, Resources, Tree},
    },
    services::tenant::worded_for,
    services::tenants::Tenants,
};

/// Runs the sessions that this process owns.
pub struct Engine {
    pub resources: Resources,
    pub tenants: Tenants,
    pub owners: Owners,
    /// The user's and the session's name, at each takeover.
    pub takeovers: broadcast::Sender<(String, String)>,
}

impl Engine {
    pub fn new(resources: Resources, tenants: Tenants) -> Self {
        Self {
            resources,
            tenants,
            owners: Owners::default(),
            takeovers: broadcast::Sender::new(256),
        }
    }

    pub fn journals(&self) -> &Journals {
        &self.resources.journals
    }

    /// Has a session's commands read and its work carried on, unless another process is doing that.
    pub fn attend(self: &Arc<Self>, row: &SessionRow) {
        if let Some(owner) = self.owners.command_or_add(row) {
            tokio::spawn(self.clone().own(row.id.clone(), row.user.clone(), owner));
        }
    }

    /// Stops all work where it stands, for the next process to carry on.
    pub async fn shutdown(&self) {
        self.owners.close().await;
        self.journals().hub.interrupt_all();
        #[cfg(feature = "mcp")]
        self.resources.toolkit.mcp.close().await;
    }

    async fn own(self: Arc<Self>, session: String, user: String, owner: Arc<Owner>) {
        loop {
            owner.signals.commanded.store(false, SeqCst);
            let attempt = AssertUnwindSafe(self.take_over(&session, &owner))
                .catch_unwind()
                .await;
            let panicked = |_| Err(Error::Unavailable(text!("session-panicked")));
            if let Err(error) = attempt.unwrap_or_else(panicked) {
                tracing::error!(session, %error, "the session cannot be taken up");
                let trouble = || Signal::Trouble(worded_for(&user, error.text()));
                self.journals().hub.signal(&session, trouble);
                owner.signals.commanded.store(false, SeqCst);
            }
            if self.owners.remove_if_idle(&session, &owner) {
                return;
            }
        }
    }

    async fn take_over(&self, session: &str, owner: &Owner) -> Result<()> {
        let journals = self.journals();
        if self.owners.is_closed() {
            return Ok(());
        }
        let Some((lease, row)) = journals.store.claim(session).await? else {
            return Ok(());
        };
        let _ = self.takeovers.send((row.user.clone(), row.name.clone()));
        let (state, tenant) = match try_join(journals.load(&row), self.tenants.get(&row.user)).await
        {
            Ok(loaded) => loaded,
            Err(error) => {
                journals.store.leave(&lease).await?;
                return Err(error);
            }
        };
        let signals = &owner.signals;
        let tree = Tree::new(&self.resources, row, lease, state, tenant, signals.clone()).await;
        let tree = Arc::new(tree);
        // Readers may not have seen all that the last owner appended.
        journals.hub.interrupt(session);
        *owner.tree.lock() = Arc::downgrade(&tree);
        signals.commanded.store(true, SeqCst);
        let outcome = tree.supervise(&self.owners).await;
        *owner.tree.lock() = Weak::new();
        if let Err(Lost) = outcome {
            tracing::warn!(
                session,
                "the session's journal has moved on without this process"
            );
            #[cfg(test)]
            crate::simulation::report_lost_journal();
            journals.hub.interrupt(session);
            signals.commanded.store(true, SeqCst);
        } else if let Some(tree) = Arc::into_inner(tree).filter(|_| !self.owners.is_closed()) {
            // It is at rest, so all of its state is stored.
            journals.recent.put(session, tree.into_state());
        }
        Ok(())
    }
}
