//! Files into and out of a chat client's conversation, and calls from other web pages.

use base64::{Engine, prelude::BASE64_STANDARD};
use depute_testkit::script::*;
use reqwest::Response;
use serde_json::Value;

use crate::{
    chat::{CHAT, PNG, chat, request},
    support::{Client, Site, counting, failure, until},
};

fn asking(text: &str, part: Value) -> Value {
    json!({ "role": "user", "content": [{ "type": "text", "text": text }, part] })
}

fn file(name: &str, data: &str) -> Value {
    json!({ "type": "file", "file": { "filename": name, "file_data": data } })
}

/// The session that answers `first`, followed by these turns.
async fn session_of(user: &Client, first: &Value, turns: &[&str]) -> String {
    let mut body = request("", &[&[""], turns].concat());
    body["messages"][0] = first.clone();
    let response = user.call(CHAT, body).await;
    assert_eq!(response.status(), 200);
    response.headers()["depute-session"]
        .to_str()
        .unwrap()
        .into()
}

#[tokio::test]
async fn a_file_part_is_saved_under_a_safe_name_and_an_agents_edit_to_it_stays() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let data = BASE64_STANDARD.encode("a,b\n");
    let parts = [
        (
            file("../../销售 1.csv", &format!("data:text/csv;base64,{data}")),
            "-销售_1.csv",
        ),
        (file(".git", data.trim_end_matches('=')), "-.git"),
    ];
    for (part, ending) in parts {
        let first = asking("sum it", part);
        session_of(&user, &first, &[]).await;
        let news = site.model.log().pop().unwrap().asked.news;
        let path = news
            .split('"')
            .find(|word| word.starts_with("uploads/"))
            .unwrap();
        assert!(
            path.ends_with(ending) && path.matches('/').count() == 1,
            "{path}"
        );
        assert_eq!(user.get(&format!("/v1/files/{path}")).await, "a,b\n");

        user.request(&format!("PUT /v1/files/{path}"))
            .body("edited")
            .send()
            .await
            .unwrap();
        session_of(&user, &first, &["another answer", "again"]).await;
        holds(&site.model.log().pop().unwrap().asked.news, &[path]);
        assert_eq!(user.get(&format!("/v1/files/{path}")).await, "edited");
    }
    session_of(
        &user,
        &asking(
            "read it",
            file("scan.pdf", &BASE64_STANDARD.encode(b"%PDF-1.7\n\0\xff")),
        ),
        &[],
    )
    .await;
    holds(&site.model.log().pop().unwrap().asked.news, &["-scan.pdf"]);
    for part in [
        json!({ "type": "file", "file": { "file_id": "file-1" } }),
        file("a.txt", "not Base64!"),
    ] {
        assert_eq!(
            user.fails(CHAT, json!({ "messages": [asking("see", part)] }))
                .await,
            "400 invalid"
        );
    }
}

#[tokio::test]
async fn resent_photos_may_pass_the_limit_on_other_bodies_and_reach_a_new_session() {
    let site = Site::with(
        "[server]\nmax_body_bytes = 100\nmax_chat_bytes = 2000",
        counting(),
    )
    .await;
    let user = site.user("first").await;
    let first = asking(
        "see",
        json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{PNG}") } }),
    );
    let photos_shown = || site.model.log().pop().unwrap().raw.matches(PNG).count();
    let session = session_of(&user, &first, &[]).await;
    assert_eq!(
        session_of(&user, &first, &["reply 0", "more"]).await,
        session
    );
    assert_eq!(photos_shown(), 1);
    assert_ne!(
        session_of(&user, &first, &["reply 0", "edited"]).await,
        session
    );
    assert_eq!(photos_shown(), 1);

    let session = session_of(&user, &first, &[]).await;
    assert_eq!(
        chat(&user, "", &["see", "reply 0", "without the photo"])
            .await
            .0,
        session
    );
    assert_eq!(
        user.fails(CHAT, request("", &[&"a".repeat(2000)])).await,
        "413 too_large"
    );
}

const NAME: &str = "a](b) <c>.html";

