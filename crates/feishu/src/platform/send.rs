//! Sending a message once, however often it has to be tried.

use depute::core::settings::Language;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Api, Fault, api::Call, fault::retry_until_refused};
use crate::{bot::text_of, cards, markdown};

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

/// The same `uuid` for the same occasion. Feishu sends one message for each within an hour.
pub fn uuid(occasion: &str) -> String {
    depute::sha256(occasion)[..40].to_owned()
}

impl Api {
    /// Sends a message, waiting out any outage, and returns its id. `occasion` tells it from every other.
    pub async fn send(
        &self,
        to: &Address,
        occasion: &str,
        kind: &str,
        content: &Value,
    ) -> Result<String, Fault> {
        if let Some(message) = &to.after {
            let body = json!({ "reply_in_thread": to.in_thread, "uuid": uuid(&format!("{occasion} reply")) });
            match self
                .post(to, &format!("/{message}/reply"), body, kind, content)
                .await
            {
                Err(Fault::Refused { code, .. }) if CANNOT_REPLY.contains(&code) => {}
                outcome => return outcome,
            }
        }
        let body = json!({ "receive_id": to.chat, "uuid": uuid(occasion) });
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
    ) -> Result<String, Fault> {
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
    pub async fn send_text(&self, to: &Address, occasion: &str, text: &str) -> Result<(), Fault> {
        self.send(
            to,
            &format!("{occasion} text"),
            "text",
            &json!({ "text": markdown::defused(text) }),
        )
        .await
        .map(drop)
    }

    /// Sends [parts](markdown::split) of Markdown, each as a card or else as text. Returns whether all arrived.
    pub async fn send_parts(
        &self,
        to: &Address,
        occasion: &str,
        parts: &[String],
        language: Language,
    ) -> bool {
        let mut is_whole = true;
        for (later_parts, part) in parts.iter().rev().enumerate().rev() {
            // Counted from the end, so that a part keeps its uuid whether or not the first was streamed.
            let occasion = format!("{occasion} {later_parts}");
            if self
                .send(to, &occasion, "interactive", &cards::reply(part))
                .await
                .is_ok()
            {
                continue;
            }
            if let Err(fault) = self.send_text(to, &occasion, part).await {
                let notice = language.say(
                    "Part of the reply cannot be shown here. The session keeps all of it. ",
                    "部分回复无法在此显示，会话中保留了全文。原因：",
                );
                let _ = self
                    .send_text(
                        to,
                        &format!("{occasion} notice"),
                        &format!("{notice}{fault}"),
                    )
                    .await;
                is_whole = false;
            }
        }
        is_whole
    }
}
