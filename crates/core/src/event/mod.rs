//! What a journal holds. The serialised form of these types is stored data, and what the event stream sends.

mod changes;
mod message;

use std::sync::Arc;

use depute_text::{Text, fields};
use serde::{Deserialize, Serialize};

pub use self::{
    changes::{Asker, Changes, Conflict, FileChange, IgnoredChange, Merge},
    message::{CommandLine, Expansion, UserMessage},
};
use crate::{
    goal::{Binding, Brief, GoalFields},
    id::{AgentId, GoalId, RunId},
    message::{Content, Prefix, Reply, Usage},
    status::Status,
};

/// The version of the event format, stored with every append.
pub const VERSION: u32 = 2;

/// An event in its place in the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Entry {
    /// Its position, counted from 1 without gaps.
    pub seq: u64,
    /// When it happened, in milliseconds since 1970.
    pub at: u64,
    /// Whom it is about.
    pub agent: AgentId,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

impl Entry {
    /// Why the user's request failed, if this entry says that it did. Background work may go on after it.
    pub fn failure(&self) -> Option<&Text> {
        match &self.event {
            _ if !self.agent.is_lead() => None,
            Event::RunEnded { status, error, .. } if !status.stops_tree() => error.as_ref(),
            Event::Stopping(Stop {
                status: Status::OutOfBudget,
                reason,
            }) => Some(reason),
            _ => None,
        }
    }

    /// The agent whose files this entry may change, so that the outcome of its check no longer holds for them.
    pub fn outdates_check_of(&self) -> Option<&AgentId> {
        match &self.event {
            Event::CallStarted { .. } | Event::RecheckStarted { .. } => Some(&self.agent),
            // The sub-agent's work is merged into its parent's files.
            Event::RunQueued(Assignment {
                parent,
                origin: Origin::Blocking { .. },
                ..
            }) => Some(parent),
            _ => None,
        }
    }
}

/// An event and its agent, before the journal has given it a place.
pub type Fact = (AgentId, Event);

