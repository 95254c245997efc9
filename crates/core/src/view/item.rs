//! The things in a transcript.

use std::sync::Arc;

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

use super::call::Call;
use crate::{
    event::{Changes, CheckOutcome, Conflict, Ending},
    goal::Brief,
    id::{AgentId, GoalId},
    message::Usage,
    run::Status,
};

/// One thing in an agent's transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Item {
    /// The position of the journal entry that it comes from. One entry may add items of several kinds.
    pub seq: u64,
    /// When it happened, in milliseconds since 1970.
    pub at: u64,
    /// What it is.
    #[serde(flatten)]
    pub kind: ItemKind,
}

/// What a transcript can hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's own line explains its fields")]
pub enum ItemKind {
    /// The user's message, brought by `command`. `reply_to` is the front end's own note of where answers go.
    Message {
        command: String,
        text: Arc<str>,
        attachments: Vec<String>,
        speaker: Option<String>,
        reply_to: Option<String>,
    },
    /// A sub-agent was given work: a `brief`, or else a task or the reason for a send-back in `text`.
    Task {
        how: TaskKind,
        title: Arc<str>,
        text: Arc<str>,
        brief: Option<Box<Brief>>,
    },
    /// A sub-agent was told something while it worked.
    Note { text: Arc<str> },
    /// The model answered. A reply with calls is narration, and one without is the last word of its run.
    Reply { text: Arc<str>, calls: Vec<Call> },
    /// The lead handed the user the file at `path`. `download` is the path that gives it as it was then.
    File { path: String, download: String },
    /// A model call failed, and is tried again after `delay_ms`.
    Retry { error: Text, delay_ms: u64 },
    /// Something that a person must hear of at once. The conversation has those of every agent.
    Notice { notice: Notice },
    /// A router or a handoff made `role` the lead.
    LeadChosen { role: Arc<str> },
    /// The agent's history was shortened.
    Compacted,
    /// The agent's finished work is about to be checked again.
    Rechecking,
    /// A check ended.
    Check { outcome: CheckOutcome },
    /// A run ended after `ms`. Its `changes` have no patches, and leave out what a `left_out` item has told.
    Ended {
        status: Status,
        error: Option<Text>,
        ms: u64,
        usage: Usage,
        changes: Box<Changes>,
    },
    /// These `paths` did not land with the rest of the work of the agent `by`: a merge, or else the lead's own turn.
    /// With `is_in_answer`, a person asked for the merge, and the answer to their command says so too.
    LeftOut {
        by: AgentId,
        paths: Vec<Conflict>,
        is_in_answer: bool,
    },
    /// A goal's work was `accepted`, or else dropped.
    GoalClosed { goal_id: GoalId, accepted: bool },
    /// A person's command was carried out, or refused. With `reversed`, it undid or redid a change.
    Answer {
        command: String,
        text: Text,
        refused: bool,
        reversed: bool,
    },
    /// The user stopped all work.
    Cancelled,
    /// The session came to rest.
    Rested { ending: Ending, open_goals: usize },
}

/// How a sub-agent was given work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// Its parent waits for it.
    Blocking,
    /// It works on a goal in the background.
    Background,
    /// It redoes its work on a goal.
    SentBack,
    /// It carries on its run before, which failed.
    Resumed,
}

/// Something that a person must hear of, even while other work goes on. Each is told once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Notice {
    /// The lead's run failed, or the budget is spent.
    Failed {
        /// The cause.
        error: Text,
    },
    /// A model is down, and the work waits for it.
    Outage {
        /// Its latest error.
        error: Text,
        /// How much longer it is waited for.
        minutes: u64,
    },
    /// The provider refused a part of a conversation, which is no longer sent.
    Withdrawn {
        /// Whose conversation.
        agent: AgentId,
        /// The refusal.
        error: Text,
    },
}

impl Notice {
    /// What to tell the person.
    pub fn text(&self) -> Text {
        match self {
            Self::Failed { error } => error.clone(),
            Self::Outage { error, minutes } => text!("run-outage", error, minutes),
            Self::Withdrawn { error, .. } => text!("run-withdrawn", error),
        }
    }
}
