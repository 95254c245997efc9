//! Links to sent files, for a browser that has no token.
//!
//! A link is sealed with the server's key. It shows nothing of what it leads to, and opens that one file only.

use std::time::{Duration, UNIX_EPOCH};

use axum::{
    extract::State,
    http::{HeaderMap, header, uri::Authority},
    response::IntoResponse,
};
use depute::{Detail, Session, text, view::ItemKind};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::files::{self, FileContent};
use crate::{
    app::{App, Limited},
    error::{ErrorCode, Failure, Result},
    extract::Path,
};

const PURPOSE: &str = "link";

#[derive(Serialize, Deserialize)]
struct Link {
    user: String,
    /// Tells the user from a later one of the same name.
    user_id: String,
    session: String,
    /// Tells the session from a later one of the same name.
    created_at: u64,
    /// Of the `file_sent` entry.
    seq: u64,
    expires_s: u64,
}

/// The address at which the caller's browser reaches this server.
pub fn base_url(app: &App, headers: &HeaderMap) -> String {
    if let Some(url) = &app.config.public_url {
        return url.trim_end_matches('/').into();
    }
    let is_plain = |host: &Authority| {
        host.as_str()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c))
    };
    let host = headers
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok())
        .filter(is_plain);
    let scheme = if headers
        .get("x-forwarded-proto")
        .is_some_and(|scheme| scheme == "https")
    {
        "https"
    } else {
        "http"
    };
    host.map(|host| format!("{scheme}://{host}"))
        .unwrap_or_default()
}

/// The path of a link to the file that the entry `seq` of this session sent.
pub async fn path(app: &App, session: &Session, seq: u64) -> Result<String> {
    let link = Link {
        user: session.user().name().into(),
        user_id: session.user().id().await?,
        session: session.name().into(),
        created_at: session.summary().await?.ok_or_else(gone)?.created_at,
        seq,
        expires_s: (now() + app.config.link_lifetime_s.duration()).as_secs(),
    };
    Ok(format!(
        "/links/{}",
        app.runtime
            .seal(PURPOSE, &serde_json::json!(link).to_string())?
    ))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct LinkPath {
    /// From an answer of `/v1/chat/completions`.
    link: String,
}

/// Download a sent file by its link, with no token
#[utoipa::path(
    get,
    path = "/links/{link}",
    params(LinkPath),
    security(()),
    responses((status = OK, body = FileContent, content_type = "application/octet-stream")),
)]
pub async fn follow_link(
    State(app): State<App>,
    Path(wanted): Path<LinkPath>,
) -> Result<impl IntoResponse> {
    let link = app
        .runtime
        .unseal(PURPOSE, &wanted.link)
        .and_then(|json| serde_json::from_slice::<Link>(&json).ok());
    let link = link
        .filter(|link| now().as_secs() < link.expires_s)
        .ok_or_else(gone)?;
    let session = find(&app, &link)
        .await
        .map_err(hide_names)?
        .ok_or_else(gone)?;
    let permit = app.limits.acquire(
        session.user(),
        Limited::LinkDownloads,
        app.config.max_streams_per_user,
    )?;
    let mut feed = session.follow(link.seq - 1, Detail::Replies).await?;
    let update = feed.recv().await?;
    let Some(ItemKind::File { download, .. }) = update.view.said().next() else {
        return Err(gone());
    };
    let (file, path) = session
        .user()
        .open_file(download)
        .await
        .map_err(hide_names)?;
    Ok(files::as_download(file, &path)?.map(|body| permit.hold_for(body)))
}

async fn find(app: &App, link: &Link) -> depute::Result<Option<Session>> {
    let user = match &app.person {
        Some(person) => person.user().clone(),
        None => app.runtime.user(&link.user).await?,
    };
    let session = user.session(&link.session)?;
    let is_same_user = user.name() == link.user && user.id().await? == link.user_id;
    let is_same_session = session
        .summary()
        .await?
        .is_some_and(|summary| summary.created_at == link.created_at);
    Ok((is_same_user && is_same_session).then_some(session))
}

/// Anyone may follow a link, so an error must not name its user, session or file.
fn hide_names(error: depute::Error) -> Failure {
    if matches!(error, depute::Error::NotFound(_)) {
        gone()
    } else {
        error.into()
    }
}

fn gone() -> Failure {
    Failure::new(ErrorCode::NotFound, text!("http-link-gone"))
}

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
