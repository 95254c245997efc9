//! The tool calls of one reply, and the order in which they run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    event::CommandLine,
    id::AgentId,
    message::{Content, Reply, ToolCall},
};

/// When a call runs, among the others of its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Together with the reads around it, after the writes listed before it.
    Read,
    /// Alone, in the order listed.
    Write,
    /// With all other sub-agents, after every write.
    SubAgent,
    /// At once: a sub-agent that no write could affect.
    Detached,
}

/// How far one call has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CallState {
    /// Nothing has been done that could not be done again.
    Pending,
    /// Its side effect may have happened. `before` is the hash of the file that it edits.
    Started {
        /// As in [`Event::CallStarted`](crate::event::Event::CallStarted).
        before: Option<String>,
    },
    /// A sub-agent's run will answer it.
    Delegated,
    /// It has its result.
    Ended(CallResult),
}

/// A call's result, before it is cut to size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    /// What the tool said.
    pub content: Content,
    /// Whether it failed.
    pub failed: bool,
    /// The position of the event that holds it, which its handle names.
    pub seq: u64,
    /// The sub-agent that answered it, if a resume can carry that on.
    pub resumable: Option<AgentId>,
}

/// A reply whose calls are not all answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenCalls {
    /// The reply.
    pub reply: Arc<Reply>,
    /// One for each of its calls.
    pub states: Vec<CallState>,
    /// The bytes that their results may take together.
    pub allowance: usize,
    pub(crate) unanswered: usize,
}

/// The command lines of one message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DueCommandLines {
    /// In order.
    pub lines: Vec<CommandLine>,
    /// Whether they may have run already.
    pub is_started: bool,
    /// The position of the message.
    pub(crate) seq: u64,
}

/// Calls to run together, by their place in the reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Batch {
    /// Reads, in parallel.
    Reads(Vec<usize>),
    /// One write.
    Write(usize),
    /// Sub-agents to start.
    SubAgents(Vec<usize>),
}

impl OpenCalls {
    pub(crate) fn new(reply: Arc<Reply>, allowance: usize) -> Self {
        let unanswered = reply.calls.len();
        Self {
            states: vec![CallState::Pending; unanswered],
            reply,
            allowance,
            unanswered,
        }
    }

    /// The calls that the agent itself has yet to answer.
    pub fn undone(&self) -> impl Iterator<Item = usize> {
        let undone =
            |state: &CallState| matches!(state, CallState::Pending | CallState::Started { .. });
        self.states
            .iter()
            .enumerate()
            .filter(move |(_, state)| undone(state))
            .map(|(index, _)| index)
    }

    /// The calls that a resume carries on, each with its sub-agent.
    pub(crate) fn resumable(&self) -> impl Iterator<Item = (usize, &AgentId)> {
        self.states
            .iter()
            .enumerate()
            .filter_map(|(call, state)| match state {
                CallState::Ended(outcome) => Some((call, outcome.resumable.as_ref()?)),
                _ => None,
            })
    }

    /// What runs next, or nothing if only sub-agents are awaited.
    pub fn next_batch(&self, phase_of: impl Fn(&ToolCall) -> Phase) -> Option<Batch> {
        // One that was started is owed word of its outcome, even if its tool has since gone or become a read.
        let phase = |index: usize| match self.states[index] {
            CallState::Started { .. } => Phase::Write,
            _ => phase_of(&self.reply.calls[index]),
        };
        let undone: Vec<_> = self.undone().map(|index| (index, phase(index))).collect();
        let those = |calls: &[(usize, Phase)], wanted| -> Option<Vec<usize>> {
            let found: Vec<_> = calls
                .iter()
                .filter(|(_, phase)| *phase == wanted)
                .map(|(index, _)| *index)
                .collect();
            (!found.is_empty()).then_some(found)
        };
        let write = undone.iter().position(|(_, phase)| *phase == Phase::Write);
        those(&undone, Phase::Detached)
            .map(Batch::SubAgents)
            .or_else(|| {
                those(&undone[..write.unwrap_or(undone.len())], Phase::Read).map(Batch::Reads)
            })
            .or_else(|| write.map(|place| Batch::Write(undone[place].0)))
            .or_else(|| those(&undone, Phase::SubAgent).map(Batch::SubAgents))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batches(names: &str) -> Vec<Batch> {
        let call = |name: char| ToolCall {
            id: String::new(),
            name: name.into(),
            arguments: String::new(),
        };
        let reply = Reply {
            calls: names.chars().map(call).collect(),
            ..Reply::default()
        };
        let mut open = OpenCalls::new(reply.into(), 0);
        let phase = |call: &ToolCall| match call.name.as_str() {
            "r" => Phase::Read,
            "w" => Phase::Write,
            "s" => Phase::SubAgent,
            _ => Phase::Detached,
        };
        std::iter::from_fn(|| {
            let batch = open.next_batch(phase)?;
            match &batch {
                Batch::Write(index) => open.states[*index] = CallState::Delegated,
                Batch::Reads(all) | Batch::SubAgents(all) => {
                    all.iter()
                        .for_each(|index| open.states[*index] = CallState::Delegated);
                }
            }
            Some(batch)
        })
        .collect()
    }

    #[test]
    fn a_started_call_stays_a_write_whatever_has_become_of_its_tool() {
        let call = ToolCall {
            id: String::new(),
            name: "gone".into(),
            arguments: String::new(),
        };
        let mut open = OpenCalls::new(
            Reply {
                calls: vec![call],
                ..Reply::default()
            }
            .into(),
            0,
        );
        open.states[0] = CallState::Started { before: None };
        assert_eq!(open.next_batch(|_| Phase::Read), Some(Batch::Write(0)));
    }

    #[test]
    fn reads_wait_only_for_earlier_writes_and_sub_agents_go_last() {
        use Batch::*;
        let expected = [
            SubAgents(vec![7]),
            Reads(vec![1, 3]),
            Write(4),
            Write(5),
            Reads(vec![6]),
            SubAgents(vec![0, 2]),
        ];
        assert_eq!(batches("srsrwwrd"), expected);
    }
}
