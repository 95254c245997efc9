//! A request, read the same way whatever its format.

use std::{collections::BTreeMap, sync::Arc};

use axum::http::HeaderMap;
use serde_json::Value;

/// The wire format of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// OpenAI Chat Completions.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
}

/// What a script sees of one request.
#[derive(Clone, Debug)]
pub struct Asked {
    /// Its wire format.
    pub format: Format,
    /// The body as sent.
    pub raw: Arc<str>,
    /// The body, parsed.
    pub body: Arc<Value>,
    /// The headers, by their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// The API key.
    pub key: String,
    /// The system message.
    pub system: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The first user message: the user's request, or a sub-agent's task or brief.
    pub task: String,
    /// How many replies the model has already given in this history.
    pub step: usize,
    /// The user-role text that came since the model's last reply, a message a line.
    pub news: String,
    /// The tool results that came since the model's last reply.
    pub results: Vec<String>,
}

enum Turn<'a> {
    User(String),
    /// With the ids of its calls.
    Assistant(Vec<&'a str>),
    Result(&'a str, String),
}

impl Asked {
    /// Reads a request, or says why a provider would refuse it.
    pub(crate) fn read(format: Format, headers: &HeaderMap, raw: &str) -> Result<Self, String> {
        let body: Arc<Value> =
            Arc::new(serde_json::from_str(raw).map_err(|error| format!("not JSON: {error}"))?);
        let (system, turns) = match format {
            Format::Chat => {
                let system = list(&body["messages"]).find(|message| message["role"] == "system");
                (
                    system
                        .map(|message| text(&message["content"]))
                        .unwrap_or_default(),
                    chat_turns(&body),
                )
            }
            Format::Responses => (text(&body["instructions"]), responses_turns(&body)),
            Format::Messages => (text(&body["system"]), messages_turns(&body)),
        };
        check_pairs(&turns)?;
        let headers: BTreeMap<_, _> = (headers.iter())
            .map(|(name, value)| {
                (
                    name.to_string(),
                    String::from_utf8_lossy(value.as_bytes()).into_owned(),
                )
            })
            .collect();
        let key = headers.get("authorization").or(headers.get("x-api-key"));
        let is_reply = |turn: &Turn<'_>| matches!(turn, Turn::Assistant(_));
        let fresh = &turns[turns.iter().rposition(is_reply).map_or(0, |last| last + 1)..];
        let results = fresh.iter().filter_map(|turn| {
            if let Turn::Result(_, text) = turn {
                Some(text)
            } else {
                None
            }
        });
        Ok(Self {
            format,
            raw: raw.into(),
            key: key
                .map_or("", |key| key.trim_start_matches("Bearer "))
                .to_owned(),
            system,
            tools: list(&body["tools"])
                .map(|tool| word(&tool.get("function").unwrap_or(tool)["name"]).into())
                .collect(),
            task: user_texts(&turns).next().unwrap_or_default().to_owned(),
            step: turns.iter().filter(|turn| is_reply(turn)).count(),
            news: user_texts(fresh).collect::<Vec<_>>().join("\n"),
            results: results.cloned().collect(),
            headers,
            body: body.clone(),
        })
    }
}

fn user_texts<'a>(turns: &'a [Turn<'_>]) -> impl Iterator<Item = &'a str> {
    turns.iter().filter_map(|turn| {
        if let Turn::User(text) = turn {
            Some(text.as_str())
        } else {
            None
        }
    })
}

fn chat_turns(body: &Value) -> Vec<Turn<'_>> {
    let turns = list(&body["messages"]).filter_map(|message| match word(&message["role"]) {
        "user" => Some(Turn::User(text(&message["content"]))),
        "assistant" => Some(Turn::Assistant(
            list(&message["tool_calls"])
                .map(|call| word(&call["id"]))
                .collect(),
        )),
        "tool" => Some(Turn::Result(
            word(&message["tool_call_id"]),
            text(&message["content"]),
        )),
        _ => None,
    });
    turns.collect()
}

fn messages_turns(body: &Value) -> Vec<Turn<'_>> {
    let mut turns = Vec::new();
    for message in list(&body["messages"]) {
        let content = &message["content"];
        if message["role"] == "assistant" {
            let calls = list(content).filter(|block| block["type"] == "tool_use");
            turns.push(Turn::Assistant(
                calls.map(|block| word(&block["id"])).collect(),
            ));
            continue;
        }
        let before = turns.len();
        let results = list(content).take_while(|block| block["type"] == "tool_result");
        turns.extend(
            results.map(|block| Turn::Result(word(&block["tool_use_id"]), text(&block["content"]))),
        );
        if content.is_string() || list(content).count() > turns.len() - before {
            turns.push(Turn::User(text(content)));
        }
    }
    turns
}

fn responses_turns(body: &Value) -> Vec<Turn<'_>> {
    let mut turns = Vec::new();
    for item in list(&body["input"]) {
        if item["type"] == "function_call_output" {
            turns.push(Turn::Result(word(&item["call_id"]), text(&item["output"])));
        } else if item["role"] == "user" {
            turns.push(Turn::User(text(&item["content"])));
        } else if let Some(Turn::Assistant(calls)) = turns.last_mut() {
            calls.extend(item["call_id"].as_str());
        } else {
            turns.push(Turn::Assistant(
                item["call_id"].as_str().into_iter().collect(),
            ));
        }
    }
    turns
}

fn check_pairs(turns: &[Turn<'_>]) -> Result<(), String> {
    let mut open = Vec::new();
    for turn in turns {
        match turn {
            Turn::Result(id, _) => {
                let at = open
                    .iter()
                    .position(|call| call == id)
                    .ok_or_else(|| format!("result {id} answers no call"))?;
                open.swap_remove(at);
            }
            _ if !open.is_empty() => break,
            Turn::Assistant(calls) => open.clone_from(calls),
            Turn::User(_) => {}
        }
    }
    open.first()
        .map_or(Ok(()), |id| Err(format!("call {id} has no result")))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A string, or the text in a list of parts.
fn text(content: &Value) -> String {
    content.as_str().map_or_else(
        || list(content).map(|part| word(&part["text"])).collect(),
        str::to_owned,
    )
}
