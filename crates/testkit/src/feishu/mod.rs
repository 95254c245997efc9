//! A stand-in for Feishu's open platform, on loopback.
//!
//! It checks a client against Feishu's documented card rules, sizes, rates and deadlines. A request that breaks one gets
//! Feishu's error, and is kept among the [faults](Feishu::faults).

mod app;
mod frame;
mod rest;
mod rules;
mod sent;
mod socket;
mod state;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

pub use app::{APP_ID, APP_SECRET, BOT};
pub use sent::Sent;
use serde_json::{Value, json};
use state::Shared;
pub use state::Trouble;
use tokio::{sync::watch, task::JoinHandle};

const DEADLINE: Duration = Duration::from_secs(3);

/// A running stand-in. Dropping it stops it.
pub struct Feishu {
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Feishu {
    /// Starts one on a free port.
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0")
            .await
            .expect("loopback has a free port");
        let address = listener.local_addr().expect("it is bound");
        let shared = Arc::new(Shared {
            address,
            state: Mutex::default(),
            changed: watch::Sender::new(()),
        });
        let routes = socket::routes()
            .merge(rest::routes())
            .with_state(shared.clone());
        Self {
            shared,
            server: tokio::spawn(async {
                axum::serve(listener, routes)
                    .await
                    .expect("it serves for ever")
            }),
        }
    }

    /// The value for `FEISHU_BASE_URL`.
    pub fn url(&self) -> String {
        format!("http://{}", self.shared.address)
    }

    /// Adds a group of these open ids and names. The first is its owner.
    pub fn add_group(&self, chat: &str, members: &[(&str, &str)]) {
        let members = members
            .iter()
            .map(|&(id, name)| (id.into(), name.into()))
            .collect();
        self.shared.state().groups.insert(chat.into(), members);
    }

    /// Keeps a file for a message to bring, and returns its key.
    pub fn add_file(&self, content: &[u8]) -> String {
        let mut state = self.shared.state();
        let key = state.new_id("file");
        state
            .files
            .insert(key.clone(), (String::new(), content.into()));
        key
    }

    /// The name and content of a file that the bot uploaded.
    pub fn file(&self, key: &str) -> Option<(String, Vec<u8>)> {
        self.shared.state().files.get(key).cloned()
    }

    /// A new message event, to change or [deliver](Self::deliver). Each `@_user_1` in it mentions the bot.
    pub fn event(&self, person: &str, chat: &str, kind: &str, content: &Value) -> Value {
        let mut state = self.shared.state();
        let content = content.to_string();
        let mention = json!({ "key": "@_user_1", "id": { "open_id": BOT }, "name": "depute" });
        let id = state.new_id("om");
        let stored = json!({ "message_id": id, "chat_id": chat, "msg_type": kind, "body": { "content": content } });
        state.received.insert(id.clone(), stored);
        let event = json!({
            "sender": { "sender_id": { "open_id": person }, "sender_type": "user", "tenant_key": "home" },
            "message": {
                "message_id": id, "chat_id": chat, "message_type": kind, "content": content,
                "chat_type": if state.groups.contains_key(chat) { "group" } else { "p2p" },
                "create_time": SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis().to_string(),
                "mentions": Vec::from_iter(content.contains("@_user_1").then_some(mention)),
            },
        });
        envelope("im.message.receive_v1", event)
    }

    /// A new event for a forwarded chat record, in which `speaker` says `text` in some other chat.
    pub fn forward(&self, person: &str, chat: &str, speaker: &str, text: &str) -> Value {
        let event = self.event(
            person,
            chat,
            "merge_forward",
            &json!("Merged and Forwarded Message"),
        );
        let mut state = self.shared.state();
        let id = state.new_id("om");
        let inside = json!({
            "message_id": id, "upper_message_id": event["event"]["message"]["message_id"], "chat_id": "oc_elsewhere",
            "sender": { "id": speaker }, "msg_type": "text", "body": { "content": json!({ "text": text }).to_string() },
        });
        state.received.insert(id, inside);
        event
    }

    /// Delivers a text message, and returns its event.
    pub async fn say(&self, person: &str, chat: &str, text: &str) -> Value {
        let event = self.event(person, chat, "text", &json!({ "text": text }));
        self.deliver(&event).await;
        event
    }

