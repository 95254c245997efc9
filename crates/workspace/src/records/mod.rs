//! What is stored about each change to the files, so that it can be finished after a crash, shown and undone.

mod history;
mod record;
mod recording;
mod store;

pub(crate) use history::History;
pub(crate) use record::{Origin, PlacedMove, Record, State, Step, private_mode};
pub(crate) use recording::Recording;
pub(crate) use store::{Store, latest_ignored_change, original_limit};
