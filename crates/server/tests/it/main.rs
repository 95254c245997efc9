//! The server on real HTTP, with only the model scripted.

mod changes;
mod chat;
mod errors;
mod events;
mod files;
mod limits;
mod reviews;
mod sessions;
mod support;
mod users;
