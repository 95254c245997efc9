//! Goals, and the document that lists them.

use std::{collections::BTreeSet, fmt::Write, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, GoalId};

/// What the lead writes down about a goal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GoalFields {
    /// Short, and unique among the open goals.
    pub name: String,
    /// What the user wants.
    pub intent: String,
    /// How to tell that it is done.
    pub done: String,
    /// What it covers.
    pub scope: Option<String>,
    /// Constraints and background.
    pub additional_context: Option<String>,
}

/// One thing that the user wants, and that is still open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// Its id.
    pub id: GoalId,
    /// Rises whenever a field changes.
    pub revision: u32,
    /// What it is.
    pub fields: GoalFields,
    /// The role of the lead that answers for it.
    pub owner: Arc<str>,
    /// The latest work on this revision.
    pub work: Option<Work>,
    /// The lead's send-backs on this revision.
    pub send_backs: u32,
    /// Whether the lead has been reminded of the goal as it stands.
    pub reminded: bool,
    /// Whether the lead would accept the work, and waits for a person to.
    pub recommended: bool,
    /// The sub-agents that have had any revision of it.
    pub(crate) staff: BTreeSet<AgentId>,
}

/// A goal at one revision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Binding {
    /// The goal.
    pub goal_id: GoalId,
    /// The revision.
    pub goal_revision: u32,
}

/// The work on a goal: the latest run of `agent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// The sub-agent.
    pub agent: AgentId,
    /// How far it has come.
    pub progress: Progress,
}

/// How far the work on a goal has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    /// The sub-agent's run has yet to end.
    Working,
    /// The result is in the lead's inbox.
    Waiting {
        /// Whether it starts a run. One from stopped work only rides along with the next.
        wakes: bool,
    },
    /// The lead has read the result, in these words.
    Shown(Arc<str>),
    /// The lead's provider refused the result, so only a person can accept it.
    Withheld,
}

impl Goal {
    pub(crate) fn new(id: GoalId, revision: u32, fields: GoalFields, owner: Arc<str>) -> Self {
        let staff = BTreeSet::new();
        Self {
            id,
            revision,
            fields,
            owner,
            work: None,
            send_backs: 0,
            reminded: false,
            recommended: false,
            staff,
        }
    }

    /// The goal at its present revision.
    pub fn binding(&self) -> Binding {
        Binding {
            goal_id: self.id.clone(),
            goal_revision: self.revision,
        }
    }

    /// How far its work has come, if it has any.
    pub fn progress(&self) -> Option<&Progress> {
        self.work.as_ref().map(|work| &work.progress)
    }

    /// Its section of the goal document.
    pub fn section(&self, user: &str) -> String {
        let GoalFields {
            name,
            intent,
            done,
            scope,
            additional_context,
        } = &self.fields;
        let mut section = format!(
            "## @{user} {name}\ngoal_id: {}\nrevision: {}\n",
            self.id, self.revision
        );
        let fields = [
            ("scope", scope.as_ref()),
            ("intent", Some(intent)),
            ("done", Some(done)),
            ("additional context", additional_context.as_ref()),
        ];
        for (label, value) in fields {
            if let Some(value) = value {
                // Indented, a field's later lines cannot pass for another field or goal.
                let _ = writeln!(section, "{label}: {}", value.replace('\n', "\n  "));
            }
        }
        section
    }
}

/// All that a background sub-agent is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Brief {
    /// A line for people to know it by.
    pub title: String,
    /// What to do, with its background and purpose.
    pub task: String,
    /// What to keep to.
    #[serde(default)]
    pub constraints: Vec<String>,
    /// What the work is judged by.
    pub acceptance_criteria: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    assignment: T,
}

impl Brief {
    /// The brief as its sub-agent reads it.
    pub fn to_text(&self) -> String {
        serde_json::to_string(&Envelope { assignment: self }).expect("a brief is plain strings")
    }

    /// The reverse of [`Brief::to_text`].
    pub fn from_text(text: &str) -> Option<Self> {
        serde_json::from_str::<Envelope<Self>>(text)
            .ok()
            .map(|envelope| envelope.assignment)
    }
}
