use depute_testkit::script::*;
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{Client, Site, counting, failure, until};

async fn calls_are(user: &Client, in_flight: u64, waiting: u64) {
    until(async || {
        let lane = &user.get("/v1/usage").await["shared"];
        lane["in_flight"] == in_flight && lane["waiting"] == waiting
    })
    .await;
}

/// Sends these bytes, and returns all that comes back before the server hangs up.
async fn exchange(site: &Site, request: &str) -> String {
    let mut stream = TcpStream::connect(site.address).await.unwrap();
    let mut response = String::new();
    stream.write_all(request.as_bytes()).await.unwrap();
    let reading = tokio::time::timeout(
        std::time::Duration::from_secs(20),
        stream.read_to_string(&mut response),
    );
    reading.await.unwrap().unwrap();
    response
}

#[tokio::test]
async fn a_limit_rises_and_falls_under_load() {
    let held = Gate::new();
    let lead = [calls((0..8).map(|n| spawn(format!("JOB {n}"))))];
    let job = [
        calls([call("glob", json!({ "pattern": "*" }))]).when(&held),
        never(),
    ];
    let site = Site::new(Cast::new().part("LEAD", lead).part("JOB", job)).await;
    let user = site.user("first").await;
    user.ok(
        "PATCH /v1/settings",
        json!({ "llm_max_concurrent": 2, "subagent_max_concurrent": 8 }),
    )
    .await;
    user.post("s", "LEAD").await;
    calls_are(&user, 2, 6).await;
    user.ok("PATCH /v1/settings", json!({ "llm_max_concurrent": 4 }))
        .await;
    calls_are(&user, 4, 4).await;
    user.ok("PATCH /v1/settings", json!({ "llm_max_concurrent": 1 }))
        .await;
    held.open();
    calls_are(&user, 1, 7).await;
    assert!(site.model.peak() <= 4);
    user.ok("POST /v1/sessions/s/cancel", Value::Null).await;
    calls_are(&user, 0, 0).await;
}

#[tokio::test]
async fn the_operator_sets_defaults_ceilings_and_an_allowance() {
    let config =
        "daily_tokens = 100\ndefaults.llm_max_concurrent = 2\nceilings.llm_max_concurrent = 4";
    let site = Site::with(config, counting()).await;
    let (user, other) = (site.user("first").await, site.user("second").await);
    let schema = user.get("/v1/settings/schema").await;
    assert_eq!(schema["ceilings"], json!({ "llm_max_concurrent": 4 }));
    assert_eq!(schema["models"][0], "openai/scripted");
    for limit in [5, 0] {
        let changes = json!({ "language": "zh", "llm_max_concurrent": limit });
        assert_eq!(
            user.fails("PATCH /v1/settings", changes).await,
            "400 invalid"
        );
    }
    assert_eq!(user.get("/v1/settings").await, schema["defaults"]);
    assert_eq!(schema["defaults"]["llm_max_concurrent"], 2);

    assert_eq!(user.ask("s", "one").await["ending"]["kind"], "done");
    assert_eq!(user.ask("s", "two").await["ending"]["kind"], "failed");
    assert_eq!(other.ask("s", "one").await["ending"]["kind"], "done");
}

#[tokio::test]
async fn a_body_past_its_limit_is_refused_whether_or_not_it_is_announced() {
    let site = Site::with(
        "[server]\nmax_body_bytes = 100\nmax_file_bytes = 1000",
        counting(),
    )
    .await;
    let user = site.user("first").await;
    let upload = |bytes| user.request("PUT /v1/files/a").body(vec![0; bytes]).send();
    assert_eq!(upload(1000).await.unwrap().status(), 200);
    assert_eq!(failure(upload(1001).await.unwrap()).await, "413 too_large");
    let head = format!(
        "POST /v1/sessions/s/messages HTTP/1.1\r\nauthorization: Bearer {}\r\n",
        user.token
    );
    let announced = format!("{head}content-length: 1000000000\r\n\r\n");
    let endless = format!(
        "{head}transfer-encoding: chunked\r\n\r\n100\r\n{}\r\n",
        " ".repeat(256)
    );
    // A client that sends it all before it reads must still hear why.
    let sent_whole = format!(
        "{head}content-length: 20000000\r\n\r\n{}",
        " ".repeat(20_000_000)
    );
    for request in [announced, endless, sent_whole] {
        assert!(exchange(&site, &request).await.starts_with("HTTP/1.1 413"));
    }
}

