//! A scripted model provider on real HTTP, for testing programs built on depute.
//!
//! It speaks Chat Completions, Responses and Messages, chosen by the request's path. Like a real provider, it refuses a
//! history whose calls and results do not pair up, and it can run out of capacity.
//!
//! ```
//! use depute_testkit::{Cast, Provider, call, calls, json, say};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let script = [calls([call("read", json!({ "path": "notes.md" }))]), say("The notes are short.")];
//! let provider = Provider::cast(Cast::new().part("SUMMARISE", script)).await;
//! // Point OPENAI_BASE_URL at `provider.url()`, and ask for something with "SUMMARISE" in it.
//! assert!(provider.faults().is_empty());
//! # }
//! ```

mod answer;
mod asked;
mod cast;
#[cfg(feature = "feishu")]
pub mod feishu;
mod gate;
mod provider;
mod reply;
pub mod script;
mod streams;

pub use answer::{Answer, calls, deltas, events, never, rate_limited, raw, refuse, say};
pub use asked::{Asked, Format};
pub use cast::Cast;
pub use provider::{Logged, Provider};
pub use serde_json::json;

pub use crate::{
    gate::Gate,
    reply::{Call, call},
};
