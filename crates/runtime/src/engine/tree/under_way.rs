//! The model calls that have begun and are not yet in the journal.

use depute_core::id::AgentId;

use super::Tree;
use crate::Update;

/// Counts a call from its start, so that a wide tree cannot overshoot its budget.
pub(crate) struct CallUnderWay<'a> {
    tree: &'a Tree,
    agent: &'a AgentId,
    /// How many others were under way when it began.
    pub others: u64,
}

impl Tree {
    pub fn begin_call<'a>(&'a self, agent: &'a AgentId) -> CallUnderWay<'a> {
        let mut calls = self.calls_under_way.lock();
        calls.insert(agent.clone(), None);
        CallUnderWay {
            tree: self,
            agent,
            others: calls.len() as u64 - 1,
        }
    }

    /// Where each call stands, for a reader who was not there to be told.
    pub fn standing_of_calls(&self) -> Vec<Update> {
        self.calls_under_way
            .lock()
            .values()
            .flatten()
            .cloned()
            .collect()
    }
}

impl CallUnderWay<'_> {
    /// Tells the readers of now and of later where it stands. A backoff needs no update, as it is journaled.
    pub fn stands(&self, standing: Option<Update>) {
        self.tree
            .calls_under_way
            .lock()
            .insert(self.agent.clone(), standing.clone());
        standing
            .into_iter()
            .for_each(|update| self.tree.tell(update));
    }
}

impl Drop for CallUnderWay<'_> {
    fn drop(&mut self) {
        self.tree.calls_under_way.lock().remove(self.agent);
    }
}
