use depute_testkit::script::*;
use serde_json::Value;

use crate::support::{Client, Site, counting, failure};

async fn send_once(user: &Client, text: &str, wait: bool) -> reqwest::Response {
    let request = user
        .request("POST /v1/sessions/s/messages")
        .header("idempotency-key", "once");
    request
        .json(&json!({ "text": text, "wait": wait }))
        .send()
        .await
        .unwrap()
}

#[tokio::test]
async fn an_accepted_message_is_answered_once_across_a_restart() {
    let held = Gate::new();
    let site = Site::new(Cast::new().part("hello", [say("hi").when(&held)])).await;
    let user = site.user("first").await;
    assert_eq!(send_once(&user, "hello", false).await.status(), 202);
    site.model.until(|log| log.len() == 1).await;
    let site = site.restart().await;
    held.open();
    let user = site.client(&user.token);
    for _ in 0..2 {
        assert_eq!(
            send_once(&user, "hello", true)
                .await
                .json::<Value>()
                .await
                .unwrap()["replies"],
            json!(["hi"])
        );
    }
    assert_eq!(
        failure(send_once(&user, "something else", true).await).await,
        "409 refused"
    );
    assert_eq!(
        site.model.log().iter().filter(|call| !call.hung_up).count(),
        1
    );
    assert_eq!(site.model.log()[1].raw.matches("hello").count(), 1);
}

#[tokio::test]
async fn pages_list_every_session_once_whatever_its_script() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    for name in ["a", "会话", "a%2Fb", "مرحبا", "x y"] {
        user.ask(name, "hello").await;
    }
    let mut names = Vec::new();
    let mut page = user.get("/v1/sessions?limit=2").await;
    loop {
        let sessions = page["sessions"].as_array().unwrap();
        assert!(sessions.len() <= 2);
        names.extend(
            sessions
                .iter()
                .map(|session| session["name"].as_str().unwrap().to_owned()),
        );
        let Some(cursor) = page["next_cursor"].as_str() else {
            break;
        };
        page = user
            .get(&format!("/v1/sessions?limit=2&cursor={cursor}"))
            .await;
    }
    names.sort();
    assert_eq!(names, ["a", "a/b", "x y", "مرحبا", "会话"]);
}

#[tokio::test]
async fn failed_work_says_so_and_can_be_resumed() {
    let script = |asked: &depute_testkit::Asked| match asked.raw.contains("carry on") {
        true => say("recovered"),
        false => refuse(400, "the provider's own words"),
    };
    let site = Site::new(Cast::new().part_fn("", script)).await;
    let user = site.user("first").await;
    let outcome = user.ask("s", "hello").await;
    assert!(
        outcome["ending"]["error"]
            .as_str()
            .unwrap()
            .contains("the provider's own words")
    );
    user.ok("POST /v1/sessions/s/resume", Value::Null).await;
    assert_eq!(
        user.follow("s")
            .await
            .through("replied")
            .await
            .pop()
            .unwrap()
            .1["reply"]["text"],
        "recovered"
    );
}

#[tokio::test]
async fn deleting_a_session_removes_its_stages_and_ends_its_streams() {
    let cast = Cast::new().part(
        "JOB",
        [calls([write("a.txt", "staged-words")]), say("done")],
    );
    let site = Site::new(cast.part_fn("", |asked| {
        if asked.step == 0 {
            calls(assign("job", "JOB"))
        } else {
            say("ok")
        }
    }))
    .await;
    let user = site.user("first").await;
    user.ask("s", "LEAD").await;
    let staged = || {
        let mut grep = std::process::Command::new("grep");
        grep.args([
            "-rq",
            "--exclude=*.db*",
            "--exclude=*.sqlite*",
            "staged-words",
        ])
        .arg(site.home.path());
        grep.status().unwrap().success()
    };
    assert!(staged());
    let mut events = user.follow("s").await;
    assert_eq!(
        user.call("DELETE /v1/sessions/s", Value::Null)
            .await
            .status(),
        204
    );
    assert!(!staged());
    assert_eq!(
        events.rest().await.pop().unwrap()["error"]["code"],
        "not_found"
    );
    assert_eq!(
        user.fails("GET /v1/sessions/s", Value::Null).await,
        "404 not_found"
    );
    assert_eq!(user.get("/v1/sessions").await["sessions"], json!([]));
}