#[tokio::test]
async fn headers_past_their_limit_are_refused() {
    let site = Site::new(counting()).await;
    for (bytes, status) in [(60 << 10, 200), (65 << 10, 431)] {
        let request = site
            .client("")
            .request("GET /healthz")
            .header("padding", "a".repeat(bytes));
        assert_eq!(request.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn slow_headers_and_bodies_lose_their_connection() {
    let site = Site::with(
        "[server]\nheader_timeout_s = 1\nbody_timeout_s = 1",
        counting(),
    )
    .await;
    let token = site.user("first").await.token;
    let slow_body = format!(
        "PUT /v1/files/a HTTP/1.1\r\nauthorization: Bearer {token}\r\ncontent-length: 9\r\n\r\nx"
    );
    let (head, body) = tokio::join!(
        exchange(&site, "GET /healthz HTTP/1.1\r\nhost"),
        exchange(&site, &slow_body)
    );
    assert_eq!(head, "");
    assert!(body.starts_with("HTTP/1.1 408"));
}

#[tokio::test]
async fn a_connection_past_the_limit_is_told_so() {
    let site = Site::with("server.max_connections = 1", counting()).await;
    let health = "GET /healthz HTTP/1.1\r\nconnection: close\r\n\r\n";
    let first = TcpStream::connect(site.address).await.unwrap();
    assert_eq!(
        site.client("").fails("GET /healthz", Value::Null).await,
        "429 busy"
    );
    drop(first);
    until(async || exchange(&site, health).await.starts_with("HTTP/1.1 200")).await;
}

#[tokio::test]
async fn one_users_open_requests_leave_room_for_anothers() {
    let cast = Cast::new().part("HANG", [never()]).part("", [say("hi")]);
    let site = Site::with(
        "[server]\nmax_streams_per_user = 1\nmax_requests_per_user = 2",
        cast,
    )
    .await;
    let (user, other) = (site.user("first").await, site.user("second").await);
    user.ask("s", "hello").await;
    let stream = user.follow("s").await;
    assert_eq!(
        user.fails("GET /v1/sessions/s/events", Value::Null).await,
        "429 busy"
    );
    let waiter = user.clone();
    tokio::spawn(async move { waiter.ask("other", "HANG").await });
    site.model.until(|log| log.len() == 2).await;
    assert_eq!(user.fails("GET /v1/me", Value::Null).await, "429 busy");
    assert_eq!(other.ask("s", "hello").await["replies"][0], "hi");
    drop(stream);
    until(async || {
        user.call("GET /v1/sessions/s/events", Value::Null)
            .await
            .status()
            == 200
    })
    .await;
}

#[tokio::test]
async fn waiting_messages_and_sessions_at_work_are_bounded() {
    let site = Site::new(Cast::new().part("", [never()])).await;
    let user = site.user("first").await;
    let accepts = async |name: String| {
        let response = user
            .call(
                &format!("POST /v1/sessions/{name}/messages"),
                json!({ "text": "hi" }),
            )
            .await;
        assert!([202, 429].contains(&response.status().as_u16()));
        response.status() == 202
    };
    let mut messages = 0;
    let mut sessions = 1;
    while messages < 200 && accepts("s".into()).await {
        messages += 1;
    }
    while sessions < 600 && accepts(format!("s{sessions}")).await {
        sessions += 1;
    }
    assert!((100..105).contains(&messages), "{messages}");
    assert_eq!(sessions, 500);
}
