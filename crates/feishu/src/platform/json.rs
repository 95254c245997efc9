//! Reading Feishu's JSON, in which any field may be missing.

use serde_json::Value;

/// The text of a JSON string. It is empty for any other value.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
