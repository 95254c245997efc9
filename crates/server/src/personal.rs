//! A server for one person at their own machine.

use std::net::IpAddr;

use axum::{
    extract::{Request, State},
    http::{header, uri::Authority},
    middleware::Next,
    response::Response,
};
use depute::{User, sha256};

use crate::{
    App,
    error::{Failure, Result},
};

/// The only user that such a server lets in.
pub struct Person {
    user: User,
    token_hash: String,
}

impl Person {
    pub fn new(user: User, token: &str) -> Self {
        Self {
            user,
            token_hash: sha256(token),
        }
    }

    pub fn user(&self) -> &User {
        &self.user
    }

    pub fn authenticate(&self, token: &str) -> Option<User> {
        (sha256(token) == self.token_hash).then(|| self.user.clone())
    }
}

/// A web page can point its own name at loopback, and would then count as this server's origin.
pub async fn refuse_foreign_hosts(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let host = request.headers().get(header::HOST);
    if app.person.is_some() && !host.is_some_and(|host| is_loopback(host.as_bytes())) {
        return Err(Failure::invalid(
            "This console answers only to localhost; use the address that it printed.",
        ));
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
