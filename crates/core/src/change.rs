//! What a session has done to the workspace, in the steps that a person can look at, undo and redo.

use std::sync::Arc;

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

use crate::{
    event::{Changes, Merge},
    goal::GoalFields,
    id::{AgentId, GoalId},
};

/// One merge into the workspace, or all that the lead's tools and commands did in one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Change {
    /// Its id.
    pub change_id: String,
    /// When it was made, in milliseconds since 1970.
    pub at: u64,
    /// Whose work it is.
    pub agent_id: AgentId,
    /// The title of a sub-agent's run. It is empty for the lead.
    pub title: String,
    /// The name of the goal that it closed.
    pub goal: Option<String>,
    /// Whether it has been taken back.
    pub undone: bool,
    /// Its files. Those of a lead's run are listed once the run has ended.
    pub changes: Changes,
    /// The workspace's record that the next undo or redo reverses.
    #[serde(skip)]
    pub record: String,
    /// The record that the last undo or redo found nothing to do for. It counts again after the next.
    #[serde(skip)]
    pub(crate) unused_record: Option<String>,
    /// The goal as it was closed.
    #[serde(skip)]
    pub(crate) closed: Option<Arc<ClosedGoal>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClosedGoal {
    pub id: GoalId,
    pub revision: u32,
    pub fields: GoalFields,
}

/// Which way a change is reversed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Take it back.
    Undo,
    /// Make it again.
    Redo,
}

impl Change {
    pub(crate) fn new(id: &str, at: u64, agent: &AgentId) -> Self {
        Self {
            change_id: id.to_owned(),
            at,
            agent_id: agent.clone(),
            title: String::new(),
            goal: None,
            undone: false,
            changes: Changes::default(),
            record: id.to_owned(),
            unused_record: None,
            closed: None,
        }
    }

    /// The change after an undo or redo, whose own record is `merge`.
    pub(crate) fn reversed_by(mut self, merge: &str) -> Self {
        let next = self
            .unused_record
            .take()
            .unwrap_or_else(|| merge.to_owned());
        let last = std::mem::replace(&mut self.record, next);
        self.unused_record =
            Some(last).filter(|last| merge == Merge::NOTHING && last != Merge::NOTHING);
        self.undone = !self.undone;
        self
    }

    /// What it is called in a sentence.
    pub fn name(&self) -> Text {
        match &self.goal {
            Some(goal) => text!("change-name-goal", goal),
            None if self.agent_id.is_lead() => text!("change-name-lead"),
            None => text!("change-name-merge", title = self.title),
        }
    }
}
