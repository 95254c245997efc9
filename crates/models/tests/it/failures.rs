//! How providers say no.

use std::time::Duration;

use depute_core::message::{Message, Reply};
use depute_models::{Allowance, ErrorKind::*};
use depute_testkit::{Answer, deltas, events, json, never, raw, refuse, say};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

fn body(status: u16, body: Value) -> Answer {
    raw([body.to_string()])
        .status(status)
        .header("content-type", "application/json")
}

#[tokio::test]
async fn refusals_are_classed_by_provider_and_body_before_status() {
    let mut talk = Talk::new("chat/m").await;
    for (provider, status, code, words, kind) in [
        (
            "openai",
            429,
            json!("rate_limit_exceeded"),
            "Rate limit reached: maximum context length aside",
            RateLimited,
        ),
        ("openai", 429, json!("slow_down"), "Slow down", RateLimited),
        (
            "openai",
            429,
            json!("insufficient_quota"),
            "You exceeded your current quota",
            Quota,
        ),
        (
            "openai",
            429,
            json!("credit_balance_exhausted"),
            "Spent",
            Quota,
        ),
        (
            "openai",
            429,
            json!("project_spend_limit_exceeded"),
            "Spent",
            Quota,
        ),
        (
            "openai",
            429,
            json!("rate_limit_exceeded"),
            "Request too large for gpt on tokens per min",
            Overflow,
        ),
        ("openai", 503, Value::Null, "Busy", Overloaded),
        (
            "openai",
            401,
            json!("invalid_api_key"),
            "Incorrect API key",
            Auth,
        ),
        (
            "openai",
            400,
            json!("context_length_exceeded"),
            "Too long",
            Overflow,
        ),
        (
            "openai",
            400,
            Value::Null,
            "Your input exceeds the context window of this model",
            Overflow,
        ),
        ("openai", 400, Value::Null, "Unknown parameter", Invalid),
        ("anthropic", 529, Value::Null, "Overloaded", Overloaded),
        ("anthropic", 402, Value::Null, "Pay", Quota),
        (
            "anthropic",
            400,
            Value::Null,
            "Your credit balance is too low",
            Quota,
        ),
        (
            "anthropic",
            400,
            Value::Null,
            "You have reached your API usage limits",
            Quota,
        ),
        (
            "anthropic",
            400,
            Value::Null,
            "prompt is too long: 9 tokens > 8 maximum",
            Overflow,
        ),
        ("anthropic", 413, Value::Null, "Big", Overflow),
        (
            "qwen",
            429,
            json!("insufficient_quota"),
            "Allocated quota exceeded",
            RateLimited,
        ),
        ("qwen", 400, json!("Arrearage"), "Access denied", Quota),
        (
            "qwen",
            400,
            Value::Null,
            "Range of input length should be [1, 9]",
            Overflow,
        ),
        ("glm", 429, json!("1302"), "Too many", RateLimited),
        ("glm", 429, json!("1305"), "Busy", Overloaded),
        ("glm", 429, json!(1113), "Spent", Quota),
        ("glm", 429, json!("1310"), "Spent", Quota),
        ("glm", 400, json!("1261"), "Too long", Overflow),
        (
            "kimi",
            429,
            json!("engine_overloaded_error"),
            "Busy",
            Overloaded,
        ),
        (
            "kimi",
            429,
            json!("exceeded_current_quota_error"),
            "Spent",
            Quota,
        ),
        (
            "kimi",
            400,
            Value::Null,
            "Your request exceeded model token limit",
            Overflow,
        ),
        (
            "minimax",
            500,
            Value::Null,
            "insufficient balance (1008)",
            Quota,
        ),
        (
            "minimax",
            400,
            Value::Null,
            "invalid params, context window exceeds limit",
            Overflow,
        ),
        ("deepseek", 402, Value::Null, "Pay", Quota),
        ("deepseek", 500, Value::Null, "Oops", Transient),
        ("openrouter", 408, json!(408), "Timed out", Transient),
        ("openrouter", 502, json!(502), "Upstream", Transient),
        (
            "vllm",
            400,
            json!(400),
            "This model's maximum context length is 9 tokens",
            Overflow,
        ),
        (
            "gemini",
            400,
            json!(400),
            "The input token count (9) exceeds the maximum",
            Overflow,
        ),
        (
            "llamacpp",
            500,
            json!("exceed_context_size_error"),
            "Too long",
            Overflow,
        ),
        ("chat", 409, Value::Null, "Conflict", Transient),
    ] {
        talk.switch(&format!("{provider}/m"));
        let error = talk
            .turn(body(
                status,
                json!({ "error": { "code": code, "message": words } }),
            ))
            .await
            .unwrap_err();
        assert!(
            error.kind == kind && error.message.contains(words),
            "{provider} {status} {code}: {error:?}"
        );
    }
}

