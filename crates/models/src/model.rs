//! The interface that every model offers.

use depute_core::message::{Message, Prefix, Reply, Thinking, Usage};

use crate::{BoxFuture, Encoded, ModelError, RateHints};

/// Something that answers a conversation.
///
/// ```
/// use depute_core::message::Reply;
/// use depute_models::{BoxFuture, Completion, Model, ModelError, ModelInfo, Request};
///
/// struct Counter(ModelInfo);
///
/// impl Model for Counter {
///     fn info(&self) -> &ModelInfo {
///         &self.0
///     }
///
///     fn complete<'a>(
///         &'a self,
///         request: Request<'a>,
///         on_text: &'a mut (dyn FnMut(&str) + Send),
///     ) -> BoxFuture<'a, Result<Completion, ModelError>> {
///         Box::pin(async move {
///             let text = format!("{} messages so far", request.messages.len());
///             on_text(&text);
///             Ok(Completion::new(Reply { text, ..Reply::default() }))
///         })
///     }
/// }
/// ```
pub trait Model: Send + Sync + 'static {
    /// What is known of this model.
    fn info(&self) -> &ModelInfo;

    /// Makes one attempt at a reply, passing its text to `on_text` as it arrives. Dropping the future hangs up.
    fn complete<'a>(
        &'a self,
        request: Request<'a>,
        on_text: &'a mut (dyn FnMut(&str) + Send),
    ) -> BoxFuture<'a, Result<Completion, ModelError>>;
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
    /// A tool that the model should call. Ignored where the provider would refuse to be told.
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

    /// The same request, lent out for one attempt.
    pub fn reborrow(&mut self) -> Request<'_> {
        Request {
            encoded: self.encoded,
            ..*self
        }
    }
}

/// A whole reply.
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
