//! One attempt at a reply, over HTTP.

use std::time::Duration;

use reqwest::{Client, Method, Response, Url, header::HeaderMap};
use tokio::time::{Instant, timeout};

use super::response::{Timeouts, read_failure, read_stream, silent, transport_failure};
use crate::{
    Completion, Encoded, ErrorKind, Model, ModelError, ModelInfo, Request,
    model::OnText,
    rate,
    refusal::{Explainer, Failure},
    wire::Dialect,
};

/// A connection that breaks this soon, with no answer, was most likely closed before the request reached it.
const CLOSED_WITHIN: Duration = Duration::from_secs(1);

/// A failed attempt. Its status tells whether the endpoint may not exist.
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
    pub(super) info: ModelInfo,
    pub(super) dialect: Dialect,
    pub(super) explainer: Explainer,
    pub(super) client: Client,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) timeouts: Timeouts,
}

impl HttpModel {
    pub async fn attempt(
        &self,
        mut request: Request<'_>,
        on_text: &mut OnText<'_>,
    ) -> Result<Completion, Rejection> {
        let silence = self.timeouts.silence;
        let began = Instant::now();
        let mut sent = timeout(silence, self.send(&mut request)).await;
        // A server may close a kept-alive connection just as it is used again, which is no fault of either side.
        if began.elapsed() < CLOSED_WITHIN && matches!(&sent, Ok(Err(error)) if !error.is_connect())
        {
            sent = timeout(silence, self.send(&mut request)).await;
        }
        let mut response = match sent {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => {
                return Err(self.explainer.explain(&transport_failure(&error)).into());
            }
            Err(_) => return Err(self.explainer.explain(&silent(silence)).into()),
        };
        let rate = rate::hints(response.headers());
        let mut draft = self.dialect.draft(&request);
        let outcome = match read_failure(&mut response).await {
            Some(failure) => Err(failure),
            None => {
                let assembler = self.dialect.wire.assembler();
                read_stream(&mut response, self.timeouts, assembler, &mut draft, on_text).await
            }
        };
        let is_partial = draft.progress > 0;
        let completion =
            outcome.and_then(|()| draft.complete(&self.dialect, &mut request, rate, on_text));
        completion.map_err(|failure| {
            let status = match failure {
                Failure::Reported { status, .. } => status,
                Failure::WrongEndpoint(_) | Failure::Redirected(_) => Some(404),
                Failure::Observed { .. } | Failure::Unreachable(_) => None,
            };
            let error = self.classify(failure, response.headers(), request.encoded);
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
            .add_headers(&self.dialect.model, request, outgoing.headers_mut());
        *outgoing.body_mut() = Some(self.dialect.body(request));
        self.client.execute(outgoing)
    }

    /// Decides what kind of error a failure is. If it teaches us how to fix the request, it is worth a retry.
    fn classify(&self, failure: Failure, headers: &HeaderMap, encoded: &mut Encoded) -> ModelError {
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
}

impl Model for HttpModel {
    fn info(&self) -> ModelInfo {
        self.info.clone()
    }

    async fn complete(
        &self,
        request: Request<'_>,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Completion, ModelError> {
        let outcome = self.attempt(request, &mut on_text).await;
        outcome.map_err(|rejection| rejection.error)
    }
}
