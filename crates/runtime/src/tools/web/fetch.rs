//! `web_fetch`.

use depute_core::{message::ToolSpec, text};
use depute_models::net::Guard;
use futures_util::{FutureExt, future::BoxFuture};
use reqwest::{
    Url,
    header::{ACCEPT, CONTENT_TYPE},
};
use serde::{Deserialize, de::IgnoredAny};
use tokio::sync::Semaphore;

use super::{
    client::{LazyClient, MAX_BODY_BYTES, explain, read_body},
    document, page,
};
use crate::{
    support::threads::blocking,
    tools::{Properties, Tool, ToolContext, ToolResult, names_of, parse, spec},
};

const PAGE_BYTES: usize = 40_000;
const ERROR_PAGE_BYTES: usize = 1_000;
const ACCEPTED: &str = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";

/// A parsed page is many times the size of its source.
static CONVERSIONS: Semaphore = Semaphore::const_new(4);

pub struct Fetch {
    spec: ToolSpec,
    guard: Guard,
    client: LazyClient,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Arguments {
    url: String,
    /// Which part of a long text, from 1.
    page: Option<usize>,
    // Claude Code's question about the page. The model gets the page itself, and finds the answer there.
    #[serde(rename = "prompt")]
    #[schemars(skip)]
    _prompt: Option<IgnoredAny>,
}

impl Fetch {
    pub fn new(allow_private: bool) -> Self {
        let spec = spec::<Arguments>("web_fetch", "Read a web page or PDF as Markdown.");
        Self {
            spec,
            guard: Guard::new(allow_private),
            client: LazyClient::default(),
        }
    }

    async fn fetch(&self, Arguments { url, page, .. }: Arguments) -> ToolResult<String> {
        let url = Url::parse(url.trim())
            .map_err(|error| format!("The url is not valid ({error}); give it whole."))?;
        self.guard
            .check(&url)
            .map_err(|refused| refused.to_string())?;
        let request = self
            .client
            .get(|| self.guard.client())?
            .get(url)
            .header(ACCEPT, ACCEPTED);
        let response = request.send().await.map_err(explain)?;
        let status = response.status();
        let url = response.url().clone();
        let kind = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok());
        let kind = kind.unwrap_or_default().to_ascii_lowercase();
        let limit = document::download_limit(&kind, &url).unwrap_or(MAX_BODY_BYTES);
        let body = read_body(response, limit).await?;
        let turn = CONVERSIONS.acquire().await;
        let readable = blocking(move || {
            let _turn = turn;
            document::readable(&body, &url).unwrap_or_else(|| page::readable(&body, &kind, &url))
        })
        .await;
        if !status.is_success() {
            let words = readable.unwrap_or_default();
            return Err(format!(
                "The server answered {status}.\n{}",
                text::head(&words, ERROR_PAGE_BYTES)
            ));
        }
        one_page(&readable?, page.unwrap_or(1).max(1))
    }
}

impl Tool for Fetch {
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
        async move { Ok(self.fetch(parse(arguments)?).await?.into()) }.boxed()
    }
}

fn one_page(mut rest: &str, number: usize) -> ToolResult<String> {
    if rest.trim().is_empty() {
        return Ok("[The page has no text. It may need JavaScript.]".into());
    }
    let mut pages = Vec::new();
    while !rest.is_empty() {
        let most = text::head(rest, PAGE_BYTES);
        let line_end = most
            .rfind('\n')
            .filter(|end| most.len() < rest.len() && *end > PAGE_BYTES / 2);
        let (page, after) = rest.split_at(line_end.map_or(most.len(), |end| end + 1));
        pages.push(page);
        rest = after;
    }
    match (pages.get(number - 1), pages.len()) {
        (None, last) => Err(format!("There is no page {number}; the last is {last}.")),
        (Some(page), last) if number == last => Ok((*page).to_owned()),
        (Some(page), last) => Ok(format!(
            "{page}\n[Page {number} of {last}: call again with page {}.]",
            number + 1
        )),
    }
}

#[cfg(test)]
mod tests {
    use reqwest::dns::{Addrs, Name, Resolve, Resolving};

    use super::*;

    struct Always(std::net::SocketAddr);

    impl Resolve for Always {
        fn resolve(&self, _: Name) -> Resolving {
            Box::pin(std::future::ready(Ok(
                Box::new([self.0].into_iter()) as Addrs
            )))
        }
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_a_private_address_is_never_connected_to() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let fetch = Fetch {
            guard: Guard::new(false).with_resolver(Always(address)),
            ..Fetch::new(false)
        };
        let url = format!("http://pages.test:{}/", address.port());
        let refusal = fetch
            .fetch(Arguments {
                url,
                page: None,
                _prompt: None,
            })
            .await
            .unwrap_err();
        assert!(
            refusal.starts_with("pages.test is a private address"),
            "{refusal}"
        );
        assert!(listener.accept().is_err());
    }
}
