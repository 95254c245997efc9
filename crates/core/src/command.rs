//! What people ask of a session. Commands are queued in the store, and only the journal's owner acts on them.

use serde::{Deserialize, Serialize};

use crate::{event::UserMessage, id::RunId};

/// A request to a session's owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    /// Say something to the lead.
    Message(UserMessage),
    /// Carry on interrupted or failed work.
    Resume,
    /// Stop the whole tree. Goals and stages stay.
    Cancel,
    /// Judge the work on a goal.
    Review(Review),
    /// Send words to the sub-agent that works on a goal.
    Steer(Steer),
    /// Shorten the lead's history now.
    Compact,
    /// Take back a change to the workspace.
    Undo {
        /// Its id. By default it is the session's latest.
        change: Option<String>,
    },
    /// Make a change again that was taken back.
    Redo {
        /// Its id. By default it is the one that was taken back last.
        change: Option<String>,
    },
}

/// A judgement of the work on a goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The goal's name or id.
    pub goal: String,
    /// What becomes of the work.
    pub verdict: Verdict,
    /// Why. A send-back needs one.
    pub reason: Option<String>,
    /// The run whose diff a person saw. They need it to accept or send back.
    pub run_id: Option<RunId>,
}

/// What becomes of the work on a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Merge it and close the goal.
    Accept,
    /// Have the same sub-agent go on.
    SendBack,
    /// Discard it and close the goal.
    Drop,
}

/// Words for a working sub-agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Steer {
    /// The name or id of the goal that it works on.
    pub goal: String,
    /// What it reads before its next model call.
    pub message: String,
}
