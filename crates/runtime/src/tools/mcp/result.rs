//! What an agent is shown of a call's result.

use depute_core::message::{Content, Image};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::Value;

use crate::tools::ToolResult;

/// A shorter string costs less than the doubt over a note in its place.
const MIN_REPEAT_BYTES: usize = 200;

pub fn content(result: CallToolResult) -> ToolResult<Content> {
    let payloads: Vec<_> = result.content.iter().filter_map(payload).collect();
    let data = result
        .structured_content
        .filter(|data| !repeats(data, &payloads))
        .map(|mut data| {
            drop_copies(&mut data, &payloads);
            data.to_string()
        });
    let mut parts = Vec::new();
    let mut images = Vec::new();
    for block in result.content {
        match block {
            ContentBlock::Text(block) => parts.push(block.text),
            ContentBlock::Image(image) => {
                images.push(Image {
                    media_type: image.mime_type,
                    base64: image.data.into(),
                });
            }
            ContentBlock::Resource(embedded) => parts.push(match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => text,
                _ => "[A binary resource, which cannot be shown.]".into(),
            }),
            ContentBlock::ResourceLink(link) => parts.push(format!("{}: {}", link.name, link.uri)),
            _ => parts.push("[Media that cannot be shown.]".into()),
        }
    }
    parts.extend(data);
    let text = if parts.is_empty() {
        "[No text.]".into()
    } else {
        parts.join("\n")
    };
    if result.is_error == Some(true) {
        Err(text)
    } else {
        Ok(Content {
            text: text.into(),
            images,
        })
    }
}

fn payload(block: &ContentBlock) -> Option<&str> {
    match block {
        ContentBlock::Text(block) => Some(&block.text),
        ContentBlock::Image(image) => Some(&image.data),
        ContentBlock::Audio(audio) => Some(&audio.data),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => Some(text),
            ResourceContents::BlobResourceContents { blob, .. } => Some(blob),
            _ => None,
        },
        _ => None,
    }
}

/// Most servers send their data twice. SDKs wrap what is not an object in one field, and give a list one block an item.
fn repeats(data: &Value, payloads: &[&str]) -> bool {
    let says = |text: &str, value: &Value| {
        value == text || serde_json::from_str::<Value>(text).is_ok_and(|it| it == *value)
    };
    let is_said = |value: &Value| payloads.iter().any(|text| says(text, value));
    let is_listed = |items: &Vec<Value>| {
        !items.is_empty()
            && items.len() == payloads.len()
            && payloads
                .iter()
                .zip(items)
                .all(|(text, item)| says(text, item))
    };
    let wrapped = data
        .as_object()
        .filter(|fields| fields.len() == 1)
        .and_then(|fields| fields.values().next());
    is_said(data)
        || wrapped.is_some_and(|value| is_said(value) || value.as_array().is_some_and(is_listed))
}

/// Keeps a long text from being paid for twice, and an image from being shown as Base64.
fn drop_copies(data: &mut Value, payloads: &[&str]) {
    match data {
        Value::String(text)
            if text.len() >= MIN_REPEAT_BYTES && payloads.contains(&text.as_str()) =>
        {
            *text = "[As above.]".into();
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| drop_copies(item, payloads)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| drop_copies(field, payloads)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn structured_data_is_shown_beside_the_text_unless_it_says_the_same() {
        let text = |text: &str| json!({ "type": "text", "text": text });
        let image = json!({ "type": "image", "mimeType": "image/png", "data": "A".repeat(400) });
        let cases = [
            (
                vec![text("One item.")],
                json!({ "sku": 7 }),
                "One item.\n{\"sku\":7}",
            ),
            (vec![], json!({ "items": [] }), r#"{"items":[]}"#),
            (
                vec![text(r#"{"b": 2, "a": 1}"#)],
                json!({ "a": 1, "b": 2 }),
                r#"{"b": 2, "a": 1}"#,
            ),
            (vec![text("words")], json!({ "result": "words" }), "words"),
            (
                vec![text("a"), text("1")],
                json!({ "result": ["a", 1] }),
                "a\n1",
            ),
            (
                vec![image.clone()],
                json!({ "png": image["data"], "w": 1 }),
                r#"{"png":"[As above.]","w":1}"#,
            ),
        ];
        for (blocks, data, wanted) in cases {
            let result =
                serde_json::from_value(json!({ "content": blocks, "structuredContent": data }))
                    .unwrap();
            assert_eq!(&*content(result).unwrap().text, wanted);
        }
    }
}
