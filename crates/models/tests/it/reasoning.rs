//! What each provider is asked, and what it needs sent back.

use depute_core::message::{Reply, Thinking};
use depute_models::ErrorKind;
use depute_testkit::{deltas, events, json, refuse, say};
use serde_json::Value;

use crate::{formats::two_reads, support::*};

/// The request's fields, but for those that are always there.
async fn options(talk: &mut Talk) -> Value {
    let mut body = (*talk.sent().await.body).clone();
    let fixed = "model messages input system instructions tools stream stream_options store prompt_cache_key";
    body.as_object_mut()
        .unwrap()
        .retain(|key, _| !fixed.split(' ').any(|name| name == key));
    body
}

#[tokio::test]
async fn each_preset_switches_thinking_in_its_own_way() {
    use Thinking::*;
    let include = json!(["reasoning.encrypted_content"]);
    let cache = json!({ "type": "ephemeral" });
    for (id, mode, expected) in [
        ("chat/m", Auto, json!({})),
        ("chat/m", High, json!({ "reasoning_effort": "high" })),
        (
            "openai/gpt-5.4",
            Off,
            json!({ "include": include, "reasoning": { "effort": "none" } }),
        ),
        (
            "openai/gpt-5.4",
            High,
            json!({ "include": include, "reasoning": { "effort": "high" } }),
        ),
        (
            "openai/gpt-6.2-sol",
            Off,
            json!({ "include": include, "reasoning": { "effort": "low" } }),
        ),
        ("openai/gpt-4.1", High, json!({ "include": [] })),
        (
            "anthropic/claude-sonnet-5-6",
            Auto,
            json!({ "max_tokens": 64000, "cache_control": cache }),
        ),
        (
            "anthropic/claude-sonnet-5-6",
            Off,
            json!({ "max_tokens": 64000, "cache_control": cache, "output_config": { "effort": "low" } }),
        ),
        (
            "anthropic/claude-sonnet-4-6",
            Medium,
            json!({ "max_tokens": 64000, "cache_control": cache, "thinking": { "type": "adaptive" }, "output_config": { "effort": "medium" } }),
        ),
        (
            "anthropic/claude-haiku-4-5",
            Low,
            json!({ "max_tokens": 32000, "cache_control": cache, "thinking": { "type": "enabled", "budget_tokens": 2048 } }),
        ),
        (
            "gemini/gemini-3.8-flash",
            Off,
            json!({ "reasoning_effort": "low" }),
        ),
        (
            "deepseek/deepseek-flash",
            Off,
            json!({ "max_tokens": 64000, "thinking": { "type": "disabled" } }),
        ),
        ("qwen/qwen4-max", Low, json!({ "enable_thinking": true })),
        (
            "kimi/kimi-k2.6",
            High,
            json!({ "max_tokens": 32768, "thinking": { "type": "enabled" } }),
        ),
        (
            "glm/glm-4.7",
            Off,
            json!({ "tool_stream": true, "thinking": { "type": "disabled", "clear_thinking": false } }),
        ),
        (
            "glm/glm-5.3",
            Off,
            json!({ "tool_stream": true, "reasoning_effort": "low", "thinking": { "type": "enabled", "clear_thinking": false } }),
        ),
        (
            "minimax/MiniMax-M3",
            High,
            json!({ "reasoning_split": true }),
        ),
        (
            "openrouter/anthropic/claude",
            Low,
            json!({ "reasoning": { "effort": "low" }, "cache_control": cache }),
        ),
        ("ollama/qwen3", Off, json!({ "reasoning_effort": "none" })),
        (
            "vllm/m",
            Off,
            json!({ "chat_template_kwargs": { "enable_thinking": false } }),
        ),
        (
            "llamacpp/m",
            Low,
            json!({ "chat_template_kwargs": { "enable_thinking": true } }),
        ),
    ] {
        let mut talk = Talk::new(id).await;
        talk.thinking = mode;
        assert_eq!(options(&mut talk).await, expected, "{id} {mode:?}");
    }
}

#[tokio::test]
async fn a_tool_is_forced_only_where_that_is_allowed() {
    for (id, mode, tool, forced) in [
        ("openai/gpt-6.2-sol", Thinking::Auto, "read", true),
        ("openai/gpt-6.2-sol", Thinking::Auto, "not_offered", false),
        ("anthropic/claude-sonnet-4-6", Thinking::Off, "read", true),
        ("anthropic/claude-sonnet-4-6", Thinking::Low, "read", false),
        ("anthropic/claude-sonnet-5-6", Thinking::Off, "read", false),
        ("deepseek/deepseek-flash", Thinking::Auto, "read", false),
    ] {
        let mut talk = Talk::new(id).await;
        talk.thinking = mode;
        talk.force_tool = Some(tool);
        assert_eq!(
            talk.sent().await.body["tool_choice"]["name"] == tool,
            forced,
            "{id} {mode:?}"
        );
    }
}