#[tokio::test]
async fn errors_are_found_in_any_wrapping_and_inside_a_200() {
    let gemini = |details| {
        body(
            429,
            json!([{ "error": { "code": 429, "status": "RESOURCE_EXHAUSTED", "message": "WORDS", "details": details } }]),
        )
    };
    let minimax = |code| json!({ "base_resp": { "status_code": code, "status_msg": "WORDS" } });
    let error = |code| json!({ "code": code, "message": "WORDS" });
    for (id, answer, kind) in [
        (
            "gemini/m",
            gemini(json!([{ "retryDelay": "7s" }])),
            RateLimited,
        ),
        (
            "gemini/m",
            gemini(json!([{ "violations": [{ "quotaId": "GenerateRequestsPerDayPerProject" }] }])),
            Quota,
        ),
        (
            "anthropic/m",
            body(
                429,
                json!({ "error": { "type": "rate_limit_error", "message": "WORDS", "details": { "error_code": "enforced_spend_limit_reached" } } }),
            ),
            Quota,
        ),
        (
            "anthropic/m",
            events([
                json!({ "type": "error", "error": { "type": "overloaded_error", "message": "WORDS" } }),
            ]),
            Overloaded,
        ),
        ("minimax/m", body(200, minimax(1008)), Quota),
        ("minimax/m", events([minimax(1002)]), RateLimited),
        (
            "ollama/m",
            body(500, json!({ "error": "WORDS" })),
            Transient,
        ),
        (
            "openrouter/m",
            events([
                json!({ "error": { "code": 429, "message": "Provider error", "metadata": { "raw": "WORDS" } } }),
            ]),
            RateLimited,
        ),
        (
            "chat/m",
            events([
                json!({ "choices": [{ "delta": { "content": "Hi" } }] }),
                json!({ "error": error("server_error") }),
            ]),
            Transient,
        ),
        (
            "llamacpp/m",
            raw([
                r#"error: {"code":400,"message":"WORDS","type":"exceed_context_size_error"}"#,
                "\n\n",
            ]),
            Overflow,
        ),
        (
            "openai/m",
            events([
                json!({ "type": "response.failed", "response": { "error": error("rate_limit_exceeded") } }),
            ]),
            RateLimited,
        ),
        (
            "openai/m",
            events([json!({ "type": "error", "code": "invalid_prompt", "message": "WORDS" })]),
            Invalid,
        ),
        (
            "openai/m",
            events([json!({ "type": "error", "error": error("insufficient_quota") })]),
            Quota,
        ),
        (
            "chat/m",
            refuse(400, "WORDS").header("x-should-retry", "true"),
            Transient,
        ),
        (
            "chat/m",
            refuse(500, "WORDS").header("x-should-retry", "false"),
            Invalid,
        ),
    ] {
        let error = Talk::new(id).await.turn(answer).await.unwrap_err();
        assert!(
            error.kind == kind && error.message.contains("WORDS") && !error.message.contains('{'),
            "{id}: {error:?}"
        );
    }
}

#[tokio::test]
async fn some_ways_of_stopping_are_failures() {
    let stop = |reason| {
        events([
            json!({ "type": "message_delta", "delta": { "stop_reason": reason } }),
            json!({ "type": "message_stop" }),
        ])
    };
    let incomplete = |reason| {
        events([
            json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": reason } } }),
        ])
    };
    for (id, answer, kind) in [
        ("chat/m", deltas([], "network_error"), Transient),
        ("chat/m", deltas([], "error"), Transient),
        (
            "chat/m",
            deltas([], "insufficient_system_resource"),
            Overloaded,
        ),
        ("chat/m", deltas([], "content_filter"), Invalid),
        ("chat/m", deltas([], "content_filter: RECITATION"), Invalid),
        ("chat/m", deltas([], "content_filter: OTHER"), Invalid),
        ("chat/m", deltas([], "SAFETY"), Invalid),
        ("chat/m", deltas([], "IMAGE_PROHIBITED_CONTENT"), Invalid),
        (
            "chat/m",
            deltas([], "function_call_filter: MALFORMED_FUNCTION_CALL"),
            Transient,
        ),
        ("chat/m", deltas([], "UNEXPECTED_TOOL_CALL"), Transient),
        ("chat/m", deltas([], "OTHER"), Transient),
        ("messages/m", stop("sensitive"), Invalid),
        ("chat/m", raw(["data: [DONE]\n\n"]), Transient),
        ("messages/m", stop("pause_turn"), Transient),
        ("messages/m", stop("schema_enforcement_failed"), Transient),
        (
            "messages/m",
            stop("model_context_window_exceeded"),
            Overflow,
        ),
        ("messages/m", stop("refusal"), Invalid),
        ("responses/m", incomplete("content_filter"), Invalid),
        (
            "responses/m",
            incomplete("reasoning_deadline_exceeded"),
            Transient,
        ),
    ] {
        let error = Talk::new(id).await.turn(answer).await.unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
    }
}

