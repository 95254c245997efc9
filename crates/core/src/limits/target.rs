//! The names of lanes and calls, and where a call is going.

/// Names a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LaneId(pub(super) usize);

/// Names a call. Older calls go first, and a call keeps its ticket when it is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub(super) u64);

/// Where a call is going.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// The account.
    pub key_id: u64,
    /// The model.
    pub model: &'a str,
    /// Whether the key is a user's own.
    pub personal: bool,
    /// The operator's cap for the model.
    pub max_concurrent: Option<usize>,
    /// The operator's cap for the key.
    pub key_max_concurrent: Option<usize>,
}
