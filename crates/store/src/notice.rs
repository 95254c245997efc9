//! How processes on one database hear of each other's changes.

use std::time::Duration;

/// About how long word of a change takes to reach another process.
pub(crate) const NOTICE_DELAY: Duration = Duration::from_millis(50);

/// Word that another process changed something.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// The session with this id has a new command, or was left with work to do.
    Command(String),
    /// The session with this id has new entries, or is gone.
    Entries(String),
    /// This user's records changed.
    User(String),
    /// Anything may have changed.
    Anything,
}
