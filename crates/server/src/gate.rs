//! Who is calling, and whether they have room for one more request.

use std::{collections::HashMap, num::NonZeroUsize, sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{Request, State},
    http::{HeaderMap, header},
    middleware::Next,
    response::Response,
};
use depute::User;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;

use crate::{
    App, chat,
    error::{ErrorCode, Failure, Result},
    forwarded,
};

/// How often an open request's token is checked again.
const RECHECK: Duration = Duration::from_secs(2);

/// Lets in a request with a user's token, and ends it if the token stops being theirs.
pub async fn admit(State(app): State<App>, mut request: Request, next: Next) -> Result<Response> {
    let token = bearer(request.headers())
        .ok_or_else(unauthorized)?
        .to_owned();
    let mut user = authenticate(&app, &token).await?.ok_or_else(unauthorized)?;
    if request.uri().path() == chat::PATH {
        user = forwarded::user(&app, user, request.headers()).await?;
    }
    let seat = app
        .seats
        .take(&user, "requests", app.config.max_requests_per_user)?;
    request.extensions_mut().insert(user.clone());
    let mut revoked = revoked(app, token).boxed();
    let mut response = tokio::select! {
        response = next.run(request) => response,
        () = &mut revoked => return Err(unauthorized()),
    };
    response.extensions_mut().insert(user);
    Ok(response.map(|body| match body.size_hint().exact() {
        Some(_) => body,
        None => seat.hold_for(Body::from_stream(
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

async fn revoked(app: App, token: String) {
    loop {
        tokio::time::sleep(RECHECK).await;
        if let Ok(None) = authenticate(&app, &token).await {
            return;
        }
    }
}

fn unauthorized() -> Failure {
    let cure = "send `Authorization: Bearer TOKEN`, with a token from this server's operator";
    Failure::new(
        ErrorCode::Unauthorized,
        format!("The token is missing or unknown; {cure}."),
    )
}

/// A user's name, and what is counted.
type Tally = (String, &'static str);

/// How many of each kind of thing each user has open.
#[derive(Clone, Default)]
pub struct Seats(Arc<Mutex<HashMap<Tally, usize>>>);

/// One of those things. Dropping it makes room.
pub struct Seat(Seats, Tally);

impl Seats {
    pub fn take(&self, user: &User, kind: &'static str, limit: NonZeroUsize) -> Result<Seat> {
        let tally = (user.name().to_owned(), kind);
        let mut seats = self.0.lock();
        let taken = seats.entry(tally.clone()).or_default();
        if *taken >= limit.get() {
            return Err(Failure::new(
                ErrorCode::Busy,
                format!("You have {limit} {kind} open; let one end first."),
            ));
        }
        *taken += 1;
        Ok(Seat(self.clone(), tally))
    }
}

impl Seat {
    /// Keeps the seat until the body has been sent or abandoned.
    pub fn hold_for(self, body: Body) -> Body {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _held = &self;
        }))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if let Some(taken) = self.0.0.lock().get_mut(&self.1) {
            *taken -= 1;
        }
    }
}
