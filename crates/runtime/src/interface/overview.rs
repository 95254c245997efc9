//! A session at a glance.

use depute_core::{
    event::Ending,
    goal::{Brief, Goal, GoalFields, Progress},
    id::{AgentId, GoalId, RunId},
    message::Usage,
    run::Run,
    state::State,
    view::GoalState,
};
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
                Some(_) => {
                    let conflicts = agent.map_or(&[][..], |agent| &agent.conflicts);
                    GoalState::of_finished_work(conflicts, goal.recommended)
                }
            },
            agent_id: work.map(|work| work.agent.clone()),
            run_id: work.map(|work| state.run_of(work).run_id.clone()),
            brief: agent.and_then(|agent| Brief::from_text(agent.brief()?)),
        }
    }
}
