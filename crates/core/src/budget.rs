//! The bounds that stop a runaway.

use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

/// The `[budget]` table of `config.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Levels of sub-agents below the lead.
    pub depth: usize,
    /// Model calls in one run.
    pub steps: u32,
    /// Sub-agents that one reply may start.
    pub subagents_per_reply: usize,
    /// Sub-agent runs in the whole tree since the user last spoke.
    pub subagents: u64,
    /// The lead's send-backs on one revision of a goal.
    pub send_backs: u32,
    /// Times in one run that a failed check goes back to its sub-agent.
    pub check_retries: u32,
    /// Handoffs since the user last spoke.
    pub handoffs: u32,
    /// Goals open at once in a session.
    pub open_goals: usize,
    /// Model calls in the whole tree since the user last spoke.
    pub calls: u64,
    /// Tokens, in and out, in the whole tree since the user last spoke.
    pub tokens: u64,
    /// Seconds for which work waits for a model that is down, once that model has answered in the session.
    pub outage_s: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            depth: 3,
            steps: 200,
            subagents_per_reply: 100,
            subagents: 2_000,
            send_backs: 10,
            check_retries: 3,
            handoffs: 4,
            open_goals: 200,
            calls: 4_000,
            tokens: 100_000_000,
            outage_s: 30 * 60,
        }
    }
}

/// What a tree has used since the user last spoke.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spent {
    /// Model calls that were answered.
    pub calls: u64,
    /// Their tokens.
    pub tokens: u64,
    /// Sub-agent runs.
    pub subagents: u64,
    /// Handoffs.
    pub handoffs: u32,
}

impl Budget {
    /// Why no further model call may start, given that `under_way` have begun and are not yet counted.
    pub fn exhausted(&self, spent: &Spent, under_way: u64) -> Option<Text> {
        if spent.calls + under_way >= self.calls {
            Some(text!("run-calls-spent", limit = self.calls))
        } else if spent.tokens >= self.tokens {
            Some(text!("run-tokens-spent", limit = self.tokens))
        } else {
            None
        }
    }
}
