//! Streaming clients for the model providers that depute speaks to.
//!
//! A [`Catalog`] turns a name such as `anthropic/claude-sonnet-4-5` into a [`Model`]. A model makes one attempt at
//! one reply; queueing and retries belong to the caller.

mod catalog;
mod config;
mod error;
mod fallback;
mod http;
mod litellm;
mod model;
pub mod net;
mod presets;
mod quirks;
mod rate;
mod refusal;
mod sse;
mod wire;

pub use catalog::Catalog;
pub use config::{Format, ModelConfig, Price, ProviderConfig, ThinkingFields};
pub use depute_core::limits::{Allowance, RateHints};
pub use error::{ConfigError, ErrorKind, ModelError};
pub use futures_util::future::BoxFuture;
pub use model::{Completion, Model, ModelInfo, Request};
pub use quirks::Quirk;
pub use wire::Encoded;
