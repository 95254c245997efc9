//! What a search of a user's messages asks for.

/// A row's id is its time multiplied by this, plus a count, so that a range of dates is a range of ids.
pub(crate) const IDS_PER_MS: u64 = 1_000_000;

/// A page of a user's messages, latest first.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Whose.
    pub user: String,
    /// Words that each must hold. Without any, all match.
    pub query: String,
    /// The earliest time, in milliseconds since 1970.
    pub since: Option<u64>,
    /// The time before which they end.
    pub until: Option<u64>,
    /// The cursor of the last message of the page before.
    pub cursor: Option<u64>,
    /// The most to return.
    pub limit: u64,
}

impl Search {
    /// The first id, and the one after the last.
    pub(crate) fn ids(&self) -> (u64, u64) {
        let until = self
            .until
            .map_or(u64::MAX, |until| until.saturating_mul(IDS_PER_MS));
        (
            self.since.unwrap_or(0).saturating_mul(IDS_PER_MS),
            until.min(self.cursor.unwrap_or(u64::MAX)),
        )
    }
}
