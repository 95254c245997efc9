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

mod bot;
mod cards;
mod config;
mod delivery;
mod duty;
mod inbound;
mod markdown;
mod people;
mod platform;

use std::sync::Arc;

use depute::{Result, Runtime};

pub use crate::people::{link, unlink};
use crate::{bot::Bot, config::Config};

/// A bot that joins once it is [run](Feishu::run).
#[must_use]
pub struct Feishu(Arc<Bot>);

impl Feishu {
    /// The bot that the runtime's configuration describes, if it names an app.
    pub fn configured(runtime: &Runtime) -> Result<Option<Self>> {
        Config::of(runtime)?
            .map(|config| Ok(Self(Arc::new(Bot::new(runtime.clone(), config)?))))
            .transpose()
    }

    /// Serves until `stop` returns. What is undelivered then is delivered by the next process.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let bot = &self.0;
        tokio::select! {
            () = stop => {}
            () = platform::socket::stay_connected(&bot.api, bot.clone()) => {}
            () = duty::keep_watch(bot) => {}
        }
        bot.stopped.cancel();
    }
}

/// Repeatable property tests.
#[cfg(test)]
fn seeded() -> proptest::prelude::ProptestConfig {
    proptest::prelude::ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
