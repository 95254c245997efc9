//! Markdown as cards.

use depute::{core::settings::Language, tr};
use serde_json::{Value, json};

use super::elements::card;
use crate::platform::{Address, Api, markdown};

pub const REPLY_ELEMENT: &str = "reply";

/// One [part](markdown::split) of a reply.
pub fn reply(part: &str) -> Value {
    let content = markdown::escaped(part);
    card(vec![
        json!({ "tag": "markdown", "element_id": REPLY_ELEMENT, "content": content }),
    ])
}

/// Sends [parts](markdown::split) of Markdown, each as a card or else as text. Returns whether all arrived.
pub async fn send_parts(
    api: &Api,
    to: &Address,
    dedup_key: &str,
    parts: &[String],
    language: Language,
) -> bool {
    let mut is_whole = true;
    for (later_parts, part) in parts.iter().rev().enumerate().rev() {
        // Parts are counted from the end, so that each keeps its key whether or not the first was streamed.
        let key = format!("{dedup_key} {later_parts}");
        if api
            .send(to, &key, "interactive", &reply(part))
            .await
            .is_ok()
        {
            continue;
        }
        if let Err(error) = api.send_text(to, &key, part).await {
            let notice = tr!(
                language,
                "feishu-part-not-shown",
                cause = error.text().for_member()
            );
            let _ = api.send_text(to, &format!("{key} notice"), &notice).await;
            is_whole = false;
        }
    }
    is_whole
}