/// The assistant message that goes back after a Chat stream of these deltas.
async fn echo(id: &str, stream: impl IntoIterator<Item = Value>) -> Value {
    let mut talk = Talk::new(id).await;
    talk.turn(deltas(
        stream.into_iter().chain([json!({ "content": "Hi" })]),
        "stop",
    ))
    .await
    .unwrap();
    assert_eq!(talk.streamed, "Hi");
    talk.sent().await.body["messages"][2].clone()
}

#[tokio::test]
async fn chat_reasoning_goes_back_in_the_field_that_it_came_in() {
    for (id, field) in [
        ("kimi/m", "reasoning_content"),
        ("qwen/m", "reasoning_content"),
        ("vllm/m", "reasoning"),
        ("ollama/m", "reasoning"),
    ] {
        let sent = echo(id, [json!({ field: "one " }), json!({ field: "two" })]).await;
        assert_eq!(
            sent,
            json!({ "role": "assistant", "content": "Hi", field: "one two" }),
            "{id}"
        );
    }
    assert_eq!(echo("deepseek/m", []).await["reasoning_content"], "");
    assert_eq!(
        echo("chat/m", []).await,
        json!({ "role": "assistant", "content": "Hi" })
    );
}

#[tokio::test]
async fn reasoning_details_join_text_but_never_encrypted_entries() {
    let secret = |data| json!({ "type": "reasoning.encrypted", "data": data });
    let text = |text| json!({ "type": "reasoning.text", "text": text });
    let details = [
        text("ha"),
        text("ha"),
        json!({ "type": "reasoning.text", "signature": "s" }),
        text("next"),
        secret("x"),
        secret("y"),
    ];
    let sent = echo(
        "openrouter/m",
        details.map(|detail| json!({ "reasoning": "ha", "reasoning_details": [detail] })),
    )
    .await;
    let signed = json!({ "type": "reasoning.text", "text": "haha", "signature": "s" });
    assert_eq!(
        sent,
        json!({ "role": "assistant", "content": "Hi", "reasoning_details": [signed, text("next"), secret("x"), secret("y")] })
    );

    let minimax = |text| json!({ "reasoning_details": [{ "type": "reasoning.text", "format": "MiniMax-response-v1", "text": text }] });
    for fragments in [["one", " two"], ["one", "one two"]] {
        assert_eq!(
            echo("minimax/m", fragments.map(minimax)).await["reasoning_details"][0]["text"],
            "one two"
        );
    }
}

#[tokio::test]
async fn gemini_gets_its_signatures_back_and_a_pass_for_other_calls() {
    let mut talk = Talk::new("gemini/m").await;
    talk.add(Reply {
        calls: vec![tool_call("foreign", "read", "{}")],
        ..Reply::default()
    });
    let whole = |id| json!({ "tool_calls": [{ "id": id, "function": { "name": "read", "arguments": "{}" } }] });
    let signature = json!({ "tool_calls": [{ "extra_content": { "google": { "thought_signature": "signed" } } }] });
    talk.turn(deltas([whole("x"), signature, whole("y")], "stop"))
        .await
        .unwrap();
    let body = talk.sent().await.body;
    let signatures = [(2, 0), (4, 0), (4, 1)].map(|(message, call)| {
        body["messages"][message]["tool_calls"][call]["extra_content"]["google"]["thought_signature"].as_str()
    });
    assert_eq!(
        signatures,
        [
            Some("skip_thought_signature_validator"),
            Some("signed"),
            None
        ]
    );
}

#[tokio::test]
async fn anthropic_blocks_go_back_unaltered_and_in_order() {
    let blocks = json!([
        { "type": "thinking", "thinking": "first", "signature": "s1" },
        { "type": "text", "text": "甲" },
        { "type": "tool_use", "id": "x", "name": "read", "input": { "z": 1, "a": 2 } },
        { "type": "redacted_thinking", "data": "opaque" },
        { "type": "text", "text": "乙" },
    ]);
    let starts = blocks.as_array().unwrap().iter().enumerate();
    let starts =
        starts.map(|(index, block)| json!({ "type": "content_block_start", "index": index, "content_block": block }));
    let mut talk = Talk::new("anthropic/claude-opus-5-6").await;
    assert_eq!(
        talk.turn(events(starts.chain([json!({ "type": "message_stop" })])))
            .await
            .unwrap()
            .reply
            .text,
        "甲乙"
    );
    let asked = talk.sent().await;
    assert_eq!(
        asked.body["messages"][1]["content"].to_string(),
        blocks.to_string()
    );
    assert_eq!(
        asked.body["system"][0]["cache_control"]["type"],
        "ephemeral"
    );
    assert!(
        !asked.headers.contains_key("anthropic-beta")
            && asked.headers["anthropic-version"] == "2026-10-21"
    );

    talk.edited = true;
    let asked = talk.sent().await;
    assert_eq!(
        asked.body["thinking"],
        json!({ "type": "adaptive", "block_binding": { "prefix_mismatch_behavior": "drop_block" } })
    );
    assert_eq!(
        asked.headers["anthropic-beta"],
        "thinking-binding-controls-2026-08-01"
    );
    talk.switch("anthropic/claude-haiku-4-5");
    assert!(!talk.sent().await.raw.contains("block_binding"));
}

