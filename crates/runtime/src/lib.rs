//! An agent runtime in which a lead hands work to sub-agents, many at once or in the background, and answers for the
//! result.
//!
//! ```no_run
//! # async fn run() -> depute::Result<()> {
//! let runtime = depute::Runtime::builder().with_everything().build().await?;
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

// The floors, from the top. Each imports only from those below it.
mod interface;

mod engine;

mod tools;

mod context;

mod services;

mod support;

#[cfg(test)]
mod simulation;

/// Journal events, session state and the settings schema.
pub use depute_core as core;
/// The [`Model`](models::Model) trait and the provider clients.
pub use depute_models as models;
pub use depute_text::{Argument, Text, fields, text, tr};
pub use depute_workspace::SandboxStatus;

#[cfg(feature = "mcp")]
pub use crate::tools::mcp;
pub use crate::{
    context::roles::{Role, RoleProblem, Roles},
    engine::{
        journal::{Detail, Update},
        supervisor::Census,
        tree::Approval,
    },
    interface::{
        builder::Builder,
        feed::Feed,
        ledger::Ledger,
        notices::{Notice, Notices},
        overview::{GoalOverview, GoalState, Overview},
        runtime::{Runtime, RuntimeFigures},
        session::{MAX_ATTACHMENTS, MAX_MESSAGE_BYTES, Message, Outcome, Receipt, Session},
        slash,
        user::{Activity, SessionPage, SessionSummary, User, UserFigures},
    },
    services::{
        config::{Config, SandboxMode, SandboxSection},
        gateway::{LaneFigures, ProviderFigures},
        profile::{PersonalModel, PersonalModelInfo},
        secrets::{new_token, sha256},
        tenant::LOCAL_USER,
    },
    support::{
        content::decode,
        error::{Error, Result, told_to_member},
    },
    tools::{BuiltIn, FnTool, IntoOutput, Output, Properties, Tool, ToolContext, ToolResult, tool},
};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
