//! A tool call, as a person sees it.

use std::sync::Arc;

use depute_text::Text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::{id::AgentId, message::ToolCall, text::headline};

/// The arguments that say most about a call, the most telling first.
const SUBJECTS: [&str; 12] = [
    "command",
    "pattern",
    "path",
    "file_path",
    "url",
    "query",
    "title",
    "task",
    "prompt",
    "goal",
    "agent",
    "name",
];

/// A model's request to run a tool, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Call {
    /// The tool's name.
    pub name: Arc<str>,
    /// The start of the argument that says most about it.
    pub subject: String,
    /// Its arguments, except those that `diff` shows.
    pub arguments: Vec<CallArgument>,
    /// What an `edit` or `write` asks to change, as lines that each start with a space, `-` or `+`.
    pub diff: Option<String>,
    /// How far it has come.
    pub progress: CallProgress,
}

/// One argument of a call. Arguments that are not a JSON object come whole, under the name `arguments`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CallArgument {
    /// Its name.
    pub name: String,
    /// A string as it is, and anything else as JSON.
    pub value: String,
}

/// How far a call has come.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CallProgress {
    /// Where it stands.
    pub status: CallStatus,
    /// The sub-agent that answers it.
    pub sub_agent: Option<AgentId>,
    /// All that the tool said, once it has ended.
    pub output: Arc<str>,
    /// Why its sub-agent did not complete.
    pub error: Option<Text>,
    /// How long it took.
    pub ms: u64,
}

/// Where a call stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    /// It has had no effect yet. A call that only reads goes from here straight to its end.
    #[default]
    Pending,
    /// Its side effect or its sub-agent is under way.
    Running,
    /// It has its result.
    Completed,
    /// It failed, or was refused or stopped.
    Failed,
}

impl Call {
    pub(super) fn new(call: &ToolCall) -> Self {
        let mut given: Map<String, Value> =
            serde_json::from_str(&call.arguments).unwrap_or_else(|_| {
                Map::from_iter([("arguments".into(), call.arguments.as_str().into())])
            });
        let subject = SUBJECTS.iter().find_map(|name| given.get(*name)?.as_str());
        let subject = headline(subject.unwrap_or_default(), 100);
        let diff = take_diff(&call.name, &mut given);
        let argument = |(name, value)| match value {
            Value::String(value) => CallArgument { name, value },
            other => CallArgument {
                name,
                value: format!("{other:#}"),
            },
        };
        Self {
            name: call.name.as_str().into(),
            subject,
            arguments: given.into_iter().map(argument).collect(),
            diff,
            progress: CallProgress::default(),
        }
    }

    /// Its name and subject, on one line.
    pub fn summary(&self) -> String {
        let name = headline(&self.name, 64);
        format!("{name} {}", self.subject).trim_end().to_owned()
    }
}

/// Takes the old and new text of an `edit` or `write` out of its arguments, as a diff.
fn take_diff(tool: &str, arguments: &mut Map<String, Value>) -> Option<String> {
    let text = |name: &str| arguments.get(name)?.as_str();
    let (old, new, shown): (_, _, &[&str]) = match tool {
        "edit" if arguments.contains_key("old_string") => (
            text("old_string")?,
            text("new_string")?,
            &["old_string", "new_string"],
        ),
        "edit" => (text("old")?, text("new")?, &["old", "new"]),
        "write" => ("", text("content")?, &["content"]),
        _ => return None,
    };
    let old: Vec<_> = old.lines().collect();
    let new: Vec<_> = new.lines().collect();
    let diff = TextDiff::from_slices(&old, &new)
        .iter_all_changes()
        .map(|line| format!("{}{}\n", line.tag(), line.value()))
        .collect();
    arguments.retain(|name, _| !shown.contains(&name.as_str()));
    Some(diff)
}
