//! The three wire formats, and what they share.
//!
//! `chat`, `messages` and `responses` each implement the traits in `format`. They write requests with a `writer`, and
//! collect replies in a `draft`. A [`Dialect`] picks the format for one model, and the rest of the crate uses only that.

mod body;
mod chat;
mod completion;
mod dialect;
mod draft;
mod dropped_input;
mod finish_reason;
mod format;
mod heads;
mod json;
mod layout;
mod limits;
mod markup;
mod messages;
mod responses;
mod schema;
mod settings;
mod writer;

pub(crate) use dialect::Dialect;
pub(crate) use draft::Draft;
pub(crate) use format::Assembler;
