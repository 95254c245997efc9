//! Durable journals, commands, users and settings. The store never knows what an event means.
//!
//! Every operation is one transaction in SQL that both SQLite and PostgreSQL run.

mod checkpoints;
mod database;
mod error;
mod history;
mod id;
mod journal;
mod notice;
mod open;
#[cfg(feature = "postgres")]
mod postgres;
mod records;
mod search;
mod sessions;
mod sqlite;
mod store;
mod transfer;
mod users;

#[cfg(feature = "simulation")]
pub use crate::sqlite::simulated::{Fate, SimulatedDisk};
pub use crate::{
    checkpoints::Checkpoint,
    error::{Error, Result},
    history::Said,
    id::random_id,
    journal::{Append, Chunk, Lease},
    notice::Notice,
    records::Record,
    search::Search,
    sessions::{Enqueued, Pending, SessionRow},
    store::Store,
    users::UserRow,
};
