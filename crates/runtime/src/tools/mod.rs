//! The tools that agents call.

mod arguments;
mod built_in;
mod custom;
pub(crate) mod files;
mod history;
#[cfg(feature = "mcp")]
pub mod mcp;
pub(crate) mod shell;
mod shelves;
mod toolbox;
#[cfg(feature = "web")]
pub(crate) mod web;

use std::sync::Arc;

use depute_core::{id::AgentId, message::Content};
use depute_workspace::{Seen, View};

pub use self::custom::{FnTool, Tool, ToolContext, tool};
pub(crate) use self::{
    arguments::{given, parse},
    built_in::BuiltIn,
    shelves::{Shelves, Stock},
    toolbox::{Toolbox, Tools, lead_may_have},
};
use crate::tree::Tree;

/// What a tool says, or why it failed. The model reads either.
pub type ToolResult<T = Content> = Result<T, String>;

/// The agent that a built-in tool works for.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub tree: &'a Arc<Tree>,
    pub agent: &'a AgentId,
    pub view: &'a View,
}

pub(crate) struct Output {
    pub content: Content,
    /// The version of a file that the agent now knows.
    pub seen: Option<Seen>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { content: text.into(), seen: None }
    }
}

/// Runs a built-in tool of the read phase.
pub(crate) async fn read(caller: Caller<'_>, tool: BuiltIn, arguments: &str) -> ToolResult<Output> {
    match tool {
        BuiltIn::Read => files::read(caller, arguments).await,
        BuiltIn::Grep => Box::pin(files::grep(caller, arguments)).await,
        BuiltIn::Glob => Box::pin(files::glob(caller, arguments)).await,
        _ => Box::pin(history::search(caller, arguments)).await,
    }
}
