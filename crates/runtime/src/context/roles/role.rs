//! One role, and what can be wrong in its file.

use std::fmt;

use depute_text::{Text, fields, text};
use serde::Serialize;

use super::tool_names;

/// The definition of an agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[must_use]
pub struct Role {
    /// What `role` arguments call it.
    pub name: String,
    /// When to choose it.
    pub description: String,
    /// The start of its system message.
    #[serde(skip)]
    pub prompt: String,
    /// The tools that it may use, if not all of its parent's.
    pub tools: Option<Vec<String>>,
    /// Tools that it may never use.
    pub disallowed_tools: Vec<String>,
    /// `provider/model` or an alias, if not its parent's.
    pub model: Option<String>,
    /// Whether it talks to the user.
    pub lead: bool,
    /// Whether its answers are reused while all that they rest on is unchanged. Only for read-only roles.
    pub cache: bool,
    /// The file that defines it.
    pub source: String,
    /// Why it cannot be used. A broken role keeps its place, or one with more tools would take it.
    #[serde(flatten, with = "fields::broken")]
    #[cfg_attr(feature = "openapi", schema(value_type = fields::BrokenText))]
    pub broken: Option<Text>,
}

impl Role {
    /// A role for sub-agents, with all of its parent's tools.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        prompt: impl Into<String>,
    ) -> Self {
        let name = name.into();
        let description = description.into();
        let prompt = prompt.into();
        Self {
            name,
            description,
            prompt,
            source: "in code".into(),
            ..Self::default()
        }
    }

    /// Makes it a lead. Any lead replaces the built-in one.
    pub fn lead(self) -> Self {
        Self { lead: true, ..self }
    }

    /// Limits it to these tools.
    pub fn tools(self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            tools: Some(tools.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Gives it a model of its own.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self {
            model: Some(model.into()),
            ..self
        }
    }

    /// Lets its answers be reused.
    pub fn cached(self) -> Self {
        Self {
            cache: true,
            ..self
        }
    }

    /// Whether its list of tools names this one.
    pub(crate) fn names(&self, tool: &str) -> bool {
        self.tools
            .iter()
            .flatten()
            .any(|entry| tool_names::covers(entry, tool))
    }

    pub(crate) fn forbids(&self, tool: &str) -> bool {
        self.disallowed_tools
            .iter()
            .any(|entry| tool_names::covers(entry, tool))
    }
}

/// Something wrong in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RoleProblem {
    /// Which.
    pub file: String,
    /// Where, counted from 1.
    pub line: usize,
    /// What.
    #[serde(flatten, with = "fields::message")]
    #[cfg_attr(feature = "openapi", schema(value_type = fields::MessageText))]
    pub message: Text,
}

impl RoleProblem {
    /// The message, after its file and line.
    pub fn text(&self) -> Text {
        text!(
            "role-problem",
            file = self.file,
            line = self.line,
            message = self.message
        )
    }
}

impl fmt::Display for RoleProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}
