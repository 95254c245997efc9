//! What a front end that follows the journal tells people of merges that it did not ask for.

use std::collections::HashMap;

use depute_core::{
    event::{Asker, Conflict, Entry, Event, Origin},
    id::{AgentId, GoalId},
    settings::Language,
};
use depute_text::{Text, text};

use super::Section;

/// Follows a session's merges, and the checks that are run again before them.
#[derive(Default)]
pub struct Merges {
    /// What each agent's planned merge leaves out.
    planned: HashMap<AgentId, Vec<Conflict>>,
    /// The sub-agent that was last given each open goal.
    workers: HashMap<GoalId, AgentId>,
    recheck: Option<(AgentId, u64)>,
}

/// Changes that did not land with the rest.
pub struct LeftOut {
    heading: Text,
    paths: Vec<Conflict>,
}

impl LeftOut {
    /// What to tell the user.
    pub fn section(&self, language: Language) -> Section {
        Section::with_reasons(self.heading.translate(language), &self.paths, language)
    }
}

impl Merges {
    /// Takes in an entry. Returns what an agent's merge or the lead's turn has just left out.
    pub fn take(&mut self, entry: &Entry) -> Option<LeftOut> {
        self.follow_recheck(entry);
        let Entry { agent, event, .. } = entry;
        match event {
            // A person who asks for a merge reads this in the answer.
            Event::MergePlanned(merge) if !matches!(merge.asker, Asker::Command(_)) => {
                self.planned
                    .insert(agent.clone(), merge.changes.left_out.clone());
                None
            }
            Event::MergeEnded { conflicts } => {
                let paths = self
                    .planned
                    .remove(agent)
                    .filter(|_| conflicts.is_empty())?;
                let heading = text!("change-heading-merged-without");
                (!paths.is_empty()).then_some(LeftOut { heading, paths })
            }
            Event::RunEnded { changes, .. } if agent.is_lead() && !changes.left_out.is_empty() => {
                let heading = text!("change-heading-lead-left-out");
                Some(LeftOut {
                    heading,
                    paths: changes.left_out.clone(),
                })
            }
            _ => None,
        }
    }

    /// Whose finished work is being checked again, and since when. Such checks take turns.
    pub fn recheck(&self) -> Option<(&AgentId, u64)> {
        self.recheck.as_ref().map(|(agent, since)| (agent, *since))
    }

    /// A check that is stopped, or whose work no longer stands, has no `recheck_ended`.
    fn follow_recheck(
        &mut self,
        Entry {
            at, agent, event, ..
        }: &Entry,
    ) {
        match event {
            Event::RecheckStarted { .. } => self.recheck = Some((agent.clone(), *at)),
            Event::RecheckEnded { .. } | Event::Rested { .. } => self.recheck = None,
            Event::Stopping(stop) if agent.is_lead() && stop.status.stops_tree() => {
                self.recheck = None
            }
            Event::GoalSet { goal_id, .. } | Event::GoalClosed { goal_id, .. } => {
                let worker = self.workers.remove(goal_id);
                self.recheck
                    .take_if(|(checked, _)| Some(&*checked) == worker.as_ref());
            }
            Event::RunQueued(work) => {
                self.recheck.take_if(|(checked, _)| checked == agent);
                if let Origin::Background { binding, .. } = &work.origin {
                    self.workers.insert(binding.goal_id.clone(), agent.clone());
                }
            }
            _ => {}
        }
    }
}