/// Something that happened in a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's own line explains its fields")]
pub enum Event {
    /// The user's message entered the lead's inbox, brought by `command`. The model reads `postscript` after it.
    UserSaid {
        command: String,
        message: UserMessage,
        /// Entries of format 1 have none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        postscript: Option<String>,
        /// From here on, this fills the gap in a text that is cut to size. It is recorded only when it changes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cut_mark: Option<Arc<str>>,
    },
    /// Other text entered the agent's inbox. One that `wakes` starts a run of an idle lead.
    Posted {
        text: Arc<str>,
        source: Source,
        wakes: bool,
        /// Stands for a text that the agent is given only once, until its history is compacted.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        once: Option<String>,
    },
    /// The command lines of the earliest message that has any left are about to run.
    CommandLinesStarted,
    /// They have run, and the lead reads these `outputs` in their places.
    CommandLinesEnded { outputs: Vec<String> },
    /// The inbox moved into the history, with the user's messages cut to `allowance` bytes in all.
    Delivered { allowance: usize },
    /// The lead was shown the result of the work on a goal, in these words. Among its news, the result takes the place
    /// of the entry `ended`, which ended that work.
    ResultShown {
        goal_id: GoalId,
        text: Arc<str>,
        #[serde(default)]
        ended: u64,
        /// Whether only the user can accept it, so that the lead owes it no review.
        #[serde(default, skip_serializing_if = "is_false")]
        awaits_user: bool,
    },
    /// A sub-agent was given work.
    RunQueued(Assignment),
    /// A run began: a lead's from nothing, a sub-agent's from the queue.
    RunStarted { run_id: RunId },
    /// The lead's role is now `role`. A `handoff` brings the open goals along; `usage` is the routing call's.
    LeadChosen {
        role: Arc<str>,
        handoff: bool,
        usage: Option<Usage>,
    },
    /// A system message and tool schemas, recorded once for all the agents that share them.
    PrefixDefined { id: Arc<str>, prefix: Arc<Prefix> },
    /// The agent's requests now start with that prefix and go to `model`.
    PrefixChosen { id: Arc<str>, model: Arc<str> },
    /// The lead knows the project's instructions and roles as of this fingerprint.
    ContextKnown { fingerprint: String },
    /// A model call failed, and is tried again after `delay_ms`.
    Retrying {
        #[serde(flatten, with = "fields::error")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::ErrorText))]
        error: Text,
        delay_ms: u64,
        timing: Timing,
        /// If the model is taken to be down, how much longer it is waited for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outage_left_ms: Option<u64>,
        /// What the attempt cost, where that is known.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
    },
    /// The provider refused these parts of the history with `error`, so notes took their place. Finding them cost `usage`.
    Withdrawn {
        parts: Vec<Withdrawal>,
        #[serde(flatten, with = "fields::error")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::ErrorText))]
        error: Text,
        usage: Usage,
    },
    /// The model answered. The results of its calls are cut to `allowance` bytes in all.
    Replied {
        reply: Arc<Reply>,
        usage: Usage,
        timing: Timing,
        allowance: usize,
        #[serde(default, skip_serializing_if = "is_false")]
        truncated: bool,
        /// The reply came from the result cache, not from a model.
        #[serde(default, skip_serializing_if = "is_false")]
        cached: bool,
        /// Stands for the model with its address and key. Only the session's first reply from them has it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        endpoint: Option<u16>,
    },
    /// A call with a side effect is about to run. `before` is the hash of the file that it edits.
    CallStarted { call: usize, before: Option<String> },
    /// The result of the latest reply's `call`th call, which took `ms`.
    CallEnded {
        call: usize,
        content: Content,
        ms: u64,
        #[serde(default, skip_serializing_if = "is_false")]
        failed: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        seen: Option<SeenFile>,
    },
    /// These `calls` of the latest reply lose their results, as the sub-agents that failed them carry on.
    CallsReopened { calls: Vec<usize> },
    /// The lead handed the user the file at `path`.
    FileSent {
        path: String,
        /// The path from which to download the file as it was then. Events of version 1 have none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        copy: Option<String>,
    },
    /// A goal was recorded or revised.
    GoalSet {
        goal_id: GoalId,
        revision: u32,
        fields: GoalFields,
    },
    /// The lead was reminded of a goal.
    Reminded { goal_id: GoalId },
    /// The lead would accept a goal's work, which waits for a person.
    Recommended { goal_id: GoalId },
    /// A goal's work was `accepted`, or else dropped.
    GoalClosed { goal_id: GoalId, accepted: bool },
    /// A goal is open again, because the user undid the merge that closed it.
    GoalReopened {
        goal_id: GoalId,
        revision: u32,
        fields: GoalFields,
    },
    /// The brief's check command is about to run.
    CheckStarted,
    /// The check ended. With `retry`, the sub-agent goes back to work.
    CheckEnded { outcome: CheckOutcome, retry: bool },
    /// Finished work is about to be checked again, as the files under it have changed. On them it makes `changes`.
    RecheckStarted { changes: Changes },
    /// That check ended.
    RecheckEnded { outcome: CheckOutcome },
    /// The agent's changes to `paths` conflict, and are about to leave its stage. `text` tells it so, with their patch.
    Rebased { paths: Vec<String>, text: Arc<str> },
    /// A tool or command of the lead changed files. All that it changes in one run has one `change_id`, unless someone
    /// else builds on that meanwhile.
    FilesChanged { change_id: String },
    /// Lists the `changes` of such a `change_id`. Those of a run's last one are in its `run_ended` instead.
    ChangeListed { change_id: String, changes: Changes },
    /// The commit point of a merge: after this it is rolled forward, whatever happens.
    MergePlanned(Merge),
    /// The agent's changes landed, or nothing did because of these `conflicts`.
    MergeEnded { conflicts: Vec<Conflict> },
    /// The agent's run must end, and so must those that it waits for.
    Stopping(Stop),
    /// A run ended. For a sub-agent this same event is the entry in its parent's inbox.
    RunEnded {
        run_id: RunId,
        status: Status,
        #[serde(flatten, with = "fields::optional_error")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::OptionalErrorText))]
        error: Option<Text>,
        changes: Changes,
        /// What the parent of a blocking run reads before its answer. Entries of format 1 have none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        heading: Option<String>,
    },
    /// The user asked for failed work to go on.
    Resumed,
    /// The user asked for the lead's history to be shortened.
    CompactionAsked,
    /// The first `dropped` messages of the history gave way to `preface`.
    Compacted {
        dropped: usize,
        preface: Vec<Arc<str>>,
        usage: Option<Usage>,
    },
    /// A person's command was carried out, or refused.
    CommandEnded {
        command: String,
        #[serde(flatten, with = "fields::text")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::AnswerText))]
        text: Text,
        refused: bool,
    },
    /// The session came to rest.
    Rested { ending: Ending, open_goals: usize },
}

