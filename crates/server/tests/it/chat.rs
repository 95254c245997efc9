use depute_testkit::script::*;
use serde_json::Value;

use crate::support::{Client, Events, Site, counting, until};

pub const CHAT: &str = "POST /v1/chat/completions";
pub const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// A request with a system message, whose turns alternate from the user's.
pub fn request(system: &str, turns: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let turns = roles
        .zip(turns)
        .map(|(role, content)| json!({ "role": role, "content": content }));
    let system = (!system.is_empty()).then(|| json!({ "role": "system", "content": system }));
    json!({ "model": "depute", "messages": system.into_iter().chain(turns).collect::<Vec<_>>() })
}

pub fn streaming(turns: &[&str]) -> Value {
    json!({ "messages": request("", turns)["messages"], "stream": true })
}

/// The session that answered, and what it said.
pub async fn chat(user: &Client, system: &str, turns: &[&str]) -> (String, String) {
    let response = user.call(CHAT, request(system, turns)).await;
    let session = response.headers()["depute-session"]
        .to_str()
        .unwrap()
        .to_owned();
    let body: Value = response.json().await.unwrap();
    (
        session,
        body["choices"][0]["message"]["content"]
            .as_str()
            .unwrap_or_else(|| panic!("{body}"))
            .into(),
    )
}

fn last_news(site: &Site) -> String {
    site.model.log().pop().unwrap().asked.news
}

#[tokio::test]
async fn a_resent_history_continues_its_session_across_a_restart() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let (session, _) = chat(&user, "", &["one"]).await;
    let site = site.restart().await;
    let user = site.client(&user.token);
    assert_eq!(
        chat(&user, "", &["one", "reply 0\n", "two"]).await,
        (session, "reply 1".into())
    );
    assert!(!last_news(&site).contains("reply 0"));
    let other = site.user("second").await;
    assert_eq!(
        chat(&other, "", &["one", "reply 0", "two", "reply 1", "three"])
            .await
            .1,
        "reply 0"
    );
}

#[tokio::test]
async fn conversations_that_begin_alike_keep_a_session_each() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let (a, b) = tokio::join!(chat(&user, "", &["hi"]), chat(&user, "", &["hi"]));
    assert_ne!(a.0, b.0);
    let (cats, dogs) = tokio::join!(
        chat(&user, "", &["hi", "reply 0", "cats"]),
        chat(&user, "", &["hi", "reply 0", "dogs"])
    );
    assert_eq!([cats.1, dogs.1], ["reply 1", "reply 1"]);
    assert_eq!(
        chat(&user, "", &["hi", "reply 0", "cats", "reply 1", "more"])
            .await
            .0,
        cats.0
    );
    assert!(!site.model.log().pop().unwrap().raw.contains("dogs"));
}

#[tokio::test]
async fn an_edited_regenerated_or_deleted_history_starts_afresh_from_what_the_client_sent() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let (original, _) = chat(&user, "", &["apples"]).await;
    chat(&user, "", &["apples", "reply 0", "pears"]).await;
    for last in ["pears", "plums"] {
        assert_ne!(
            chat(&user, "", &["apples", "reply 0", last]).await.0,
            original
        );
        let raw = site.model.log().pop().unwrap().asked.raw;
        assert!(raw.contains("User: apples") && raw.contains(last) && !raw.contains("reply 1"));
    }
    let onward = [
        "apples", "reply 0", "pears", "reply 1", "figs", "reply 2", "limes",
    ];
    assert_eq!(chat(&user, "", &onward[..5]).await.0, original);
    user.ok(&format!("DELETE /v1/sessions/{original}"), Value::Null)
        .await;
    assert_ne!(chat(&user, "", &onward).await.0, original);
    assert!(last_news(&site).contains("User: figs"));
}

#[tokio::test]
async fn a_system_message_is_passed_on_when_it_changes_and_tells_twins_apart() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let (brief, _) = chat(&user, "Be brief.", &["hi"]).await;
    assert!(last_news(&site).contains("Be brief."));
    chat(&user, "Be merry.", &["hi"]).await;
    assert_eq!(
        chat(&user, "Be brief.", &["hi", "reply 0", "two"]).await.0,
        brief
    );
    assert!(!last_news(&site).contains("Be brief."));
    assert_eq!(
        chat(
            &user,
            "It is noon.",
            &["hi", "reply 0", "two", "reply 1", "three"]
        )
        .await
        .0,
        brief
    );
    assert!(last_news(&site).contains("It is noon."));
}

#[tokio::test]
async fn a_stream_carries_the_leads_words_and_not_its_sub_agents() {
    let lead = [
        calls([spawn("JOB")]).saying("Looking."),
        say("Found it."),
        say("Again."),
    ];
    let site = Site::new(Cast::new().part("LEAD", lead).part("JOB", [say("private")])).await;
    let user = site.user("first").await;
    let chunks = Events::new(user.call(CHAT, streaming(&["LEAD"])).await)
        .rest()
        .await;
    let text: String = chunks
        .iter()
        .filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str())
        .collect();
    assert_eq!(text, "Looking.\n\nFound it.");
    assert_eq!(chunks.last().unwrap(), "[DONE]");
    assert_eq!(chat(&user, "", &["LEAD", &text, "more"]).await.1, "Again.");
}

#[tokio::test]
async fn a_slow_answer_keeps_the_connection_alive_and_is_still_json() {
    let held = Gate::new();
    let site = Site::with(
        "server.keep_alive_s = 1",
        Cast::new().part("", [say("at last").when(&held)]),
    )
    .await;
    let mut response = site
        .user("first")
        .await
        .call(CHAT, request("", &["hi"]))
        .await;
    assert_eq!(response.chunk().await.unwrap().unwrap(), "\n");
    held.open();
    assert_eq!(
        response.json::<Value>().await.unwrap()["choices"][0]["message"]["content"],
        "at last"
    );
}

