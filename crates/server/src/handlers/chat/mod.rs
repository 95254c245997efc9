//! OpenAI's Chat Completions, for existing clients.

mod relay;
mod tasks;
mod wire;

use std::{convert::Infallible, num::NonZeroUsize};

use axum::{
    Extension, Json,
    body::{Body, HttpBody},
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response, sse::Event},
};
use depute::{User, core::message::Usage};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::{sync::mpsc::Receiver, time::timeout};

use self::{
    relay::Piece,
    wire::{ChatChunk, ChatCompletion, ChatRequest, Envelope, ListedModel, ModelList},
};
use super::{events, links};
use crate::{
    app::{App, Limited, Permit},
    error::{Failure, Result},
    extract,
    forwarded::CHAT_PATH,
    threads::History,
};

/// Each is held in memory until its message is stored.
const MAX_LARGE_REQUESTS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// List the one model, `depute`, that stands for your lead
#[utoipa::path(get, path = "/v1/models", responses((status = OK, body = ModelList)))]
pub async fn list_models() -> Json<ModelList> {
    Json(ModelList::new())
}

/// Get that model
#[utoipa::path(get, path = "/v1/models/depute", responses((status = OK, body = ListedModel)))]
pub async fn get_model() -> Json<ListedModel> {
    Json(wire::LEAD)
}

/// Talk to your lead as if it were a model
///
/// The answer is the lead's replies until the work is at rest. A history that ends as an earlier answer left it goes
/// on in the same session, which the header `Depute-Session` names. Hanging up cancels the work. Open WebUI's requests for a
/// title and the like, and any with the header `Depute-Task`, get one model call with no tool and no session.
#[utoipa::path(
    post,
    path = CHAT_PATH,
    request_body = ChatRequest,
    responses((status = OK, content((ChatCompletion = "application/json"), (ChatChunk = "text/event-stream")))),
)]
pub async fn create_chat_completion(
    State(app): State<App>,
    Extension(user): Extension<User>,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse> {
    let _permit = acquire_if_large(&app, &user, &body)?;
    let bytes = extract::read_body(&app, body, app.config.max_chat_bytes.get()).await?;
    // Reading and hashing many photos would hold up other requests.
    let read = tokio::task::spawn_blocking(move || {
        let mut request: ChatRequest = extract::parse(&bytes)?;
        History::new(std::mem::take(&mut request.messages)).map(|history| (request, history))
    });
    let (request, history) = read.await.map_err(|_| Failure::internal())??;
    let live = request.stream == Some(true);
    let (session, pieces) = if tasks::is_task(&headers, &history) {
        (None, tasks::start(user, &history))
    } else {
        let client = relay::Client {
            live,
            base_url: links::base_url(&app, &headers),
        };
        let (session, pieces) = relay::start(app.clone(), user, history, client).await?;
        (Some([("depute-session", session)]), pieces)
    };
    let response = match live {
        true => events::respond(&app, chunks(app.clone(), pieces, request.wants_usage())),
        false => whole(app, pieces).await,
    };
    Ok((session, response))
}

/// A client sends all of a chat's photos with every message, so its body may be far larger than any other.
fn acquire_if_large(app: &App, user: &User, body: &Body) -> Result<Option<Permit>> {
    let is_small = body
        .size_hint()
        .upper()
        .is_some_and(|bytes| bytes <= app.config.max_body_bytes.get() as u64);
    (!is_small)
        .then(|| {
            app.limits
                .acquire(user, Limited::LargeChatRequests, MAX_LARGE_REQUESTS)
        })
        .transpose()
}

fn chunks(
    app: App,
    mut pieces: Receiver<Piece>,
    with_usage: bool,
) -> impl stream::Stream<Item = Event> {
    let envelope = Envelope::new();
    let opening = envelope.opening();
    let data = move |piece| match piece {
        Piece::Text(text) => vec![envelope.text(text)],
        Piece::End(Ok(usage)) => {
            let usage = with_usage.then(|| envelope.usage(usage));
            [Some(envelope.closing()), usage, Some("[DONE]".into())]
                .into_iter()
                .flatten()
                .collect()
        }
        Piece::End(Err(failure)) => vec![app.failure_json(failure)],
    };
    let rest = stream::poll_fn(move |context| pieces.poll_recv(context))
        .map(data)
        .flat_map(stream::iter);
    stream::iter([opening])
        .chain(rest)
        .map(|data| Event::default().data(data))
}

/// A quick answer has its true status. A slow one is a 200 whose JSON comes after white space, so that no proxy or
/// client gives up on it.
async fn whole(app: App, pieces: Receiver<Piece>) -> Response {
    let interval = app.config.keep_alive_s.duration();
    let mut completion = collect(pieces)
        .map(|whole| whole.map(|(text, usage)| Envelope::new().whole(text, usage)))
        .boxed();
    if let Ok(completion) = timeout(interval, &mut completion).await {
        return completion.map(Json).into_response();
    }
    let rest = stream::unfold(Some((app, completion)), move |waiting| async move {
        let (app, mut completion) = waiting?;
        Some(match timeout(interval, &mut completion).await {
            Ok(Ok(completion)) => (serde_json::json!(completion).to_string(), None),
            Ok(Err(failure)) => (app.failure_json(failure), None),
            Err(_) => ("\n".into(), Some((app, completion))),
        })
    });
    let body = Body::from_stream(
        stream::iter(["\n".into()])
            .chain(rest)
            .map(Ok::<_, Infallible>),
    );
    (
        [
            (header::CONTENT_TYPE.as_str(), "application/json"),
            ("x-accel-buffering", "no"),
        ],
        body,
    )
        .into_response()
}

async fn collect(mut pieces: Receiver<Piece>) -> Result<(String, Usage)> {
    let mut whole = String::new();
    loop {
        match pieces.recv().await.ok_or_else(Failure::internal)? {
            Piece::Text(text) => whole += &text,
            Piece::End(usage) => return Ok((whole, usage?)),
        }
    }
}
