//! Reads an HTTP response: either an error, or a stream of events that must keep making progress.

use std::{error::Error, pin::pin, time::Duration};

use depute_text::text;
use reqwest::{Response, header};
use tokio::time::{Instant, sleep_until, timeout};

use super::sse::SseParser;
use crate::{
    ErrorKind,
    model::OnText,
    net, rate,
    refusal::{self, Failure},
    wire::{Assembler, Draft},
};

/// Claude and GPT models send only keep-alives while they reason, which can last until their output limit.
const REASONING_STALL: Duration = Duration::from_secs(2 * 60 * 60);
/// How long to wait for the end of a body whose reply is complete, so that the connection can be used again.
const LINGER: Duration = Duration::from_millis(500);
const MAX_STREAM: usize = 128 << 20;
const MAX_ERROR_BODY: usize = 64 << 10;
const ERROR_BODY_WAIT: Duration = Duration::from_secs(5);

/// When to give up on a response.
#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    /// The longest time without any bytes.
    pub silence: Duration,
    /// The longest time with nothing but keep-alives.
    pub stall: Duration,
}

/// Feeds the events of `response` to `assembler`, which collects the reply in `draft`.
pub(super) async fn read_stream(
    response: &mut Response,
    timeouts: Timeouts,
    mut assembler: Box<dyn Assembler>,
    draft: &mut Draft,
    on_text: &mut OnText<'_>,
) -> Result<(), Failure> {
    let mut parser = SseParser::default();
    let mut received = 0;
    let mut progressed = Instant::now();
    let mut stall = timeouts.stall;
    let mut deadline = progressed + timeouts.silence.min(stall);
    // The timer is moved only when it fires, not for every chunk.
    let mut timer = pin!(sleep_until(deadline));
    let broken = loop {
        let bytes = tokio::select! {
            biased;
            chunk = response.chunk() => match chunk {
                Ok(Some(bytes)) => bytes,
                Ok(None) => break parser.finish(&mut |data| assembler.event(data, draft, on_text)).err(),
                Err(error) => break Some(transport_failure(&error)),
            },
            () = &mut timer => {
                if Instant::now() >= deadline {
                    break Some(if deadline < progressed + stall { silent(timeouts.silence) } else { stalled(stall) });
                }
                timer.as_mut().reset(deadline);
                continue;
            }
        };
        received += bytes.len();
        if received > MAX_STREAM {
            return Err(Failure::observed(
                ErrorKind::Invalid,
                text!("model-did-oversize-reply"),
            ));
        }
        let before = draft.progress;
        let was_closed = draft.closed;
        parser.feed(&bytes, &mut |data| assembler.event(data, draft, on_text))?;
        let now = Instant::now();
        if draft.progress != before {
            progressed = now;
        }
        if !draft.closed {
            let limit = if draft.is_reasoning {
                timeouts.stall.max(REASONING_STALL)
            } else {
                timeouts.stall
            };
            deadline = (now + timeouts.silence).min(progressed + limit);
            if limit < stall {
                timer.as_mut().reset(deadline);
            }
            stall = limit;
        } else if !was_closed {
            deadline = now + LINGER;
            timer.as_mut().reset(deadline);
        }
    };
    match (draft.end, broken) {
        (_, Some(failure @ Failure::Reported { .. })) | (None, Some(failure)) => Err(failure),
        (None, None) if draft.progress == 0 && !content_type(response).contains("event-stream") => {
            Err(Failure::WrongEndpoint(text!("model-did-not-stream")))
        }
        (None, None) => Err(Failure::cut()),
        (Some(_), _) => {
            assembler.finish(draft);
            Ok(())
        }
    }
}

pub(super) fn silent(silence: Duration) -> Failure {
    Failure::observed(
        ErrorKind::Transient,
        text!("model-did-fall-silent", time = format!("{silence:?}")),
    )
}

fn stalled(stall: Duration) -> Failure {
    Failure::observed(
        ErrorKind::Transient,
        text!("model-did-stall", time = format!("{stall:?}")),
    )
}

fn content_type(response: &Response) -> &str {
    response
        .headers()
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

/// Reads the failure that a response reports. There is none if it looks like the start of a stream.
pub(super) async fn read_failure(response: &mut Response) -> Option<Failure> {
    let status = response.status();
    if status.is_redirection() {
        let to = rate::text(response.headers(), "location").unwrap_or("another address");
        return Some(Failure::Redirected(to.to_owned()));
    }
    if status.is_success() && content_type(response).starts_with("text/html") {
        return Some(Failure::WrongEndpoint(text!("model-did-send-page")));
    }
    if status.is_success() && !content_type(response).starts_with("application/json") {
        return None;
    }
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_ERROR_BODY
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
    };
    // The status says enough if the rest never comes.
    timeout(ERROR_BODY_WAIT, read).await.ok();
    let body = String::from_utf8_lossy(&body).into_owned();
    Some(match status.is_success() {
        false => Failure::Reported {
            status: Some(status.as_u16()),
            body,
        },
        true if refusal::is_error_body(&body) => Failure::Reported { status: None, body },
        true => Failure::WrongEndpoint(text!("model-did-send-json")),
    })
}

pub(super) fn transport_failure(error: &reqwest::Error) -> Failure {
    if let Some(refused) = net::Refused::behind(error) {
        return Failure::WrongEndpoint(text!("model-is-not-allowed", cause = refused.text()));
    }
    // Only the root cause says anything, and the outer error would repeat the URL with its query.
    let cause = error
        .source()
        .map_or("no cause given".to_owned(), depute_core::text::root_cause);
    match error.is_connect() {
        true => Failure::Unreachable(cause),
        false => Failure::quoting(ErrorKind::Transient, text!("model-did-break-off"), &cause),
    }
}
