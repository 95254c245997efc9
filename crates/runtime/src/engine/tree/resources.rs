//! What the sessions of one runtime share.

use std::sync::Arc;

use depute_core::budget::Budget;
use depute_workspace::Sandbox;
use futures_util::future::BoxFuture;

use crate::{
    context::sources::Sources,
    engine::journal::Journals,
    services::{sent_files::SentFiles, workspaces::Workspaces},
    support::registry::Registry,
    tools::Toolbox,
};

/// A lead's request to run one command outside the sandbox.
#[derive(Clone, Debug, serde::Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Approval {
    /// The session that asks.
    pub session: String,
    /// Where the command would run.
    pub folder: String,
    /// All of the command.
    pub command: String,
}

/// Asks the person whose machine this is whether a command may run outside the sandbox.
pub(crate) type Approver = Box<dyn Fn(Approval) -> BoxFuture<'static, bool> + Send + Sync>;

/// What each session is given when this process takes it up.
pub struct Resources {
    pub budget: Arc<Budget>,
    pub journals: Arc<Journals>,
    pub workspaces: Arc<Workspaces>,
    pub sources: Arc<Sources>,
    pub toolkit: Arc<Toolkit>,
}

/// The tools, and all that running them takes.
pub struct Toolkit {
    pub toolbox: Toolbox,
    #[cfg(feature = "mcp")]
    pub mcp: crate::mcp::Servers,
    pub sandbox: Sandbox,
    pub approver: Option<Approver>,
    pub sent_files: SentFiles,
    /// Identical cacheable tasks take turns here, so that only the first runs.
    pub cache_turns: Registry<String, tokio::sync::Mutex<()>>,
}
