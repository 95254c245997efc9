//! The pieces that cards are made of.

use serde_json::{Value, json};

use crate::platform::markdown;

pub fn card(elements: Vec<Value>) -> Value {
    json!({ "schema": "2.0", "config": { "update_multi": true }, "body": { "elements": elements } })
}

pub fn titled(title: &str, colour: &str, elements: Vec<Value>) -> Value {
    let mut card = card(elements);
    card["header"] = json!({ "title": plain(title), "template": colour });
    card
}

/// It is Markdown, so `words` must come from the catalogue and never from a person or a model.
pub fn heading(words: &str) -> Value {
    json!({ "tag": "markdown", "content": format!("**{words}**") })
}

pub fn paragraph(text: &str) -> Value {
    json!({ "tag": "div", "text": plain(text) })
}

pub fn plain(text: &str) -> Value {
    json!({ "tag": "plain_text", "content": markdown::without_mentions(text) })
}

/// Elements side by side, in equal widths.
pub fn row(elements: impl IntoIterator<Item = Value>) -> Value {
    let column = |element| json!({ "tag": "column", "width": "weighted", "weight": 1, "vertical_align": "center", "elements": [element] });
    json!({ "tag": "column_set", "columns": elements.into_iter().map(column).collect::<Vec<_>>() })
}
