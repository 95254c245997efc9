//! Feishu's open platform: its calls, its limits and its long connection. Nothing here knows of sessions.

mod api;
mod calls;
mod config;
mod error;
mod frame;
mod json;
pub mod markdown;
mod send;
pub mod socket;

pub use self::{
    api::Api,
    config::Config,
    error::{ApiError, retry_briefly},
    json::text_of,
    send::{Address, uuid},
};
