//! A scripted reply as each format streams it.

use serde_json::{Value, json};

use crate::{Format, reply::Reply};

/// Characters in a delta. Long text comes in longer pieces, so that a test of size stays quick.
const PIECE: usize = 8;
const MOST_PIECES: usize = 200;

pub(crate) fn frame(event: &Value) -> Vec<u8> {
    match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n").into(),
        None => format!("data: {event}\n\n").into(),
    }
}

/// The frames of the reply to request number `id`.
pub(crate) fn stream(format: Format, reply: &Reply, id: usize) -> Vec<Vec<u8>> {
    let (mut events, ending) = match format {
        Format::Chat => chat(reply, id),
        Format::Responses => responses(reply, id),
        Format::Messages => messages(reply, id),
    };
    if reply.cut {
        events.pop();
        return events.iter().map(frame).collect();
    }
    let done = (format == Format::Chat).then(|| b"data: [DONE]\n\n".to_vec());
    events
        .iter()
        .chain(&ending)
        .map(frame)
        .chain(done)
        .collect()
}

fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters
        .chunks(PIECE.max(characters.len() / MOST_PIECES))
        .map(String::from_iter)
        .collect()
}

/// The events of the content, and those that end it.
type Events = (Vec<Value>, Vec<Value>);

fn chat(reply: &Reply, id: usize) -> Events {
    let chunk = |choices: Value, usage: Value| {
        json!({ "id": format!("chatcmpl-{id}"), "object": "chat.completion.chunk", "created": 1, "model": "scripted",
                "choices": choices, "usage": usage })
    };
    let choice = |delta, reason: Option<&str>| {
        chunk(
            json!([{ "index": 0, "delta": delta, "finish_reason": reason }]),
            Value::Null,
        )
    };
    let mut deltas = vec![json!({ "role": "assistant", "content": "" })];
    deltas.extend(
        pieces(&reply.reasoning)
            .iter()
            .map(|piece| json!({ "reasoning_content": piece })),
    );
    deltas.extend(
        pieces(&reply.text)
            .iter()
            .map(|piece| json!({ "content": piece })),
    );
    for (index, call) in reply.calls.iter().enumerate() {
        let function = json!({ "name": call.name, "arguments": "" });
        let first = json!({ "index": index, "id": format!("call_{id}_{index}"), "type": "function", "function": function });
        let rest = pieces(&call.arguments)
            .into_iter()
            .map(|piece| json!({ "index": index, "function": { "arguments": piece } }));
        deltas.extend(
            [first]
                .into_iter()
                .chain(rest)
                .map(|fragment| json!({ "tool_calls": [fragment] })),
        );
    }
    let usage = json!({ "prompt_tokens": reply.input, "completion_tokens": reply.output,
        "total_tokens": reply.input.saturating_add(reply.output), "prompt_tokens_details": { "cached_tokens": reply.cached } });
    let ending = vec![
        choice(
            json!({}),
            Some(reason(reply, ["length", "tool_calls", "stop"])),
        ),
        chunk(json!([]), usage),
    ];
    (
        deltas
            .into_iter()
            .map(|delta| choice(delta, None))
            .collect(),
        ending,
    )
}

fn messages(reply: &Reply, id: usize) -> Events {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        pieces(text)
            .iter()
            .map(|piece| json!({ "type": kind, field: piece }))
            .collect()
    };
    let mut blocks = Vec::new();
    if !reply.reasoning.is_empty() {
        let mut deltas = deltas("thinking_delta", "thinking", &reply.reasoning);
        deltas.push(json!({ "type": "signature_delta", "signature": format!("signed-{id}") }));
        blocks.push((
            json!({ "type": "thinking", "thinking": "", "signature": "" }),
            deltas,
        ));
    }
    if !reply.text.is_empty() {
        blocks.push((
            json!({ "type": "text", "text": "" }),
            deltas("text_delta", "text", &reply.text),
        ));
    }
    for (index, call) in reply.calls.iter().enumerate() {
        let block = json!({ "type": "tool_use", "id": format!("toolu_{id}_{index}"), "name": call.name, "input": {} });
        blocks.push((
            block,
            deltas("input_json_delta", "partial_json", &call.arguments),
        ));
    }
    let usage = json!({ "input_tokens": reply.input.saturating_sub(reply.cached), "output_tokens": 1,
        "cache_read_input_tokens": reply.cached });
    let message = json!({ "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.extend(
            deltas.iter().map(
                |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            ),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let delta = json!({ "stop_reason": reason(reply, ["max_tokens", "tool_use", "end_turn"]) });
    let last = json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": reply.output } });
    (events, vec![last, json!({ "type": "message_stop" })])
}

fn responses(reply: &Reply, id: usize) -> Events {
    let mut items = Vec::new();
    if !reply.reasoning.is_empty() {
        let item = json!({ "type": "reasoning", "id": format!("rs_{id}"), "summary": [], "encrypted_content": reply.reasoning });
        items.push((item, "", ""));
    }
    if !reply.text.is_empty() {
        let content = json!([{ "type": "output_text", "text": reply.text, "annotations": [] }]);
        let item = json!({ "type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": "completed", "content": content });
        items.push((item, "response.output_text.delta", &reply.text));
    }
    for (index, call) in reply.calls.iter().enumerate() {
        let item = json!({ "type": "function_call", "id": format!("fc_{id}_{index}"), "call_id": format!("call_{id}_{index}"),
            "name": call.name, "arguments": call.arguments });
        items.push((
            item,
            "response.function_call_arguments.delta",
            &call.arguments,
        ));
    }
    let mut events = vec![
        json!({ "type": "response.created", "response": { "id": format!("resp_{id}"), "output": [] } }),
    ];
    for (index, (item, kind, text)) in items.iter().enumerate() {
        events.extend(
            pieces(text)
                .iter()
                .map(|piece| json!({ "type": kind, "output_index": index, "delta": piece })),
        );
        events.push(
            json!({ "type": "response.output_item.done", "output_index": index, "item": item }),
        );
    }
    let status = reason(reply, ["incomplete", "completed", "completed"]);
    let response = json!({
        "id": format!("resp_{id}"),
        "status": status,
        "incomplete_details": reply.truncated.then(|| json!({ "reason": "max_output_tokens" })),
        "output": items.iter().map(|(item, ..)| item).collect::<Vec<_>>(),
        "usage": { "input_tokens": reply.input, "output_tokens": reply.output, "input_tokens_details": { "cached_tokens": reply.cached } },
    });
    (
        events,
        vec![json!({ "type": format!("response.{status}"), "response": response })],
    )
}

fn reason(reply: &Reply, [truncated, called, said]: [&'static str; 3]) -> &'static str {
    match (reply.truncated, reply.calls.is_empty()) {
        (true, _) => truncated,
        (false, false) => called,
        (false, true) => said,
    }
}
