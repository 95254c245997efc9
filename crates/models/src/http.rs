//! One attempt at a reply, over HTTP.

use std::{collections::BTreeMap, error::Error, num::NonZero, pin::pin, time::Duration};

use futures_util::TryFutureExt;
use reqwest::{
    Client, Method, Response, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{
    BoxFuture, Completion, ConfigError, Encoded, ErrorKind, Format, Model, ModelConfig, ModelError,
    ModelInfo, ProviderConfig, Request, net, rate,
    refusal::{self, Explainer, Failure},
    sse::Splitter,
    wire::{Dialect, Draft},
};

const DEFAULT_SILENCE_S: f64 = 300.0;
/// DeepSeek may queue a request for ten minutes, sending only keep-alives.
const DEFAULT_STALL_S: f64 = 660.0;
/// Claude and GPT models send only keep-alives while they reason, which can last until their output limit.
const REASONING_STALL: Duration = Duration::from_secs(2 * 60 * 60);
/// How long to wait for the end of a body whose reply is complete, so that the connection can be used again.
const LINGER: Duration = Duration::from_millis(500);
/// A connection that breaks this soon, with no answer, was most likely closed before the request reached it.
const CLOSED_WITHIN: Duration = Duration::from_secs(1);
/// A shorter header is a version or a name, which an error may well mention.
const SHORTEST_SECRET_HEADER: usize = 12;
const MAX_STREAM: usize = 128 << 20;
const MAX_ERROR_BODY: usize = 64 << 10;
const ERROR_BODY_WAIT: Duration = Duration::from_secs(5);

/// All that is settled about a model before its client is made.
pub(crate) struct Setup {
    pub id: String,
    /// The provider's own name for the model.
    pub name: String,
    pub base_url: Url,
    pub format: Format,
    pub provider: ProviderConfig,
    pub model: ModelConfig,
    /// Whether the key goes in `Authorization`, whatever the format's own header is.
    pub is_token: bool,
    pub key_place: String,
    pub url_place: String,
}

/// A failed attempt, with what it shows of the endpoint.
pub(crate) struct Rejection {
    pub error: ModelError,
    /// The HTTP status, if that was the failure. An answer that no model's API would give counts as 404.
    pub status: Option<u16>,
}

impl From<ModelError> for Rejection {
    fn from(error: ModelError) -> Self {
        Self {
            error,
            status: None,
        }
    }
}

pub(crate) struct HttpModel {
    info: ModelInfo,
    dialect: Dialect,
    explainer: Explainer,
    client: Client,
    url: Url,
    headers: HeaderMap,
    silence: Duration,
    stall: Duration,
}

impl HttpModel {
    pub fn new(setup: Setup, client: Client) -> Result<Self, ConfigError> {
        let Setup {
            id,
            name,
            base_url,
            format,
            provider,
            model,
            is_token,
            key_place,
            url_place,
        } = setup;
        let key = provider.api_key.unwrap_or_default();
        let info = ModelInfo {
            id: id.clone(),
            context: model.context,
            images: model.images.unwrap_or(true),
            key_id: xxhash_rust::xxh3::xxh3_64(
                format!("{} {key}", base_url.as_str().trim_end_matches('/')).as_bytes(),
            ),
            max_concurrent: model.max_concurrent.map(NonZero::get),
            key_max_concurrent: provider.max_concurrent.map(NonZero::get),
        };
        if !base_url.username().is_empty() || base_url.password().is_some() {
            return Err(ConfigError(format!(
                "The base URL of {id} holds a login; take it out of {url_place}."
            )));
        }
        let dialect = Dialect::new(id.clone(), name, format, model, &base_url);
        let mut url = base_url;
        url.set_path(&dialect.wire.path(url.path().trim_end_matches('/')));
        let mut headers =
            BTreeMap::from([("content-type".to_owned(), "application/json".to_owned())]);
        let own_headers = dialect.wire.headers(if is_token { "" } else { &key });
        headers.extend(
            own_headers
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value)),
        );
        if is_token {
            headers.insert("authorization".into(), format!("Bearer {key}"));
        }
        headers.extend(
            provider
                .headers
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.clone())),
        );
        let headers = header_map(&headers).ok_or_else(|| {
            ConfigError(format!(
                "The key or a header of {id} has a character that HTTP forbids; check {key_place}."
            ))
        })?;
        let seconds = |value: Option<f64>, default| match value.unwrap_or(default) {
            value if value > 0.0 && value <= 86_400.0 => Ok(Duration::from_secs_f64(value)),
            value => Err(ConfigError(format!(
                "{id} has a timeout of {value} s; choose one above 0, up to 86400."
            ))),
        };
        let silence = seconds(provider.silence_timeout_s, DEFAULT_SILENCE_S)?;
        let stall = seconds(
            provider.stall_timeout_s,
            DEFAULT_STALL_S.max(silence.as_secs_f64()),
        )?;
        let explainer = Explainer {
            id,
            url: format!("{}{}", url.origin().ascii_serialization(), url.path()),
            secrets: provider
                .headers
                .into_values()
                .filter(|value| value.len() >= SHORTEST_SECRET_HEADER)
                .chain([key])
                .collect(),
            key_place,
            url_place,
            codes: provider.errors,
        };
        Ok(Self {
            info,
            dialect,
            explainer,
            client,
            url,
            headers,
            silence,
            stall,
        })
    }

    pub async fn attempt(
        &self,
        mut request: Request<'_>,
        on_text: &mut (dyn FnMut(&str) + Send),
    ) -> Result<Completion, Rejection> {
        let began = Instant::now();
        let mut sent = timeout(self.silence, self.send(&mut request)).await;
        // A server may close a kept-alive connection just as it is used again, which is no fault of either side.
        if began.elapsed() < CLOSED_WITHIN && matches!(&sent, Ok(Err(error)) if !error.is_connect())
        {
            sent = timeout(self.silence, self.send(&mut request)).await;
        }
        let mut response = match sent {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => return Err(self.explainer.explain(&transport(&error)).into()),
            Err(_) => return Err(self.explainer.explain(&self.silent()).into()),
        };
        let rate = rate::hints(response.headers());
        let mut draft = self.dialect.draft(&request);
        let outcome = match refusal_in(&mut response).await {
            Some(failure) => Err(failure),
            None => self.read(&mut response, &mut draft, on_text).await,
        };
        let is_partial = draft.progress > 0;
        let completion =
            outcome.and_then(|()| draft.complete(&self.dialect, &mut request, rate, on_text));
        completion.map_err(|failure| {
            let status = match failure {
                Failure::Reported { status, .. } => status,
                Failure::WrongPlace(_) => Some(404),
                Failure::Observed { .. } => None,
            };
            let error = self.judge(failure, response.headers(), request.encoded);
            Rejection {
                status,
                error: ModelError {
                    rate,
                    is_partial,
                    ..error
                },
            }
        })
    }

    fn send(
        &self,
        request: &mut Request<'_>,
    ) -> impl Future<Output = reqwest::Result<Response>> + use<> {
        let mut outgoing = reqwest::Request::new(Method::POST, self.url.clone());
        *outgoing.headers_mut() = self.headers.clone();
        self.dialect
            .wire
            .add_headers(&self.dialect, request, outgoing.headers_mut());
        *outgoing.body_mut() = Some(self.dialect.body(request));
        self.client.execute(outgoing)
    }

    fn judge(&self, failure: Failure, headers: &HeaderMap, encoded: &mut Encoded) -> ModelError {
        use ErrorKind::{Invalid, Overloaded, RateLimited, Transient};
        let error = self.explainer.explain(&failure);
        let refusal = match &failure {
            Failure::Reported { body, .. } if matches!(error.kind, Invalid | Transient) => body,
            _ => "",
        };
        let kind = match (rate::text(headers, "x-should-retry"), error.kind) {
            _ if !refusal.is_empty() && self.dialect.learn(refusal, encoded) => Transient,
            _ if encoded.has_refused_image(refusal) => ErrorKind::Image,
            _ if encoded.drop_refused_reasoning(refusal) => Transient,
            (Some("true"), Invalid) => Transient,
            (Some("false"), Transient | Overloaded | RateLimited) => Invalid,
            (_, kind) => kind,
        };
        ModelError {
            kind,
            retry_after: rate::retry_after(headers).or(error.retry_after),
            ..error
        }
    }

    async fn read(
        &self,
        response: &mut Response,
        draft: &mut Draft,
        on_text: &mut (dyn FnMut(&str) + Send),
    ) -> Result<(), Failure> {
        let mut assembler = self.dialect.wire.assembler();
        let mut splitter = Splitter::default();
        let mut received = 0;
        let mut progressed = Instant::now();
        let mut stall = self.stall;
        let mut deadline = progressed + self.silence.min(stall);
        // The timer is moved only when it fires, not for every chunk.
        let mut alarm = pin!(sleep_until(deadline));
        let broken = loop {
            let bytes = tokio::select! {
                biased;
                chunk = response.chunk() => match chunk {
                    Ok(Some(bytes)) => bytes,
                    Ok(None) => break splitter.finish(&mut |data| assembler.event(data, draft, on_text)).err(),
                    Err(error) => break Some(transport(&error)),
                },
                () = &mut alarm => {
                    if Instant::now() >= deadline {
                        break Some(if deadline < progressed + stall { self.silent() } else { stalled(stall) });
                    }
                    alarm.as_mut().reset(deadline);
                    continue;
                }
            };
            received += bytes.len();
            if received > MAX_STREAM {
                return Err(Failure::own(
                    ErrorKind::Invalid,
                    "sent a reply of more than 128 MiB",
                ));
            }
            let before = draft.progress;
            let was_closed = draft.closed;
            splitter.feed(&bytes, &mut |data| assembler.event(data, draft, on_text))?;
            let now = Instant::now();
            if draft.progress != before {
                progressed = now;
            }
            if !draft.closed {
                let limit = if draft.is_reasoning {
                    self.stall.max(REASONING_STALL)
                } else {
                    self.stall
                };
                deadline = (now + self.silence).min(progressed + limit);
                if limit < stall {
                    alarm.as_mut().reset(deadline);
                }
                stall = limit;
            } else if !was_closed {
                deadline = now + LINGER;
                alarm.as_mut().reset(deadline);
            }
        };
        match (draft.end, broken) {
            (_, Some(failure @ Failure::Reported { .. })) | (None, Some(failure)) => Err(failure),
            (None, None)
                if draft.progress == 0 && !content_type(response).contains("event-stream") =>
            {
                Err(Failure::WrongPlace(
                    "did not answer with a stream of events".into(),
                ))
            }
            (None, None) => Err(Failure::cut()),
            (Some(_), _) => {
                assembler.finish(draft);
                Ok(())
            }
        }
    }

    fn silent(&self) -> Failure {
        Failure::own(
            ErrorKind::Transient,
            format!("sent nothing for {:?}", self.silence),
        )
    }
}

