//! The ways in which providers stream calls and usage.

use depute_core::message::Usage;
use depute_testkit::{deltas, events, json, raw};
use serde_json::Value;

use crate::support::*;

const A: &str = r#"{"path":"a"}"#;
const B: &str = r#"{"path":"b"}"#;

fn piece(index: Option<u8>, id: Option<&str>, name: Option<&str>, arguments: &str) -> Value {
    let mut fragment =
        json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } });
    fragment
        .as_object_mut()
        .unwrap()
        .retain(|_, value| !value.is_null());
    json!({ "tool_calls": [fragment] })
}

#[tokio::test]
async fn every_dialect_of_streamed_calls_gives_the_same_two() {
    let (a1, a2) = A.split_at(8);
    let (b1, b2) = B.split_at(8);
    let x = Some("x");
    let y = Some("y");
    let read = Some("read");
    let blank = Some("");
    let first = Some(0);
    let second = Some(1);
    let object = |path| json!({ "function": { "name": "read", "arguments": { "path": path } } });
    let dialects = [
        (
            "Gemini: no index",
            vec![piece(None, x, read, A), piece(None, y, read, B)],
        ),
        (
            "no index, in fragments",
            vec![
                piece(None, x, read, a1),
                piece(None, y, read, b1),
                piece(None, x, None, a2),
                piece(None, None, None, b2),
            ],
        ),
        (
            "no index and no id",
            vec![piece(None, blank, read, A), piece(None, blank, read, B)],
        ),
        (
            "Ollama: one index",
            vec![piece(first, x, read, A), piece(first, y, read, B)],
        ),
        (
            "Qwen: blank continuations",
            vec![
                piece(first, x, read, a1),
                piece(first, blank, blank, a2),
                piece(second, y, read, B),
                piece(Some(2), blank, blank, ""),
            ],
        ),
        (
            "id and name repeated",
            vec![
                piece(first, x, read, a1),
                piece(first, x, read, a2),
                piece(second, y, read, B),
            ],
        ),
        (
            "Kimi: fresh ids",
            vec![
                piece(first, x, read, a1),
                piece(first, Some("z"), None, a2),
                piece(second, y, read, B),
            ],
        ),
        (
            "vLLM: no ids",
            vec![piece(first, None, read, A), piece(second, None, read, B)],
        ),
        (
            "one id for both",
            vec![piece(first, x, read, A), piece(second, x, read, B)],
        ),
        (
            "interleaved",
            vec![
                piece(first, x, read, a1),
                piece(second, y, read, b1),
                piece(first, None, None, a2),
                piece(second, None, None, b2),
            ],
        ),
        (
            "the name after the id",
            vec![
                piece(first, x, None, ""),
                piece(first, None, read, A),
                piece(second, y, read, B),
            ],
        ),
        (
            "arguments as objects",
            vec![json!({ "content": null, "tool_calls": [object("a"), object("b")] })],
        ),
    ];
    for (dialect, fragments) in dialects {
        let mut talk = Talk::new("chat/m").await;
        let done = talk.turn(deltas(fragments, "stop")).await.unwrap();
        assert_eq!(
            named_arguments(&done),
            [("read", A), ("read", B)],
            "{dialect}"
        );
        assert_ne!(done.reply.calls[0].id, done.reply.calls[1].id, "{dialect}");
        assert_eq!(talk.sent().await.results.len(), 2, "{dialect}");
    }
}

#[tokio::test]
async fn a_call_without_arguments_has_an_empty_object() {
    let messages = events([
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "tool_use", "id": "x", "name": "read", "input": {} } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "input_json_delta", "partial_json": "" } }),
        json!({ "type": "something_new" }),
        json!({ "type": "message_stop" }),
    ]);
    for (id, answer) in [
        (
            "chat/m",
            deltas([piece(Some(0), Some("x"), Some("read"), "")], "tool_calls"),
        ),
        ("messages/m", messages),
    ] {
        assert_eq!(
            named_arguments(&Talk::new(id).await.turn(answer).await.unwrap()),
            [("read", "{}")]
        );
    }
}