/// The session that sent a file, and the link in its answer.
async fn sent_file(config: &str) -> (Site, Client, String, String) {
    let lead = [
        calls([
            write(NAME, "<p>private"),
            call("send_file", json!({ "path": NAME })),
        ]),
        say("Here."),
    ];
    let site = Site::with(config, Cast::new().part("", lead)).await;
    let user = site.user("ann").await;
    let (session, answer) = chat(&user, "", &["send it"]).await;
    let link = answer
        .strip_prefix(r"[a\](b) \<c\>.html](")
        .and_then(|rest| rest.strip_suffix(")\n\nHere."));
    (
        site,
        user,
        session,
        link.unwrap_or_else(|| panic!("{answer}")).into(),
    )
}

async fn browse(url: &str) -> Response {
    depute::models::net::client()
        .no_proxy()
        .build()
        .unwrap()
        .get(url)
        .send()
        .await
        .unwrap()
}

#[tokio::test]
async fn a_link_gives_one_file_with_no_token_until_its_session_is_deleted() {
    let (site, user, session, link) = sent_file("").await;
    let sealed = link
        .strip_prefix(&format!("http://{}/links/", site.address))
        .unwrap()
        .to_owned();
    std::fs::write(
        site.runtime
            .user("ann")
            .await
            .unwrap()
            .workspace()
            .join(NAME),
        "written later",
    )
    .unwrap();
    let site = site.restart().await;
    let link = |sealed: &str| format!("http://{}/links/{sealed}", site.address);
    let download = browse(&link(&sealed)).await;
    assert!(
        download.headers()["content-disposition"]
            .to_str()
            .unwrap()
            .starts_with("attachment")
    );
    assert_eq!(download.text().await.unwrap(), "<p>private");
    assert_eq!(
        failure(browse(&link(&format!("AAAA{}", &sealed[4..]))).await).await,
        "404 not_found"
    );
    assert_eq!(
        site.client(&sealed).fails("GET /v1/me", Value::Null).await,
        "401 unauthorized"
    );

    site.client(&user.token)
        .ok(&format!("DELETE /v1/sessions/{session}"), Value::Null)
        .await;
    assert_eq!(failure(browse(&link(&sealed)).await).await, "404 not_found");
    site.runtime.remove_user("ann").await.unwrap();
    assert!(
        !browse(&link(&sealed))
            .await
            .text()
            .await
            .unwrap()
            .contains("ann")
    );
}

#[tokio::test]
async fn a_link_starts_with_the_public_address_and_expires() {
    let (site, _, _, link) =
        sent_file("[server]\npublic_url = 'https://example.com/d/'\nlink_lifetime_s = 1").await;
    let path = link.strip_prefix("https://example.com/d/links/").unwrap();
    until(async || {
        browse(&format!("http://{}/links/{path}", site.address))
            .await
            .status()
            == 404
    })
    .await;
}

#[tokio::test]
async fn only_the_origins_that_the_operator_names_may_call_from_a_browser() {
    let allowed_for = async |user: &Client, route: &str, origin: &str| {
        let request = user
            .request(route)
            .header("origin", origin)
            .header("access-control-request-method", "POST");
        let response = request
            .header("access-control-request-headers", "authorization")
            .send()
            .await
            .unwrap();
        let header = |name: &str| {
            response
                .headers()
                .get(name)
                .map(|value| value.to_str().unwrap().to_owned())
        };
        assert_eq!(header("access-control-allow-credentials"), None);
        header("access-control-allow-origin")
    };
    let page = "https://chat.example.com";
    let site = Site::with(
        "server.allowed_origins = ['https://Chat.example.com:443/']",
        counting(),
    )
    .await;
    let stranger = site.client("no token");
    for route in ["OPTIONS /v1/chat/completions", CHAT] {
        assert_eq!(
            allowed_for(&stranger, route, page).await.as_deref(),
            Some(page)
        );
        assert_eq!(
            allowed_for(&stranger, route, "https://chat.example.com.other.example").await,
            None
        );
    }
    let site = Site::new(counting()).await;
    assert_eq!(
        allowed_for(
            &site.client("no token"),
            "OPTIONS /v1/chat/completions",
            page
        )
        .await,
        None
    );
}
