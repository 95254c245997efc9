use depute_testkit::script::*;
use serde_json::Value;

use crate::support::Site;

const UNDO: &str = "POST /v1/sessions/s/undo";
const REDO: &str = "POST /v1/sessions/s/redo";

#[tokio::test]
async fn any_change_can_be_read_undone_and_redone() {
    let lead = [
        calls([write("a.txt", "one\n")]),
        say("ok"),
        calls([write("b.txt", "two\n")]),
        say("ok"),
    ];
    let site = Site::new(Cast::new().part("LEAD", lead)).await;
    let user = site.user("first").await;
    user.ask("s", "LEAD").await;
    user.ask("s", "more").await;
    let oldest = user.get("/v1/sessions/s/changes").await["changes"][1].take();
    assert_eq!(oldest["changes"]["files"][0]["path"], "a.txt");
    let which = json!({ "change_id": oldest["change_id"] });

    holds(
        user.ok(UNDO, which.clone()).await["message"]
            .as_str()
            .unwrap(),
        &["deleted a.txt"],
    );
    assert_eq!(
        user.fails("GET /v1/files/a.txt", Value::Null).await,
        "404 not_found"
    );
    assert_eq!(user.get("/v1/files/b.txt").await, "two\n");
    let change = user
        .get(&format!(
            "/v1/sessions/s/changes/{}",
            oldest["change_id"].as_str().unwrap()
        ))
        .await;
    assert_eq!(change["undone"], true);
    holds(
        change["changes"]["files"][0]["patch"].as_str().unwrap(),
        &["+one"],
    );
    assert_eq!(user.fails(UNDO, which).await, "409 refused");
    assert_eq!(
        user.fails(UNDO, json!({ "change": "a typo must not undo the latest" }))
            .await,
        "400 invalid"
    );
    assert_eq!(
        user.fails("GET /v1/sessions/s/changes/absent", Value::Null)
            .await,
        "404 not_found"
    );

    user.ok(REDO, Value::Null).await;
    assert_eq!(user.get("/v1/files/a.txt").await, "one\n");
    assert_eq!(user.fails(REDO, json!({})).await, "409 refused");
}

#[tokio::test]
async fn an_openai_client_is_told_what_a_merge_left_out() {
    let saved = Gate::new();
    let job = [
        calls([shell("mkdir dist; echo theirs > dist/app.js")]),
        say("built").when(&saved),
    ];
    let site = Site::new(
        Cast::new()
            .part("LEAD", [calls([spawn("JOB")]), say("All done.")])
            .part("JOB", job),
    )
    .await;
    let user = site.user("first").await;
    let put = async |path, text| {
        user.request(&format!("PUT /v1/files/{path}"))
            .body(text)
            .send()
            .await
            .unwrap()
    };
    put(".gitignore", "dist/\n").await;
    let request = json!({ "messages": [{ "role": "user", "content": "LEAD" }] });
    let (answer, ()) = tokio::join!(user.ok("POST /v1/chat/completions", request), async {
        soon(site.model.until(|log| log.len() == 3)).await;
        put("dist/app.js", "mine").await;
        saved.open();
    });
    let text = answer["choices"][0]["message"]["content"].as_str().unwrap();
    holds(
        text,
        &[
            "All done.\n\nThe work was merged without these:\n\n- dist",
            "both sides changed it",
        ],
    );
}
