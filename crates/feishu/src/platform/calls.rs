//! The calls that look something up, move a file or change a card.

use std::time::Duration;

use reqwest::{
    Method, RequestBuilder, Response,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use super::{
    Api, ApiError,
    api::{Call, answer},
    retry_briefly, text_of,
};

const MAX_DOWNLOAD_BYTES: usize = 100 << 20;
const MAX_MEMBER_PAGES: usize = 50;
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);
const READ_MESSAGES: &str = "im:message:readonly";
const READ_CHATS: &str = "im:chat:readonly";
const WRITE_CARDS: &str = "cardkit:card:write";

impl Api {
    /// The most that can be sent as a file.
    pub const MAX_UPLOAD_BYTES: u64 = 30_000_000;

    async fn get(&self, scope: &'static str, path: String) -> Result<Value, ApiError> {
        self.json(
            Call {
                scope,
                method: Method::GET,
                path,
                target: None,
            },
            &Value::Null,
        )
        .await
    }

    /// The bot's open id.
    pub async fn bot_id(&self) -> Result<&str, ApiError> {
        let ask = async || {
            let info = self.get("", "/bot/v3/info".into()).await?;
            Ok::<_, ApiError>(text_of(&info["bot"]["open_id"]).to_owned())
        };
        Ok(self.bot_id.get_or_try_init(ask).await?)
    }

    pub async fn owner_of(&self, chat: &str) -> Result<String, ApiError> {
        let about = self
            .get(
                READ_CHATS,
                format!("/im/v1/chats/{chat}?user_id_type=open_id"),
            )
            .await?;
        Ok(text_of(&about["data"]["owner_id"]).into())
    }

    pub async fn member_name(&self, chat: &str, person: &str) -> Result<Option<String>, ApiError> {
        let mut query = reqwest::Url::parse("query:?member_id_type=open_id&page_size=100")
            .map_err(ApiError::temporary)?;
        let first = query.clone();
        for _ in 0..MAX_MEMBER_PAGES {
            let path = format!(
                "/im/v1/chats/{chat}/members?{}",
                query.query().unwrap_or_default()
            );
            let page = &self.get(READ_CHATS, path).await?["data"];
            let member = page["items"]
                .as_array()
                .into_iter()
                .flatten()
                .find(|member| member["member_id"] == person);
            if member.is_some() || page["has_more"] != true {
                return Ok(member
                    .and_then(|member| member["name"].as_str())
                    .map(str::to_owned));
            }
            query.clone_from(&first);
            query
                .query_pairs_mut()
                .append_pair("page_token", text_of(&page["page_token"]));
        }
        Ok(None)
    }

    /// A message, and any that it forwards.
    pub async fn message(&self, id: &str) -> Result<Vec<Value>, ApiError> {
        // Without this query, a card comes back as a request to upgrade the client.
        let path = format!("/im/v1/messages/{id}?card_msg_content_type=user_card_content");
        Ok(
            retry_briefly(|| self.get(READ_MESSAGES, path.clone())).await?["data"]["items"]
                .as_array()
                .cloned()
                .unwrap_or_default(),
        )
    }

    /// `kind` is `image` or `file`.
    pub async fn download(
        &self,
        message: &str,
        key: &str,
        kind: &str,
    ) -> Result<Vec<u8>, ApiError> {
        let path = format!("/im/v1/messages/{message}/resources/{key}?type={kind}");
        let call = Call {
            scope: READ_MESSAGES,
            method: Method::GET,
            path,
            target: None,
        };
        retry_briefly(|| {
            self.call(
                &call,
                |request| request.timeout(TRANSFER_TIMEOUT),
                read_file,
            )
        })
        .await
    }

    /// Returns the file's key.
    pub async fn upload(&self, name: &str, content: &[u8]) -> Result<String, ApiError> {
        let call = Call {
            scope: "im:resource",
            method: Method::POST,
            path: "/im/v1/files".into(),
            target: None,
        };
        let fill = |request: RequestBuilder| {
            let form = Form::new()
                .text("file_type", "stream")
                .text("file_name", name.to_owned());
            let form = form.part("file", Part::bytes(content.to_vec()).file_name("file"));
            request.timeout(TRANSFER_TIMEOUT).multipart(form)
        };
        let stored =
            retry_briefly(|| self.call(&call, fill, |response| answer(response, call.scope)))
                .await?;
        Ok(text_of(&stored["data"]["file_key"]).into())
    }

    pub async fn replace_card(&self, message: &str, card: &Value) -> Result<(), ApiError> {
        let path = format!("/im/v1/messages/{message}");
        let call = Call {
            scope: "im:message:update",
            method: Method::PATCH,
            path,
            target: Some(message),
        };
        self.json(call, &json!({ "content": card.to_string() }))
            .await
            .map(drop)
    }

    /// Makes a card that can stream, and returns its id.
    pub async fn create_card(&self, card: &Value) -> Result<String, ApiError> {
        let call = Call {
            scope: WRITE_CARDS,
            method: Method::POST,
            path: "/cardkit/v1/cards".into(),
            target: None,
        };
        let made = self
            .json(
                call,
                &json!({ "type": "card_json", "data": card.to_string() }),
            )
            .await?;
        Ok(text_of(&made["data"]["card_id"]).into())
    }

    pub async fn stream_text(
        &self,
        card: &str,
        element: &str,
        text: &str,
        sequence: u64,
    ) -> Result<(), ApiError> {
        let path = format!("/cardkit/v1/cards/{card}/elements/{element}/content");
        let call = Call {
            scope: WRITE_CARDS,
            method: Method::PUT,
            path,
            target: Some(card),
        };
        self.json(call, &json!({ "content": text, "sequence": sequence }))
            .await
            .map(drop)
    }

    pub async fn configure_card(
        &self,
        card: &str,
        config: Value,
        sequence: u64,
    ) -> Result<(), ApiError> {
        let path = format!("/cardkit/v1/cards/{card}/settings");
        let call = Call {
            scope: WRITE_CARDS,
            method: Method::PATCH,
            path,
            target: Some(card),
        };
        let settings = json!({ "config": config }).to_string();
        self.json(call, &json!({ "settings": settings, "sequence": sequence }))
            .await
            .map(drop)
    }
}

async fn read_file(mut response: Response) -> Result<Vec<u8>, ApiError> {
    if !response.status().is_success() {
        return answer(response, READ_MESSAGES)
            .await
            .and(Err(ApiError::temporary("it sent no file")));
    }
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if content.len() + chunk.len() > MAX_DOWNLOAD_BYTES {
            return Err(ApiError::Refused {
                code: 234037,
                message: "the file has over 100 MB".into(),
            });
        }
        content.extend_from_slice(&chunk);
    }
    Ok(content)
}