#[tokio::test]
async fn claudes_refusal_keeps_its_details() {
    let details =
        json!({ "type": "refusal", "category": "cyber", "explanation": "It asks for an exploit." });
    let refusal = json!({ "type": "message_delta", "delta": { "stop_reason": "refusal", "stop_details": details } });
    let error = Talk::new("messages/m")
        .await
        .turn(events([refusal]))
        .await
        .unwrap_err();
    assert!(
        error
            .message
            .contains("declined to answer (refusal: cyber, It asks for an exploit.)"),
        "{error}"
    );
}

#[tokio::test]
async fn waits_are_read_in_every_notation() {
    let mut talk = Talk::new("chat/m").await;
    let busy = || refuse(429, "Busy").header("date", "Mon, 04 Jan 2027 10:00:00 GMT");
    for (answer, millis) in [
        (busy().header("retry-after", "1.5"), Some(1500)),
        (
            busy()
                .header("retry-after", "9")
                .header("retry-after-ms", "250"),
            Some(250),
        ),
        (
            busy().header("retry-after", "Mon, 04 Jan 2027 10:00:30 GMT"),
            Some(30_000),
        ),
        (
            body(
                429,
                json!([{ "error": { "details": [{ "retryDelay": "7s" }] } }]),
            ),
            Some(7000),
        ),
        (busy().header("retry-after", "-3"), None),
        (busy().header("retry-after", "1e999"), None),
    ] {
        assert_eq!(
            talk.turn(answer).await.unwrap_err().retry_after,
            millis.map(Duration::from_millis)
        );
    }
}

#[tokio::test]
async fn rate_limits_are_read_from_replies_and_refusals() {
    let mut talk = Talk::new("chat/m").await;
    let allowance = |limit, remaining, millis| {
        Some(Allowance {
            limit,
            remaining,
            reset: Duration::from_millis(millis),
        })
    };
    let mut answer = say("Hi");
    for (name, requests, tokens) in [
        ("limit", "500", "9000"),
        ("remaining", "499", "0"),
        ("reset", "120ms", "6m0s"),
    ] {
        answer = answer
            .header(format!("x-ratelimit-{name}-requests"), requests)
            .header(format!("x-ratelimit-{name}-tokens"), tokens);
    }
    let rate = talk.turn(answer).await.unwrap().rate;
    assert_eq!(
        (rate.requests, rate.tokens),
        (allowance(500, 499, 120), allowance(9000, 0, 360_000))
    );

    let mut answer = refuse(429, "Busy").header("date", "Mon, 04 Jan 2027 10:00:00 GMT");
    for (name, value) in [
        ("limit", "50"),
        ("remaining", "0"),
        ("reset", "2027-01-04T10:00:12Z"),
    ] {
        answer = answer.header(format!("anthropic-ratelimit-requests-{name}"), value);
    }
    assert_eq!(
        talk.turn(answer).await.unwrap_err().rate.requests,
        allowance(50, 0, 12_000)
    );
}

