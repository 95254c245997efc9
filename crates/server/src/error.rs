//! Every error is JSON with a stable code for its kind, a sentence, and that sentence's code and arguments.

use axum::{
    Extension,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use depute::{Error, Text, fields, text};
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The body of every error.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Failure {
    #[schema(inline)]
    error: Cause,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
struct Cause {
    code: ErrorCode,
    /// The cause and the cure, for a person.
    #[serde(flatten, with = "fields::message")]
    #[schema(value_type = fields::MessageText)]
    message: Text,
}

/// What kind of error it is. Each has one HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    Invalid,
    Unauthorized,
    NotFound,
    MethodNotAllowed,
    Timeout,
    Refused,
    TooLarge,
    Busy,
    Internal,
    Failed,
    Misconfigured,
    Unavailable,
}

impl ErrorCode {
    fn status(self) -> StatusCode {
        match self {
            Self::Invalid => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::Timeout => StatusCode::REQUEST_TIMEOUT,
            Self::Refused => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Busy => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Failed => StatusCode::BAD_GATEWAY,
            Self::Misconfigured | Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl Failure {
    pub fn new(code: ErrorCode, message: Text) -> Self {
        let error = Cause { code, message };
        Self { error }
    }

    pub fn invalid(message: Text) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn internal() -> Self {
        Self::new(ErrorCode::Internal, text!("http-internal"))
    }

    pub fn reword(self, reword: impl FnOnce(&Text) -> Text) -> Self {
        Self::new(self.error.code, reword(&self.error.message))
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Config(_) => ErrorCode::Misconfigured,
            Error::Invalid(_) => ErrorCode::Invalid,
            Error::NotFound(_) => ErrorCode::NotFound,
            Error::Refused(_) => ErrorCode::Refused,
            Error::TooLarge(_) => ErrorCode::TooLarge,
            Error::Busy(_) => ErrorCode::Busy,
            Error::Failed(_) => ErrorCode::Failed,
            Error::Unavailable(_) => ErrorCode::Unavailable,
        };
        Self::new(code, error.text().clone())
    }
}

/// The response has no body yet. It carries the failure to the router's outermost layer, which knows who is calling.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Cause { code, message } = &self.error;
        if matches!(code, ErrorCode::Misconfigured | ErrorCode::Unavailable) {
            tracing::warn!(error = %message, "a request cannot be served");
        }
        let advice = match code {
            ErrorCode::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            ErrorCode::Busy | ErrorCode::Unavailable => Some((header::RETRY_AFTER, "1")),
            // OpenAI's SDKs would otherwise have the whole work done twice more.
            ErrorCode::Failed => Some((header::HeaderName::from_static("x-should-retry"), "false")),
            _ => None,
        };
        let json = [(header::CONTENT_TYPE, "application/json")];
        let mut response = (code.status(), json, Extension(self)).into_response();
        response
            .headers_mut()
            .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
