//! What carries out a session's work. Each module here uses only those listed after it.
//!
//! - [`supervisor`] decides which sessions this process owns, and keeps a task for each of their runs.
//! - [`agent`] is the one loop that takes a run to its end.
//! - [`tree`] is one owned session: its state, its unsaved entries, and its reviews and merges.
//! - [`journal`] reads and writes stored journals, and passes their entries to readers.

pub mod agent;
pub mod journal;
pub mod supervisor;
pub mod tree;
