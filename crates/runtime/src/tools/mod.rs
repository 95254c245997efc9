//! The tools that agents call. Built-in, MCP and custom tools all implement [`Tool`], and know nothing of the engine.

mod arguments;
pub(crate) mod built_in;
mod context;
mod function;
#[cfg(feature = "mcp")]
pub mod mcp;
mod output;
mod policy;
mod properties;
mod server_tools;
mod tool;
mod toolbox;
#[cfg(feature = "web")]
pub(crate) mod web;

pub(crate) use self::{
    arguments::{given, names_of, note_on_unknown, parse, schema_of, spec},
    context::Host,
    output::{Assignee, Order, Reply, with_note},
    policy::is_allowed,
    properties::{AfterCrash, Audience},
    server_tools::ServerTools,
    toolbox::{Toolbox, Tools},
};
pub use self::{
    built_in::BuiltIn,
    context::ToolContext,
    function::{FnTool, tool},
    output::{IntoOutput, Output, ToolResult},
    properties::Properties,
    tool::Tool,
};
