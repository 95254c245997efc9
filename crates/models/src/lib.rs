//! Streaming clients for the model providers that depute speaks to.
//!
//! A [`Catalog`] turns a name such as `anthropic/claude-sonnet-4-5` into an [`AnyModel`]. Implement [`Model`] for a
//! model of your own. A model makes one attempt at one reply; queueing and retries belong to the caller.

mod any_model;
mod catalog;
mod config;
mod encoded;
mod error;
mod http;
mod litellm;
mod model;
pub mod net;
mod presets;
mod quirks;
mod rate;
mod refusal;
mod wire;

pub use any_model::AnyModel;
pub use catalog::Catalog;
pub use config::{Format, ModelConfig, Price, ProviderConfig, ThinkingFields};
pub use depute_core::limits::{Allowance, RateHints};
pub use encoded::Encoded;
pub use error::{ConfigError, ErrorKind, ModelError};
pub use model::{Completion, Model, ModelInfo, Request};
pub use quirks::Quirk;
