//! Finding out who is calling, and refusing those who may not.

use std::{net::IpAddr, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{Request, State},
    http::{HeaderMap, header, uri::Authority},
    middleware::Next,
    response::Response,
};
use depute::{User, text};
use futures_util::{FutureExt, StreamExt};

use crate::{
    app::{App, Limited},
    error::{ErrorCode, Failure, Result},
    forwarded,
};

/// How often an open request's token is checked again.
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Lets in a request with a user's token, and ends it if the token stops being theirs.
pub async fn require_token(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let token = bearer(request.headers())
        .ok_or_else(unauthorized)?
        .to_owned();
    let mut user = authenticate(&app, &token).await?.ok_or_else(unauthorized)?;
    if request.uri().path() == forwarded::CHAT_PATH {
        user = forwarded::user(&app, user, request.headers()).await?;
    }
    let permit = app
        .limits
        .acquire(&user, Limited::Requests, app.config.max_requests_per_user)?;
    request.extensions_mut().insert(user.clone());
    let mut revoked = until_revoked(app, token).boxed();
    let mut response = tokio::select! {
        response = next.run(request) => response,
        () = &mut revoked => return Err(unauthorized()),
    };
    response.extensions_mut().insert(user);
    Ok(response.map(|body| match body.size_hint().exact() {
        Some(_) => body,
        None => permit.hold_for(Body::from_stream(
            body.into_data_stream().take_until(revoked),
        )),
    }))
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

async fn authenticate(app: &App, token: &str) -> depute::Result<Option<User>> {
    match &app.person {
        Some(person) => Ok(person.authenticate(token)),
        None => app.runtime.authenticate(token).await,
    }
}

async fn until_revoked(app: App, token: String) {
    loop {
        tokio::time::sleep(TOKEN_CHECK_INTERVAL).await;
        if let Ok(None) = authenticate(&app, &token).await {
            return;
        }
    }
}

fn unauthorized() -> Failure {
    Failure::new(ErrorCode::Unauthorized, text!("http-unknown-token"))
}

/// Guards a personal server against DNS rebinding: a web page can point its own name at loopback, and would then count
/// as this server's origin.
pub async fn refuse_foreign_hosts(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let host = request.headers().get(header::HOST);
    if app.person.is_some() && !host.is_some_and(|host| is_loopback(host.as_bytes())) {
        return Err(Failure::invalid(text!("http-foreign-host")));
    }
    Ok(next.run(request).await)
}

/// Whether `HOST` or `HOST:PORT` names this machine alone. No name is looked up.
pub fn is_loopback(address: &[u8]) -> bool {
    Authority::try_from(address).is_ok_and(|address| {
        let host = address.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}
