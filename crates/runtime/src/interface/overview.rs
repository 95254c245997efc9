//! A session at a glance.

use depute_core::{
    event::Ending,
    goal::{Brief, Goal, GoalFields, Progress},
    id::{AgentId, GoalId, RunId},
    message::Usage,
    run::Run,
    state::State,
};
use depute_text::{Text, text};
use serde::Serialize;

use crate::SessionSummary;

/// A session's runs, goals and usage.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Overview {
    /// What a list shows of it.
    #[serde(flatten)]
    pub summary: SessionSummary,
    /// The position of the journal that this reflects.
    pub position: u64,
    /// How its work so far has ended.
    pub ending: Ending,
    /// Tokens and cost of the whole tree.
    pub usage: Usage,
    /// The open goals.
    pub goals: Vec<GoalOverview>,
    /// Every run record, in the order asked for.
    pub runs: Vec<Run>,
}

/// An open goal, and where its work stands.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GoalOverview {
    /// Its id.
    pub goal_id: GoalId,
    /// Its revision.
    pub revision: u32,
    /// What it is.
    #[serde(flatten)]
    pub fields: GoalFields,
    /// Where its work stands.
    pub state: GoalState,
    /// The sub-agent that has it.
    pub agent_id: Option<AgentId>,
    /// That agent's latest run, which a review names.
    pub run_id: Option<RunId>,
    /// What that agent was told.
    pub brief: Option<Brief>,
}

/// Where the work on a goal stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum GoalState {
    /// No sub-agent has this revision.
    Unowned,
    /// A sub-agent is at it.
    Working,
    /// Its result can be reviewed.
    InReview,
    /// The lead would accept it, and waits for a person to.
    AwaitingUser,
    /// An accept met a conflict.
    Conflict,
}

impl GoalState {
    /// What people call it.
    pub fn label(self) -> Text {
        match self {
            Self::Unowned => text!("goal-state-unowned"),
            Self::Working => text!("goal-state-working"),
            Self::InReview => text!("goal-state-in-review"),
            Self::AwaitingUser => text!("goal-state-awaiting-user"),
            Self::Conflict => text!("goal-state-conflict"),
        }
    }
}

impl Overview {
    pub(crate) fn new(summary: SessionSummary, state: &State) -> Self {
        Self {
            summary,
            position: state.position,
            ending: state.ending.clone(),
            usage: state.usage,
            goals: state
                .goals
                .iter()
                .map(|goal| GoalOverview::new(goal, state))
                .collect(),
            runs: state.runs.clone(),
        }
    }
}

impl GoalOverview {
    fn new(goal: &Goal, state: &State) -> Self {
        let work = goal.work.as_ref();
        let agent = work.map(|work| state.agent(&work.agent));
        Self {
            goal_id: goal.id.clone(),
            revision: goal.revision,
            fields: goal.fields.clone(),
            state: match goal.progress() {
                None => GoalState::Unowned,
                Some(Progress::Working) => GoalState::Working,
                _ if agent.is_some_and(|agent| !agent.conflicts.is_empty()) => GoalState::Conflict,
                _ if goal.recommended => GoalState::AwaitingUser,
                _ => GoalState::InReview,
            },
            agent_id: work.map(|work| work.agent.clone()),
            run_id: work.map(|work| state.run_of(work).run_id.clone()),
            brief: agent.and_then(|agent| Brief::from_text(agent.brief()?)),
        }
    }
}
