//! `web_fetch` and `web_search`.

mod client;
mod document;
mod fetch;
mod page;
mod search;

use std::sync::Arc;

use super::Tool;
use crate::{Config, Result};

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
