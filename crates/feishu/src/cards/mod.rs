//! Cards, in Feishu's format 2.0. Only a reply is Markdown; every name and value is plain text.

mod clicks;
mod settings;

use depute::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::{
    clicks::answer_click,
    settings::{Tab, settings},
};
use crate::{bot::Bot, markdown, people::Chat, platform::uuid};

pub const REPLY_ELEMENT: &str = "reply";

/// The one person who may use a card, and where.
#[derive(Serialize, Deserialize)]
pub struct Holder {
    pub person: String,
    pub chat: Chat,
    /// The session that a progress card shows. A settings card has none.
    pub session: Option<String>,
}

impl Holder {
    /// Stores who holds the card that is about to be sent, and returns the card's id.
    pub async fn register(&self, bot: &Bot, occasion: &str) -> Result<String> {
        let id = uuid(occasion);
        bot.holders.put(&id, self).await.map(|()| id)
    }
}

/// What a control does.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Stop,
    Show { tab: Tab },
    Set { key: String },
    SaveModel,
    DeleteModel,
    ResetSandbox,
}

/// Makes the controls of one drawing of a card. Each counts once, so that a double click does.
#[derive(Serialize, Deserialize)]
pub struct Controls {
    card: String,
    drawing: String,
}

impl Controls {
    pub fn new(card: &str) -> Self {
        Self {
            card: card.into(),
            drawing: format!("{:x}", fastrand::u64(..)),
        }
    }

    fn behaviors(&self, action: &Action) -> Value {
        let mut value = json!(action);
        (value["card"], value["drawing"]) = (json!(self.card), json!(self.drawing));
        json!([{ "type": "callback", "value": value }])
    }

    pub fn button(&self, label: &str, style: &str, action: &Action) -> Value {
        json!({ "tag": "button", "text": plain(label), "type": style, "behaviors": self.behaviors(action) })
    }

    /// A button that asks first.
    fn grave_button(&self, label: &str, warning: &str, action: &Action) -> Value {
        let mut button = self.button(label, "danger", action);
        button["confirm"] = json!({ "title": plain(label), "text": plain(warning) });
        button
    }

    /// `options` are values with their labels.
    fn select(&self, options: &[(String, String)], chosen: &str, action: &Action) -> Value {
        let options: Vec<_> = options
            .iter()
            .map(|(value, label)| json!({ "text": plain(label), "value": value }))
            .collect();
        json!({
            "tag": "select_static", "width": "fill", "options": options, "initial_option": chosen,
            "behaviors": self.behaviors(action),
        })
    }
}

fn card(elements: Vec<Value>) -> Value {
    json!({ "schema": "2.0", "config": { "update_multi": true }, "body": { "elements": elements } })
}

/// One [part](markdown::split) of a reply.
pub fn reply(part: &str) -> Value {
    card(vec![
        json!({ "tag": "markdown", "element_id": REPLY_ELEMENT, "content": markdown::escaped(part) }),
    ])
}

pub fn titled(title: &str, colour: &str, elements: Vec<Value>) -> Value {
    let mut card = card(elements);
    card["header"] = json!({ "title": plain(title), "template": colour });
    card
}

/// Takes only the program's own words, since it is Markdown.
pub fn heading(words: &'static str) -> Value {
    json!({ "tag": "markdown", "content": format!("**{words}**") })
}

pub fn paragraph(text: &str) -> Value {
    json!({ "tag": "div", "text": plain(text) })
}

fn plain(text: &str) -> Value {
    json!({ "tag": "plain_text", "content": markdown::defused(text) })
}

/// Elements side by side, in equal widths.
fn row(elements: impl IntoIterator<Item = Value>) -> Value {
    let column = |element| json!({ "tag": "column", "width": "weighted", "weight": 1, "vertical_align": "center", "elements": [element] });
    json!({ "tag": "column_set", "columns": elements.into_iter().map(column).collect::<Vec<_>>() })
}
