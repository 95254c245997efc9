//! A goal and its history, as a person sees them.

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

use crate::{
    event::{Changes, Conflict},
    goal::{Brief, GoalFields},
    id::{AgentId, GoalId, RunId},
    run::Status,
};

/// One thing that the user wants or wanted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GoalView {
    /// Its id.
    pub id: GoalId,
    /// Sorts goals by when they were opened.
    pub order: u64,
    /// Rises whenever a field changes.
    pub revision: u32,
    /// What it is.
    pub fields: GoalFields,
    /// Where its work stands.
    pub state: GoalState,
    /// The sub-agent that has this revision.
    pub agent_id: Option<AgentId>,
    /// That agent's latest run on it, which has the check and the report, and which a review names.
    pub run_id: Option<RunId>,
    /// What that agent was told.
    pub brief: Option<Brief>,
    /// Whether the lead would accept the work, and waits for a person to.
    pub recommended: bool,
    /// The files that kept the work from being merged.
    pub conflicts: Vec<Conflict>,
    /// What its merge landed, without patches.
    pub merged: Option<Changes>,
}

/// Where the work on a goal stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// It is closed, and its work is merged.
    Accepted,
    /// It is closed, and its work is discarded.
    Dropped,
}

/// Something that happened to a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GoalStep {
    /// When, in milliseconds since 1970.
    pub at: u64,
    /// The goal's revision then.
    pub revision: u32,
    /// What.
    #[serde(flatten)]
    pub kind: GoalStepKind,
}

/// What can happen to a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's own line explains its fields")]
pub enum GoalStepKind {
    /// It was recorded or revised.
    Set { intent: String, done: String },
    /// A sub-agent was given a brief with this `title`.
    Delegated { title: String },
    /// The work was sent back.
    SentBack { reason: String },
    /// The work had failed, and goes on.
    Resumed,
    /// Its sub-agent was sent a `message`.
    Steered { message: String },
    /// Its sub-agent's run ended.
    Finished { status: Status, error: Option<Text> },
    /// The lead would accept the work.
    Recommended,
    /// An accept ran the check again.
    Rechecked { passed: bool },
    /// An accept met conflicts in these files.
    Conflict { paths: Vec<String> },
    /// The work was merged.
    Accepted,
    /// The work was discarded.
    Dropped,
    /// An undo opened it again.
    Reopened,
}

impl GoalState {
    /// The state of an open goal whose sub-agent has finished.
    pub fn of_finished_work(conflicts: &[Conflict], recommended: bool) -> Self {
        match conflicts {
            [_, ..] => Self::Conflict,
            [] if recommended => Self::AwaitingUser,
            [] => Self::InReview,
        }
    }

    /// Whether the goal has yet to be accepted or dropped.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Accepted | Self::Dropped)
    }

    /// Whether the goal has finished work that can be judged.
    pub fn is_reviewable(self) -> bool {
        matches!(self, Self::InReview | Self::AwaitingUser | Self::Conflict)
    }

    /// What people call it.
    pub fn label(self) -> Text {
        match self {
            Self::Unowned => text!("goal-state-unowned"),
            Self::Working => text!("goal-state-working"),
            Self::InReview => text!("goal-state-in-review"),
            Self::AwaitingUser => text!("goal-state-awaiting-user"),
            Self::Conflict => text!("goal-state-conflict"),
            Self::Accepted => text!("goal-state-accepted"),
            Self::Dropped => text!("goal-state-dropped"),
        }
    }
}
