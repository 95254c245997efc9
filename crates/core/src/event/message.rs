//! A user's message, as the journal holds it.

use serde::{Deserialize, Serialize};

use crate::message::Content;

/// What a person said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UserMessage {
    /// Their words and pictures.
    pub content: Content,
    /// The time where they are, as the model reads it.
    pub local_time: String,
    /// Files of the workspace that came with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    /// For each attached image that the model cannot be shown, a sentence that says why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    /// Who spoke, where several people share a session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// Where a front end sends the answers. The runtime does not read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<String>,
    /// What the lead reads in place of the words, if they are a slash command that a file defines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<Expansion>,
}

/// The text of a slash command's file, with its arguments filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Expansion {
    /// The text, without its command lines.
    pub text: String,
    /// Those, in order.
    pub command_lines: Vec<CommandLine>,
}

/// A shell command whose output is part of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CommandLine {
    /// The byte of the text at which its output goes.
    pub at: usize,
    /// The command.
    pub command: String,
}
