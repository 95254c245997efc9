//! How a session as a whole stands.

use depute_text::Text;
use serde::{Deserialize, Serialize};

use crate::{
    event::Ending,
    id::{AgentId, GoalId},
    message::Usage,
};

/// How a session as a whole stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SessionStatus {
    /// Whether work has begun since the last rest.
    pub working: bool,
    /// How the work before the last rest ended.
    pub ending: Ending,
    /// The model calls of the whole tree.
    pub spending: Spending,
    /// The clock that spans are measured on.
    pub clock: WorkClock,
    /// The sub-agents that are at work now.
    pub working_sub_agents: u32,
    /// The most that have been at work at once.
    pub most_sub_agents: u32,
    /// The check that an accept is running again. Such checks take turns.
    pub recheck: Option<Recheck>,
    /// The position at which the session's list of changes to the workspace may last have changed.
    pub workspace_changed_at: u64,
    /// Why the session cannot go on until something is fixed. It keeps trying.
    pub trouble: Option<Text>,
}

/// Model calls and what they cost: replies, routing, compaction, paid retries and the search for a refused part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Spending {
    /// How many calls.
    pub calls: u64,
    /// Their tokens and cost.
    pub usage: Usage,
}

/// A clock that counts milliseconds only while some run is live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkClock {
    /// The runs that are queued or at work. The clock stands still while there are none.
    pub live_runs: u32,
    /// What it read at the latest entry.
    pub worked_ms: u64,
    /// While it runs, it reads the milliseconds since 1970 less this.
    pub offset_ms: u64,
}

/// Finished work that is being checked again, because the files under it have changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Recheck {
    /// The goal that it is for.
    pub goal_id: Option<GoalId>,
    /// Whose work it is.
    pub agent_id: AgentId,
    /// When the check began, in milliseconds since 1970.
    pub since: u64,
}

impl Spending {
    /// What has been spent since `earlier`.
    pub fn since(&self, earlier: &Self) -> Self {
        let (now, then) = (self.usage, earlier.usage);
        let usage = Usage {
            input: now.input - then.input,
            output: now.output - then.output,
            cached: now.cached - then.cached,
            cache_written: now.cache_written - then.cache_written,
            nanodollars: now
                .nanodollars
                .map(|cost| cost - then.nanodollars.unwrap_or(0)),
        };
        Self {
            calls: self.calls - earlier.calls,
            usage,
        }
    }
}

impl WorkClock {
    /// What it reads at the time `at`, in milliseconds since 1970.
    pub fn read(&self, at: u64) -> u64 {
        match self.live_runs {
            0 => self.worked_ms,
            _ => self.worked_ms.max(at.saturating_sub(self.offset_ms)),
        }
    }
}
