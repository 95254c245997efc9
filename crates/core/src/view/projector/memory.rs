//! What the projector remembers beside the view, to make sense of later entries.

use std::sync::Arc;

use depute_text::Text;
use serde::{Deserialize, Serialize};

use crate::{
    event::{Asker, Conflict},
    id::AgentId,
};

/// The calls of an agent's latest reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LatestCalls {
    /// The position of the reply.
    pub reply: u64,
    pub calls: Vec<KnownCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownCall {
    pub name: Arc<str>,
    pub summary: Arc<str>,
    pub is_open: bool,
    pub sub_agent: Option<AgentId>,
}

/// An agent's wait for its sub-agents.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wait {
    pub unfinished: u32,
    pub started: u32,
}

/// What people have been told already, or are about to be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Told {
    /// The latest failure, until the lead has got past it, the user tries again or the session rests.
    pub failure: Option<Text>,
    /// The agent whose wait for a model that is down has been told.
    pub outage: Option<AgentId>,
    /// The sub-agents whose merge has said what it left out, until their runs end.
    pub left_out: Vec<AgentId>,
    /// The command whose undo or redo has landed.
    pub reversal: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedMerge {
    pub left_out: Vec<Conflict>,
    pub asker: Asker,
    pub is_reversal: bool,
}
