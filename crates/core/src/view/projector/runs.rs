//! How entries change agents, their runs and what they have spent.

use super::Projector;
use crate::{
    event::{Assignment, Entry, Event, Origin},
    id::{AgentId, RunId},
    message::Usage,
    run::Status,
    text::headline,
    view::agent::RunView,
};

impl Projector {
    pub(super) fn record_run(&mut self, entry: &Entry) {
        let Entry {
            at,
            agent: id,
            event,
            ..
        } = entry;
        if let Some(usage) = event.usage() {
            self.charge(id, usage);
        }
        if let Some(changed) = entry.outdates_check_of()
            && self.run(changed).is_some_and(|run| run.check.is_some())
            && let Some(run) = self.run_mut(changed)
        {
            run.check = None;
        }
        match event {
            Event::UserSaid { message, .. } => {
                self.agent_mut(id).title = headline(&message.content.text, 200).into();
            }
            Event::RunQueued(work) => self.queue_run(id, work),
            Event::RunStarted { run_id, .. } => self.start_run(id, run_id),
            Event::LeadChosen { role, .. } => self.agent_mut(id).role = role.clone(),
            Event::PrefixChosen { model, .. } => self.agent_mut(id).model = Some(model.clone()),
            Event::Retrying { outage_left_ms, .. } => {
                self.agent_mut(id).is_model_down = outage_left_ms.is_some();
            }
            Event::Replied { reply, usage, .. } => {
                let agent = self.agent_mut(id);
                agent.steps += 1;
                agent.context_tokens = usage.tokens();
                agent.is_model_down = false;
                if let Some(run) = agent.run.as_mut().filter(|_| !reply.text.trim().is_empty()) {
                    run.answer = reply.text.as_str().into();
                }
            }
            Event::CheckEnded { outcome, .. } | Event::RecheckEnded { outcome, .. } => {
                if let Some(run) = self.run_mut(id) {
                    run.check = Some(outcome.clone());
                }
            }
            Event::RecheckStarted { changes, .. } => {
                if let Some(run) = self.run_mut(id) {
                    run.rechecked_at = Some(*at);
                    run.fingerprint.clone_from(&changes.fingerprint);
                }
            }
            Event::RunEnded {
                status,
                error,
                changes,
                ..
            } => {
                if !id.is_lead()
                    && self
                        .run(id)
                        .is_some_and(|run| run.status == Status::Working)
                {
                    self.view.status.working_sub_agents -= 1;
                }
                self.agent_mut(id).is_model_down = false;
                if let Some(run) = self.run_mut(id) {
                    run.status = *status;
                    run.error.clone_from(error);
                    run.ended_at = Some(*at);
                    run.fingerprint.clone_from(&changes.fingerprint);
                }
            }
            _ => {}
        }
    }

    fn charge(&mut self, id: &AgentId, usage: Usage) {
        let spending = &mut self.view.status.spending;
        spending.calls += 1;
        spending.usage += usage;
        let agent = self.agent_mut(id);
        agent.usage += usage;
        if let Some(run) = agent.run.as_mut().filter(|run| run.status.is_live()) {
            run.usage += usage;
        }
    }

    fn queue_run(&mut self, id: &AgentId, work: &Assignment) {
        let mut run = RunView::new(work.run_id.clone(), self.step.now);
        if let Origin::Background { binding, check, .. } = &work.origin {
            run.goal_id = Some(binding.goal_id.clone());
            run.check_command = check.as_deref().map(Into::into);
        }
        let parent_depth = self
            .view
            .agents
            .get(&work.parent)
            .map_or(0, |parent| parent.depth);
        let agent = self.agent_mut(id);
        agent.parent = Some(work.parent.clone());
        agent.depth = parent_depth + 1;
        agent.role = work.role.clone();
        agent.title = work.title.as_str().into();
        agent.latest_call = None;
        agent.run = Some(run);
    }

    fn start_run(&mut self, id: &AgentId, run_id: &RunId) {
        let at = self.step.at;
        let now = self.step.now;
        if id.is_lead() {
            self.agent_mut(id).run = Some(RunView::new(run_id.clone(), now));
        }
        let Some(run) = self.run_mut(id) else { return };
        run.status = Status::Working;
        run.started_at = Some(at);
        if !id.is_lead() {
            let status = &mut self.view.status;
            status.working_sub_agents += 1;
            status.most_sub_agents = status.most_sub_agents.max(status.working_sub_agents);
        }
    }
}
