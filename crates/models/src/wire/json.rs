//! JSON written and read without building a tree.

use std::{borrow::Cow, ops::Deref};

use depute_core::message::Image;
use serde::{Deserialize, Serialize, de::IgnoredAny};

/// Appends JSON to a buffer.
pub(crate) struct Json<'a>(pub &'a mut Vec<u8>);

impl Json<'_> {
    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    pub fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(&mut *self.0, value)
            .expect("strings and JSON values always serialise");
        self
    }

    /// Starts an element of a list with `json`, after a comma unless it is the first.
    pub fn item(&mut self, json: &str) -> &mut Self {
        if self.0.last() != Some(&b'[') {
            self.0.push(b',');
        }
        self.raw(json)
    }

    pub fn data_url(&mut self, image: &Image) -> &mut Self {
        self.value(&format_args!(
            "data:{};base64,{}",
            image.media_type, image.base64
        ))
    }
}

/// A call's arguments if they are a JSON object. Providers refuse a history that holds anything else.
pub(super) fn object_or_empty(arguments: &str) -> &str {
    let valid = arguments.trim_start().starts_with('{')
        && serde_json::from_str::<IgnoredAny>(arguments).is_ok();
    if valid { arguments } else { "{}" }
}

/// A string that borrows from the event unless it has escapes. A bare `Cow` inside an `Option` would always copy.
#[derive(Default, Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The text, if there is any.
pub(super) fn non_empty<'a>(text: &'a Option<Text<'_>>) -> Option<&'a str> {
    text.as_deref().filter(|text| !text.is_empty())
}
