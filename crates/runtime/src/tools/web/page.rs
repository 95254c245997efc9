//! From the bytes of a response to text that a model can read.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use depute_core::text;
use dom_query::{Document, NodeId};
use encoding_rs::Encoding;
use html5ever::{ParseOpts, interface::Tracer, tendril::TendrilSink};
use reqwest::Url;

use crate::tools::ToolResult;

const MAX_DEPTH: usize = 512;
const MAX_NODES: usize = 400_000;
const MAX_PARSE_TIME: Duration = Duration::from_secs(10);
/// Making links absolute may add this much, however long the page's own address is.
const MAX_LINK_BYTES: usize = 8 << 20;
/// How much is parsed between looks at the limits, and how far a charset is looked for.
const STEP_BYTES: usize = 4_096;
const CLUTTER: &str = "head, script, style, template, svg, iframe, nav, select, [role=navigation], img[src^='data:'], img:not([alt])";

/// HTML as Markdown, and any other text as it is. `kind` is the Content-Type, in lower case.
pub fn readable(body: &[u8], kind: &str, url: &Url) -> ToolResult<String> {
    let start = String::from_utf8_lossy(&body[..body.len().min(STEP_BYTES)]).to_ascii_lowercase();
    let is_html = kind.contains("html") || (kind.is_empty() && start.contains("<html"));
    let in_markup = || {
        start
            .split("<meta")
            .skip(1)
            .find_map(|tag| charset(tag.split('>').next()?))
    };
    let declared = charset(kind).or_else(|| {
        in_markup()
            .filter(|_| is_html)
            .map(Encoding::output_encoding)
    });
    let content = depute_workspace::decode(body, declared);
    let is_media = ["image/", "audio/", "video/", "application/pdf"]
        .iter()
        .any(|media| kind.starts_with(media));
    if content.contains('\0') || (is_media && !kind.contains("xml")) {
        return Err(format!(
            "This is not text ({}, {} bytes).",
            text::headline(kind, 80),
            body.len()
        ));
    }
    if is_html {
        markdown(&content, url)
    } else {
        Ok(content.into_owned())
    }
}

fn charset(declaration: &str) -> Option<&'static Encoding> {
    let label = declaration
        .split_once("charset")?
        .1
        .trim_start_matches([' ', '=', '"', '\'']);
    Encoding::for_label_no_replacement(label.split([' ', '"', '\'', ';', '/']).next()?.as_bytes())
}

fn markdown(html: &str, url: &Url) -> ToolResult<String> {
    let document = parse(html)?;
    let title = document.select_single("head > title").text();
    let base = document
        .base_uri()
        .and_then(|base| url.join(&base).ok())
        .unwrap_or_else(|| url.clone());
    document.select(CLUTTER).remove();
    let mut added = 0;
    for (selector, attribute) in [("a[href]", "href"), ("img[src]", "src")] {
        for node in document.select(selector).nodes() {
            if let Some(link) = node.attr(attribute).filter(|_| added < MAX_LINK_BYTES) {
                added += base.as_str().len();
                node.set_attr(
                    attribute,
                    base.join(&link)
                        .as_ref()
                        .map_or(&link, |link| link.as_str()),
                );
            }
        }
    }
    let main = document.select("main");
    let content = match main.nodes() {
        [main] if !main.text().trim().is_empty() => main.md(None),
        _ => document.md(None),
    };
    Ok(match title.trim() {
        "" => content.to_string(),
        title => format!("Title: {}\n\n{content}", text::headline(title, 200)),
    })
}

/// The parser's time grows with the square of the nesting, so the limits are checked as it goes.
fn parse(mut html: &str) -> ToolResult<Document> {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let mut parser = html5ever::parse_document(Document::default(), options);
    let began = Instant::now();
    while !html.is_empty() {
        let (step, rest) = html.split_at(html.floor_char_boundary(STEP_BYTES));
        parser.process(step.into());
        html = rest;
        let builder = &parser.tokenizer.sink;
        let open = OpenElements::default();
        builder.trace_handles(&open);
        if open.0.get() > MAX_DEPTH {
            return Err(format!(
                "The page nests its elements over {MAX_DEPTH} deep, and cannot be read."
            ));
        }
        if builder.sink.tree.len() > MAX_NODES || began.elapsed() > MAX_PARSE_TIME {
            return Err("The page has too much markup to be read.".into());
        }
    }
    Ok(parser.finish())
}

#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.update(|count| count + 1);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn words_before_any_markup_survive_it(
            soup in "(</?(a|b|p|table|td|pre|ul|li|meta|base|img|h1)( (href|charset)=[a-z:/'\"-]{0,6})?>|[ 中&<]){0,40}"
        ) {
            let url = Url::parse("http://pages.test/").unwrap();
            let page = readable(format!("<p>first</p>{soup}").as_bytes(), "text/html", &url).unwrap();
            prop_assert!(page.starts_with("first"), "{page}");
        }
    }
}
