//! What programs and front ends use: the runtime, its users and their sessions.

mod accounts;
pub mod builder;
mod completion;
pub mod feed;
pub mod ledger;
pub mod overview;
pub mod project;
pub mod runtime;
pub mod session;
pub mod slash;
pub mod user;
