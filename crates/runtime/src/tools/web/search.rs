//! `web_search`, through SearXNG or Tavily.

use depute_core::{message::ToolSpec, text};
use depute_text::text;
use futures_util::{FutureExt, future::BoxFuture};
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde_json::json;

use super::client::{LazyClient, MAX_BODY_BYTES, explain, read_body};
use crate::{
    Config, Error, Result,
    tools::{Properties, Tool, ToolContext, ToolResult, names_of, parse, spec},
};

pub const SEARXNG_VARIABLE: &str = "SEARXNG_URL";
pub const TAVILY_VARIABLE: &str = "TAVILY_API_KEY";
const TAVILY_URL: &str = "https://api.tavily.com";
const MAX_RESULTS: usize = 10;
const SNIPPET_CHARS: usize = 600;

/// The `[web]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Section {
    searxng_url: Option<String>,
    tavily_api_key: Option<String>,
    tavily_url: Option<String>,
}

pub struct Search {
    spec: ToolSpec,
    endpoint: Url,
    /// Without one, the engine is SearXNG.
    tavily_key: Option<String>,
    client: LazyClient,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Arguments {
    query: String,
}

/// Both engines answer in this shape.
#[derive(Deserialize)]
struct Found {
    results: Vec<Hit>,
    /// SearXNG's sources that failed.
    #[serde(default)]
    unresponsive_engines: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
struct Hit {
    title: Option<String>,
    url: Option<String>,
    content: Option<String>,
}

impl Search {
    /// SearXNG wins where both are set, as it keeps queries with the operator.
    pub fn configured(config: &Config) -> Result<Option<Self>> {
        let section: Section = config.parse_table("web", &config.web)?;
        let setting = |variable, written| {
            config
                .env
                .get(variable)
                .map(|value| value.trim().to_owned())
                .or(written)
        };
        let (base, tavily_key) = match (
            setting(SEARXNG_VARIABLE, section.searxng_url),
            setting(TAVILY_VARIABLE, section.tavily_api_key),
        ) {
            (Some(url), _) => (url, None),
            (None, Some(key)) => (
                section.tavily_url.unwrap_or_else(|| TAVILY_URL.into()),
                Some(key),
            ),
            (None, None) => return Ok(None),
        };
        let mut endpoint = Url::parse(&base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Error::Config(text!("config-bad-search-url")))?;
        endpoint.set_path(&format!(
            "{}/search",
            endpoint
                .path()
                .trim_end_matches('/')
                .trim_end_matches("/search")
        ));
        let spec = spec::<Arguments>("web_search", "Search the web.");
        Ok(Some(Self {
            spec,
            endpoint,
            tavily_key,
            client: LazyClient::default(),
        }))
    }

    async fn search(&self, Arguments { query }: Arguments) -> ToolResult<String> {
        if query.trim().is_empty() {
            return Err("The query is empty.".into());
        }
        let client = self.client.get(depute_models::net::client)?;
        let mut url = self.endpoint.clone();
        let request = match &self.tavily_key {
            Some(key) => client
                .post(url)
                .bearer_auth(key)
                .json(&json!({ "query": query, "max_results": MAX_RESULTS })),
            None => {
                url.query_pairs_mut()
                    .append_pair("q", &query)
                    .append_pair("format", "json");
                client.get(url)
            }
        };
        let response = request.send().await.map_err(explain)?;
        let status = response.status();
        let body = read_body(response, MAX_BODY_BYTES).await?;
        if !status.is_success() {
            return Err(self.refusal(status, &String::from_utf8_lossy(&body)));
        }
        let found: Found = serde_json::from_slice(&body).map_err(
            |_| "The search engine's answer is not a list of results; the operator should check its address.",
        )?;
        let hits: Vec<_> = found
            .results
            .iter()
            .filter_map(Hit::describe)
            .take(MAX_RESULTS)
            .collect();
        match (hits.is_empty(), found.unresponsive_engines.len()) {
            (false, _) => Ok(hits.join("\n\n")),
            (true, 0) => Ok("Nothing was found.".into()),
            (true, failed) => Err(format!(
                "Nothing was found, but {failed} of SearXNG's sources did not answer."
            )),
        }
    }

    fn refusal(&self, status: StatusCode, body: &str) -> String {
        match &self.tavily_key {
            Some(key) => format!(
                "Tavily answered {status}: {}",
                one_line(&body.replace(key, "…"), SNIPPET_CHARS)
            ),
            None if status == StatusCode::FORBIDDEN => {
                format!(
                    "SearXNG answered {status}; the operator must add json to search.formats in its settings.yml."
                )
            }
            None => format!("SearXNG answered {status}."),
        }
    }
}

impl Hit {
    fn describe(&self) -> Option<String> {
        let line =
            |words: &Option<String>| one_line(words.as_deref().unwrap_or_default(), SNIPPET_CHARS);
        Some(
            format!(
                "{}\n{}\n{}",
                line(&self.title),
                self.url.as_ref()?,
                line(&self.content)
            )
            .trim()
            .to_owned(),
        )
    }
}

fn one_line(words: &str, chars: usize) -> String {
    text::headline(
        &words.split_whitespace().collect::<Vec<_>>().join(" "),
        chars,
    )
}

impl Tool for Search {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn argument_names(&self) -> Option<&[&str]> {
        names_of::<Arguments>()
    }

    fn properties(&self) -> Properties {
        Properties {
            sees_files: false,
            ..Properties::READ
        }
    }

    fn call<'a>(&'a self, arguments: &'a str, _: ToolContext) -> BoxFuture<'a, ToolResult> {
        async move { Ok(self.search(parse(arguments)?).await?.into()) }.boxed()
    }
}