#[tokio::test]
async fn responses_items_go_back_with_their_encrypted_content_and_phase() {
    let reasoning =
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "final" });
    let done = |item: &Value| json!({ "type": "response.output_item.done", "item": item });
    let mut talk = Talk::new("openai/gpt-6.2-sol").await;
    let stream = events([
        json!({ "type": "response.output_item.added", "item": { "type": "reasoning", "id": "rs_1", "encrypted_content": "early" } }),
        done(&reasoning),
        done(&json!({ "type": "reasoning", "id": "rs_stored_nowhere", "summary": [] })),
        done(
            &json!({ "type": "message", "phase": "commentary", "content": [{ "type": "output_text", "text": "Looking." }] }),
        ),
        done(
            &json!({ "type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read", "arguments": "{}" }),
        ),
        json!({ "type": "response.completed", "response": {} }),
    ]);
    talk.turn(stream).await.unwrap();
    let body = talk.sent().await.body;
    assert_eq!(
        body["input"].as_array().unwrap()[1..],
        [
            reasoning,
            json!({ "type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary" }),
            json!({ "type": "function_call", "call_id": "call_1", "name": "read", "arguments": "{}" }),
            json!({ "type": "function_call_output", "call_id": "call_1", "output": "result 0" }),
        ]
    );
    assert!(
        body["store"] == false
            && body["tools"][0]["strict"] == false
            && body["prompt_cache_key"].is_string()
    );
}

#[tokio::test]
async fn responses_items_keep_their_ids_just_as_long_as_their_reasoning_goes_back() {
    let items = [
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" }),
        json!({ "type": "message", "role": "assistant", "id": "msg_1", "status": "completed",
                "content": [{ "type": "output_text", "text": "Looking.", "annotations": [] }] }),
        json!({ "type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read", "arguments": "{}" }),
    ];
    let done = items
        .iter()
        .map(|item| json!({ "type": "response.output_item.done", "item": item }));
    let mut talk = Talk::new("openai/gpt-6.2-sol").await;
    talk.turn(events(
        done.chain([json!({ "type": "response.completed", "response": {} })]),
    ))
    .await
    .unwrap();
    assert_eq!(
        talk.sent().await.body["input"].as_array().unwrap()[1..4],
        items
    );

    let unpaired =
        "Item 'rs_1' of type 'reasoning' was provided without its required following item.";
    assert_eq!(
        talk.turn(refuse(400, unpaired)).await.unwrap_err().kind,
        ErrorKind::Transient
    );
    assert!(!talk.sent().await.raw.contains(r#""id":"#));
}

#[tokio::test]
async fn a_signature_that_comes_twice_goes_back_once() {
    let block = json!({ "type": "thinking", "thinking": "Hmm.", "signature": "signed" });
    let mut talk = Talk::new("messages/m").await;
    let stream = events([
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "signature": "signed" } }),
        json!({ "type": "content_block_start", "index": 1, "content_block": { "type": "text", "text": "Hi." } }),
        json!({ "type": "message_stop" }),
    ]);
    talk.turn(stream).await.unwrap();
    assert_eq!(talk.sent().await.body["messages"][1]["content"][0], block);
}

#[tokio::test]
async fn reasoning_that_is_refused_is_left_out_and_later_reasoning_is_kept() {
    for (id, words) in [
        (
            "messages/m",
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        ),
        (
            "responses/m",
            "The encrypted content for item rs_0 could not be verified.",
        ),
    ] {
        let mut talk = Talk::new(id).await;
        talk.turn(two_reads().reasoning("stale")).await.unwrap();
        assert_eq!(
            talk.turn(refuse(400, words)).await.unwrap_err().kind,
            ErrorKind::Transient
        );
        assert_eq!(
            talk.turn(refuse(400, words)).await.unwrap_err().kind,
            ErrorKind::Invalid
        );
        talk.turn(say("Done.").reasoning("fresh")).await.unwrap();
        let raw = talk.sent().await.raw;
        assert!(!raw.contains("stale") && raw.contains("fresh"), "{raw}");
    }
}
