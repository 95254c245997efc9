//! The calls under `/open-apis`.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::to_bytes,
    extract::{self, DefaultBodyLimit, FromRequest, Multipart, Query, Request},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::any,
};
use serde_json::{Value, json};

use super::{
    app::{APP_ID, APP_SECRET, BOT},
    rules::{self, Refusal, require},
    sent::Sent,
    state::{CardEntity, Shared, State},
};

const RATE_LIMITED: i64 = 99991400;
const MEMBERS_IN_A_PAGE: usize = 2;

struct Call {
    method: String,
    path: String,
    query: HashMap<String, String>,
    token: String,
    body: Value,
    file: Vec<u8>,
}

pub fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/open-apis/{*path}", any(serve))
        .layer(DefaultBodyLimit::disable())
}

async fn serve(extract::State(shared): extract::State<Arc<Shared>>, request: Request) -> Response {
    let call = read(request).await;
    shared.change(|state| {
        let whole = format!("{} {} {}", call.method, call.path, call.body);
        let trouble = state
            .troubles
            .iter_mut()
            .find(|trouble| trouble.times > 0 && whole.contains(trouble.matching));
        let trouble = trouble.map(|trouble| {
            trouble.times -= 1;
            trouble.code
        });
        let outcome = match trouble {
            Some(code) if code != 0 => Err((code, "as the test asked".into())),
            _ if call.path == "/auth/v3/tenant_access_token/internal" => {
                state.issue_token(&call.body)
            }
            _ if !state.tokens.contains(&call.token) => {
                Err((99991663, "invalid access token".into()))
            }
            _ => state
                .execute(call)
                .inspect_err(|refusal| state.faults.push(format!("{refusal:?}: {whole:.200}"))),
        };
        match outcome {
            _ if trouble == Some(0) => StatusCode::BAD_GATEWAY.into_response(),
            Ok(response) => response,
            Err((code, msg)) => {
                let status = if code == RATE_LIMITED {
                    StatusCode::TOO_MANY_REQUESTS
                } else {
                    StatusCode::BAD_REQUEST
                };
                (
                    status,
                    [("x-ogw-ratelimit-reset", "1")],
                    Json(json!({ "code": code, "msg": msg })),
                )
                    .into_response()
            }
        }
    })
}

async fn read(request: Request) -> Call {
    let headers = request.headers().clone();
    let header = |name| {
        headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    };
    let is_form = header("content-type").starts_with("multipart/");
    let mut call = Call {
        method: request.method().to_string(),
        path: request.uri().path().trim_start_matches("/open-apis").into(),
        query: Query::try_from_uri(request.uri())
            .map(|query| query.0)
            .unwrap_or_default(),
        token: header("authorization")
            .strip_prefix("Bearer ")
            .unwrap_or_default()
            .into(),
        body: Value::Null,
        file: Vec::new(),
    };
    if !is_form {
        let bytes = to_bytes(request.into_body(), usize::MAX)
            .await
            .unwrap_or_default();
        call.body = serde_json::from_slice(&bytes).unwrap_or_default();
    } else if let Ok(mut form) = Multipart::from_request(request, &()).await {
        while let Ok(Some(field)) = form.next_field().await {
            match field.name().unwrap_or_default().to_owned().as_str() {
                "file" => call.file = field.bytes().await.unwrap_or_default().into(),
                name => call.body[name] = field.text().await.unwrap_or_default().into(),
            }
        }
    }
    call
}

/// JSON that travels as a string.
fn parse_json_string(value: &Value) -> Result<Value, Refusal> {
    value
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok())
        .ok_or((230001, "expected JSON in a string".into()))
}

fn missing() -> Refusal {
    (230001, "there is no such thing".into())
}

/// Message calls give one code for all that is wrong in a card, except its size.
fn card_in_message(body: &Value) -> Result<Value, Refusal> {
    require(
        body.to_string().len() <= 30 * 1024,
        230025,
        "a card's request has at most 30 KB",
    )?;
    let card = parse_json_string(&body["content"])?;
    rules::card(&card)
        .map(|()| card)
        .map_err(|(code, rule)| (230099, format!("ErrCode: {code}; {rule}")))
}

impl State {
    fn issue_token(&mut self, body: &Value) -> Result<Response, Refusal> {
        require(
            body["app_id"] == APP_ID && body["app_secret"] == APP_SECRET,
            10014,
            "app secret invalid",
        )?;
        let token = self.new_id("t");
        self.tokens.push(token.clone());
        Ok(
            Json(json!({ "code": 0, "msg": "ok", "tenant_access_token": token, "expire": 7200 }))
                .into_response(),
        )
    }

