//! Runs, and the records that the runtime keeps of them.

use std::sync::Arc;

use depute_text::{Text, fields};
use serde::{Deserialize, Serialize};

pub use crate::status::Status;
use crate::{
    event::{Changes, CheckOutcome, Origin, Stop},
    goal::Binding,
    id::{AgentId, RunId},
    message::Usage,
};

/// One stretch of an agent's work. Its serialised form is the run record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Run {
    /// Its id.
    pub run_id: RunId,
    /// Whose it is.
    pub agent_id: AgentId,
    /// The conversation that it is part of: a sub-agent's id, or for the lead the session's name.
    pub child_session_id: Arc<str>,
    /// The same agent's run before it.
    pub previous_run_id: Option<RunId>,
    /// The conversation of the agent that started it.
    pub parent_session_id: Option<Arc<str>>,
    /// The run that started it.
    pub parent_run_id: Option<RunId>,
    /// The goal that it works on in the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress_binding: Option<Binding>,
    /// Where it stands.
    pub status: Status,
    /// The agent's role.
    pub role: Arc<str>,
    /// A line for people to know it by.
    pub title: String,
    /// When it was asked for, in milliseconds since 1970.
    pub queued_at: u64,
    /// When it began.
    pub started_at: Option<u64>,
    /// When it ended.
    pub ended_at: Option<u64>,
    /// Its model calls.
    pub steps: u32,
    /// Their tokens and cost.
    pub usage: Usage,
    /// Whether its answer came from the result cache.
    pub cached: bool,
    /// Why it did not complete.
    #[serde(flatten, with = "fields::optional_error")]
    #[cfg_attr(feature = "openapi", schema(value_type = fields::OptionalErrorText))]
    pub error: Option<Text>,
    /// The outcome of its check, unless its files have changed since.
    pub check: Option<CheckOutcome>,
    /// The last words of its model.
    #[serde(skip)]
    pub answer: Arc<str>,
    /// Its stage when it ended.
    #[serde(skip)]
    pub changes: Changes,
    /// What it is for. A lead's run has none.
    #[serde(skip)]
    pub origin: Option<Origin>,
    /// Why it must end early.
    #[serde(skip)]
    pub stop: Option<Stop>,
    /// How often a failed check has sent it back to work.
    #[serde(skip)]
    pub check_retries: u32,
    /// Whether its check was started again at an accept, and has given no outcome since.
    #[serde(skip)]
    pub is_being_rechecked: bool,
    /// The position of the entry that ended it.
    #[serde(skip)]
    pub(crate) ended: u64,
    /// How many runs the session had before it.
    #[serde(skip)]
    pub number: usize,
}

impl Run {
    pub(crate) fn new(
        run_id: RunId,
        agent_id: AgentId,
        session: Arc<str>,
        role: Arc<str>,
        at: u64,
    ) -> Self {
        Self {
            run_id,
            agent_id,
            child_session_id: session,
            previous_run_id: None,
            parent_session_id: None,
            parent_run_id: None,
            progress_binding: None,
            status: Status::Queued,
            role,
            title: String::new(),
            queued_at: at,
            started_at: None,
            ended_at: None,
            steps: 0,
            usage: Usage::default(),
            cached: false,
            error: None,
            check: None,
            answer: "".into(),
            changes: Changes::default(),
            origin: None,
            stop: None,
            check_retries: 0,
            is_being_rechecked: false,
            ended: 0,
            number: 0,
        }
    }

    /// The call of its parent that waits for it, if it blocks one.
    pub fn blocked_call(&self) -> Option<usize> {
        match self.origin {
            Some(Origin::Blocking { call }) => Some(call),
            _ => None,
        }
    }

    /// The check that its reviewer was told has passed, and that must therefore hold for the merged files.
    pub fn check_to_uphold(&self) -> Option<&str> {
        let has_passed =
            self.is_being_rechecked || self.check.as_ref().is_some_and(|outcome| outcome.passed);
        self.check_command()
            .filter(|_| has_passed && !self.changes.is_empty())
    }

    /// The command that must pass before it ends.
    pub fn check_command(&self) -> Option<&str> {
        match &self.origin {
            Some(Origin::Background { check, .. }) => check.as_deref(),
            _ => None,
        }
    }
}
