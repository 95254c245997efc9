//! Leads' requests to run a command outside the sandbox, which only a personal server's one person can allow.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use depute::Approval;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use utoipa::{IntoParams, ToSchema};

use crate::{
    App,
    error::{ErrorCode, Failure, Result},
    extract::{Path, Payload},
};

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

    /// Those whose leads still want them.
    fn open(&self) -> parking_lot::MutexGuard<'_, Vec<Waiting>> {
        let mut all = self.0.lock();
        all.retain(|waiting| !waiting.reply.is_closed());
        all
    }
}

/// List the commands that wait for permission to run outside the sandbox; only `depute console` has any
#[utoipa::path(get, path = "/v1/approvals", responses((status = OK, body = Vec<OpenApproval>)))]
pub async fn list_approvals(State(app): State<App>) -> Json<Vec<OpenApproval>> {
    Json(
        app.approvals
            .open()
            .iter()
            .map(|waiting| waiting.shown.clone())
            .collect(),
    )
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ApprovalPath {
    /// As it was listed.
    id: String,
}

/// An answer to a request for permission.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// Whether the command runs, with all your rights.
    allow: bool,
}

/// Allow or decline one command outside the sandbox
#[utoipa::path(
    post,
    path = "/v1/approvals/{id}",
    params(ApprovalPath),
    request_body = Decision,
    responses((status = NO_CONTENT)),
)]
pub async fn decide_approval(
    State(app): State<App>,
    Path(ApprovalPath { id }): Path<ApprovalPath>,
    Payload(Decision { allow }): Payload<Decision>,
) -> Result<StatusCode> {
    let waiting = app
        .approvals
        .open()
        .extract_if(.., |waiting| waiting.shown.id == id)
        .next();
    match waiting.map(|waiting| waiting.reply.send(allow)) {
        Some(Ok(())) => Ok(StatusCode::NO_CONTENT),
        _ => Err(Failure::new(
            ErrorCode::NotFound,
            "That command no longer waits for an answer.",
        )),
    }
}
