//! The HTTP client of the web tools, with its limits.

use std::{sync::OnceLock, time::Duration};

use depute_models::net::Refused;
use reqwest::{Client, ClientBuilder, Response};

use crate::tools::ToolResult;

const TIMEOUT: Duration = Duration::from_secs(30);
pub const MAX_BODY_BYTES: usize = 5 << 20;

/// A client that costs nothing until the first call.
#[derive(Default)]
pub struct LazyClient(OnceLock<ToolResult<Client>>);

impl LazyClient {
    pub fn get(&self, builder: impl FnOnce() -> ClientBuilder) -> ToolResult<&Client> {
        self.0
            .get_or_init(|| builder().timeout(TIMEOUT).build().map_err(explain))
            .as_ref()
            .map_err(Clone::clone)
    }
}

pub async fn read_body(mut response: Response, limit: usize) -> ToolResult<Vec<u8>> {
    let too_large = || format!("The answer is over the limit of {} MiB.", limit >> 20);
    if response
        .content_length()
        .is_some_and(|length| length > limit as u64)
    {
        return Err(too_large());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(too_large());
        }
    }
    Ok(body)
}

/// Leaves out the address, which for a search engine may hold a password.
pub fn explain(error: reqwest::Error) -> String {
    match Refused::behind(&error) {
        Some(refused) => refused.to_string(),
        None if error.is_timeout() => "The server took too long to answer.".into(),
        None => format!(
            "The request failed: {}.",
            depute_core::text::root_cause(&error.without_url())
        ),
    }
}
