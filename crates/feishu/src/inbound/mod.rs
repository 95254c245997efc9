//! What people send: messages, and clicks on cards.

mod attachments;
mod clicks;
mod content;
mod handler;
mod inbox;
mod languages;
mod message;

pub use self::{
    clicks::Clicks,
    handler::{MessageHandler, SESSION_PREFIX},
    inbox::Inbox,
};
