//! What a tree keeps of each model call under way, for readers who come late.

/// Where a model call stands.
pub enum CallState {
    /// It is about to be queued, or waits to be tried again. The journal says so, and readers need no signal.
    Idle,
    Queued,
    Asking {
        /// The position of the journal when this attempt began.
        since: u64,
        /// What has been streamed of the reply.
        text: String,
    },
}
