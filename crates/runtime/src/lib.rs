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
//! A [`Runtime`] has [`User`]s, and a user has [`Session`]s. Commands go into a session, and a [`Feed`] of its view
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

/// The plain data that the rest of this interface is made of. The stored events and their fold are not among it.
pub mod core {
    pub use depute_core::{
        budget, change, command, goal, id, limits, listing, message, run, settings, text,
    };

    /// The values that events, views and run records hold.
    pub mod event {
        pub use depute_core::event::{
            Changes, CheckOutcome, Conflict, Ending, FileChange, IgnoredChange, Origin, Stop,
            UserMessage,
        };
    }
}

/// What a person sees of a session. A [`Feed`] has a [`View`](view::View), and says how it changes.
pub mod view {
    pub use depute_core::view::{
        AgentView, Call, CallArgument, CallProgress, CallStatus, Doing, GoalState, GoalStep,
        GoalStepKind, GoalView, History, Item, ItemKind, Layout, Notice, Recheck, RunView,
        SessionStatus, Span, SpanKind, Speech, Spending, TaskKind, View, ViewChange, ViewUpdate,
        WorkClock,
    };
}

pub use depute_core::view::GoalState;
#[cfg(feature = "documents")]
pub use depute_documents::init as init_documents;
/// The [`Model`](models::Model) trait and the provider clients.
pub use depute_models as models;
pub use depute_text::{Argument, Text, fields, text, tr};
pub use depute_workspace::SandboxStatus;

#[cfg(feature = "mcp")]
pub use crate::tools::mcp;
pub use crate::{
    context::{
        commands::CustomCommand,
        problem::FileProblem,
        roles::{Role, Roles},
    },
    engine::{journal::Detail, supervisor::Census, tree::Approval},
    interface::{
        builder::Builder,
        feed::{Feed, Update},
        ledger::Ledger,
        overview::{GoalOverview, Overview},
        project::{FoundFile, ProjectFiles},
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
