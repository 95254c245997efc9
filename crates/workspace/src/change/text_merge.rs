//! Merges two changes to a text, line by line.

use std::time::{Duration, Instant};

use depute_text::{Text, text};
use similar::{MergeResolution, TextDiff, TextMerge};

/// The longest file that is compared or merged line by line.
pub(crate) const MAX_TEXT_BYTES: u64 = 4 << 20;

/// Up to this length, any two texts are compared quickly.
const SHORT_BYTES: usize = 64 * 1024;
const COMPARE_TIME: Duration = Duration::from_secs(2);

/// Both sides' changes to `base`, or the reason why they cannot be merged. As in git, changes on adjacent lines conflict.
pub(crate) fn merge_text(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Text> {
    if [base, ours, theirs].into_iter().any(is_binary) {
        return Err(text!("change-reason-not-text"));
    }
    if !compares_in_time(base, ours) || !compares_in_time(base, theirs) {
        return Err(text!("change-reason-too-much"));
    }
    let merge = TextMerge::from_lines(base, ours, theirs);
    let changes = merge
        .regions()
        .iter()
        .filter(|region| region.resolution() != MergeResolution::Unchanged);
    let touch = changes
        .clone()
        .zip(changes.skip(1))
        .any(|(a, b)| a.base_range().end >= b.base_range().start);
    if touch || merge.is_conflicted() {
        return Err(text!("change-reason-same-lines"));
    }
    let mut merged = Vec::new();
    merge
        .to_writer(&mut merged)
        .expect("writing to memory cannot fail");
    Ok(merged)
}

/// The library's merge has no deadline, and every other merge waits for it. So the comparison that it relies on is
/// tried first, with a deadline.
fn compares_in_time(base: &[u8], side: &[u8]) -> bool {
    let deadline = Instant::now() + COMPARE_TIME;
    if base.len().max(side.len()) > SHORT_BYTES {
        TextDiff::configure()
            .deadline(deadline)
            .diff_lines(base, side);
    }
    Instant::now() < deadline
}

/// Git's test: a NUL near the start.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_some()
}
