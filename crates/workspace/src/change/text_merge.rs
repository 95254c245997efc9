//! Merges two changes to a text, line by line.

use std::time::{Duration, Instant};

use depute_text::{Text, text};
use similar::{MergeResolution, TextDiff, TextMerge};

use crate::encoding::{Decoded, is_binary, utf_16};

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
    let sides = [base, ours, theirs];
    if sides.map(utf_16) != [utf_16(base); 3] || mixes_encodings(ours, theirs) {
        return Err(text!("change-reason-encodings"));
    }
    if utf_16(base).is_none() {
        return merge_lines(base, ours, theirs);
    }
    let decoded = sides.map(Decoded::new);
    if decoded.iter().any(|side| side.is_malformed) {
        return Err(text!("change-reason-not-text"));
    }
    let [base, ours, theirs] = decoded.each_ref().map(|side| side.text.as_bytes());
    let merged = merge_lines(base, ours, theirs)?;
    Ok(decoded[0]
        .encode(&String::from_utf8_lossy(&merged))
        .expect("UTF-16 has every character"))
}

/// Whether lines of the two would make a file that is partly UTF-8 and partly something else.
fn mixes_encodings(ours: &[u8], theirs: &[u8]) -> bool {
    !ours.is_ascii()
        && !theirs.is_ascii()
        && str::from_utf8(ours).is_ok() != str::from_utf8(theirs).is_ok()
}

fn merge_lines(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, Text> {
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
