//! The rules of depute, free of I/O and of the clock.
//!
//! A session is a journal of [`event::Entry`]s. [`state::State`] is their fold, [`step`] says what each agent does
//! next, and [`orders`] turns what an agent or a person asks for into new events, or refuses it.
//! [`view`] is what a person sees of it.

pub mod agent;
pub mod budget;
pub mod calls;
pub mod change;
pub mod command;
pub mod compaction;
pub mod event;
pub mod goal;
pub mod history;
pub mod id;
pub mod limits;
pub mod listing;
pub mod message;
pub mod orders;
mod repetition;
pub mod report;
mod resume;
mod reversal;
pub mod run;
pub mod schedule;
pub mod settings;
pub mod state;
mod status;
pub mod step;
pub mod text;
pub mod view;
pub mod withdrawal;

pub use depute_text::Text;

/// Changes whenever this crate's source does. What was derived from a journal holds only for one such version.
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
