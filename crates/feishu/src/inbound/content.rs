//! What a message says, out of Feishu's many kinds of content.

use serde_json::Value;

use crate::platform::text_of;

const MAX_FILES: usize = 10;
const MAX_NAME_BYTES: usize = 150;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Content {
    pub text: String,
    pub files: Vec<Attachment>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Attachment {
    pub key: String,
    /// None for an image. It is safe as the last part of a path.
    pub name: Option<String>,
}

/// The open id that a mention names. Events and stored messages spell it differently.
pub fn mentioned(mention: &Value) -> &str {
    mention["id"]
        .as_str()
        .unwrap_or(text_of(&mention["id"]["open_id"]))
}

impl Content {
    /// Mentions become names, and those of the bot vanish. A kind that cannot be read gives no content.
    pub fn read(kind: &str, json: &str, mentions: &[Value], bot: &str) -> Self {
        let body = serde_json::from_str::<Value>(json).unwrap_or_default();
        let mut content = Self::default();
        match kind {
            "text" => content.text = text_of(&body["text"]).into(),
            "interactive" if body["schema"] == "2.0" => content.add_card(&body),
            "post" | "interactive" => content.add_post(&body),
            "image" | "file" | "audio" | "media" => content.add_file(&body),
            _ => {}
        }
        content.text = with_names(&content.text, mentions, bot)
            .replace('\0', "")
            .trim()
            .into();
        content
    }

    /// A message as it is read back. A forwarded chat record comes with all the messages in it, whose files the bot
    /// cannot fetch.
    pub fn read_back(items: &[Value]) -> Self {
        let read = |item: &Value| {
            let mentions = item["mentions"].as_array().map_or(&[][..], Vec::as_slice);
            Self::read(
                text_of(&item["msg_type"]),
                text_of(&item["body"]["content"]),
                mentions,
                "",
            )
        };
        let line = |item: &Value| {
            let speaker = item["sender"]["sender_name"]
                .as_str()
                .unwrap_or(text_of(&item["sender"]["id"]));
            match read(item).text {
                text if text.is_empty() => format!("{speaker}: [{}]\n", text_of(&item["msg_type"])),
                text => format!("{speaker}: {text}\n"),
            }
        };
        match items {
            [] => Self::default(),
            [message] => read(message),
            _ => {
                let inside = items
                    .iter()
                    .filter(|item| item["upper_message_id"].is_string());
                Self {
                    text: inside.map(line).collect(),
                    files: Vec::new(),
                }
            }
        }
    }

    fn add_card(&mut self, part: &Value) {
        if let Some(words) = part["content"].as_str().filter(|_| part["tag"].is_string()) {
            self.text.extend([words, "\n"]);
        }
        let fields = part
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        fields
            .chain(part.as_array().into_iter().flatten())
            .for_each(|inner| self.add_card(inner));
    }

    /// Rich text. A card of the older format comes in the same shape.
    fn add_post(&mut self, body: &Value) {
        let rows = |post: &Value| {
            post["content"]
                .as_array()
                .or(post["elements"].as_array())
                .cloned()
        };
        let by_locale = body
            .as_object()
            .into_iter()
            .flat_map(|locales| locales.values());
        let Some((post, rows)) = [body]
            .into_iter()
            .chain(by_locale)
            .find_map(|post| Some((post, rows(post)?)))
        else {
            return;
        };
        self.text += text_of(&post["title"]);
        for row in rows {
            self.text.push('\n');
            row.as_array()
                .into_iter()
                .flatten()
                .for_each(|node| self.add_node(node));
        }
    }

    fn add_node(&mut self, node: &Value) {
        let text = text_of(&node["text"]);
        match text_of(&node["tag"]) {
            "a" => self.text += &format!("[{text}]({})", text_of(&node["href"])),
            "at" if text_of(&node["user_id"]).starts_with('@') => {
                self.text += &format!("{} ", text_of(&node["user_id"]))
            }
            "at" => self.text += &format!("@{} ", text_of(&node["user_name"])),
            "code_block" => {
                self.text +=
                    &depute::core::text::fenced(&text_of(&node["language"]).to_lowercase(), text)
            }
            "emotion" => self.text += &format!("[{}]", text_of(&node["emoji_type"])),
            "img" | "media" | "file" | "audio" => self.add_file(node),
            _ => self.text += text,
        }
    }

    fn add_file(&mut self, node: &Value) {
        let (key, name) = match node["file_key"].as_str() {
            Some(key) => (key, Some(file_name(text_of(&node["file_name"])))),
            None => (text_of(&node["image_key"]), None),
        };
        if key.is_empty()
            || !key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        {
            return;
        }
        if self.files.len() < MAX_FILES {
            self.files.push(Attachment {
                key: key.into(),
                name,
            });
        } else {
            self.text += &format!("[a file left out: a message may bring {MAX_FILES}]");
        }
    }
}

fn file_name(given: &str) -> String {
    let name = given.replace(|c: char| c.is_control() || c == '/' || c == '\\', "_");
    // The end is kept, for its extension.
    let name = name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..]
        .trim_start_matches(['.', ' ']);
    if name.is_empty() { "file" } else { name }.into()
}

