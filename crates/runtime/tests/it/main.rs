//! The runtime through its public interface, with real HTTP, database, files and sandbox. Only the model is scripted.

mod arguments;
mod background;
mod budgets;
mod cache;
mod cancel;
mod changes;
mod context;
mod feed;
mod files;
mod images;
mod instructions;
mod leads;
mod library;
mod long_sessions;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "mcp")]
mod mcp_users;
mod outages;
mod parallel;
mod refusals;
mod roles;
mod shell;
mod site;
mod skills;
mod slash;
#[cfg(feature = "web")]
mod web;

use depute_testkit::script;
