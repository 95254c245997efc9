//! Cards, in Feishu's format 2.0. Only a reply is Markdown; every name and value is plain text.

mod controls;
mod elements;
mod owners;
mod progress;
mod reply;
mod settings;

pub use self::{
    controls::{Action, Controls, Tab},
    owners::{CardOwner, CardOwners},
    progress::ProgressCard,
    reply::{REPLY_ELEMENT, reply, send_parts},
    settings::settings,
};
