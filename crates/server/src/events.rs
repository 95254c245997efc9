//! A session's feed, as server-sent events.

use axum::{
    extract::State,
    http::HeaderMap,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use depute::{Detail, Feed, Update};
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    App,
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
    let last = last.map_err(|_| {
        Failure::invalid("Last-Event-ID must be the id of an event, which is a number.")
    })?;
    let seat = app.seats.take(
        session.user(),
        "event streams",
        app.config.max_streams_per_user,
    )?;
    let feed = session
        .follow(
            last.or(after).unwrap_or(0),
            detail.unwrap_or(Detail::Everything),
        )
        .await?;
    Ok(respond(&app, stream::unfold(Some(feed), next_event)).map(|body| seat.hold_for(body)))
}

async fn next_event(feed: Option<Feed>) -> Option<(Event, Option<Feed>)> {
    let mut feed = feed?;
    let update = match feed.next().await {
        Ok(update) => update,
        Err(error) => {
            return Some((
                Event::default()
                    .event("closed")
                    .data(Failure::from(error).to_json()),
                None,
            ));
        }
    };
    let event = match &update {
        Update::Entry(entry) => Event::default().id(entry.seq.to_string()),
        _ => Event::default(),
    };
    Some((
        event.json_data(update).expect("an update is plain data"),
        Some(feed),
    ))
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
