//! A person does with a goal what the lead can.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use depute::{
    Receipt,
    core::{
        command::{Command, Review, Steer, Verdict},
        event::Changes,
        id::RunId,
    },
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::sessions::{Answer, carry_out};
use crate::{
    error::Result,
    extract::{Own, Path, Payload, SessionPath},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct GoalPath {
    /// An open goal's name or id.
    goal: String,
}

/// Get the goal document
#[utoipa::path(
    get,
    path = "/v1/sessions/{name}/goals",
    params(SessionPath),
    responses((status = OK, body = String, content_type = "text/markdown")),
)]
pub async fn get_goals(Own(session): Own) -> Result<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "text/markdown; charset=utf-8")],
        session.goal_document().await?,
    ))
}

/// The unmerged work on a goal.
#[derive(Serialize, ToSchema)]
pub struct Diff {
    /// The run that made it, which a review names.
    run_id: RunId,
    #[serde(flatten)]
    changes: Changes,
}

/// Get the whole diff of the finished work on a goal
#[utoipa::path(
    get,
    path = "/v1/sessions/{name}/goals/{goal}/diff",
    params(SessionPath, GoalPath),
    responses((status = OK, body = Diff)),
)]
pub async fn get_diff(
    Own(session): Own,
    Path(GoalPath { goal }): Path<GoalPath>,
) -> Result<Json<Diff>> {
    let (run_id, changes) = session.diff(&goal).await?;
    Ok(Json(Diff { run_id, changes }))
}

/// A judgement of the work on a goal.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReview {
    verdict: Verdict,
    /// Why. A send-back needs one.
    reason: Option<String>,
    /// The run whose diff you saw. An accept or a send-back needs it.
    run_id: Option<RunId>,
    /// Whether to answer only once it is carried out. An accept can take as long as the work's check.
    #[schema(default = true)]
    wait: Option<bool>,
}

/// Accept, send back or drop the work on a goal
#[utoipa::path(
    post,
    path = "/v1/sessions/{name}/goals/{goal}/review",
    params(SessionPath, GoalPath),
    request_body = NewReview,
    responses(
        (status = OK, body = Answer),
        (status = ACCEPTED, body = Receipt, description = "With `wait` false: a `command_ended` event has the answer."),
    ),
)]
pub async fn review(
    Own(session): Own,
    Path(GoalPath { goal }): Path<GoalPath>,
    Payload(NewReview {
        verdict,
        reason,
        run_id,
        wait,
    }): Payload<NewReview>,
) -> Result<Response> {
    let command = Command::Review(Review {
        goal,
        verdict,
        reason,
        run_id,
    });
    if wait == Some(false) {
        return Ok((StatusCode::ACCEPTED, Json(session.submit(&command).await?)).into_response());
    }
    Ok(carry_out(&session, command).await?.into_response())
}

/// Words for a working sub-agent.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Steering {
    /// What it reads before its next model call.
    message: String,
}

/// Send words to the sub-agent that works on a goal
#[utoipa::path(
    post,
    path = "/v1/sessions/{name}/goals/{goal}/steer",
    params(SessionPath, GoalPath),
    request_body = Steering,
    responses((status = OK, body = Answer)),
)]
pub async fn steer(
    Own(session): Own,
    Path(GoalPath { goal }): Path<GoalPath>,
    Payload(Steering { message }): Payload<Steering>,
) -> Result<Json<Answer>> {
    carry_out(&session, Command::Steer(Steer { goal, message })).await
}
