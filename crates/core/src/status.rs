//! Where a run stands.

use std::fmt;

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

/// Where a run stands. The runtime sets it from how the run ended, never from what the model claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Waiting for one of its parent's slots.
    Queued,
    /// Under way.
    Working,
    /// The model gave a final answer. For background work that is not yet acceptance.
    Completed,
    /// It finished, but its changes could not be merged.
    Conflict,
    /// The model's final reply had no words.
    Empty,
    /// The model's reply stopped at the output limit.
    Truncated,
    /// It used all the steps that a run may take.
    StepLimit,
    /// Its calls kept failing, and it went on repeating them after a warning.
    Stuck,
    /// The provider or the runtime failed.
    Failed,
    /// The user stopped it, its goal was dropped, or its parent ended.
    Cancelled,
    /// Its goal was revised.
    Superseded,
    /// The tree's budget was spent.
    OutOfBudget,
}

impl Status {
    /// Whether the run has yet to end.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Queued | Self::Working)
    }

    /// What people call it.
    pub fn label(self) -> Text {
        match self {
            Self::Queued => text!("run-status-queued"),
            Self::Working => text!("run-status-working"),
            Self::Completed => text!("run-status-completed"),
            Self::Conflict => text!("run-status-conflict"),
            Self::Empty => text!("run-status-empty"),
            Self::Truncated => text!("run-status-truncated"),
            Self::StepLimit => text!("run-status-step-limit"),
            Self::Stuck => text!("run-status-stuck"),
            Self::Failed => text!("run-status-failed"),
            Self::Cancelled => text!("run-status-cancelled"),
            Self::Superseded => text!("run-status-superseded"),
            Self::OutOfBudget => text!("run-status-out-of-budget"),
        }
    }

    /// Whether the run was cut short through no fault of its own, so that a resume carries it on.
    pub fn is_resumable(self) -> bool {
        matches!(self, Self::Failed | Self::OutOfBudget)
    }

    /// Whether, given to the lead, it stops every agent.
    pub fn stops_tree(self) -> bool {
        matches!(self, Self::Cancelled | Self::OutOfBudget)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
