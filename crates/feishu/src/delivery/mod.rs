//! Replies on their way out. A session's journal is its outbox, and its route says how much of that has been sent.

mod answers;
mod outbox;
mod progress;
mod route;
mod sender;
mod stream;

pub use self::{
    answers::Answers,
    outbox::Outbox,
    route::{Asker, route_key},
};
