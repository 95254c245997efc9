//! Which runs start next.

use crate::{
    event::{Event, Fact},
    goal::{Goal, Progress},
    run::Status,
    state::State,
};

impl State {
    /// The runs that may begin now, when each parent runs `slots` sub-agents at once (0 is no limit).
    pub fn runs_to_start(&self, slots: usize) -> Vec<Fact> {
        let slots = if slots == 0 { usize::MAX } else { slots };
        let queued = self
            .lines
            .due(slots)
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
                    run_id: self.mint("run", self.runs_ever),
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
