//! `web_fetch` and `web_search`.

mod fetch;
mod page;
mod search;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use depute_models::net::Refused;
use reqwest::{Client, ClientBuilder, Response};

use super::{Tool, ToolResult};
use crate::{Config, Result};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 5 << 20;

/// Adds `web_fetch`, `web_search` if an engine is configured, and the variables that commands must not get.
pub(crate) fn add(
    config: &Config,
    tools: &mut Vec<Arc<dyn Tool>>,
    secret_env: &mut Vec<String>,
) -> Result<()> {
    let fetch: Arc<dyn Tool> = Arc::new(fetch::Fetch::new(config.allow_private_urls));
    let search =
        search::Search::configured(config)?.map(|search| Arc::new(search) as Arc<dyn Tool>);
    for ours in [fetch].into_iter().chain(search) {
        if tools
            .iter()
            .all(|tool| tool.spec().name != ours.spec().name)
        {
            tools.insert(0, ours);
        }
    }
    secret_env.extend([search::SEARXNG_VARIABLE, search::TAVILY_VARIABLE].map(Into::into));
    Ok(())
}

/// A client that costs nothing until the first call.
#[derive(Default)]
struct LazyClient(OnceLock<ToolResult<Client>>);

impl LazyClient {
    fn get(&self, builder: impl FnOnce() -> ClientBuilder) -> ToolResult<&Client> {
        self.0
            .get_or_init(|| builder().timeout(TIMEOUT).build().map_err(explain))
            .as_ref()
            .map_err(Clone::clone)
    }
}

async fn read_body(mut response: Response) -> ToolResult<Vec<u8>> {
    let too_large = || {
        format!(
            "The answer is over the limit of {} MiB.",
            MAX_BODY_BYTES >> 20
        )
    };
    if response
        .content_length()
        .is_some_and(|length| length > MAX_BODY_BYTES as u64)
    {
        return Err(too_large());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
    }
    Ok(body)
}

/// Leaves out the address, which for a search engine may hold a password.
fn explain(error: reqwest::Error) -> String {
    match Refused::behind(&error) {
        Some(refused) => refused.to_string(),
        None if error.is_timeout() => "The server took too long to answer.".into(),
        None => format!(
            "The request failed: {}.",
            depute_core::text::root_cause(&error.without_url())
        ),
    }
}
