//! What a session has done to the workspace, and taking it back.

use axum::Json;
use depute::core::{change::Change, command::Command};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::sessions::{Answer, carry_out};
use crate::{
    error::Result,
    extract::{OptionalPayload, Own, Path, SessionPath},
};

/// A session's changes.
#[derive(Serialize, ToSchema)]
pub struct ChangeList {
    /// Newest first, without patches.
    changes: Vec<Change>,
}

/// List the session's merges into the workspace, and the turns in which its lead changed files
#[utoipa::path(
    get,
    path = "/v1/sessions/{name}/changes",
    params(SessionPath),
    responses((status = OK, body = ChangeList)),
)]
pub async fn list_changes(Own(session): Own) -> Result<Json<ChangeList>> {
    Ok(Json(ChangeList {
        changes: session.changes().await?,
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ChangePath {
    /// From the list of the session's changes.
    change_id: String,
}

/// Get one change, with its patches as long as they are kept
#[utoipa::path(
    get,
    path = "/v1/sessions/{name}/changes/{change_id}",
    params(SessionPath, ChangePath),
    responses((status = OK, body = Change)),
)]
pub async fn get_change(
    Own(session): Own,
    Path(ChangePath { change_id }): Path<ChangePath>,
) -> Result<Json<Change>> {
    Ok(Json(session.change(&change_id).await?))
}

/// Which change to undo or redo.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reversal {
    /// By default an undo takes the latest change, and a redo the one that was undone last.
    change_id: Option<String>,
}

/// Take back a change, keeping the edits made since
#[utoipa::path(
    post,
    path = "/v1/sessions/{name}/undo",
    params(SessionPath),
    request_body = Option<Reversal>,
    responses((status = OK, body = Answer)),
)]
pub async fn undo(
    Own(session): Own,
    OptionalPayload(which): OptionalPayload<Reversal>,
) -> Result<Json<Answer>> {
    carry_out(
        &session,
        Command::Undo {
            change: which.change_id,
        },
    )
    .await
}

/// Make a change again that was taken back
#[utoipa::path(
    post,
    path = "/v1/sessions/{name}/redo",
    params(SessionPath),
    request_body = Option<Reversal>,
    responses((status = OK, body = Answer)),
)]
pub async fn redo(
    Own(session): Own,
    OptionalPayload(which): OptionalPayload<Reversal>,
) -> Result<Json<Answer>> {
    carry_out(
        &session,
        Command::Redo {
            change: which.change_id,
        },
    )
    .await
}
