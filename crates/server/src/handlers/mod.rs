//! What answers each route.

pub mod account;
pub mod approvals;
pub mod changes;
pub mod chat;
pub mod console;
pub mod events;
pub mod files;
pub mod goals;
pub mod health;
pub mod links;
pub mod metrics;
pub mod sessions;
pub mod settings;