fn stalled(stall: Duration) -> Failure {
    Failure::own(
        ErrorKind::Transient,
        format!("made no progress for {stall:?}"),
    )
}

impl Model for HttpModel {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn complete<'a>(
        &'a self,
        request: Request<'a>,
        on_text: &'a mut (dyn FnMut(&str) + Send),
    ) -> BoxFuture<'a, Result<Completion, ModelError>> {
        Box::pin(
            self.attempt(request, on_text)
                .map_err(|rejection| rejection.error),
        )
    }
}

fn header_map(headers: &BTreeMap<String, String>) -> Option<HeaderMap> {
    let header = |(name, value): (&String, &String)| {
        let mut value = HeaderValue::from_str(value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::from_bytes(name.as_bytes()).ok()?, value))
    };
    headers.iter().map(header).collect()
}

fn content_type(response: &Response) -> &str {
    response
        .headers()
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

/// The failure that a response stands for, unless it looks like the start of a stream.
async fn refusal_in(response: &mut Response) -> Option<Failure> {
    let status = response.status();
    if status.is_redirection() {
        let to = rate::text(response.headers(), "location").unwrap_or("another address");
        return Some(Failure::WrongPlace(format!("redirects to {to}")));
    }
    if status.is_success() && content_type(response).starts_with("text/html") {
        return Some(Failure::WrongPlace(
            "answered with a web page instead of a model's reply".into(),
        ));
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
        true if refusal::is_complaint(&body) => Failure::Reported { status: None, body },
        true => {
            Failure::WrongPlace("answered with plain JSON instead of a stream of events".into())
        }
    })
}

fn transport(error: &reqwest::Error) -> Failure {
    if let Some(refused) = net::Refused::behind(error) {
        return Failure::WrongPlace(format!("is not allowed ({refused})"));
    }
    // Only the root cause says anything, and the outer error would repeat the URL with its query.
    let cause = error
        .source()
        .map_or("no cause given".to_owned(), depute_core::text::root_cause);
    match error.is_connect() {
        true => Failure::own(ErrorKind::Unreachable, cause),
        false => Failure::own(
            ErrorKind::Transient,
            format!("broke off its reply ({cause})"),
        ),
    }
}