/// In one pass, so that `@_user_1` cannot eat `@_user_10` and a name is never read as a placeholder.
fn with_names(text: &str, mentions: &[Value], bot: &str) -> String {
    let mut pieces = text.split("@_");
    let mut named = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after =
            |mention: &Value| piece.strip_prefix(text_of(&mention["key"]).strip_prefix("@_")?);
        let found = mentions
            .iter()
            .filter_map(|mention| Some((mention, after(mention)?)));
        match found.min_by_key(|(_, rest)| rest.len()) {
            Some((mention, rest)) if mentioned(mention) == bot => {
                named += rest.trim_start_matches(' ')
            }
            Some((mention, rest)) => named.extend(["@", text_of(&mention["name"]), rest]),
            None => named.extend([if piece.starts_with("all") { "@" } else { "@_" }, piece]),
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn mentions() -> [Value; 2] {
        [
            json!({ "key": "@_user_1", "id": { "open_id": "ou_bot" }, "name": "bot" }),
            json!({ "key": "@_user_10", "id": "ou_b", "name": "@_user_1" }),
        ]
    }

    #[test]
    fn mentions_become_names_and_the_bots_own_vanishes() {
        let text = json!({ "text": "@_user_1 ask @_user_10, @_all or @_x" }).to_string();
        assert_eq!(
            Content::read("text", &text, &mentions(), "ou_bot").text,
            "ask @@_user_1, @all or @_x"
        );
    }

    #[test]
    fn rich_text_becomes_markdown_with_or_without_a_locale() {
        let post = json!({ "title": "T", "content": [
            [{ "tag": "at", "user_id": "@_user_1" }, { "tag": "a", "text": "see", "href": "x" }],
            [{ "tag": "img", "image_key": "img_1" }, { "tag": "code_block", "language": "RUST", "text": "a\n" }],
        ] });
        for body in [json!({ "zh_cn": post }), post] {
            let content = Content::read("post", &body.to_string(), &mentions(), "ou_bot");
            assert_eq!(content.text, "T\n[see](x)\n```rust\na\n```");
            assert_eq!(
                content.files,
                [Attachment {
                    key: "img_1".into(),
                    name: None
                }]
            );
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let words = "(img|media|at|a|code_block|@_user_1|@_|\\.\\./|\\x00|字{1,80}|\\PC){0,2}";
        let keys = "text|tag|title|content|elements|zh_cn|user_id|file_key|image_key|file_name";
        prop_oneof![words.prop_map(Value::from), Just(json!(1))].prop_recursive(
            4,
            60,
            6,
            move |inner| {
                let object =
                    prop::collection::vec((keys, inner.clone()), 0..6).prop_map(Value::from_iter);
                prop_oneof![
                    object,
                    prop::collection::vec(inner, 0..4).prop_map(Value::from)
                ]
            },
        )
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_content_gives_storable_text_and_plain_keys(
            kind in "text|post|interactive|file|image", body in any_json(), mention in any_json(),
        ) {
            let content = Content::read(&kind, &body.to_string(), &[mention], "ou_bot");
            prop_assert!(!content.text.contains('\0'));
            prop_assert!(content.files.iter().all(|file| !file.key.contains(['/', '.'])));
        }

        #[test]
        fn a_file_name_is_one_visible_part_of_a_path(given in "(\\.|/|\\\\| |\\n|字{1,80}|\\PC){0,6}") {
            let name = file_name(&given);
            prop_assert!((1..=MAX_NAME_BYTES).contains(&name.len()));
            prop_assert!(!name.starts_with('.') && !name.contains(['/', '\n']));
        }
    }
}
