use depute_testkit::script::*;
use serde_json::Value;

use crate::support::{Site, until};

const REVIEW: &str = "POST /v1/sessions/s/goals/job/review";
const DIFF: &str = "/v1/sessions/s/goals/job/diff";

fn with_lead(cast: Cast) -> Cast {
    cast.part_fn("LEAD", |asked| {
        if asked.step == 0 {
            calls(assign("job", "JOB"))
        } else {
            say("noted")
        }
    })
}

#[tokio::test]
async fn only_the_run_that_a_person_saw_can_be_accepted() {
    let job = [
        calls([write("a.txt", "first try\n")]),
        say("done"),
        calls([write("a.txt", "second try\n")]),
        say("redone"),
    ];
    let site = Site::new(with_lead(Cast::new().part("JOB", job))).await;
    let user = site.user("first").await;
    assert_eq!(user.ask("s", "LEAD").await["open_goals"], 1);
    assert!(
        user.get("/v1/sessions/s/goals")
            .await
            .as_str()
            .unwrap()
            .starts_with("## @first job")
    );
    let stale = user.get(DIFF).await;
    assert!(
        stale["files"][0]["patch"]
            .as_str()
            .unwrap()
            .contains("+first try")
    );

    user.ok(
        REVIEW,
        json!({ "verdict": "send_back", "reason": "again", "run_id": stale["run_id"] }),
    )
    .await;
    until(async || user.get("/v1/sessions/s").await["state"] == "idle").await;
    for run_id in [&stale["run_id"], &Value::Null] {
        assert_eq!(
            user.fails(REVIEW, json!({ "verdict": "accept", "run_id": run_id }))
                .await,
            "409 refused"
        );
    }
    assert_eq!(
        user.fails("GET /v1/files/a.txt", Value::Null).await,
        "404 not_found"
    );

    user.ok(
        REVIEW,
        json!({ "verdict": "accept", "run_id": user.get(DIFF).await["run_id"] }),
    )
    .await;
    assert_eq!(user.get("/v1/files/a.txt").await, "second try\n");
    user.ok("POST /v1/sessions/s/undo", Value::Null).await;
    assert_eq!(
        user.fails("GET /v1/files/a.txt", Value::Null).await,
        "404 not_found"
    );
}

#[tokio::test]
async fn a_person_talks_on_steers_and_drops_while_a_sub_agent_works() {
    let held = Gate::new();
    let site = Site::new(with_lead(
        Cast::new().part("JOB", [calls([write("a.txt", "x")]).when(&held), never()]),
    ))
    .await;
    let user = site.user("first").await;
    user.post("s", "LEAD").await;
    site.model.until(|log| log.len() == 3).await;
    user.post("s", "meanwhile").await;
    site.model
        .until(|log| log.iter().any(|call| call.news.contains("meanwhile")))
        .await;
    assert_eq!(
        user.fails(&format!("GET {DIFF}"), Value::Null).await,
        "409 refused"
    );

    user.ok(
        "POST /v1/sessions/s/goals/job/steer",
        json!({ "message": "mind the tabs" }),
    )
    .await;
    held.open();
    site.model
        .until(|log| {
            log.iter()
                .any(|call| call.task.contains("JOB") && call.news.contains("the tabs"))
        })
        .await;
    user.ok(REVIEW, json!({ "verdict": "drop" })).await;
    until(async || user.get("/v1/sessions/s").await["state"] == "idle").await;
    assert_eq!(user.get("/v1/sessions/s").await["goals"], json!([]));
}
