use depute_testkit::{Cast, json, refuse};
use serde_json::Value;

use crate::support::{Site, counting, failure};

#[tokio::test]
async fn every_bad_request_gets_a_code_and_a_sentence() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    user.ask("s", "hello").await;
    let send = "POST /v1/sessions/s/messages";
    let cases = [
        ("GET /nowhere", Value::Null, "404 not_found"),
        ("GET /v1/nowhere", Value::Null, "404 not_found"),
        ("POST /healthz", Value::Null, "405 method_not_allowed"),
        ("PUT /v1/sessions/s", Value::Null, "405 method_not_allowed"),
        ("GET /v1/sessions/%ff", Value::Null, "400 invalid"),
        ("GET /v1/sessions/a%0Ab", Value::Null, "400 invalid"),
        ("GET /v1/sessions?limit=many", Value::Null, "400 invalid"),
        ("GET /v1/sessions?limit=0", Value::Null, "400 invalid"),
        ("GET /v1/sessions?cursor=x", Value::Null, "400 invalid"),
        (
            "GET /v1/sessions/s/events?after=9999",
            Value::Null,
            "400 invalid",
        ),
        (
            "GET /v1/sessions/s/goals/none/diff",
            Value::Null,
            "404 not_found",
        ),
        ("POST /v1/sessions/s/undo", Value::Null, "409 refused"),
        (
            "POST /v1/sessions/none/cancel",
            Value::Null,
            "404 not_found",
        ),
        (send, Value::Null, "400 invalid"),
        (send, json!(["hello"]), "400 invalid"),
        (send, json!({ "text": " " }), "400 invalid"),
        (
            send,
            json!({ "text": "hello", "wiat": true }),
            "400 invalid",
        ),
        (
            send,
            json!({ "text": "hello", "attachments": ["missing.txt"] }),
            "400 invalid",
        ),
        (
            send,
            json!({ "text": "x".repeat(2 << 20) }),
            "413 too_large",
        ),
        (
            "PATCH /v1/settings",
            json!({ "colour": "red" }),
            "400 invalid",
        ),
        (
            "POST /v1/chat/completions",
            json!({ "messages": [] }),
            "400 invalid",
        ),
        ("GET /metrics", Value::Null, "401 unauthorized"),
    ];
    for (route, body, expected) in cases {
        assert_eq!(user.fails(route, body).await, expected, "{route}");
    }
    assert_eq!(
        failure(user.request(send).body("{\"text\":").send().await.unwrap()).await,
        "400 invalid"
    );
    assert_eq!(
        user.call("POST /healthz", Value::Null).await.headers()["allow"],
        "GET,HEAD"
    );
    assert_eq!(site.model.log().len(), 1);
}

#[tokio::test]
async fn every_documented_route_under_v1_needs_a_token() {
    let site = Site::new(counting()).await;
    let stranger = site.client("wrong");
    let document = stranger.get("/openapi.json").await;
    let mut checked = 0;
    for (path, item) in document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1"))
    {
        for method in item.as_object().unwrap().keys() {
            let route = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            assert_eq!(
                stranger.fails(&route, Value::Null).await,
                "401 unauthorized",
                "{route}"
            );
            checked += 1;
        }
    }
    assert!(checked > 20);
    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(
            document["components"]["schemas"][name].is_object(),
            "{name} is not described"
        );
    }
}

#[tokio::test]
async fn an_error_has_the_code_and_arguments_of_a_message_in_the_served_catalogue() {
    let site = Site::new(counting()).await;
    let user = site.user("first").await;
    let response = user.call("GET /v1/sessions/absent", Value::Null).await;
    assert_eq!(response.headers()["content-type"], "application/json");
    let error = &response.json::<Value>().await.unwrap()["error"];
    assert_eq!(error["code"], "not_found");
    assert_eq!(error["message_code"], "session-missing");
    assert_eq!(error["message_args"], json!({ "name": "absent" }));
    let catalog = site.client("no-token").get("/catalog/zh.ftl").await;
    let catalog = catalog.as_str().unwrap();
    assert!(catalog.contains("\nsession-missing = 没有会话"));
}

#[tokio::test]
async fn a_member_is_sent_to_the_operator_for_what_only_the_operator_can_fix() {
    let site = Site::new(Cast::new().part_fn("", |_| refuse(401, "Bad key"))).await;
    let user = site.user("first").await;
    let mut told = vec![user.ask("s", "hello").await.to_string()];
    let chat =
        |stream| json!({ "stream": stream, "messages": [{ "role": "user", "content": "hi" }] });
    for (route, body) in [
        ("POST /v1/chat/completions", chat(false)),
        ("POST /v1/chat/completions", chat(true)),
        ("GET /metrics", Value::Null),
    ] {
        told.push(user.call(route, body).await.text().await.unwrap());
    }
    for told in told {
        assert!(told.contains("ask your operator"), "{told}");
        assert!(
            !told.contains("config.toml") && !told.contains("API_KEY"),
            "{told}"
        );
    }
}