    fn execute(
        &mut self,
        Call {
            method,
            path,
            query,
            body,
            file,
            ..
        }: Call,
    ) -> Result<Response, Refusal> {
        let parts: Vec<_> = path.split('/').skip(1).collect();
        self.count(
            &format!("{method} {:?} {}", parts.get(2), parts.len()),
            50,
            RATE_LIMITED,
        )?;
        let asked = |name: &str| query.get(name).map_or("", String::as_str);
        let data = match (method.as_str(), &parts[..]) {
            ("GET", ["bot", "v3", "info"]) => {
                return Ok(Json(json!({ "code": 0, "bot": { "open_id": BOT } })).into_response());
            }
            ("GET", ["im", "v1", "messages", id, "resources", key]) => {
                let is_there = self
                    .received
                    .get(*id)
                    .is_some_and(|message| message.to_string().contains(key));
                require(
                    is_there && ["file", "image"].contains(&asked("type")),
                    234003,
                    "not in that message",
                )?;
                return Ok(self
                    .files
                    .get(*key)
                    .ok_or_else(missing)?
                    .1
                    .clone()
                    .into_response());
            }
            ("GET", ["im", "v1", "messages", id]) => {
                let own = self.sent.iter().find(|sent| sent.id == *id).map(|sent| {
                    let is_readable =
                        sent.kind != "interactive" || asked("card_msg_content_type") == "user_card_content";
                    let body = json!({ "content": if is_readable { sent.content.to_string() } else { "{}".into() } });
                    json!({ "message_id": id, "chat_id": sent.chat, "msg_type": sent.kind, "body": body })
                });
                let message = own
                    .as_ref()
                    .or(self.received.get(*id))
                    .ok_or_else(missing)?;
                let inside = self
                    .received
                    .values()
                    .filter(|other| other["upper_message_id"] == *id);
                json!({ "items": Vec::from_iter([message].into_iter().chain(inside)) })
            }
            ("GET", ["im", "v1", "chats", id]) => {
                json!({ "owner_id": self.groups.get(*id).ok_or_else(missing)?[0].0 })
            }
            ("GET", ["im", "v1", "chats", id, "members"]) => {
                let members = self.groups.get(*id).ok_or_else(missing)?;
                let start = asked("page_token").parse().unwrap_or(0);
                let page = members.iter().skip(start).take(MEMBERS_IN_A_PAGE);
                let items: Vec<_> = page
                    .map(|(id, name)| json!({ "member_id": id, "name": name }))
                    .collect();
                let end = start + items.len();
                json!({ "items": items, "has_more": end < members.len(), "page_token": end.to_string() })
            }
            ("POST", ["im", "v1", "messages"]) => {
                require(
                    asked("receive_id_type") == "chat_id",
                    99992402,
                    "receive_id_type is required",
                )?;
                self.send(
                    body["receive_id"].as_str().ok_or_else(missing)?,
                    None,
                    &body,
                )?
            }
            ("POST", ["im", "v1", "messages", id, "reply"]) => {
                let chat = self
                    .received
                    .get(*id)
                    .and_then(|message| message["chat_id"].as_str())
                    .ok_or_else(missing)?;
                self.send(&String::from(chat), Some(id), &body)?
            }
            ("PATCH", ["im", "v1", "messages", id]) => {
                self.count(id, 5, 230020)?;
                require(
                    self.replace(id, card_in_message(&body)?),
                    230001,
                    "that is no card",
                )
                .map(|()| json!({}))?
            }
            ("POST", ["im", "v1", "files"]) => {
                require(
                    (1..=30 << 20).contains(&file.len()),
                    234006,
                    "a file has 1 byte to 30 MB",
                )?;
                let name = body["file_name"]
                    .as_str()
                    .filter(|_| body["file_type"].is_string())
                    .ok_or_else(missing)?;
                let key = self.new_id("file");
                self.files.insert(key.clone(), (name.into(), file));
                json!({ "file_key": key })
            }
            ("POST", ["cardkit", "v1", "cards"]) => {
                require(body["type"] == "card_json", 10002, "type must be card_json")?;
                let card = parse_json_string(&body["data"])?;
                let id = self.new_id("card");
                rules::card(&card)?;
                self.cards.insert(
                    id.clone(),
                    CardEntity {
                        card,
                        sequence: 0,
                        made: Instant::now(),
                    },
                );
                json!({ "card_id": id })
            }
            ("PUT", ["cardkit", "v1", "cards", id, "elements", element, "content"]) => {
                self.edit(id, &body, |entity| {
                    let is_open = entity.card["config"]["streaming_mode"] == true;
                    require(
                        is_open && entity.made.elapsed() < Duration::from_secs(600),
                        300309,
                        "streaming is closed",
                    )?;
                    let mut elements = entity.card["body"]["elements"]
                        .as_array_mut()
                        .into_iter()
                        .flatten();
                    elements
                        .find(|found| found["element_id"] == *element)
                        .ok_or_else(missing)?["content"] = body["content"].clone();
                    Ok(())
                })?
            }
            ("PATCH", ["cardkit", "v1", "cards", id, "settings"]) => {
                self.edit(id, &body, |entity| {
                    entity.card["config"]["streaming_mode"] =
                        parse_json_string(&body["settings"])?["config"]["streaming_mode"].clone();
                    Ok(())
                })?
            }
            _ => return Err((404, "no such call".into())),
        };
        Ok(Json(json!({ "code": 0, "msg": "success", "data": data })).into_response())
    }

