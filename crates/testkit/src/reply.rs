//! What a scripted reply contains, whatever the format that streams it.

use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<Call>,
    pub input: u64,
    pub output: u64,
    pub cached: u64,
    pub cut: bool,
    pub truncated: bool,
}

/// A tool call for the model to make.
#[derive(Clone, Debug)]
pub struct Call {
    pub(crate) name: String,
    pub(crate) arguments: String,
}

/// A call to `name`. A JSON string is sent as the arguments' very text, so that they can be malformed.
pub fn call(name: impl Into<String>, arguments: Value) -> Call {
    Call {
        name: name.into(),
        arguments: arguments
            .as_str()
            .map_or_else(|| arguments.to_string(), str::to_owned),
    }
}
