//! Sending a message once, however often it has to be tried.

use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Api, ApiError, api::Call, error::retry_until_refused, markdown, text_of};

/// The message to reply to is recalled, deleted or hidden from the bot, or the chat has no threads.
const CANNOT_REPLY: [i64; 4] = [230011, 231003, 230050, 230071];

/// Where a message goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub chat: String,
    /// The message that it replies to.
    pub after: Option<String>,
    pub in_thread: bool,
}

/// The `uuid` that stands for a key. Within an hour, Feishu sends only one message with each.
pub fn uuid(dedup_key: &str) -> String {
    depute::sha256(dedup_key)[..40].to_owned()
}

impl Api {
    /// Sends a message, waiting out any outage, and returns its id. A repeat with the same `dedup_key` is dropped.
    pub async fn send(
        &self,
        to: &Address,
        dedup_key: &str,
        kind: &str,
        content: &Value,
    ) -> Result<String, ApiError> {
        if let Some(message) = &to.after {
            let body = json!({ "reply_in_thread": to.in_thread, "uuid": uuid(&format!("{dedup_key} reply")) });
            match self
                .post(to, &format!("/{message}/reply"), body, kind, content)
                .await
            {
                Err(ApiError::Refused { code, .. }) if CANNOT_REPLY.contains(&code) => {}
                outcome => return outcome,
            }
        }
        let body = json!({ "receive_id": to.chat, "uuid": uuid(dedup_key) });
        self.post(to, "?receive_id_type=chat_id", body, kind, content)
            .await
    }

    async fn post(
        &self,
        to: &Address,
        path: &str,
        mut body: Value,
        kind: &str,
        content: &Value,
    ) -> Result<String, ApiError> {
        body["msg_type"] = kind.into();
        body["content"] = content.to_string().into();
        let call = || Call {
            scope: "im:message:send_as_bot",
            method: Method::POST,
            path: format!("/im/v1/messages{path}"),
            target: Some(&to.chat),
        };
        Ok(
            text_of(&retry_until_refused(|| self.json(call(), &body)).await?["data"]["message_id"])
                .into(),
        )
    }

    /// Sends plain text, which mentions nobody.
    pub async fn send_text(
        &self,
        to: &Address,
        dedup_key: &str,
        text: &str,
    ) -> Result<(), ApiError> {
        self.send(
            to,
            &format!("{dedup_key} text"),
            "text",
            &json!({ "text": markdown::without_mentions(text) }),
        )
        .await
        .map(drop)
    }
}
