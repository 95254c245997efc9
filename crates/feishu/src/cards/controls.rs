//! Buttons and menus, and what a click on each asks for.

use depute::core::settings::Field;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::elements::plain;

/// A page of the settings card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tab {
    General,
    Model,
    Roles,
    Metrics,
}

impl Tab {
    pub fn of(field: &Field) -> Self {
        if field.category == "general" {
            Self::General
        } else {
            Self::Model
        }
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

/// Makes the controls of one drawing of a card. Each control acts once, so a double click has one effect.
#[derive(Serialize, Deserialize)]
pub struct Controls {
    /// The card's id.
    pub card: String,
    /// New each time that the card is drawn.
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
        value["card"] = json!(self.card);
        value["drawing"] = json!(self.drawing);
        json!([{ "type": "callback", "value": value }])
    }

    pub fn button(&self, label: &str, style: &str, action: &Action) -> Value {
        json!({ "tag": "button", "text": plain(label), "type": style, "behaviors": self.behaviors(action) })
    }

    /// A button that shows a warning and asks before it acts.
    pub(super) fn confirm_button(&self, label: &str, warning: &str, action: &Action) -> Value {
        let mut button = self.button(label, "danger", action);
        button["confirm"] = json!({ "title": plain(label), "text": plain(warning) });
        button
    }

    /// `options` are values with their labels.
    pub(super) fn select(
        &self,
        options: &[(String, String)],
        chosen: &str,
        action: &Action,
    ) -> Value {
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