#[tokio::test]
async fn a_wrong_address_or_key_gets_one_sentence_with_the_cure() {
    let mut talk = Talk::new("chat/m").await;
    let elsewhere = Talk::new("chat/m").await.provider;
    let url_cure = "base_url under [providers.chat]";
    for (answer, cause, cure) in [
        (
            raw(["<html>"]).header("content-type", "text/html"),
            "a web page",
            url_cure,
        ),
        (
            raw(["hello"]).header("content-type", "text/plain"),
            "not answer with a stream",
            url_cure,
        ),
        (body(200, json!({ "ok": true })), "plain JSON", url_cure),
        (
            raw([""])
                .status(307)
                .header("location", elsewhere.url() + "/chat/completions"),
            "redirects to",
            url_cure,
        ),
        (
            refuse(404, "The model `m` does not exist."),
            "does not exist",
            "the model's name",
        ),
        (
            raw(["<html>\n<body>"]).status(502),
            "HTTP 502: a web page",
            "try again later",
        ),
        (
            refuse(
                401,
                format!("Bad key\n\u{1b}[31m{KEY} {}", "长".repeat(5000)),
            ),
            "Bad key [31m[hidden] 长",
            "api_key under",
        ),
    ] {
        let message = talk.turn(answer).await.unwrap_err().message;
        assert!(
            message.contains(cause) && message.contains(cure),
            "{message}"
        );
        assert!(
            !message.contains(KEY)
                && !message.contains(char::is_control)
                && message.chars().count() < 700,
            "{message}"
        );
    }
    assert!(elsewhere.log().is_empty());

    // A port that is ours, but on which nothing listens.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    talk.model = model_at(
        &format!("http://{}/v1?token=private", socket.local_addr().unwrap()),
        "chat/m",
        "",
    );
    let error = talk.turn(say("Hi")).await.unwrap_err();
    assert!(
        error.kind == Unreachable
            && error.message.contains("refused")
            && !error.message.contains("private"),
        "{error}"
    );
}

#[tokio::test]
async fn dropping_a_call_hangs_up() {
    let mut talk = Talk::new("chat/m").await;
    let provider = depute_testkit::Provider::start(|_| async { never() }).await;
    talk.model = model_at(&provider.url(), "chat/m", "");
    tokio::select! {
        outcome = talk.turn(never()) => panic!("{outcome:?}"),
        () = provider.until(|log| log.len() == 1) => {}
    }
    provider.until(|log| log[0].hung_up).await;
}

#[tokio::test]
async fn an_endless_event_is_refused() {
    let flood = raw(std::iter::repeat_n(vec![b'x'; 1 << 20], 17)).hang();
    assert!(
        Talk::new("chat/m")
            .await
            .turn(flood)
            .await
            .unwrap_err()
            .message
            .contains("16 MiB")
    );
}

#[tokio::test]
async fn a_prompt_that_ollama_cut_is_an_overflow() {
    let counted = |tokens: u64| {
        let calls = json!([{ "id": "a", "function": { "name": "read", "arguments": "{}" } }]);
        let choice = json!({ "delta": { "tool_calls": calls }, "finish_reason": "tool_calls" });
        events([json!({ "choices": [choice], "usage": { "prompt_tokens": tokens } })])
    };
    let mut talk = Talk::new("ollama/m").await;
    // The first fall is a template's, which shows the tools only with a user's message.
    for tokens in [4000, 3000, 4090] {
        talk.turn(counted(tokens)).await.unwrap();
    }
    let error = talk.turn(counted(4080)).await.unwrap_err();
    assert!(
        error.kind == Overflow && error.message.contains("only 4080 tokens"),
        "{error:?}"
    );

    // At an image, which comes as a user's message, a template may drop the reasoning before it.
    talk.add(Reply {
        calls: vec![tool_call("b", "read", "{}")],
        ..Reply::default()
    });
    *talk.messages.last_mut().unwrap() = Message::Result {
        call_id: "b".into(),
        content: picture(""),
        failed: false,
    };
    talk.turn(counted(3000)).await.unwrap();

    talk.messages.push(Message::User("Thanks.".into()));
    talk.turn(counted(2000)).await.unwrap();
    talk.messages
        .push(Message::User("word ".repeat(5000).into()));
    assert_eq!(talk.turn(counted(4096)).await.unwrap_err().kind, Overflow);
    talk.switch("vllm/m");
    talk.turn(counted(4096)).await.unwrap();
}

#[tokio::test]
async fn a_kept_alive_connection_that_the_server_closes_costs_no_attempt() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let model = model_at(
        &format!("http://{}", listener.local_addr().unwrap()),
        "llamacpp/m",
        "",
    );
    // Like llama.cpp, it promises to keep each connection and closes it all the same.
    tokio::spawn(async move {
        let body = r#"data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}"#;
        let answer = format!(
            "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        loop {
            let mut connection = listener.accept().await.unwrap().0;
            let mut request = Vec::new();
            while !request.ends_with(b"}}") {
                connection.read_buf(&mut request).await.unwrap();
            }
            connection.write_all(answer.as_bytes()).await.unwrap();
            connection.read_u8().await.ok();
        }
    });
    let mut talk = Talk::new("chat/m").await;
    talk.model = model;
    for _ in 0..3 {
        assert_eq!(talk.turn(never()).await.unwrap().reply.text, "Hi");
    }
}
