//! Which web pages, other than the console, a browser lets call this server.

use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, uri::Uri};
use serde::Deserialize;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

const ANY: &str = "*";
const EXPOSED: [&str; 4] = [
    "depute-session",
    "content-disposition",
    "retry-after",
    "x-should-retry",
];
const PREFLIGHT_LIFETIME: Duration = Duration::from_secs(600);

/// An origin as a browser sends it, or `*`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(HeaderValue);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let origin = if text == ANY {
            Some(text.clone())
        } else {
            as_browsers_write(&text)
        };
        let header = origin.and_then(|origin| origin.parse().ok());
        header.map(Self).ok_or_else(|| {
            format!("{text:?} is not an origin, such as \"https://chat.example.com\"")
        })
    }
}

/// In lower case, with no last slash and no default port.
fn as_browsers_write(text: &str) -> Option<String> {
    let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
    let scheme = uri.scheme_str()?;
    let host = uri.authority()?.as_str();
    let host = match scheme {
        "http" => host.strip_suffix(":80"),
        "https" => host.strip_suffix(":443"),
        _ => None,
    }
    .unwrap_or(host);
    (uri.path_and_query()? == "/" && !host.contains(['*', '@']))
        .then(|| format!("{scheme}://{host}"))
}

/// A page still needs a user's token. No cookie is ever used, so none is allowed.
pub fn layer(origins: &[Origin]) -> CorsLayer {
    let allowed = match origins.iter().any(|origin| origin.0 == ANY) {
        true => AllowOrigin::any(),
        false => AllowOrigin::list(origins.iter().map(|origin| origin.0.clone())),
    };
    CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(EXPOSED.map(HeaderName::from_static))
        .max_age(PREFLIGHT_LIFETIME)
}
