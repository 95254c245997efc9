//! A message that the bot sent.

use serde_json::Value;

use super::rules;

/// A message that the bot sent, as it now stands.
#[derive(Clone, Debug)]
pub struct Sent {
    /// Its id.
    pub id: String,
    /// Its chat's.
    pub chat: String,
    /// `text`, `file` or `interactive`.
    pub kind: String,
    /// Its content. For a card that streams, that is the card.
    pub content: Value,
    /// The message that it replies to.
    pub parent: Option<String>,
    /// Whether it is in a thread.
    pub in_thread: bool,
    /// How often it has changed.
    pub updates: usize,
    pub(super) card_id: Option<String>,
}

impl Sent {
    /// All the words in it, one piece a line.
    pub fn text(&self) -> String {
        let words = rules::objects(&self.content)
            .into_iter()
            .flat_map(|object| [&object["content"], &object["text"]]);
        words
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The button with this label, or the select beside it.
    pub fn control(&self, label: &str) -> Option<&Value> {
        let objects = rules::objects(&self.content);
        let mut from_label = objects.into_iter().skip_while(|object| {
            !object["text"]["content"]
                .as_str()
                .is_some_and(|words| words.starts_with(label) && object["tag"].is_string())
        });
        from_label.find(|object| object["behaviors"].is_array())
    }
}
