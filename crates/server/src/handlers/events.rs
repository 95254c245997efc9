//! A session's feed, as server-sent events.

use std::time::UNIX_EPOCH;

use axum::{
    extract::State,
    http::HeaderMap,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use depute::{
    Detail, Feed, Session, Update, text,
    view::{View, ViewUpdate},
};
use futures_util::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    app::{App, Limited, Permit},
    error::{Failure, Result},
    extract::{self, Own, Query, SessionPath},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Following {
    /// The position after which to start. `Last-Event-ID` overrides it.
    after: Option<u64>,
    /// How much to send; by default, everything.
    #[param(inline)]
    detail: Option<Detail>,
}

/// Follow a session, from its start and then live
///
/// Each event's `data` is an `Update`. Entries of the journal carry their `seq` as the event's `id`; nothing else has
/// one. An event named `closed`, whose `data` is a `Failure`, says why the stream ends.
#[utoipa::path(
    get,
    path = "/v1/sessions/{name}/events",
    params(
        SessionPath,
        Following,
        ("Last-Event-ID" = Option<u64>, Header, nullable = false, description = "The `id` of the last event received."),
    ),
    responses((status = OK, body = Update, content_type = "text/event-stream")),
)]
pub async fn follow_events(
    State(app): State<App>,
    Own(session): Own,
    Query(Following { after, detail }): Query<Following>,
    headers: HeaderMap,
) -> Result<Response> {
    let last = extract::header(&headers, "Last-Event-ID")?
        .map(str::parse)
        .transpose();
    let last = last.map_err(|_| Failure::invalid(text!("http-bad-last-event")))?;
    let permit = acquire_stream(&app, &session)?;
    let feed = session
        .follow(
            last.or(after).unwrap_or(0),
            detail.unwrap_or(Detail::Everything),
        )
        .await?;
    let events = events_of(app.clone(), feed, |update| {
        let event = match update.seq() {
            Some(seq) => Event::default().id(seq.to_string()),
            None => Event::default(),
        };
        event.data(update.event().to_string())
    });
    Ok(respond(&app, events).map(|body| permit.hold_for(body)))
}

/// An event of a session's view stream.
#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ViewEvent<'a> {
    /// The first event: the whole view. `at` is the server's time, in milliseconds since 1970.
    View { view: &'a View, at: u64 },
    /// Changes to apply to it.
    Update { update: &'a ViewUpdate },
}

/// Follow what a person sees of a session
///
/// The first event's `data` has the whole view, and each later one has changes to it. To resume, connect again. An event
/// named `closed`, whose `data` is a `Failure`, says why the stream ends.
#[utoipa::path(
    get,
    path = "/v1/sessions/{name}/view",
    params(SessionPath),
    responses((status = OK, body = ViewEvent, content_type = "text/event-stream")),
)]
pub async fn follow_view(State(app): State<App>, Own(session): Own) -> Result<Response> {
    let permit = acquire_stream(&app, &session)?;
    let feed = session.follow_with_history().await?;
    let first = data(ViewEvent::View {
        view: feed.view(),
        at: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
    });
    let updates = events_of(app.clone(), feed, |update| {
        data(ViewEvent::Update {
            update: &update.view,
        })
    });
    let events = stream::iter([first]).chain(updates);
    Ok(respond(&app, events).map(|body| permit.hold_for(body)))
}

fn acquire_stream(app: &App, session: &Session) -> Result<Permit> {
    let most = app.config.max_streams_per_user;
    app.limits
        .acquire(session.user(), Limited::EventStreams, most)
}

fn events_of(app: App, feed: Feed, event: fn(Update) -> Event) -> impl Stream<Item = Event> {
    feed.map(move |update| match update {
        Ok(update) => event(update),
        Err(error) => Event::default()
            .event("closed")
            .data(app.failure_json(error.into())),
    })
}

fn data(data: impl Serialize) -> Event {
    let event = Event::default().json_data(data);
    event.expect("views and events are plain data")
}

/// An event stream that starts at once, is never silent for long, and asks proxies not to hold it back.
pub fn respond(app: &App, events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let events = stream::iter([Event::DEFAULT_KEEP_ALIVE])
        .chain(events)
        .map(Ok::<_, std::convert::Infallible>);
    let keep_alive = KeepAlive::new().interval(app.config.keep_alive_s.duration());
    (
        [("x-accel-buffering", "no")],
        Sse::new(events).keep_alive(keep_alive),
    )
        .into_response()
}
