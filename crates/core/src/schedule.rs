//! Which runs start next.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::{
    event::{Event, Fact, Origin},
    goal::{Goal, Progress},
    id::AgentId,
    run::Status,
    state::State,
};

/// Sub-agents in line for their parents' slots. Blocking and background ones stand in separate lines.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    lines: BTreeMap<(AgentId, bool), Line>,
    /// Queued runs that were stopped. They need no slot to end.
    stopped: BTreeSet<AgentId>,
}

#[derive(Debug, Default)]
struct Line {
    queued: VecDeque<AgentId>,
    working: usize,
}

fn key(parent: &AgentId, origin: &Origin) -> (AgentId, bool) {
    (parent.clone(), matches!(origin, Origin::Blocking { .. }))
}

impl Lines {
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

impl State {
    /// The runs that may begin now, when each parent runs `slots` sub-agents at once (0 is no limit).
    pub fn runs_to_start(&self, slots: usize) -> Vec<Fact> {
        let slots = if slots == 0 { usize::MAX } else { slots };
        let Lines { lines, stopped } = &self.lines;
        let next_in_line = lines.values().flat_map(|line| {
            line.queued
                .iter()
                .filter(|agent| !stopped.contains(agent))
                .take(slots.saturating_sub(line.working))
        });
        let queued = next_in_line
            .chain(stopped)
            .filter_map(|agent| self.live_run(agent));
        let mut starts: Vec<Fact> = queued
            .filter(|run| run.status == Status::Queued)
            .map(|run| {
                (
                    run.agent_id.clone(),
                    Event::RunStarted {
                        run_id: run.run_id.clone(),
                    },
                )
            })
            .collect();
        if self.live_run(&self.lead).is_none() && (self.wakes_lead() || self.compaction_asked) {
            starts.push((
                self.lead.clone(),
                Event::RunStarted {
                    run_id: self.mint("run", self.runs.len()),
                },
            ));
        }
        starts
    }

    /// Whether no run is under way and none is due.
    pub fn is_at_rest(&self) -> bool {
        self.live.is_empty() && !self.wakes_lead() && !self.compaction_asked
    }

    /// The goals whose results are due to start a run.
    pub fn waking_results(&self) -> impl Iterator<Item = &Goal> {
        self.goals
            .iter()
            .filter(|goal| goal.progress() == Some(&Progress::Waiting { wakes: true }))
    }

    pub(crate) fn wakes_lead(&self) -> bool {
        self.lead().inbox.iter().any(|item| item.wakes) || self.waking_results().next().is_some()
    }
}
