//! `web_fetch` and `web_search`, against a server of the test's own.

use std::collections::HashMap;

use axum::{
    Json, Router,
    body::Body,
    extract::Query,
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{Html, Redirect},
    routing::{get, post},
};
use serde_json::Value;

use crate::{script::*, site::*};

const OPEN: &str = "allow_private_urls = true";
const ARTICLE: &str = "<title>Tea</title><script>alert(1)</script><nav>Menu</nav><h1>Brewing</h1>\
    <p>Use <b>soft</b> water, as <a href='../water'>shown here</a>.<pre>let t = 80;</pre>";

async fn serve(routes: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    url
}

/// What the lead is told when it makes these calls.
async fn results(
    config: &str,
    tool: &str,
    arguments: impl IntoIterator<Item = Value>,
) -> Vec<String> {
    let asked = calls(arguments.into_iter().map(|arguments| call(tool, arguments)));
    let site = begin(
        Cast::new().part("go", [asked, say("ok")]),
        &[("config.toml", config)],
    )
    .await;
    site.run("go").await;
    site.seen("go")[1].results.clone()
}

async fn fetched(config: &str, url: &str, paths: &[&str]) -> Vec<String> {
    results(
        config,
        "web_fetch",
        paths
            .iter()
            .map(|path| json!({ "url": format!("{url}{path}") })),
    )
    .await
}

#[tokio::test]
async fn a_page_arrives_as_markdown_with_links_from_where_it_was_found() {
    let routes = Router::new()
        .route("/old", get(Redirect::to("/a/b/tea")))
        .route("/a/b/tea", get(Html(ARTICLE)));
    let url = serve(routes).await;
    let markdown = format!(
        "# Brewing\n\nUse **soft** water, as [shown here]({url}/a/water).\n\n```\nlet t = 80;\n```"
    );
    assert_eq!(
        fetched(OPEN, &url, &["/old"]).await,
        [format!("Title: Tea\n\n{markdown}")]
    );
}

#[tokio::test]
async fn a_gbk_page_is_read_whether_its_header_its_markup_or_nothing_says_so() {
    const WORDS: &str = "龙井茶产于浙江杭州，是中国有名的绿茶";
    let page = |kind: &'static str, markup: &str| {
        get((
            [(CONTENT_TYPE, kind)],
            encoding_rs::GBK
                .encode(&format!("{markup}<p>{WORDS}"))
                .0
                .into_owned(),
        ))
    };
    let routes = Router::new()
        .route(
            "/header",
            page("text/html; charset=GBK", "<meta charset=big5>"),
        )
        .route(
            "/markup",
            page(
                "text/html",
                "<meta http-equiv=Content-Type content='text/html; charset=gb2312'>",
            ),
        )
        .route("/nothing", page("text/html", ""));
    assert_eq!(
        fetched(
            OPEN,
            &serve(routes).await,
            &["/header", "/markup", "/nothing"]
        )
        .await,
        [WORDS; 3]
    );
}

#[tokio::test]
async fn the_pages_of_a_long_text_add_up_to_it() {
    let whole: String = (0..5_000).map(|line| format!("第 {line} 行\n")).collect();
    let url = serve(Router::new().route("/", get(whole.clone()))).await;
    let pages = results(
        OPEN,
        "web_fetch",
        (1..=3).map(|page| json!({ "url": url, "page": page })),
    )
    .await;
    assert_eq!(
        pages[0]
            .strip_suffix("\n[Page 1 of 2: call again with page 2.]")
            .unwrap()
            .to_owned()
            + &pages[1],
        whole
    );
    holds(&pages[2], &["the last is 2"]);
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_with_its_cause() {
    let endless = async || {
        Body::from_stream(futures_util::stream::repeat(Ok::<_, String>(
            "x".repeat(65_536),
        )))
    };
    let routes = Router::new()
        .route("/endless", get(endless))
        .route("/deep", get(Html("<div>".repeat(500_000))))
        .route("/binary", get(vec![0_u8, 1, 2]))
        .route("/gone", get((StatusCode::GONE, "Sold out")))
        .route("/loop", get(Redirect::to("/loop")));
    let paths = ["/endless", "/deep", "/binary", "/gone", "/loop"];
    let causes = [
        "limit of 5 MiB",
        "512 deep",
        "not text",
        "410 Gone.\nSold out",
        "too many redirects",
    ];
    for (result, cause) in fetched(OPEN, &serve(routes).await, &paths)
        .await
        .iter()
        .zip(causes)
    {
        holds(result, &[cause]);
    }
}

#[tokio::test]
async fn by_default_loopback_is_refused_and_there_is_no_search() {
    let url = serve(Router::new().route("/", get("secret"))).await;
    holds(
        &fetched("", &url, &["/"]).await[0],
        &["private address", "DEPUTE_ALLOW_PRIVATE_URLS"],
    );
    holds(
        &results("", "web_search", [json!({ "query": "tea" })]).await[0],
        &["You have no tool", "web_fetch"],
    );
    let site = begin(
        Cast::new(),
        &[(
            ".claude/agents/a.md",
            "---\nname: a\ntools: WebSearch\n---\nLook.",
        )],
    )
    .await;
    assert_eq!(site.session.user().roles().await.unwrap().problems, []);
}

#[tokio::test]
async fn both_engines_are_asked_in_their_own_way() {
    fn hits(query: &str) -> Json<Value> {
        Json(
            json!({ "results": [{ "title": query, "url": "https://tea.test/", "content": "Green\nand black" }] }),
        )
    }
    let searxng = async |Query(query): Query<HashMap<String, String>>| {
        (query["format"] == "json")
            .then(|| hits(&query["q"]))
            .ok_or(StatusCode::BAD_REQUEST)
    };
    let tavily = async |headers: HeaderMap, Json(body): Json<Value>| {
        let key = headers["authorization"].to_str().unwrap();
        let refusal = (StatusCode::UNAUTHORIZED, format!("Unknown {key}"));
        (key == "Bearer tvly-right")
            .then(|| hits(body["query"].as_str().unwrap()))
            .ok_or(refusal)
    };
    let routes = Router::new().route("/search", get(searxng).merge(post(tavily)));
    let url = serve(routes.route("/plain/search", get(StatusCode::FORBIDDEN))).await;
    let found = "茶 & a=b\nhttps://tea.test/\nGreen and black";
    for (config, expected) in [
        (format!("searxng_url = '{url}/'"), found),
        (
            format!("searxng_url = '{url}/plain'"),
            "add json to search.formats",
        ),
        (
            format!("tavily_url = '{url}'\ntavily_api_key = 'tvly-right'"),
            found,
        ),
        (
            format!("tavily_url = '{url}'\ntavily_api_key = 'tvly-wrong'"),
            "401 Unauthorized: Unknown Bearer …",
        ),
    ] {
        holds(
            &results(
                &format!("[web]\n{config}"),
                "web_search",
                [json!({ "query": "茶 & a=b" })],
            )
            .await[0],
            &[expected],
        );
    }
}
