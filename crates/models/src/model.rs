//! The interface that every model offers.

use depute_core::message::{Message, Prefix, Reply, Thinking, Usage};

use crate::{Encoded, ModelError, RateHints};

/// Receives each piece of a reply's text as it arrives.
pub(crate) type OnText<'a> = dyn FnMut(&str) + Send + 'a;

/// Something that answers a conversation.
///
/// ```
/// use depute_core::message::Reply;
/// use depute_models::{Completion, Model, ModelError, ModelInfo, Request};
///
/// struct Counter;
///
/// impl Model for Counter {
///     fn info(&self) -> ModelInfo {
///         ModelInfo::new("local/counter")
///     }
///
///     async fn complete(
///         &self,
///         request: Request<'_>,
///         mut on_text: impl FnMut(&str) + Send,
///     ) -> Result<Completion, ModelError> {
///         let text = format!("{} messages so far", request.messages.len());
///         on_text(&text);
///         Ok(Completion::new(Reply { text, ..Reply::default() }))
///     }
/// }
/// ```
pub trait Model: Send + Sync + 'static {
    /// The model's name and limits. This is read once, when the model is added.
    fn info(&self) -> ModelInfo;

    /// Makes one attempt at a reply, passing its text to `on_text` as it arrives. The caller does the retrying, and
    /// cancels an attempt by dropping the future.
    fn complete(
        &self,
        request: Request<'_>,
        on_text: impl FnMut(&str) + Send,
    ) -> impl Future<Output = Result<Completion, ModelError>> + Send;
}

/// What is known of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelInfo {
    /// Its name, as `provider/model`.
    pub id: String,
    /// How many tokens one request may hold.
    pub context: Option<u64>,
    /// Whether it is sent images.
    pub images: bool,
    /// Models with the same value share an account, and so its limits.
    pub key_id: u64,
    /// The operator's cap on calls in flight to this model.
    pub max_concurrent: Option<usize>,
    /// The operator's cap on calls in flight on this key, over all its models.
    pub key_max_concurrent: Option<usize>,
}

impl ModelInfo {
    /// A text-only model with an account of its own and no known limits.
    pub fn new(id: impl Into<String>) -> Self {
        let id = id.into();
        let key_id = xxhash_rust::xxh3::xxh3_64(id.as_bytes());
        Self {
            id,
            context: None,
            images: false,
            key_id,
            max_concurrent: None,
            key_max_concurrent: None,
        }
    }
}

/// A conversation to be answered.
pub struct Request<'a> {
    /// The system message and tools.
    pub prefix: &'a Prefix,
    /// The history, in which every call has its result.
    pub messages: &'a [Message],
    /// How hard to reason.
    pub thinking: Thinking,
    /// Requests with the same key are steered to the same prompt cache. May be empty.
    pub cache_key: &'a str,
    /// Whether the history was ever compacted or its prefix changed.
    pub edited: bool,
    /// A tool that the model should call. It is ignored if the provider does not support that.
    pub force_tool: Option<&'a str>,
    /// This conversation's wire bytes so far.
    pub encoded: &'a mut Encoded,
}

impl<'a> Request<'a> {
    /// A request with every option at its default.
    pub fn new(prefix: &'a Prefix, messages: &'a [Message], encoded: &'a mut Encoded) -> Self {
        Self {
            prefix,
            messages,
            thinking: Thinking::Auto,
            cache_key: "",
            edited: false,
            force_tool: None,
            encoded,
        }
    }

    /// The same request, borrowed for one attempt so that it can be used again.
    pub fn reborrow(&mut self) -> Request<'_> {
        Request {
            encoded: self.encoded,
            ..*self
        }
    }
}

/// A complete reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    /// What the model said.
    pub reply: Reply,
    /// What it cost; an estimate if the provider did not say.
    pub usage: Usage,
    /// Whether it hit the output limit, in which case the reply has no calls.
    pub truncated: bool,
    /// The rate limits that came with it.
    pub rate: RateHints,
}

impl Completion {
    /// A complete reply that cost nothing.
    pub fn new(reply: Reply) -> Self {
        Self {
            reply,
            usage: Usage::default(),
            truncated: false,
            rate: RateHints::default(),
        }
    }
}
