//! The view of a whole session.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    agent::{AgentView, Span},
    change::{ViewChange, ViewUpdate},
    goal::{GoalStep, GoalView},
    item::{Item, ItemKind},
    status::SessionStatus,
};
use crate::id::{AgentId, GoalId};

/// What a person sees of a session at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct View {
    /// The position of the last journal entry that it reflects.
    pub position: u64,
    /// How the session as a whole stands.
    pub status: SessionStatus,
    /// The reply that the lead is writing, so far.
    pub draft: String,
    /// The lead and its sub-agents.
    pub agents: BTreeMap<AgentId, AgentView>,
    /// The goals, closed ones included.
    pub goals: BTreeMap<GoalId, GoalView>,
    /// All that has happened. It stays empty for a reader who asked only for the present.
    pub history: History,
}

/// The parts of a view that grow with every step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct History {
    /// Each agent's transcript. The lead's is the conversation.
    pub transcripts: BTreeMap<AgentId, Vec<Item>>,
    /// What each agent has spent its time on.
    pub spans: BTreeMap<AgentId, Vec<Span>>,
    /// What has become of each goal.
    pub goal_steps: BTreeMap<GoalId, Vec<GoalStep>>,
    /// The times on the work clock at which the session paused.
    pub pauses: Vec<u64>,
}

impl Default for View {
    fn default() -> Self {
        Self {
            position: 0,
            status: SessionStatus::default(),
            draft: String::new(),
            agents: BTreeMap::from([(AgentId::lead(), AgentView::new(AgentId::lead(), 0))]),
            goals: BTreeMap::new(),
            history: History::default(),
        }
    }
}

impl View {
    /// The agent that the user talks to.
    pub fn lead(&self) -> &AgentView {
        &self.agents[&AgentId::lead()]
    }

    /// An agent's transcript, oldest first.
    pub fn transcript(&self, agent: &AgentId) -> &[Item] {
        self.history
            .transcripts
            .get(agent)
            .map_or(&[], Vec::as_slice)
    }

    /// The open goals, oldest first.
    pub fn open_goals(&self) -> Vec<&GoalView> {
        let mut open: Vec<_> = self
            .goals
            .values()
            .filter(|goal| goal.state.is_open())
            .collect();
        open.sort_by_key(|goal| goal.order);
        open
    }

    /// Whether any run or check is under way.
    pub fn is_anyone_working(&self) -> bool {
        self.status.clock.live_runs > 0 || self.status.recheck.is_some()
    }

    /// Brings a copy of the view up to date.
    pub fn apply(&mut self, update: &ViewUpdate) {
        self.position = update.position;
        for change in &update.changes {
            match change {
                ViewChange::Status { status } => self.status.clone_from(status),
                ViewChange::Text { text } => self.draft += text,
                ViewChange::TextCleared => self.draft.clear(),
                ViewChange::Agent { agent } => {
                    self.agents.insert(agent.id.clone(), (**agent).clone());
                }
                ViewChange::Goal { goal } => {
                    self.goals.insert(goal.id.clone(), (**goal).clone());
                }
                _ => self.history.apply(change),
            }
        }
    }
}

impl History {
    pub(super) fn apply(&mut self, change: &ViewChange) {
        match change {
            ViewChange::Item { agent, item } => {
                self.transcripts
                    .entry(agent.clone())
                    .or_default()
                    .push(item.clone());
            }
            ViewChange::Call {
                agent,
                reply,
                index,
                progress,
                ..
            } => {
                let items = self.transcripts.get_mut(agent).into_iter().flatten();
                let call = items.rev().find_map(|item| match &mut item.kind {
                    ItemKind::Reply { calls, .. } if item.seq == *reply => calls.get_mut(*index),
                    _ => None,
                });
                if let Some(call) = call {
                    call.progress.clone_from(progress);
                }
            }
            ViewChange::Span { agent, span } => {
                self.spans.entry(agent.clone()).or_default().push(*span);
            }
            ViewChange::GoalStep { goal_id, step } => {
                self.goal_steps
                    .entry(goal_id.clone())
                    .or_default()
                    .push(step.clone());
            }
            ViewChange::Pause { at } => self.pauses.push(*at),
            ViewChange::Status { .. }
            | ViewChange::Text { .. }
            | ViewChange::TextCleared
            | ViewChange::Agent { .. }
            | ViewChange::Goal { .. } => {}
        }
    }
}
