//! How a view changes.

use std::sync::Arc;

use serde::Serialize;

use super::{
    agent::{AgentView, Span},
    call::CallProgress,
    goal::{GoalStep, GoalView},
    item::{Item, ItemKind},
    status::SessionStatus,
};
use crate::id::{AgentId, GoalId};

/// All that one journal entry or one live signal changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ViewUpdate {
    /// The position of the journal that the view reflects afterwards.
    pub position: u64,
    /// When it happened, in milliseconds since 1970.
    pub at: u64,
    /// The changes, to be applied in order.
    pub changes: Vec<ViewChange>,
}

/// One change to a view.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's own line explains its fields")]
pub enum ViewChange {
    /// Replaces the session's status.
    Status { status: SessionStatus },
    /// Adds `text` to the draft.
    Text { text: String },
    /// Empties the draft, because its reply is whole or its attempt broke off.
    TextCleared,
    /// Adds or replaces an agent.
    Agent { agent: Box<AgentView> },
    /// Adds or replaces a goal.
    Goal { goal: Box<GoalView> },
    /// Adds an item to an agent's transcript.
    Item { agent: AgentId, item: Item },
    /// Replaces the progress of the `index`th call, to the tool `name`, in the reply whose `seq` is `reply`.
    Call {
        agent: AgentId,
        reply: u64,
        index: usize,
        name: Arc<str>,
        progress: CallProgress,
    },
    /// Adds a span to an agent's time.
    Span { agent: AgentId, span: Span },
    /// Adds a step to a goal's history.
    GoalStep { goal_id: GoalId, step: GoalStep },
    /// Adds a pause, `at` this time on the work clock.
    Pause { at: u64 },
}

impl ViewChange {
    /// What it adds to the conversation, which is the lead's transcript.
    pub fn said(&self) -> Option<&ItemKind> {
        match self {
            Self::Item { agent, item } if agent.is_lead() => Some(&item.kind),
            _ => None,
        }
    }
}

impl ViewUpdate {
    /// What it adds to the conversation, which is the lead's transcript.
    pub fn said(&self) -> impl Iterator<Item = &ItemKind> {
        self.changes.iter().filter_map(ViewChange::said)
    }
}
