//! Derives the view from the journal and from live signals.

mod calls;
mod conversation;
mod goals;
mod memory;
mod runs;
mod time;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use depute_text::Text;
use serde::{Deserialize, Serialize};

use super::{
    agent::{AgentView, RunView, SpanKind},
    change::{ViewChange, ViewUpdate},
    item::{Item, ItemKind},
    session::View,
};
use crate::{
    event::{Entry, Event},
    id::{AgentId, GoalId},
};

/// Something that happens between entries, and is not journaled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signal {
    /// More of the reply that the lead is writing.
    Text {
        /// The new words.
        text: String,
        /// The bytes of this attempt that came before them. With 0, the reply starts over.
        offset: usize,
        /// The position of the journal when the attempt began.
        since: u64,
    },
    /// An agent waits for a model permit.
    Waiting(AgentId),
    /// An agent's request is with the model.
    Asking(AgentId),
    /// The session cannot go on until this is fixed. It keeps trying.
    Trouble(Text),
}

/// Keeps a [`View`] up to date, and says what changed. An entry costs what is new in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Projector {
    view: View,
    keeps_history: bool,
    /// The calls of each agent's latest reply.
    calls: BTreeMap<AgentId, memory::LatestCalls>,
    /// The sub-agents that each agent waits for.
    waits: BTreeMap<AgentId, memory::Wait>,
    told: memory::Told,
    /// Each agent's merge that is planned and has not ended.
    merges: BTreeMap<AgentId, memory::PlannedMerge>,
    #[serde(skip)]
    step: Step,
}

/// The entry or signal that is being taken in, and what it has changed so far.
#[derive(Clone, Debug, Default)]
struct Step {
    at: u64,
    /// The time on the work clock.
    now: u64,
    agents: BTreeSet<AgentId>,
    goals: BTreeSet<GoalId>,
    changes: Vec<ViewChange>,
}

impl Projector {
    /// One whose view has the whole history. The default one says the same changes, but keeps only the present.
    pub fn with_history() -> Self {
        Self {
            keeps_history: true,
            ..Self::default()
        }
    }

    /// The view so far.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// Takes in the journal's next entry.
    pub fn apply(&mut self, entry: &Entry) -> ViewUpdate {
        self.update(entry.at, |this| {
            this.view.position = entry.seq;
            this.view.status.trouble = None;
            if entry.ends_draft() {
                this.clear_draft();
            }
            this.advance_clock(entry);
            this.record_run(entry);
            this.record_calls(entry);
            this.record_time(entry);
            this.record_conversation(entry);
            this.record_goal(entry);
        })
    }

    /// Takes in a signal that came at the time `at`, in milliseconds since 1970.
    pub fn signal(&mut self, signal: &Signal, at: u64) -> ViewUpdate {
        self.update(at, |this| match signal {
            Signal::Text { text, offset, .. } => {
                if *offset == 0 {
                    this.clear_draft();
                }
                this.view.draft += text;
                this.emit(ViewChange::Text { text: text.clone() });
            }
            Signal::Waiting(agent) => this.record_model_call(agent, SpanKind::Permit),
            Signal::Asking(agent) => this.record_model_call(agent, SpanKind::Model),
            Signal::Trouble(error) => this.view.status.trouble = Some(error.clone()),
        })
    }

    /// A copy to carry on from, whose size does not grow with the journal. It has no history, no closed goals, and no
    /// sub-agents but those that are at work, hold a goal or can be resumed.
    pub fn checkpoint(&self) -> Self {
        let View {
            position,
            status,
            agents,
            goals,
            ..
        } = &self.view;
        let goals = retained(goals, |_, goal| goal.state.is_open());
        let at_work = agents.values().filter(|agent| agent.live_run().is_some());
        let mut found: Vec<_> = goals
            .values()
            .filter_map(|goal| goal.agent_id.as_ref())
            .chain(at_work.map(|agent| &agent.id))
            .chain([&self.view.lead().id])
            .collect();
        let mut kept = BTreeSet::new();
        while let Some(id) = found.pop() {
            if kept.insert(id) {
                found.extend(self.resumable_sub_agents(id));
            }
        }
        let agents = retained(agents, |id, _| kept.contains(id));
        Self {
            calls: retained(&self.calls, |id, _| agents.contains_key(id)),
            waits: self.waits.clone(),
            told: self.told.clone(),
            merges: self.merges.clone(),
            view: View {
                position: *position,
                status: status.clone(),
                agents,
                goals,
                ..View::default()
            },
            ..Self::default()
        }
    }

    fn update(&mut self, at: u64, take_in: impl FnOnce(&mut Self)) -> ViewUpdate {
        let before = self.view.status.clone();
        self.step.at = at;
        self.step.now = before.clock.read(at);
        take_in(self);

        let Step {
            agents,
            goals,
            mut changes,
            ..
        } = mem::take(&mut self.step);
        let view = &mut self.view;
        if self.keeps_history {
            changes.iter().for_each(|change| view.history.apply(change));
        }
        changes.extend(agents.iter().map(|id| ViewChange::Agent {
            agent: view.agents[id].clone().into(),
        }));
        changes.extend(goals.iter().map(|id| ViewChange::Goal {
            goal: view.goals[id].clone().into(),
        }));
        if view.status != before {
            changes.push(ViewChange::Status {
                status: view.status.clone(),
            });
        }
        ViewUpdate {
            position: view.position,
            at,
            changes,
        }
    }

    fn emit(&mut self, change: ViewChange) {
        self.step.changes.push(change);
    }

    fn add_item(&mut self, agent: &AgentId, kind: ItemKind) {
        let item = Item {
            seq: self.view.position,
            at: self.step.at,
            kind,
        };
        self.emit(ViewChange::Item {
            agent: agent.clone(),
            item,
        });
    }

    fn clear_draft(&mut self) {
        if !self.view.draft.is_empty() {
            self.view.draft.clear();
            self.emit(ViewChange::TextCleared);
        }
    }

    /// An agent to change. Readers are sent it at the end of the step.
    fn agent_mut(&mut self, id: &AgentId) -> &mut AgentView {
        self.step.agents.insert(id.clone());
        let order = self.view.position;
        self.view
            .agents
            .entry(id.clone())
            .or_insert_with(|| AgentView::new(id.clone(), order))
    }

    fn run(&self, id: &AgentId) -> Option<&RunView> {
        self.view.agents.get(id)?.run.as_ref()
    }

    fn run_mut(&mut self, id: &AgentId) -> Option<&mut RunView> {
        self.agent_mut(id).run.as_mut()
    }
}

impl Entry {
    /// Whether the lead's streamed text ends with this entry, because its reply is whole or its attempt broke off.
    pub fn ends_draft(&self) -> bool {
        self.agent.is_lead()
            && matches!(
                self.event,
                Event::Replied { .. } | Event::Retrying { .. } | Event::RunEnded { .. }
            )
    }
}

fn retained<K: Clone + Ord, V: Clone>(
    map: &BTreeMap<K, V>,
    keeps: impl Fn(&K, &V) -> bool,
) -> BTreeMap<K, V> {
    map.iter()
        .filter(|(key, value)| keeps(key, value))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
