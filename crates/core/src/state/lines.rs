//! The queues in which sub-agents wait for a slot.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::{event::Origin, id::AgentId};

/// Sub-agents in line for their parents' slots. Blocking and background ones stand in separate lines.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Lines {
    lines: BTreeMap<(AgentId, bool), Line>,
    /// Queued runs that were stopped. They need no slot to end.
    stopped: BTreeSet<AgentId>,
}

#[derive(Debug, Default, PartialEq)]
struct Line {
    queued: VecDeque<AgentId>,
    working: usize,
}

fn key(parent: &AgentId, origin: &Origin) -> (AgentId, bool) {
    (parent.clone(), matches!(origin, Origin::Blocking { .. }))
}

impl Lines {
    /// The agents that may leave their lines now, when each parent runs `slots` of them at once.
    pub(crate) fn due(&self, slots: usize) -> impl Iterator<Item = &AgentId> {
        let next_in_line = self.lines.values().flat_map(move |line| {
            line.queued
                .iter()
                .filter(|agent| !self.stopped.contains(agent))
                .take(slots.saturating_sub(line.working))
        });
        next_in_line.chain(&self.stopped)
    }

    pub(crate) fn join(&mut self, parent: &AgentId, origin: &Origin, agent: &AgentId) {
        self.stopped.remove(agent);
        self.lines
            .entry(key(parent, origin))
            .or_default()
            .queued
            .push_back(agent.clone());
    }

    pub(crate) fn mark_stopped(&mut self, agent: &AgentId) {
        self.stopped.insert(agent.clone());
    }

    pub(crate) fn start(&mut self, parent: &AgentId, origin: &Origin, agent: &AgentId) {
        let line = self.lines.entry(key(parent, origin)).or_default();
        if let Some(place) = line.queued.iter().position(|queued| queued == agent) {
            line.queued.remove(place);
        }
        line.working += 1;
    }

    pub(crate) fn leave(&mut self, parent: &AgentId, origin: &Origin) {
        let key = key(parent, origin);
        let Some(line) = self.lines.get_mut(&key) else {
            return;
        };
        line.working -= 1;
        if line.working == 0 && line.queued.is_empty() {
            self.lines.remove(&key);
        }
        if self.lines.is_empty() {
            self.stopped.clear();
        }
    }
}
