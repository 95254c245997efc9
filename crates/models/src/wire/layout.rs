//! The order of a reply's parts, for formats in which reasoning must go back exactly where it was.
//!
//! Reasoning is stored verbatim. Text and calls are already in the reply, so only their places are stored.

use depute_core::message::{Reply, ToolCall};
use serde_json::{Value, json};

pub(super) enum Part<'a> {
    Verbatim(&'a Value),
    /// Here and in a call, `item` is the id that ties it to the reasoning before it.
    Text {
        text: &'a str,
        phase: Option<&'a str>,
        item: Option<&'a str>,
    },
    Call {
        call: &'a ToolCall,
        item: Option<&'a str>,
    },
}

#[derive(Default)]
pub(super) struct Layout {
    places: Vec<Value>,
    /// Whether it says more than "the text, then the calls".
    needed: bool,
}

impl Layout {
    pub fn verbatim(&mut self, part: Value) {
        self.needed = true;
        self.places.push(json!({ "verbatim": part }));
    }

    /// The text up to byte `end` of the reply's.
    pub fn text(&mut self, end: usize, phase: Option<&str>, item: Option<&str>) {
        self.needed |= phase.is_some();
        self.places
            .push(json!({ "text": end, "phase": phase, "item": item }));
    }

    pub fn call(&mut self, item: Option<&str>) {
        self.places.push(json!({ "call": item }));
    }

    /// Keyed by `format`, since a model's format can be changed under a session.
    pub fn into_native(self, format: &str) -> Option<Value> {
        self.needed.then(|| json!({ format: self.places }))
    }
}

/// A reply's parts in their first order. Whatever the layout does not place comes last, so nothing is lost.
pub(super) fn parts<'a>(
    reply: &'a Reply,
    native: Option<&'a Value>,
    format: &str,
) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    let mut calls = reply.calls.iter();
    let mut written = 0;
    for place in native
        .and_then(|native| native[format].as_array())
        .into_iter()
        .flatten()
    {
        if let Some(part) = place.get("verbatim") {
            parts.push(Part::Verbatim(part));
        } else if let Some(end) = place["text"].as_u64() {
            // The text is shorter than it came if markup was taken out of it.
            if let Some(text) = reply.text.get(written..reply.text.len().min(end as usize)) {
                written += text.len();
                parts.push(Part::Text {
                    text,
                    phase: place["phase"].as_str(),
                    item: place["item"].as_str(),
                });
            }
        } else {
            parts.extend(calls.next().map(|call| Part::Call {
                call,
                item: place["call"].as_str(),
            }));
        }
    }
    parts.push(Part::Text {
        text: &reply.text[written..],
        phase: None,
        item: None,
    });
    parts.extend(calls.map(|call| Part::Call { call, item: None }));
    // Providers refuse blank text, and reasoning that leads to nothing.
    parts.retain(|part| !matches!(part, Part::Text { text, .. } if text.trim().is_empty()));
    while matches!(parts.last(), Some(Part::Verbatim(_))) {
        parts.pop();
    }
    parts
}

/// A name that every format takes, for a call in which the model made one up.
pub(super) fn tool_name(call: &ToolCall) -> &str {
    if is_plain(&call.name) && call.name.len() <= 64 {
        &call.name
    } else {
        "unnamed"
    }
}

pub(super) fn is_plain(word: &str) -> bool {
    !word.is_empty()
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
