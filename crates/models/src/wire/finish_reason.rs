//! Why a model stopped. Gateways pass on their upstream's words, so every format reads all of them.

use depute_text::text;

use super::draft::End;
use crate::{ErrorKind, refusal::Failure};

/// How a reply ended, or why it is no reply. `details` is what else the provider said about it, and may be empty.
pub(super) fn read(reason: &str, details: &str) -> Result<End, Failure> {
    if matches!(reason, "stop" | "tool_calls" | "end_turn" | "tool_use") {
        return Ok(End::Whole);
    }
    // Gemini writes its own reason after the usual one, as in `content_filter: RECITATION`.
    let class = reason
        .split(':')
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let full_reason = if details.is_empty() {
        reason.to_owned()
    } else {
        format!("{reason}: {details}")
    };
    match class.trim_start_matches("image_") {
        "length" | "max_tokens" | "max_output_tokens" | "max_messages" | "continuation" => {
            Ok(End::OutputLimit)
        }
        "content_filter"
        | "content_filtered"
        | "guardrail_intervened"
        | "refusal"
        | "sensitive"
        | "safety"
        | "recitation"
        | "language"
        | "blocklist"
        | "prohibited_content"
        | "spii"
        | "escalation"
        | "model_armor"
        | "pup_limited_disabled" => Err(Failure::quoting(
            ErrorKind::Invalid,
            text!("model-did-decline"),
            &full_reason,
        )),
        "model_context_window_exceeded" | "model_length" => Err(Failure::observed(
            ErrorKind::Overflow,
            text!("model-did-run-out-of-context"),
        )),
        "insufficient_system_resource" => Err(Failure::observed(
            ErrorKind::Overloaded,
            text!("model-did-run-out-of-capacity"),
        )),
        "error"
        | "network_error"
        | "abort"
        | "aborted"
        | "other"
        | "pause_turn"
        | "schema_enforcement_failed"
        | "function_call_filter"
        | "malformed_function_call"
        | "malformed_response"
        | "unexpected_tool_call"
        | "too_many_tool_calls"
        | "missing_thought_signature" => Err(gave_up(&full_reason)),
        _ => Ok(End::Whole),
    }
}

pub(super) fn gave_up(reason: &str) -> Failure {
    Failure::quoting(ErrorKind::Transient, text!("model-did-give-up"), reason)
}
