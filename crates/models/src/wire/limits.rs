//! The limit on the parts of one reply.

use depute_text::text;

use crate::{ErrorKind, refusal::Failure};

/// Bounds the calls, blocks or items of one reply, and so the time spent matching fragments to them.
pub(super) const MAX_PARTS: usize = 4096;

/// Fails if a reply that has this many parts may not get another.
pub(super) fn check_part_count(parts: usize) -> Result<(), Failure> {
    match parts < MAX_PARTS {
        true => Ok(()),
        false => Err(Failure::observed(
            ErrorKind::Invalid,
            text!("model-did-send-many-parts", count = MAX_PARTS),
        )),
    }
}
