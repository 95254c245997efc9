//! How entries change the tool calls of a reply.

use super::{
    Projector,
    memory::{KnownCall, LatestCalls},
};
use crate::{
    event::{Assignment, Entry, Event, Origin},
    id::AgentId,
    message::Reply,
    run::Status,
    view::{
        call::{Call, CallProgress, CallStatus},
        change::ViewChange,
        item::ItemKind,
    },
};

impl Projector {
    pub(super) fn record_calls(
        &mut self,
        Entry {
            agent: id, event, ..
        }: &Entry,
    ) {
        let running = |sub_agent| CallProgress {
            status: CallStatus::Running,
            sub_agent,
            ..CallProgress::default()
        };
        match event {
            Event::Replied { reply, .. } => self.add_reply(id, reply),
            Event::CallStarted { call, .. } => self.set_progress(id, *call, running(None)),
            // A resume reopens calls by queuing their sub-agents again, so this covers that too.
            Event::RunQueued(Assignment {
                parent,
                origin: Origin::Blocking { call },
                ..
            }) => {
                self.set_progress(parent, *call, running(Some(id.clone())));
            }
            Event::CallEnded {
                call,
                content,
                ms,
                failed,
                ..
            } => {
                let progress = CallProgress {
                    status: if *failed {
                        CallStatus::Failed
                    } else {
                        CallStatus::Completed
                    },
                    sub_agent: None,
                    output: content.text.clone(),
                    error: None,
                    ms: *ms,
                };
                self.set_progress(id, *call, progress);
            }
            Event::RunEnded { status, .. } => {
                if let Some((parent, index, progress)) = self.answer_to_parent(id) {
                    self.set_progress(&parent, index, progress);
                }
                if !status.is_resumable() {
                    self.calls.remove(id);
                }
            }
            _ => {}
        }
    }

    pub(super) fn has_open_calls(&self, id: &AgentId) -> bool {
        self.calls
            .get(id)
            .is_some_and(|latest| latest.calls.iter().any(|call| call.is_open))
    }

    /// The failed sub-agents of an agent's latest reply, which a resume carries on.
    pub(super) fn resumable_sub_agents(&self, id: &AgentId) -> impl Iterator<Item = &AgentId> {
        let calls = self.calls.get(id).into_iter();
        calls
            .flat_map(|latest| &latest.calls)
            .filter_map(|call| call.sub_agent.as_ref())
            .filter(|id| self.run(id).is_some_and(|run| run.status.is_resumable()))
    }

    fn add_reply(&mut self, id: &AgentId, reply: &Reply) {
        let calls: Vec<_> = reply.calls.iter().map(Call::new).collect();
        let known = |call: &Call| KnownCall {
            name: call.name.clone(),
            summary: call.summary().into(),
            is_open: true,
            sub_agent: None,
        };
        let latest = LatestCalls {
            reply: self.view.position,
            calls: calls.iter().map(known).collect(),
        };
        self.calls.insert(id.clone(), latest);
        self.name_latest_call(id);
        self.add_item(
            id,
            ItemKind::Reply {
                text: reply.text.as_str().into(),
                calls,
            },
        );
    }

    /// The end of a blocking run is the result of its parent's call.
    fn answer_to_parent(&self, id: &AgentId) -> Option<(AgentId, usize, CallProgress)> {
        let agent = self.view.agents.get(id)?;
        let parent = agent.parent.clone()?;
        let run = agent.run.as_ref()?;
        let calls = &self.calls.get(&parent)?.calls;
        let index = calls
            .iter()
            .position(|call| call.is_open && call.sub_agent.as_ref() == Some(id))?;
        let progress = CallProgress {
            status: match run.status {
                Status::Completed => CallStatus::Completed,
                _ => CallStatus::Failed,
            },
            sub_agent: Some(id.clone()),
            output: run.answer.clone(),
            error: run.error.clone(),
            ms: self.step.now - run.from,
        };
        Some((parent, index, progress))
    }

    fn set_progress(&mut self, id: &AgentId, index: usize, progress: CallProgress) {
        let Some(latest) = self.calls.get_mut(id) else {
            return;
        };
        let Some(call) = latest.calls.get_mut(index) else {
            return;
        };
        call.is_open = progress.status == CallStatus::Running;
        call.sub_agent.clone_from(&progress.sub_agent);
        let change = ViewChange::Call {
            agent: id.clone(),
            reply: latest.reply,
            index,
            name: call.name.clone(),
            progress,
        };
        self.emit(change);
        self.name_latest_call(id);
    }

    fn name_latest_call(&mut self, id: &AgentId) {
        let current = self.calls[id]
            .calls
            .iter()
            .find(|call| call.is_open && call.sub_agent.is_none());
        if let Some(summary) = current.map(|call| call.summary.clone())
            && self
                .view
                .agents
                .get(id)
                .is_none_or(|agent| agent.latest_call.as_ref() != Some(&summary))
        {
            self.agent_mut(id).latest_call = Some(summary);
        }
    }
}
