//! Sessions, their messages and the commands that act on a whole session.

use axum::{
    Extension, Json,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use depute::{
    Message, Outcome, Overview, Receipt, Session, SessionPage, Text, User, core::command::Command,
    fields, text,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    error::{Failure, Result},
    extract::{self, Own, Payload, Query, SessionPath},
};

const DEFAULT_PAGE: u64 = 50;
const MAX_PAGE: u64 = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// The most sessions in the page.
    #[param(minimum = 1, maximum = 500, default = 50)]
    limit: Option<u64>,
}

/// List your sessions, latest first
#[utoipa::path(get, path = "/v1/sessions", params(Paging), responses((status = OK, body = SessionPage)))]
pub async fn list_sessions(
    Extension(user): Extension<User>,
    Query(page): Query<Paging>,
) -> Result<Json<SessionPage>> {
    let limit = page.limit.unwrap_or(DEFAULT_PAGE);
    if !(1..=MAX_PAGE).contains(&limit) {
        return Err(Failure::invalid(text!(
            "http-bad-page-limit",
            most = MAX_PAGE
        )));
    }
    Ok(Json(user.sessions(page.cursor.as_deref(), limit).await?))
}

/// Get a session's state, goals and run records
#[utoipa::path(get, path = "/v1/sessions/{name}", params(SessionPath), responses((status = OK, body = Overview)))]
pub async fn get_session(Own(session): Own) -> Result<Json<Overview>> {
    Ok(Json(session.overview().await?))
}

/// Stop a session, and remove its journal, history and stages
#[utoipa::path(delete, path = "/v1/sessions/{name}", params(SessionPath), responses((status = NO_CONTENT)))]
pub async fn delete_session(Own(session): Own) -> Result<StatusCode> {
    // In a task of its own, so that a caller who hangs up leaves no stages behind.
    tokio::spawn(async move { session.delete().await })
        .await
        .map_err(|_| Failure::internal())??;
    Ok(StatusCode::NO_CONTENT)
}

/// A message for the lead.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    /// The words.
    text: String,
    /// Paths in your workspace. The model is shown those that are images.
    #[serde(default)]
    attachments: Vec<String>,
    /// Whether to answer only once the session is at rest.
    #[serde(default)]
    wait: bool,
}

/// Send a message, creating the session if need be
#[utoipa::path(
    post,
    path = "/v1/sessions/{name}/messages",
    params(
        SessionPath,
        ("Idempotency-Key" = Option<String>, Header, nullable = false,
            description = "A session takes one message with each key, however often it is sent."),
    ),
    request_body = NewMessage,
    responses(
        (status = ACCEPTED, body = Receipt, description = "The message is stored."),
        (status = OK, body = Outcome, description = "With `wait`: the session is at rest."),
    ),
)]
pub async fn send_message(
    Own(session): Own,
    headers: HeaderMap,
    Payload(new): Payload<NewMessage>,
) -> Result<Response> {
    let NewMessage {
        text,
        attachments,
        wait,
    } = new;
    let idempotency_key = extract::header(&headers, "Idempotency-Key")?.map(str::to_owned);
    let receipt = session
        .send(Message {
            text,
            attachments,
            idempotency_key,
            ..Message::default()
        })
        .await?;
    if wait {
        return Ok(Json(session.wait(&receipt).await?).into_response());
    }
    Ok((StatusCode::ACCEPTED, Json(receipt)).into_response())
}

/// What came of a command.
#[derive(Serialize, ToSchema)]
pub struct Answer {
    /// A sentence for a person.
    #[serde(flatten, with = "fields::message")]
    #[schema(value_type = fields::MessageText)]
    pub message: Text,
}

pub async fn carry_out(session: &Session, command: Command) -> Result<Json<Answer>> {
    Ok(Json(Answer {
        message: session.answer(&session.submit(&command).await?).await?,
    }))
}

/// Stop the whole tree; goals and stages stay
#[utoipa::path(post, path = "/v1/sessions/{name}/cancel", params(SessionPath), responses((status = OK, body = Answer)))]
pub async fn cancel(Own(session): Own) -> Result<Json<Answer>> {
    carry_out(&session, Command::Cancel).await
}

/// Carry on interrupted or failed work
#[utoipa::path(post, path = "/v1/sessions/{name}/resume", params(SessionPath), responses((status = OK, body = Answer)))]
pub async fn resume(Own(session): Own) -> Result<Json<Answer>> {
    carry_out(&session, Command::Resume).await
}

/// Shorten the lead's history now
#[utoipa::path(post, path = "/v1/sessions/{name}/compact", params(SessionPath), responses((status = OK, body = Answer)))]
pub async fn compact(Own(session): Own) -> Result<Json<Answer>> {
    carry_out(&session, Command::Compact).await
}
