//! Feishu's open platform: its calls, its limits and its long connection. Nothing here knows of sessions.

mod api;
mod calls;
mod fault;
mod frame;
mod send;
pub mod socket;

pub use self::{
    api::Api,
    fault::{Fault, retry_briefly},
    send::{Address, uuid},
};
