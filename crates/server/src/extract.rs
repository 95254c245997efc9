//! The parts of a request, each refused with a [`Failure`] when it is malformed or too large.

use axum::{
    body::{Body, HttpBody},
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{HeaderMap, request::Parts},
};
use depute::{Session, User, core::text::headline, text};
use futures_util::TryStreamExt;
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use crate::{
    app::App,
    error::{ErrorCode, Failure, Result},
};

const MAX_CAUSE_CHARS: usize = 300;

/// A JSON body, whatever its `Content-Type` says.
pub struct Payload<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Payload<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        parse(&read_body(app, request.into_body(), app.config.max_body_bytes.get()).await?)
            .map(Self)
    }
}

/// A JSON body that can be left out, which gives the default.
pub struct OptionalPayload<T>(pub T);

impl<T: DeserializeOwned + Default> FromRequest<App> for OptionalPayload<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let bytes = read_body(app, request.into_body(), app.config.max_body_bytes.get()).await?;
        if matches!(bytes.trim_ascii(), b"" | b"null") {
            Ok(Self(T::default()))
        } else {
            parse(&bytes).map(Self)
        }
    }
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // Serde would also take a list of the fields' values.
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Failure::invalid(text!("http-body-not-object")));
    }
    serde_json::from_slice(bytes).map_err(|error| malformed("body", &error.to_string()))
}

pub async fn read_body(app: &App, body: Body, limit: usize) -> Result<Vec<u8>> {
    let too_large = || Failure::new(ErrorCode::TooLarge, text!("http-body-too-large", limit));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let chunks = body
        .into_data_stream()
        .map_err(|error| malformed("body", &error.to_string()));
    let whole = chunks.try_fold(Vec::new(), |mut bytes, chunk| async move {
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
        Ok(bytes)
    });
    let time_limit = app.config.body_timeout_s.duration();
    tokio::time::timeout(time_limit, whole).await.map_err(|_| {
        Failure::new(
            ErrorCode::Timeout,
            text!("http-body-timeout", seconds = time_limit.as_secs()),
        )
    })?
}

/// The parameters in the path.
pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let path = extract::Path::from_request_parts(parts, app).await;
        path.map(|path| Self(path.0))
            .map_err(|error| malformed("path", &error.body_text()))
    }
}

/// The parameters in the query.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|error| malformed("query", &error.body_text()))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct SessionPath {
    /// The caller's own name for the session: one line, in any script.
    #[param(min_length = 1, max_length = 128)]
    name: String,
}

/// The caller's session that the path names. No other user's can be named.
pub struct Own(pub Session);

impl FromRequestParts<App> for Own {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Path(SessionPath { name }) = Path::from_request_parts(parts, app).await?;
        Ok(Self(
            parts
                .extensions
                .get::<User>()
                .ok_or_else(Failure::internal)?
                .session(&name)?,
        ))
    }
}

/// A header's text, if it was sent and is not empty.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>> {
    let value = headers.get(name).filter(|value| !value.is_empty());
    let text = value
        .map(|value| str::from_utf8(value.as_bytes()))
        .transpose();
    text.map_err(|_| Failure::invalid(text!("http-header-not-utf8", name)))
}

fn malformed(part: &str, cause: &str) -> Failure {
    let cause = headline(cause, MAX_CAUSE_CHARS);
    Failure::invalid(text!("http-malformed", part, cause))
}
