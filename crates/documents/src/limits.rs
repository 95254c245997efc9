//! What one document, or many, may cost.

use std::time::Duration;

/// The largest document that is read.
pub const MAX_DOCUMENT_BYTES: u64 = 128 << 20;
/// How long a job that meets many documents, such as a diff, goes on starting conversions.
pub const BATCH_TIME: Duration = Duration::from_secs(20);

// These are for each child process.
pub const TIME: Duration = Duration::from_secs(60);
pub const MEMORY_BYTES: u64 = 1 << 30;
pub const MAX_TEXT_BYTES: usize = 16 << 20;