impl Event {
    /// What the model calls that it tells of cost.
    pub fn usage(&self) -> Option<Usage> {
        match self {
            Self::Replied {
                usage,
                cached: false,
                ..
            }
            | Self::Withdrawn { usage, .. } => Some(*usage),
            Self::LeadChosen { usage, .. }
            | Self::Compacted { usage, .. }
            | Self::Retrying { usage, .. } => *usage,
            _ => None,
        }
    }

    /// What it tells people, if that is a [`Text`].
    pub fn text_mut(&mut self) -> Option<&mut Text> {
        match self {
            Self::Retrying { error, .. } | Self::Withdrawn { error, .. } => Some(error),
            Self::RunEnded { error, .. } => error.as_mut(),
            Self::Stopping(stop) => Some(&mut stop.reason),
            Self::CommandEnded { text, .. } => Some(text),
            _ => None,
        }
    }

    /// A failed attempt at a model call, which is made again at once.
    pub fn retrying_now(error: Text, usage: Option<Usage>) -> Self {
        Self::Retrying {
            error,
            delay_ms: 0,
            timing: Timing::default(),
            outage_left_ms: None,
            usage,
        }
    }
}

/// Why the runtime posted something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The lead or a person steers a working sub-agent.
    Steering,
    /// A reminder, a failed check, or other news.
    Runtime,
    /// News of a person's review or steer, with their words.
    Review,
    /// The instructions for the files that the agent has begun to work on.
    Instructions,
}

/// A part of a history that is no longer sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Withdrawal {
    /// The place of its message in the history.
    pub message: usize,
    /// Which of that message's images it is. With none, it is the message's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<usize>,
    /// What the model reads in its place.
    pub note: Arc<str>,
}

/// Work for a sub-agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Assignment {
    /// The new run.
    pub run_id: RunId,
    /// Who answers for it.
    pub parent: AgentId,
    /// The sub-agent's role.
    pub role: Arc<str>,
    /// A line for people to know it by.
    pub title: String,
    /// All that the sub-agent is told: a task, a brief, or the reason for a send-back.
    pub text: Arc<str>,
    /// Where the result goes.
    pub origin: Origin,
    /// Whether it only carries on the run before, which failed.
    #[serde(default, skip_serializing_if = "is_false")]
    pub resumed: bool,
}

impl Assignment {
    /// The brief, if this is new work on a goal.
    pub fn brief(&self) -> Option<Brief> {
        match self.origin {
            Origin::Background { .. } => Brief::from_text(&self.text),
            Origin::Blocking { .. } => None,
        }
    }
}

/// What a sub-agent's run is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    /// The parent waits for it.
    Blocking {
        /// The call in the parent's latest reply that it answers.
        call: usize,
    },
    /// It works on a goal in the background.
    Background {
        /// The goal, at the revision that it was briefed on.
        binding: Binding,
        /// A command that must pass in its stage.
        check: Option<String>,
        /// Whether it redoes the work of the run before.
        send_back: bool,
    },
}

/// Where one attempt at a model call spent its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Timing {
    /// Waiting for a permit.
    pub queued_ms: u64,
    /// In the model.
    pub model_ms: u64,
}

/// A file as an agent last saw it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SeenFile {
    /// From the workspace's root.
    pub path: String,
    /// Of its whole content.
    pub hash: u64,
}

/// How a check command went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CheckOutcome {
    /// Whether it exited with 0.
    pub passed: bool,
    /// Its output and exit status, or why it has none.
    pub output: String,
    /// Identifies the files under the stage when it ran. On any others, it has to pass again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_state: Option<String>,
}

impl CheckOutcome {
    /// The outcome of a check that gave none, for this reason.
    pub fn unknown(reason: String) -> Self {
        Self {
            passed: false,
            output: reason,
            parent_state: None,
        }
    }
}

/// Why a run must end early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stop {
    /// The status that it ends with. On the lead, `cancelled` and `out_of_budget` stop the whole tree.
    pub status: Status,
    /// The cause, in a sentence.
    #[serde(flatten, with = "fields::reason")]
    #[cfg_attr(feature = "openapi", schema(value_type = fields::ReasonText))]
    pub reason: Text,
}

/// How the work that led to a rest went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ending {
    /// The lead had the last word.
    #[default]
    Done,
    /// The user stopped it.
    Cancelled,
    /// The lead's last run failed, or the budget is spent.
    Failed {
        /// The cause, and how to go on.
        #[serde(flatten, with = "fields::error")]
        #[cfg_attr(feature = "openapi", schema(value_type = fields::ErrorText))]
        error: Text,
    },
}

fn is_false(flag: &bool) -> bool {
    !flag
}