    /// Refuses more than `most` in a second.
    fn count(&mut self, what: &str, most: usize, code: i64) -> Result<(), Refusal> {
        let times = self.recent.entry(what.into()).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(1));
        require(times.len() < most, code, "too many in a second")
            .map(|()| times.push_back(Instant::now()))
    }

    fn send(&mut self, chat: &str, parent: Option<&str>, body: &Value) -> Result<Value, Refusal> {
        self.count(chat, 5, 230020)?;
        let uuid = body["uuid"].as_str();
        require(
            uuid.is_none_or(|uuid| uuid.len() <= 50),
            99992402,
            "a uuid has at most 50 characters",
        )?;
        if let Some(id) = uuid.and_then(|uuid| self.uuids.get(uuid)) {
            return Ok(json!({ "message_id": id }));
        }
        let kind = body["msg_type"].as_str().unwrap_or_default();
        let mut content = parse_json_string(&body["content"])?;
        let card_id = content["data"]["card_id"].as_str().map(str::to_owned);
        match (kind, &card_id) {
            ("text", _) => {
                require(
                    body.to_string().len() <= 150 * 1024,
                    230025,
                    "text has at most 150 KB",
                )?;
                rules::mentions_nobody(content["text"].as_str().ok_or_else(missing)?)?;
            }
            ("file", _) => drop(
                content["file_key"]
                    .as_str()
                    .and_then(|key| self.files.get(key))
                    .ok_or_else(missing)?,
            ),
            ("interactive", Some(id)) => {
                require(
                    self.sent.iter().all(|sent| sent.card_id != card_id),
                    230099,
                    "a card is sent once",
                )?;
                content = self.cards.get(id).ok_or_else(missing)?.card.clone();
            }
            ("interactive", None) => content = card_in_message(body)?,
            _ => return Err((230001, "unknown msg_type".into())),
        }
        let id = self.new_id("om");
        let in_thread = body["reply_in_thread"] == true;
        self.uuids
            .extend(uuid.map(|uuid| (uuid.into(), id.clone())));
        let chat = chat.into();
        let kind = kind.into();
        let parent = parent.map(Into::into);
        self.sent.push(Sent {
            id: id.clone(),
            chat,
            kind,
            content,
            parent,
            in_thread,
            updates: 0,
            card_id,
        });
        Ok(json!({ "message_id": id }))
    }

    /// Returns whether the message is a card.
    pub(super) fn replace(&mut self, message: &str, card: Value) -> bool {
        let sent = self
            .sent
            .iter_mut()
            .find(|sent| sent.id == message && sent.kind == "interactive");
        sent.map(|sent| (sent.content, sent.updates) = (card, sent.updates + 1))
            .is_some()
    }

    fn edit(
        &mut self,
        id: &str,
        body: &Value,
        edit: impl FnOnce(&mut CardEntity) -> Result<(), Refusal>,
    ) -> Result<Value, Refusal> {
        self.count(id, 10, RATE_LIMITED)?;
        let old = self.cards.get(id).ok_or_else(missing)?;
        let sequence = body["sequence"].as_u64().unwrap_or(0);
        require(
            sequence > old.sequence && sequence < 1 << 31,
            300317,
            "the sequence must rise",
        )?;
        let mut entity = CardEntity {
            card: old.card.clone(),
            sequence,
            made: old.made,
        };
        edit(&mut entity)?;
        rules::card(&entity.card)?;
        if let Some(sent) = self
            .sent
            .iter()
            .find(|sent| sent.card_id.as_deref() == Some(id))
        {
            self.replace(&sent.id.clone(), entity.card.clone());
        }
        self.cards.insert(id.into(), entity);
        Ok(json!({}))
    }
}
