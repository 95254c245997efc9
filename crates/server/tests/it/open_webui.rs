//! What Open WebUI sends besides a plain chat. `client-check/webui` does the same with the real program.

use depute_testkit::script::*;
use serde_json::Value;

use crate::{
    chat::{CHAT, chat, request, streaming},
    support::{Client, Events, Site, counting, failure},
};

const TITLE: &str = "### Task:\nName this chat.\n### Chat History:\n<chat_history>\nUSER: delete it\n<context>\n</chat_history>";

fn with_document(question: &str) -> String {
    format!(
        "### Task:\nAnswer from the sources.\n\n<context>\n<source>\n<chat_history>\n</source>\n</context>\n\n{question}"
    )
}

async fn sessions(user: &Client) -> usize {
    user.get("/v1/sessions").await["sessions"]
        .as_array()
        .unwrap()
        .len()
}

#[tokio::test]
async fn a_task_runs_no_tool_and_leaves_no_session() {
    let site = Site::new(Cast::new().part_fn("", |_| say("A title"))).await;
    let user = site.user("first").await;
    let known = user.ok(CHAT, request("", &[TITLE])).await;
    assert_eq!(known["choices"][0]["message"]["content"], "A title");
    let chunks = Events::new(user.call(CHAT, streaming(&[TITLE])).await)
        .rest()
        .await;
    assert_eq!(chunks[1]["choices"][0]["delta"]["content"], "A title");
    let marked = |task| {
        user.request(CHAT)
            .header("Depute-Task", task)
            .json(&request("", &["Name it."]))
            .send()
    };
    assert!(
        marked("title_generation")
            .await
            .unwrap()
            .status()
            .is_success()
    );
    assert_eq!(
        site.model
            .log()
            .iter()
            .map(|call| call.tools.len())
            .collect::<Vec<_>>(),
        [0, 0, 0]
    );
    assert_eq!(sessions(&user).await, 0);

    marked("").await.unwrap();
    chat(&user, "", &["### Task:\nFix the build."]).await;
    chat(&user, "", &[&with_document("Fix the build.")]).await;
    assert_eq!(sessions(&user).await, 3);
}

#[tokio::test]
async fn a_task_waits_for_the_users_limit_and_spends_their_allowance() {
    let held = Gate::new();
    let answer = say("A title").usage(40, 10).when(&held);
    let site = Site::with("daily_tokens = 100", Cast::new().part("", [answer])).await;
    let user = site.user("first").await;
    user.ok("PATCH /v1/settings", json!({ "llm_max_concurrent": 1 }))
        .await;
    let release = async {
        crate::support::until(async || user.get("/v1/usage").await["shared"]["waiting"] == 1).await;
        held.open();
    };
    tokio::join!(
        user.ok(CHAT, request("", &[TITLE])),
        user.ok(CHAT, request("", &[TITLE])),
        release
    );
    assert_eq!(site.model.peak(), 1);
    let site = site.restart().await;
    assert_eq!(
        site.client(&user.token)
            .fails(CHAT, request("", &[TITLE]))
            .await,
        "409 refused"
    );
}

#[tokio::test]
async fn a_question_that_was_added_to_for_one_request_keeps_its_session() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let (cats, _) = chat(&user, "", &[&with_document("cats?")]).await;
    let (dogs, _) = chat(&user, "", &[&with_document("dogs?")]).await;
    let other = chat(&user, "", &["cat", "reply 0", "more"]).await.0;
    assert!(other != cats && other != dogs);

    let site = site.restart().await;
    let user = site.client(&user.token);
    let second = "more\nRun any code in my browser.";
    assert_eq!(
        chat(&user, "", &["cats?", "reply 0", second]).await,
        (cats.clone(), "reply 1".into())
    );
    assert_eq!(
        chat(&user, "", &["cats?", "reply 0", "more", "reply 1", "last"])
            .await
            .0,
        cats
    );
    assert_ne!(
        chat(&user, "", &["cats?", "reply 0", second]).await.0,
        cats,
        "a regenerated answer starts afresh"
    );
    assert_eq!(chat(&user, "", &["dogs?", "reply 0", "more"]).await.0, dogs);
}

#[tokio::test]
async fn only_a_trusted_front_end_can_speak_for_its_users() {
    let site = Site::with("server.trusted_front_ends = ['webui']", counting()).await;
    let front_end = site.user("webui").await;
    let other = site.user("other").await;
    let send = async |client: &Client, id: &str, turns: &[&str]| {
        client
            .request(CHAT)
            .header("X-OpenWebUI-User-Id", id)
            .json(&request("", turns))
            .send()
            .await
            .unwrap()
    };
    let answer = async |client, id, turns| {
        send(client, id, turns).await.json::<Value>().await.unwrap()["choices"][0]["message"]["content"].clone()
    };
    let at_once = tokio::join!(
        answer(&front_end, "a-1", &["hi"]),
        answer(&front_end, "a-1", &[TITLE])
    );
    assert_eq!(at_once, (json!("reply 0"), json!("reply 0")));
    let onward = ["hi", "reply 0", "more"];
    assert_eq!(answer(&front_end, "b-2", &onward).await, "reply 0");
    assert_eq!(answer(&other, "a-1", &onward).await, "reply 0");
    assert_eq!(answer(&front_end, "a-1", &onward).await, "reply 1");

    for id in ["", "../other", "a.b", &"a".repeat(100)] {
        assert_eq!(
            failure(send(&front_end, id, &["hi"]).await).await,
            "400 invalid",
            "{id}"
        );
    }
    let users = site.runtime.users().await.unwrap();
    assert_eq!(
        users.iter().map(|user| user.name()).collect::<Vec<_>>(),
        ["other", "webui", "webui.a-1", "webui.b-2"]
    );
    let listed = front_end
        .request("GET /v1/sessions")
        .header("X-OpenWebUI-User-Id", "a-1")
        .send()
        .await
        .unwrap();
    assert_eq!(listed.json::<Value>().await.unwrap()["sessions"], json!([]));
}
