//! One item of a feed.

use depute_core::view::ViewUpdate;
use serde_json::Value;

use super::event;
use crate::engine::journal::Published;

/// Something that happened in a session.
#[derive(Clone, Debug)]
pub struct Update {
    /// How it changed the session's view.
    pub view: ViewUpdate,
    pub(super) published: Published,
}

impl Update {
    /// Its position in the journal. Streamed text and other live updates are not stored, and have none.
    pub fn seq(&self) -> Option<u64> {
        match &self.published {
            Published::Entry(entry) => Some(entry.seq),
            Published::Signal(_) => None,
        }
    }

    /// The event that the HTTP event stream and `depute run --json` send for it. It is an object with a `type`.
    pub fn event(&self) -> Value {
        match &self.published {
            Published::Entry(entry) => event::of_entry(entry, &self.view),
            Published::Signal(signal) => event::of_signal(signal),
        }
    }
}
