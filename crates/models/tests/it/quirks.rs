//! Servers that refuse what the plain format allows.

use std::collections::HashSet;

use depute_core::message::{Message, Reply};
use depute_models::{Encoded, ErrorKind};
use depute_testkit::{Asked, refuse};
use serde_json::Value;

use crate::{formats::with_pictures, support::*};

fn ids_in(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| ids_in(item, found)),
        Value::Object(fields) => match fields.get("type").and_then(Value::as_str) {
            Some("function" | "tool_use") => found.extend(value["id"].as_str().map(str::to_owned)),
            Some("function_call") => found.extend(value["call_id"].as_str().map(str::to_owned)),
            _ => fields.values().for_each(|field| ids_in(field, found)),
        },
        _ => {}
    }
}

fn call_ids(asked: &Asked) -> Vec<String> {
    let mut ids = Vec::new();
    ids_in(&asked.body, &mut ids);
    ids
}

/// The first letter of each message's role.
fn roles(asked: &Asked) -> String {
    asked.body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| &message["role"].as_str().unwrap()[..1])
        .collect()
}

fn add_calls(talk: &mut Talk, ids: &[&str]) {
    talk.add(Reply {
        calls: ids.iter().map(|id| tool_call(id, "read", "{}")).collect(),
        ..Reply::default()
    });
}

#[tokio::test]
async fn no_id_goes_on_the_wire_twice_and_earlier_ones_never_change() {
    for id in FORMATS.into_iter().chain(["mistral/m"]) {
        let mut talk = Talk::new(id).await;
        let mut sent = vec!["first".to_owned()];
        add_calls(&mut talk, &["first"]);
        for turn in 0..4 {
            // A model may also copy a stand-in that it sees in its history.
            let copied = sent.last().unwrap().clone();
            add_calls(&mut talk, &["functions.read:0", "call_0", &copied]);
            let ids = call_ids(&talk.sent().await);
            assert!(turn == 0 || ids.starts_with(&sent), "{id}");
            sent = ids;
        }
        assert_eq!(
            [sent.len(), HashSet::<_>::from_iter(&sent).len()],
            [13; 2],
            "{id}: {sent:?}"
        );
        talk.encoded = Encoded::default();
        assert_eq!(call_ids(&talk.sent().await), sent, "{id}");
        if id == "chat/m" {
            assert_eq!(
                sent.iter()
                    .filter(|id| id.starts_with("functions.read:"))
                    .count(),
                4,
                "{sent:?}"
            );
        }
    }
}

/// A history in which user's messages follow a result with an image, a plain result and each other.
async fn interrupted(id: &str) -> Talk {
    let mut talk = with_pictures(id, "").await;
    add_calls(&mut talk, &["Ab3456789"]);
    talk.messages
        .extend(["Stop.", "Try another way."].map(|words| Message::User(words.into())));
    talk
}

fn has_short_ids(asked: &Asked) -> bool {
    call_ids(asked)
        .iter()
        .all(|id| id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()))
}

#[tokio::test]
async fn mistrals_models_get_its_rules_wherever_they_are_served() {
    for id in [
        "mistral/any",
        "vllm/mistralai/Devstral-Small",
        "openrouter/mistralai/codestral",
        "chat/Magistral",
    ] {
        let asked = interrupted(id).await.sent().await;
        assert_eq!(roles(&asked), "suattauatauu", "{id}");
        assert!(
            has_short_ids(&asked) && asked.raw.contains("Ab3456789"),
            "{id}"
        );
        assert_eq!(asked.raw.contains("stream_options"), id != "mistral/any");
    }
    assert_eq!(
        roles(&interrupted("chat/m").await.sent().await),
        "suattuatuu"
    );
}

#[tokio::test]
async fn a_rule_is_learned_from_its_refusal_once_for_all_conversations() {
    type Follows = fn(&Asked) -> bool;
    let cases: [(&str, Follows); 5] = [
        (
            "Tool call id was a but must be a-z, A-Z, 0-9, with a length of 9.",
            has_short_ids,
        ),
        ("Unexpected role 'user' after role 'tool'", |asked| {
            !roles(asked).contains("tu")
        }),
        (
            "Conversation roles must alternate user/assistant",
            |asked| roles(asked) == "suattauatauau",
        ),
        (
            r#"{"type":"extra_forbidden","loc":["body","stream_options"]}"#,
            |asked| !asked.raw.contains("stream_opt"),
        ),
        (
            "parameters is not a valid moonshot flavored json schema",
            |asked| !asked.raw.contains("oneOf"),
        ),
    ];
    for (words, follows) in cases {
        let mut talk = interrupted("chat/alias").await;
        talk.prefix.tools[0].parameters =
            serde_json::json!({ "properties": { "a": { "oneOf": [true] } } }).into();
        assert!(!follows(&talk.sent().await), "{words}");
        assert_eq!(
            talk.turn(refuse(400, words)).await.unwrap_err().kind,
            ErrorKind::Transient,
            "{words}"
        );
        assert!(follows(&talk.sent().await), "{words}");
        talk.encoded = Encoded::default();
        assert!(follows(&talk.sent().await), "{words}");
        assert_eq!(
            talk.turn(refuse(400, words)).await.unwrap_err().kind,
            ErrorKind::Invalid,
            "{words}"
        );
    }
}
