//! The model calls that have begun and are not yet in the journal.

use depute_core::{id::AgentId, view::Signal};

use super::{Tree, call_state::CallState};

/// Counts a call from its start, so that a wide tree cannot overshoot its budget, and tells readers how it goes.
pub(crate) struct CallUnderWay<'a> {
    tree: &'a Tree,
    agent: &'a AgentId,
    /// How many others were under way when it began.
    pub others: u64,
}

impl Tree {
    pub fn begin_call<'a>(&'a self, agent: &'a AgentId) -> CallUnderWay<'a> {
        let mut calls = self.calls_under_way.lock();
        calls.insert(agent.clone(), CallState::Idle);
        CallUnderWay {
            tree: self,
            agent,
            others: calls.len() as u64 - 1,
        }
    }

    /// Where each call stands and the lead's text so far, for a reader who was not there to be told.
    pub fn signals_so_far(&self) -> Vec<Signal> {
        let mut signals = Vec::new();
        for (agent, state) in self.calls_under_way.lock().iter() {
            match state {
                CallState::Idle => {}
                CallState::Queued => signals.push(Signal::Waiting(agent.clone())),
                CallState::Asking { since, text } => {
                    signals.push(Signal::Asking(agent.clone()));
                    signals.extend((!text.is_empty()).then(|| Signal::Text {
                        text: text.clone(),
                        offset: 0,
                        since: *since,
                    }));
                }
            }
        }
        signals
    }
}

impl CallUnderWay<'_> {
    /// It waits for a permit.
    pub fn queue(&self) {
        self.set(CallState::Queued);
        self.tree.signal(|| Signal::Waiting(self.agent.clone()));
    }

    /// An attempt is with the model. `since` is the position of the journal, if the reply is streamed.
    pub fn start(&self, since: u64) {
        let text = String::new();
        self.set(CallState::Asking { since, text });
        self.tree.signal(|| Signal::Asking(self.agent.clone()));
    }

    /// The model has written more of a reply that is streamed.
    pub fn write(&self, words: &str) {
        let mut calls = self.tree.calls_under_way.lock();
        let Some(CallState::Asking { since, text }) = calls.get_mut(self.agent) else {
            return;
        };
        self.tree.signal(|| Signal::Text {
            text: words.to_owned(),
            offset: text.len(),
            since: *since,
        });
        *text += words;
    }

    /// The attempt has failed, and the next is yet to be queued.
    pub fn back_off(&self) {
        self.set(CallState::Idle);
    }

    fn set(&self, state: CallState) {
        let mut calls = self.tree.calls_under_way.lock();
        calls.insert(self.agent.clone(), state);
    }
}

impl Drop for CallUnderWay<'_> {
    fn drop(&mut self) {
        self.tree.calls_under_way.lock().remove(self.agent);
    }
}