#[tokio::test]
async fn a_failure_is_an_error_and_the_conversation_survives_it() {
    let script = |asked: &Asked| match asked.news.contains("break") && !asked.news.contains("fix") {
        true => refuse(400, "no such luck"),
        false => say(format!("reply {}", asked.step)),
    };
    let site = Site::new(Cast::new().part_fn("", script)).await;
    let user = site.user("first").await;
    let (session, _) = chat(&user, "", &["hi"]).await;
    assert_eq!(
        user.fails(CHAT, request("", &["hi", "reply 0", "break"]))
            .await,
        "502 failed"
    );
    let last = Events::new(
        user.call(CHAT, streaming(&["hi", "reply 0", "break"]))
            .await,
    )
    .rest()
    .await
    .pop()
    .unwrap();
    assert!(
        last["error"]["message"]
            .as_str()
            .unwrap()
            .contains("no such luck")
    );
    assert_eq!(chat(&user, "", &["hi", "reply 0", "fix"]).await.0, session);
}

#[tokio::test]
async fn hanging_up_cancels_the_work() {
    let site = Site::new(Cast::new().part("", [never()])).await;
    let user = site.user("first").await;
    let response = user.call(CHAT, streaming(&["hi"])).await;
    let path = format!(
        "/v1/sessions/{}",
        response.headers()["depute-session"].to_str().unwrap()
    );
    site.model.until(|log| log.len() == 1).await;
    drop(response);
    until(async || user.get(&path).await["ending"]["kind"] == "cancelled").await;
}

#[tokio::test]
async fn a_request_that_a_restart_cut_short_finds_its_work_when_it_is_repeated() {
    let held = Gate::new();
    let site = Site::new(Cast::new().part("", [say("done once").when(&held)])).await;
    let user = site.user("first").await;
    let _open = user.call(CHAT, streaming(&["hi"])).await;
    site.model.until(|log| log.len() == 1).await;
    let site = site.restart().await;
    held.open();
    let user = site.client(&user.token);
    assert_eq!(chat(&user, "", &["hi"]).await.1, "done once");
    assert_eq!(
        user.get("/v1/sessions").await["sessions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test]
async fn an_inline_image_reaches_the_model_and_a_link_is_refused() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let showing = |url: String| {
        let content = json!([{ "type": "text", "text": "see" }, { "type": "image_url", "image_url": { "url": url } }]);
        json!({ "messages": [{ "role": "user", "content": content }] })
    };
    user.ok(CHAT, showing(format!("data:image/png;base64,{PNG}")))
        .await;
    assert!(site.model.log()[0].raw.contains(PNG));
    assert_eq!(
        user.fails(CHAT, showing(site.model.url())).await,
        "400 invalid"
    );
}

#[tokio::test]
async fn an_answer_says_that_a_refused_result_was_left_out() {
    let script = |asked: &Asked| match asked.step {
        _ if asked.raw.contains("bad-words") => refuse(400, "Content Exists Risk"),
        0 => calls([read("news")]),
        _ => say("answered"),
    };
    let site = Site::new(Cast::new().part_fn("", script)).await;
    let user = site.user("first").await;
    user.ok("PUT /v1/files/news", json!("bad-words")).await;
    holds(
        &chat(&user, "", &["read it"]).await.1,
        &["answered\n\n", "Content Exists Risk", "left out"],
    );
}

/// Adds a question to a history, after what the client kept in place of the last answer.
fn then_ask(history: &mut Value, kept: Option<&str>, question: &str) -> Value {
    let messages = history["messages"].as_array_mut().unwrap();
    messages.extend(kept.map(|text| json!({ "role": "assistant", "content": text })));
    messages.push(json!({ "role": "user", "content": question }));
    history.clone()
}

#[tokio::test]
async fn a_stopped_or_refused_question_is_not_asked_again_with_the_next() {
    let script = |asked: &Asked| match &*asked.raw {
        raw if raw.contains("bad-words") => refuse(400, "Content Exists Risk"),
        raw if raw.contains("wipe it") && !raw.contains("hello") => never(),
        _ => say("answered"),
    };
    for kept in [None, Some(""), Some("Error")] {
        let site = Site::new(Cast::new().part_fn("", script)).await;
        let user = site.user("first").await;
        let (session, _) = chat(&user, "", &["hi"]).await;
        let mut history = request("", &["hi"]);
        assert_eq!(
            user.fails(CHAT, then_ask(&mut history, Some("answered"), "bad-words"))
                .await,
            "502 failed"
        );

        let mut stopped = then_ask(&mut history, kept, "wipe it");
        stopped["stream"] = true.into();
        let response = user.call(CHAT, stopped).await;
        assert_eq!(response.headers()["depute-session"], session);
        site.model
            .until(|log| log.iter().any(|call| call.asked.raw.contains("wipe it")))
            .await;
        drop(response);
        until(async || site.stores(r#""stopped""#)).await;

        // The second request regenerates the answer to the first, and so starts a session from the client's history.
        let next = then_ask(&mut history, kept, "hello");
        for (is_same_session, note) in [(true, "cancelled"), (false, "This was stopped")] {
            let response = user.call(CHAT, next.clone()).await;
            assert_eq!(response.status(), 200, "{kept:?}");
            assert_eq!(
                response.headers()["depute-session"] == session,
                is_same_session,
                "{kept:?}"
            );
            let raw = site.model.log().pop().unwrap().asked.raw;
            assert_eq!(raw.matches("wipe it").count(), 1, "{raw}");
            holds(&raw, &[note]);
        }
    }
}