    /// Sends an event down the connections in turn, and returns the answer in its acknowledgement.
    ///
    /// # Panics
    /// Unless it is acknowledged as a success within three seconds.
    pub async fn deliver(&self, event: &Value) -> Value {
        let id = self.shared.until(|state| socket::push(state, event)).await;
        let ack =
            tokio::time::timeout(DEADLINE, self.shared.until(|state| state.acks.remove(&id))).await;
        let ack = ack.expect("an event must be acknowledged within three seconds");
        assert_eq!(ack["code"], 200, "{ack}");
        socket::answer_in(&ack)
    }

    /// Has a person use a [control](Sent::control), with an `option` or a `form_value` as `input`. Returns the toast.
    ///
    /// # Panics
    /// If the card has no such control or option, or if the answer breaks a rule.
    pub async fn click(
        &self,
        person: &str,
        message: &Sent,
        label: &str,
        mut input: Value,
    ) -> Value {
        let control = message
            .control(label)
            .unwrap_or_else(|| panic!("no {label:?} in: {}", message.text()));
        let options = control["options"].as_array();
        assert!(options.is_none_or(|options| {
            options
                .iter()
                .any(|option| option["value"] == input["option"])
        }));
        input["tag"] = control["tag"].clone();
        input["value"] = control["behaviors"][0]["value"].clone();
        let context = json!({ "open_message_id": message.id, "open_chat_id": message.chat });
        let event = json!({ "operator": { "open_id": person }, "token": "c-1", "action": input, "context": context });
        let answer = self.deliver(&envelope("card.action.trigger", event)).await;
        if let Some(card) = answer.get("card") {
            assert_eq!(card["type"], "raw");
            assert_eq!(rules::card(&card["data"]), Ok(()));
            self.shared
                .change(|state| state.replace(&message.id, card["data"].clone()));
        }
        let kind = answer["toast"]["type"].as_str();
        assert!(
            kind.is_none_or(|kind| ["info", "success", "error", "warning"].contains(&kind)),
            "{answer}"
        );
        answer["toast"].clone()
    }

    /// What the bot has sent to a chat, oldest first.
    pub fn sent(&self, chat: &str) -> Vec<Sent> {
        self.shared
            .state()
            .sent
            .iter()
            .filter(|sent| sent.chat == chat)
            .cloned()
            .collect()
    }

    /// Waits for a message in a chat that holds these words, and returns the latest such.
    pub async fn shown(&self, chat: &str, words: &str) -> Sent {
        self.until(chat, |sent| sent.text().contains(words)).await
    }

    /// Waits for a message in a chat that is `wanted`, and returns the latest such.
    pub async fn until(&self, chat: &str, wanted: impl Fn(&Sent) -> bool) -> Sent {
        self.shared
            .until(|state| {
                state
                    .sent
                    .iter()
                    .rfind(|sent| sent.chat == chat && wanted(sent))
                    .cloned()
            })
            .await
    }

    /// Makes some later requests fail.
    pub fn cause(&self, trouble: Trouble) {
        self.shared.state().troubles.push(trouble);
    }

    /// Ends all [trouble](Self::cause).
    pub fn recover(&self) {
        self.shared.state().troubles.clear();
    }

    /// Makes the tokens issued so far invalid.
    pub fn revoke_tokens(&self) {
        self.shared.state().tokens.clear();
    }

    /// Leaves the present connections open, but sends nothing more down them.
    pub fn fall_silent(&self) {
        self.shared
            .state()
            .connections
            .iter_mut()
            .for_each(|connection| connection.is_silent = true);
    }

    /// Closes the present connections.
    pub fn hang_up(&self) {
        self.shared.state().connections.clear();
    }

    /// Waits until exactly this many connections can take events.
    pub async fn until_connected(&self, count: usize) {
        self.shared
            .until(|state| (socket::live(state).len() == count).then_some(()))
            .await;
    }

    /// Waits for the next ping that is answered.
    pub async fn until_pinged(&self) {
        let before = self.shared.state().pings;
        self.shared
            .until(|state| (state.pings > before).then_some(()))
            .await;
    }

    /// The rules that have been broken.
    pub fn faults(&self) -> Vec<String> {
        self.shared.state().faults.clone()
    }
}

impl Drop for Feishu {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// An event of any type.
pub fn envelope(kind: &str, event: Value) -> Value {
    json!({ "schema": "2.0", "header": { "event_type": kind, "app_id": APP_ID, "tenant_key": "home" }, "event": event })
}
