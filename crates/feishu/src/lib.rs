//! The Feishu and Lark front end of depute. It joins over the long connection, so it needs no public address.
//!
//! ```no_run
//! # async fn run() -> depute::Result<()> {
//! let runtime = depute::Runtime::builder().with_everything().serving().build().await?;
//! if let Some(feishu) = depute_feishu::Feishu::configured(&runtime)? {
//!     feishu.run(async { drop(tokio::signal::ctrl_c().await) }).await;
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A message is stored, acknowledged, and only then passed on, by whichever node claims its chat. A session's journal
//! is its outbox: whichever node claims the session sends what lies past a stored cursor.

// The floors, from the top. Each imports only from those below it.
mod bot;

mod inbound;

mod delivery;

mod cards;

mod records;

mod platform;

pub use crate::{
    bot::Feishu,
    records::{link, unlink},
};

/// Repeatable property tests.
#[cfg(test)]
fn seeded() -> proptest::prelude::ProptestConfig {
    proptest::prelude::ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
