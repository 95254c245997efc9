use depute_testkit::json;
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
