//! Forgetting finished work, so that a state's size does not follow the length of its journal.

use std::{collections::BTreeSet, mem};

use super::{Lines, State};
use crate::{
    event::{Entry, Event},
    id::AgentId,
    run::Run,
};

impl State {
    /// Forgets the sub-agents that nothing waits for, all but the latest run of the other agents, and the lead's long
    /// outputs. Returns the runs that it no longer has.
    ///
    /// The next steps do not depend on any of that. Only a model that names such an agent or output needs the journal
    /// folded again.
    ///
    /// # Panics
    /// If the session is not at rest.
    pub fn shed(&mut self) -> Vec<Run> {
        assert!(self.is_at_rest(), "only a state at rest sheds");
        let needed = self.agents_in_use();
        self.agents.retain(|id, _| needed.contains(id));
        let mut runs: Vec<_> = mem::take(&mut self.runs).into_iter().map(Some).collect();
        let mut kept: Vec<_> = (self.agents.values())
            .filter_map(|agent| runs[agent.run?].take())
            .collect();
        kept.sort_by_key(|run| run.number);
        for (index, run) in kept.iter().enumerate() {
            self.agent_mut(&run.agent_id).run = Some(index);
        }
        self.runs = kept;
        self.agent_mut(&AgentId::lead()).outputs.clear();
        self.lines = Lines::default();
        self.shed_at = self.position;
        runs.into_iter().flatten().collect()
    }

    /// Whether it has shed nothing.
    pub fn is_whole(&self) -> bool {
        self.shed_at == 0
    }

    /// Whether it has all that the journal's next entry needs. It has not if the entry carries on an agent that it shed.
    pub fn can_apply(&self, entry: &Entry) -> bool {
        let is_new_agent = || {
            matches!(entry.event, Event::RunQueued(_))
                && entry.agent == self.mint("sub", self.agents_ever)
        };
        self.is_whole() || self.agents.contains_key(&entry.agent) || is_new_agent()
    }

    /// The lead, and each of its sub-agents that unfinished business names, with all the agents below that one.
    fn agents_in_use(&self) -> BTreeSet<AgentId> {
        let on_goals = self.goals.iter().flat_map(|goal| &goal.staff);
        let failed_calls = self.lead().failed_calls.iter();
        let resumable = failed_calls.flat_map(|calls| calls.resumable().map(|(_, agent)| agent));
        let merging = self
            .agents
            .iter()
            .filter(|(_, agent)| agent.merge.is_some());
        let unswept = self.spent_stages.iter().map(|(agent, _)| agent);
        let named = on_goals
            .chain(resumable)
            .chain(merging.map(|(id, _)| id))
            .chain(unswept);
        let families: BTreeSet<_> = named.map(|id| self.head_of_family(id)).collect();
        (self.agents.keys())
            .filter(|id| id.is_lead() || families.contains(self.head_of_family(id)))
            .cloned()
            .collect()
    }

    /// The lead's own sub-agent that this agent is, or works below.
    fn head_of_family<'a>(&'a self, id: &'a AgentId) -> &'a AgentId {
        match &self.agent(id).parent {
            Some(parent) if !parent.is_lead() => self.head_of_family(parent),
            _ => id,
        }
    }
}
