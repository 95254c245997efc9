//! One role, and what can be wrong in its file.

use depute_text::{Text, fields};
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
    /// The roles that its sub-agents may have, if not any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sub_agent_roles: Option<Vec<String>>,
    /// Roles that its sub-agents may never have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disallowed_sub_agent_roles: Vec<String>,
    /// The skills whose instructions are part of its prompt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<String>,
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

    pub(crate) fn may_start(&self, role: &str) -> bool {
        let has = |names: &[String]| {
            names.iter().any(|name| {
                let alias = tool_names::own_role_for(name);
                name.eq_ignore_ascii_case(role) || alias == Some(role)
            })
        };
        self.sub_agent_roles.as_deref().is_none_or(has) && !has(&self.disallowed_sub_agent_roles)
    }

    pub(crate) fn forbids(&self, tool: &str) -> bool {
        self.disallowed_tools
            .iter()
            .any(|entry| tool_names::covers(entry, tool))
    }
}
