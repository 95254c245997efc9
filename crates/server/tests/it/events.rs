use depute_testkit::script::*;
use serde_json::Value;

use crate::support::{Events, Site, counting};

#[tokio::test]
async fn a_reply_is_streamed_as_it_is_written_with_no_id() {
    let held = Gate::new();
    let site = Site::new(Cast::new().part("", [say("some words").cut().hang().when(&held)])).await;
    let user = site.user("first").await;
    user.post("s", "hello").await;
    site.model.until(|log| log.len() == 1).await;
    let mut stream = user.follow("s").await;
    held.open();
    let (id, update) = stream.through("text").await.pop().unwrap();
    assert_eq!((id, update["offset"].as_u64()), (None, Some(0)));
    assert!(update["text"].as_str().unwrap().starts_with('s'));
}

#[tokio::test]
async fn the_view_comes_whole_and_then_its_changes() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    assert_eq!(user.ask("s", "hello").await["answer"], "reply 0");
    let mut stream = Events::new(user.call("GET /v1/sessions/s/view", Value::Null).await);
    let (_, first) = stream.next().await.unwrap();
    assert_eq!(first["type"], "view");
    assert_eq!(first["view"]["status"]["spending"]["calls"], 1);
    let conversation = &first["view"]["history"]["transcripts"]["lead"];
    assert_eq!(conversation[0]["text"], "hello");
    assert_eq!(conversation[1]["text"], "reply 0");

    user.post("s", "again").await;
    let mut said = Vec::new();
    while said.len() < 2 {
        let (_, event) = stream.next().await.unwrap();
        assert_eq!(event["type"], "update");
        let changes = event["update"]["changes"].as_array().unwrap();
        let items = changes.iter().filter(|change| change["type"] == "item");
        said.extend(items.map(|change| change["item"]["text"].clone()));
    }
    assert_eq!(said, ["again", "reply 1"]);

    user.ok("DELETE /v1/sessions/s", Value::Null).await;
    let last = stream.rest().await.pop().unwrap();
    assert_eq!(last["error"]["code"], "not_found");
    assert_eq!(
        user.fails("GET /v1/sessions/s/view", Value::Null).await,
        "404 not_found"
    );
}

#[tokio::test]
async fn a_stream_resumes_after_any_entry() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    user.ask("s", "hello").await;
    let stored = user.follow("s").await.through("rested").await;
    assert!(
        stored
            .iter()
            .all(|(id, data)| id.is_some() && *id == data["seq"].as_u64())
    );
    for seen in 0..stored.len() {
        let request = user
            .request("GET /v1/sessions/s/events?after=1")
            .header("last-event-id", seen);
        assert_eq!(
            Events::new(request.send().await.unwrap())
                .through("rested")
                .await,
            stored[seen..]
        );
    }
}

#[tokio::test]
async fn a_reader_that_stalls_holds_up_nobody_and_misses_no_entry() {
    // More bytes than the sockets hold, and more updates than the feed does.
    let fan_out = calls((0..100).map(|n| spawn(format!("JOB {n}"))));
    let lead = [say("ready"), fan_out.clone(), fan_out, say("finished")];
    let site = Site::new(
        Cast::new()
            .part("LEAD", lead)
            .part("JOB", [say("word ".repeat(12_000))]),
    )
    .await;
    let user = site.user("first").await;
    user.ok(
        "PATCH /v1/settings",
        depute_testkit::json!({ "max_context": 400_000 }),
    )
    .await;
    user.ask("s", "LEAD").await;
    let mut stalled = user.follow("s").await;
    assert_eq!(user.ask("s", "go").await["replies"][0], "finished");
    let events = [
        stalled.through("rested").await,
        stalled.through("rested").await,
    ]
    .concat();
    let last = user.get("/v1/sessions/s").await["position"]
        .as_u64()
        .unwrap();
    assert!(events.iter().filter_map(|(id, _)| *id).eq(1..=last));
}

#[tokio::test]
async fn a_quiet_stream_is_kept_alive() {
    let site = Site::with("server.keep_alive_s = 1", counting()).await;
    let user = site.user("first").await;
    user.ask("s", "hello").await;
    let mut events = user.follow("s").await;
    events.through("rested").await;
    assert_eq!(events.block().await.unwrap(), ":\n\n");
}

#[tokio::test]
async fn stopping_tells_open_streams_and_waiting_callers_why() {
    let site = Site::new(Cast::new().part("", [never()])).await;
    let user = site.user("first").await;
    let waiter = user.clone();
    let message = depute_testkit::json!({ "text": "hello", "wait": true });
    let waiting =
        tokio::spawn(async move { waiter.fails("POST /v1/sessions/s/messages", message).await });
    site.model.until(|log| log.len() == 1).await;
    let mut events = user.follow("s").await;
    let _site = site.restart().await;
    assert_eq!(
        events.rest().await.pop().unwrap()["error"]["code"],
        "unavailable"
    );
    assert_eq!(waiting.await.unwrap(), "503 unavailable");
}

#[tokio::test]
async fn a_replaced_token_ends_its_streams_and_waits() {
    let site = Site::new(Cast::new().part("", [never()])).await;
    let user = site.user("first").await;
    let waiting = user.fails(
        "POST /v1/sessions/s/messages",
        depute_testkit::json!({ "text": "hi", "wait": true }),
    );
    let following = async {
        site.model.until(|log| log.len() == 1).await;
        let mut events = user.follow("s").await;
        let token = site.runtime.replace_token("first").await.unwrap();
        events.rest().await;
        token
    };
    let (waited, token) = tokio::join!(waiting, following);
    assert_eq!(waited, "401 unauthorized");
    assert_eq!(
        user.fails("GET /v1/me", Value::Null).await,
        "401 unauthorized"
    );
    assert_eq!(
        site.client(&token).get("/v1/sessions/s").await["state"],
        "working"
    );
}
