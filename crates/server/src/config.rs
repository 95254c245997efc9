//! The `[server]` table of `config.toml`.

use std::{
    num::{NonZeroU32, NonZeroUsize},
    time::Duration,
};

use axum::http::Uri;
use depute::{Error, Result, Runtime, Text, text};
use serde::Deserialize;

use crate::cors::Origin;

const MIN_METRICS_TOKEN_BYTES: usize = 16;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub listen: String,
    pub metrics_token: Option<String>,
    pub public_url: Option<String>,
    pub allowed_origins: Vec<Origin>,
    pub trusted_front_ends: Vec<String>,
    pub max_connections: NonZeroUsize,
    pub max_requests_per_user: NonZeroUsize,
    pub max_streams_per_user: NonZeroUsize,
    pub max_uploads_per_user: NonZeroUsize,
    pub max_body_bytes: NonZeroUsize,
    pub max_chat_bytes: NonZeroUsize,
    pub max_file_bytes: NonZeroUsize,
    pub header_timeout_s: Seconds,
    pub body_timeout_s: Seconds,
    pub keep_alive_s: Seconds,
    pub link_lifetime_s: Seconds,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Seconds(NonZeroU32);

impl Seconds {
    pub fn duration(self) -> Duration {
        Duration::from_secs(self.0.get().into())
    }
}

impl Default for ServerConfig {
    fn default() -> Self {
        let count = |count| NonZeroUsize::new(count).expect("no default is 0");
        let seconds = |seconds| Seconds(NonZeroU32::new(seconds).expect("no default is 0"));
        Self {
            listen: "127.0.0.1:7420".into(),
            metrics_token: None,
            public_url: None,
            allowed_origins: Vec::new(),
            trusted_front_ends: Vec::new(),
            max_connections: count(4096),
            max_requests_per_user: count(256),
            max_streams_per_user: count(64),
            max_uploads_per_user: count(20),
            max_body_bytes: count(8 << 20),
            max_chat_bytes: count(128 << 20),
            max_file_bytes: count(32 << 20),
            header_timeout_s: seconds(30),
            body_timeout_s: seconds(120),
            keep_alive_s: seconds(15),
            link_lifetime_s: seconds(7 * 24 * 3600),
        }
    }
}

impl ServerConfig {
    pub fn of(runtime: &Runtime) -> Result<Self> {
        let config: Self = runtime.config().table("server")?;
        let broken = |cause: Text| {
            let cause = text!("config-in-table", name = "server", cause);
            Error::Config(text!("config-broken", file = runtime.config().file, cause))
        };
        if config
            .metrics_token
            .as_ref()
            .is_some_and(|token| token.len() < MIN_METRICS_TOKEN_BYTES)
        {
            return Err(broken(text!(
                "config-short-metrics-token",
                least = MIN_METRICS_TOKEN_BYTES
            )));
        }
        if config
            .public_url
            .as_deref()
            .is_some_and(|url| !is_base_url(url))
        {
            return Err(broken(text!("config-bad-public-url")));
        }
        Ok(config)
    }
}

/// Whether a path can be added to it, and the whole put in a Markdown link.
fn is_base_url(url: &str) -> bool {
    let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    url.parse().is_ok_and(is_web) && !url.contains(['?', '#', '@', '(', ')'])
}
