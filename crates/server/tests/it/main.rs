//! The server on real HTTP, with only the model scripted.

mod changes;
mod chat;
mod chat_files;
mod errors;
mod events;
mod files;
mod limits;
mod open_webui;
mod reviews;
mod sessions;
mod support;
mod users;
