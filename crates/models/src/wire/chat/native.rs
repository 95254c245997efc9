//! The keys under which a reply's native data keeps what must be sent back with it.

/// Reasoning goes back in the field in which it came.
pub(super) const REASONING_FIELDS: [&str; 3] =
    ["reasoning_content", "reasoning", "reasoning_details"];
/// In the native data, each call's `extra_content`, in call order.
pub(super) const CALL_EXTRAS: &str = "extra_content";
/// In the native data, reasoning that came as a part of the content.
pub(super) const THINKING_PART: &str = "thinking_part";
