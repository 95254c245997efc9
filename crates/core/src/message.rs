//! A conversation, in no provider's format. These types are journaled, so their serialised form is stored data.

use std::{ops::AddAssign, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What starts every request of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Prefix {
    /// The system message.
    pub system: String,
    /// The tools on offer.
    pub tools: Vec<ToolSpec>,
}

/// A tool, as a model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ToolSpec {
    /// Letters, digits, `_` and `-`; at most 64, starting with a letter.
    pub name: String,
    /// What it does and when to use it.
    pub description: String,
    /// A JSON Schema of its arguments.
    pub parameters: Arc<Value>,
}

/// One entry of a history. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// Words from the user, a parent agent or the runtime.
    User(Content),
    /// A model's reply.
    Assistant(Arc<Reply>),
    /// The answer to one call. A reply's results follow it at once, in call order.
    Result {
        /// The [`ToolCall::id`] that this answers.
        call_id: String,
        /// What the tool said.
        content: Content,
        /// Whether the call failed.
        failed: bool,
    },
}

/// Text, with any images that go with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Content {
    /// The text.
    pub text: Arc<str>,
    /// The images.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl<T: Into<Arc<str>>> From<T> for Content {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            images: Vec::new(),
        }
    }
}

/// A picture for a model to look at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// The file, in standard Base64.
    pub base64: Arc<str>,
}

/// What a model said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Reply {
    /// The words meant for the reader.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The tools that it wants run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// What its provider needs sent back, such as reasoning and signatures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Native>,
}

/// Provider output that is kept verbatim and goes back only to the model that wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Native {
    /// The author, as `provider/model`.
    pub model: String,
    /// In a shape that only that model's wire format reads.
    pub data: Value,
}

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ToolCall {
    /// Unique within its reply.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// JSON as the model wrote it, which may be malformed.
    pub arguments: String,
}

/// Tokens spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Usage {
    /// All input tokens, cached ones included.
    pub input: u64,
    /// Output tokens, reasoning included.
    pub output: u64,
    /// The part of `input` that was read from the provider's cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cached: u64,
    /// The part of `input` that was written to the provider's cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_written: u64,
    /// The price in billionths of a US dollar, where it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nanodollars: Option<u64>,
}

impl Usage {
    /// Input and output together.
    pub fn tokens(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cached = self.cached.saturating_add(more.cached);
        self.cache_written = self.cache_written.saturating_add(more.cache_written);
        self.nanodollars = self
            .nanodollars
            .into_iter()
            .chain(more.nanodollars)
            .reduce(u64::saturating_add);
    }
}

/// How hard a model should reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Thinking {
    /// Whatever the provider does when nothing is asked.
    #[default]
    Auto,
    /// None, or as little as the model allows.
    Off,
    /// A little.
    Low,
    /// A fair amount.
    Medium,
    /// A lot.
    High,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
