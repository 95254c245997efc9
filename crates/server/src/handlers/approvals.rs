//! Listing and answering the requests to run a command outside the sandbox.

use axum::{Json, extract::State, http::StatusCode};
use depute::text;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    app::{App, OpenApproval},
    error::{ErrorCode, Failure, Result},
    extract::{Path, Payload},
};

/// List the commands that wait for permission to run outside the sandbox; only `depute console` has any
#[utoipa::path(get, path = "/v1/approvals", responses((status = OK, body = Vec<OpenApproval>)))]
pub async fn list_approvals(State(app): State<App>) -> Json<Vec<OpenApproval>> {
    Json(app.approvals.list())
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
    match app.approvals.answer(&id, allow) {
        true => Ok(StatusCode::NO_CONTENT),
        false => Err(Failure::new(
            ErrorCode::NotFound,
            text!("http-approval-gone"),
        )),
    }
}