#[tokio::test]
async fn content_may_be_a_list_of_parts_and_its_thinking_goes_back_as_one() {
    let text = |text| json!({ "type": "text", "text": text });
    let thinking = |words| json!({ "type": "thinking", "thinking": [text(words)] });
    let contents = [
        json!([thinking("one ")]),
        json!([thinking("two"), text("It "), { "type": "reference", "reference_ids": [1] }]),
        json!([]),
        text("is"),
        json!([" 12"]),
        json!("."),
    ];
    let mut talk = Talk::new("mistral/m").await;
    let done = talk
        .turn(deltas(
            contents.map(|content| json!({ "content": content })),
            "stop",
        ))
        .await
        .unwrap();
    assert_eq!([&done.reply.text, &talk.streamed], ["It is 12."; 2]);
    let sent = json!({ "role": "assistant", "content": [thinking("one two"), text("It is 12.")] });
    assert_eq!(talk.sent().await.body["messages"][2], sent);
}

#[tokio::test]
async fn comments_odd_line_ends_and_split_data_are_read() {
    let stream = "\u{feff}: OPENROUTER PROCESSING\r\n\r\ndata:{\"choices\":[{\"delta\":\r\ndata: {\"content\":\"Hi\"}}]}\r\r\
        id: 7\nretry: 5\ndata:\n\ndata: {\"choices\":[{\"finish_reason\":\"stop\"}]}";
    let done = Talk::new("chat/m")
        .await
        .turn(raw(stream.bytes().map(|byte| [byte])))
        .await
        .unwrap();
    assert_eq!(done.reply.text, "Hi");
}

#[tokio::test]
async fn usage_is_found_wherever_it_is_put() {
    let counts = |more: Value| {
        let mut usage = json!({ "prompt_tokens": 100, "completion_tokens": 20 });
        usage
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        usage
    };
    let chat = |last| {
        events([
            json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] }),
            last,
        ])
    };
    let usual = Usage {
        input: 100,
        output: 20,
        cached: 60,
        ..Usage::default()
    };
    let written = Usage {
        cache_written: 30,
        ..usual
    };
    let details = json!({ "cached_tokens": 60, "cache_write_tokens": 30 });
    let anthropic = json!({ "input_tokens": 10, "output_tokens": 1, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30 });
    for (id, answer, expected) in [
        (
            "chat/m",
            chat(
                json!({ "choices": [], "usage": counts(json!({ "prompt_tokens_details": details })) }),
            ),
            written,
        ),
        (
            "deepseek/m",
            chat(json!({ "usage": counts(json!({ "prompt_cache_hit_tokens": 60 })) })),
            usual,
        ),
        (
            "kimi/m",
            chat(json!({ "choices": [{ "usage": counts(json!({ "cached_tokens": 60 })) }] })),
            usual,
        ),
        (
            "gemini/m",
            chat(json!({ "usage": counts(json!({ "total_tokens": 150 })) })),
            Usage {
                output: 50,
                cached: 0,
                ..usual
            },
        ),
        (
            "openrouter/m",
            chat(json!({ "usage": counts(json!({ "cost": 0.0015 })) })),
            Usage {
                cached: 0,
                nanodollars: Some(1_500_000),
                ..usual
            },
        ),
        (
            "responses/m",
            events([
                json!({ "type": "response.completed", "response": { "usage": { "input_tokens": 100, "output_tokens": 20, "input_tokens_details": details } } }),
            ]),
            written,
        ),
        (
            "messages/m",
            events([
                json!({ "type": "message_start", "message": { "usage": anthropic } }),
                json!({ "type": "message_delta", "delta": {}, "usage": { "output_tokens": 9 } }),
                json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": { "input_tokens": null, "output_tokens": 20 } }),
                json!({ "type": "message_stop" }),
            ]),
            written,
        ),
    ] {
        assert_eq!(
            Talk::new(id).await.turn(answer).await.unwrap().usage,
            expected,
            "{id}"
        );
    }
}

#[tokio::test]
async fn missing_usage_is_estimated() {
    let mut talk = Talk::new("chat/m").await;
    talk.prefix.system = "word ".repeat(800);
    let usage = talk
        .turn(deltas([json!({ "content": "word ".repeat(80) })], "stop"))
        .await
        .unwrap()
        .usage;
    assert!(
        (1000..1100).contains(&usage.input) && usage.output == 100,
        "{usage:?}"
    );
}

#[tokio::test]
async fn a_long_request_costs_the_long_price() {
    let price = "models.m.price = { input = 1, output = 2, long = { above = 1000, input = 3, output = 4 } }";
    let mut talk = Talk::with("chat/m", price).await;
    for (input, cost) in [(1000, 1_020_000), (1001, 3_043_000)] {
        assert_eq!(
            talk.turn(depute_testkit::say("Hi").usage(input, 10))
                .await
                .unwrap()
                .usage
                .nanodollars,
            Some(cost)
        );
    }
}
