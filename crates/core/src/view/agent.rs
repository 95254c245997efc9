//! An agent, its latest run and its time, as a person sees them.

use std::sync::Arc;

use depute_text::Text;
use serde::{Deserialize, Serialize};

use crate::{
    event::CheckOutcome,
    id::{AgentId, GoalId, RunId},
    message::Usage,
    run::Status,
};

/// The lead or a sub-agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AgentView {
    /// Its id.
    pub id: AgentId,
    /// Sorts agents by when they were first given work.
    pub order: u64,
    /// Who started it.
    pub parent: Option<AgentId>,
    /// 0 for the lead.
    pub depth: u32,
    /// Its role's name. The lead has none until its first run.
    pub role: Arc<str>,
    /// A line for people to know it by. The lead's is the start of the user's latest message.
    pub title: Arc<str>,
    /// Its model, as `provider/model`.
    pub model: Option<Arc<str>>,
    /// The tokens and cost of all its runs.
    pub usage: Usage,
    /// Its model's replies, in all its runs.
    pub steps: u32,
    /// The tokens of its latest request and reply, which is how much of its context is in use.
    pub context_tokens: u64,
    /// Its latest run.
    pub run: Option<RunView>,
    /// What it does now, which no span records yet.
    pub doing: Option<Doing>,
    /// A summary of the tool call that it is on, or else of the one that it was on last.
    pub latest_call: Option<Arc<str>>,
    /// Whether it waits for a model that is down. That holds until the model answers, whatever the probes do.
    pub is_model_down: bool,
    /// Whether, of several sub-agents that their parent waited for, it finished last.
    pub finished_last: bool,
}

/// One stretch of an agent's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RunView {
    /// Its id, which a review names.
    pub id: RunId,
    /// Where it stands.
    pub status: Status,
    /// The goal that it works on in the background.
    pub goal_id: Option<GoalId>,
    /// When it was asked for, on the work clock.
    pub from: u64,
    /// When it began, in milliseconds since 1970.
    pub started_at: Option<u64>,
    /// When it ended.
    pub ended_at: Option<u64>,
    /// When an accept last started its check again.
    pub rechecked_at: Option<u64>,
    /// Its tokens and cost.
    pub usage: Usage,
    /// The last words of its model.
    pub answer: Arc<str>,
    /// Why it did not complete.
    pub error: Option<Text>,
    /// The command that must pass before it ends.
    pub check_command: Option<Arc<str>>,
    /// The outcome of that check, unless its files have changed since.
    pub check: Option<CheckOutcome>,
    /// Identifies the diff that it ended with, or that was checked again. It is empty if there is none.
    pub fingerprint: String,
}

/// What an agent can spend time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum SpanKind {
    /// A whole run. The other spans lie inside these.
    Run,
    /// Queued for one of its parent's slots.
    Slot,
    /// Waiting for a permit to call the model.
    Permit,
    /// In the model.
    Model,
    /// Waiting to try a failed model call again.
    Backoff,
    /// In tools.
    Tool,
    /// Running its check.
    Check,
    /// Waiting for its sub-agents.
    Children,
}

/// A stretch of time on the work clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    /// What it was spent on.
    pub kind: SpanKind,
    /// Its start.
    pub from: u64,
    /// Its end.
    pub to: u64,
}

/// A span that has yet to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Doing {
    /// What it is spent on.
    pub kind: SpanKind,
    /// Its start.
    pub from: u64,
    /// When a backoff will be over.
    pub until: Option<u64>,
    /// When the wait for a permit began that came before this model call.
    pub waited_from: Option<u64>,
}

impl AgentView {
    pub(super) fn new(id: AgentId, order: u64) -> Self {
        Self {
            id,
            order,
            parent: None,
            depth: 0,
            role: Arc::default(),
            title: Arc::default(),
            model: None,
            usage: Usage::default(),
            steps: 0,
            context_tokens: 0,
            run: None,
            doing: None,
            latest_call: None,
            is_model_down: false,
            finished_last: false,
        }
    }

    /// Its run, if it has one that has yet to end.
    pub fn live_run(&self) -> Option<&RunView> {
        self.run.as_ref().filter(|run| run.status.is_live())
    }
}

impl RunView {
    pub(super) fn new(id: RunId, from: u64) -> Self {
        Self {
            id,
            status: Status::Queued,
            goal_id: None,
            from,
            started_at: None,
            ended_at: None,
            rechecked_at: None,
            usage: Usage::default(),
            answer: Arc::default(),
            error: None,
            check_command: None,
            check: None,
            fingerprint: String::new(),
        }
    }
}

impl Doing {
    pub(super) fn new(kind: SpanKind, from: u64) -> Self {
        Self {
            kind,
            from,
            until: None,
            waited_from: None,
        }
    }
}
