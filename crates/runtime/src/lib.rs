//! An agent runtime in which a lead hands work to sub-agents, many at once or in the background, and answers for the
//! result.
//!
//! ```no_run
//! # async fn run() -> depute::Result<()> {
//! let runtime = depute::Runtime::builder().build().await?;
//! let session = runtime.local(".")?.new_session();
//! for reply in session.ask("Add a changelog entry for each commit since the last tag").await? {
//!     println!("{reply}");
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A [`Runtime`] has [`User`]s, and a user has [`Session`]s. Commands go into a session, and a [`Feed`] of its journal
//! comes out. The [`Builder`] takes [`Tool`]s, [`Role`]s and [`Model`](models::Model)s of your own.

mod accounts;
mod agent;
mod builder;
mod clock;
mod commands;
mod completion;
mod config;
mod content;
mod error;
mod feed;
mod gateway;
mod images;
mod ledger;
mod notices;
mod overview;
mod project;
mod registry;
mod roles;
mod runtime;
mod secrets;
mod sent_files;
mod session;
mod shared_models;
#[cfg(test)]
mod simulation;
pub mod slash;
mod stages;
mod tenant;
mod threads;
mod tools;
mod translation;
mod tree;
mod user;

/// Journal events, session state and the settings schema.
pub use depute_core as core;
/// The [`Model`](models::Model) trait and the provider clients.
pub use depute_models as models;
pub use depute_text::{Text, text, tr};
pub use depute_workspace::SandboxStatus;

#[cfg(feature = "mcp")]
pub use crate::tools::mcp;
pub use crate::{
    builder::{Approval, Builder},
    config::{Config, SandboxMode, SandboxSection},
    content::decode,
    error::{Error, Result},
    feed::{Detail, Feed, Update},
    gateway::{LaneFigures, ProviderFigures},
    ledger::Ledger,
    notices::{Notice, Notices},
    overview::{GoalOverview, GoalState, Overview},
    roles::{Role, RoleProblem, Roles},
    runtime::{LOCAL_USER, Runtime, RuntimeFigures},
    secrets::{new_token, sha256},
    session::{MAX_ATTACHMENTS, MAX_MESSAGE_BYTES, Message, Outcome, Receipt, Session},
    tenant::{PersonalModel, PersonalModelInfo},
    tools::{FnTool, Output, Properties, Tool, ToolContext, ToolResult, tool},
    translation::translated,
    tree::Census,
    user::{Activity, SessionPage, SessionSummary, User, UserFigures},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
