//! Leads' requests to run a command outside the sandbox, which only a personal server's user can allow.

use std::sync::Arc;

use depute::Approval;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::oneshot;
use utoipa::ToSchema;

/// The requests that wait for the person at a [personal server](crate::Server::bind_personal). Cheap to clone.
#[derive(Clone, Default)]
pub struct Approvals(Arc<Mutex<Vec<Waiting>>>);

struct Waiting {
    shown: OpenApproval,
    reply: oneshot::Sender<bool>,
}

/// A command that waits for your permission.
#[derive(Clone, Serialize, ToSchema)]
pub struct OpenApproval {
    /// What your answer names.
    id: String,
    #[serde(flatten)]
    approval: Approval,
}

impl Approvals {
    /// Shows a request, and returns the person's answer. This is what a runtime's approver calls.
    pub fn ask(&self, approval: Approval) -> impl Future<Output = bool> + use<> {
        let (reply, answer) = oneshot::channel();
        self.0.lock().push(Waiting {
            shown: OpenApproval {
                id: depute::new_token(),
                approval,
            },
            reply,
        });
        async { answer.await.unwrap_or(false) }
    }

    /// The requests that still wait.
    pub(crate) fn list(&self) -> Vec<OpenApproval> {
        let open = self.open();
        open.iter().map(|waiting| waiting.shown.clone()).collect()
    }

    /// Answers a request, and returns whether it still waited.
    pub(crate) fn answer(&self, id: &str, allow: bool) -> bool {
        let is_named = |waiting: &mut Waiting| waiting.shown.id == id;
        let waiting = self.open().extract_if(.., is_named).next();
        waiting.is_some_and(|waiting| waiting.reply.send(allow).is_ok())
    }

    /// The requests, without those whose leads have stopped waiting.
    fn open(&self) -> parking_lot::MutexGuard<'_, Vec<Waiting>> {
        let mut all = self.0.lock();
        all.retain(|waiting| !waiting.reply.is_closed());
        all
    }
}
