//! The work clock, and the spans that agents spend on it.

use super::Projector;
use crate::{
    event::{Assignment, Entry, Event, Origin, Timing},
    id::AgentId,
    run::Status,
    view::{
        agent::{Doing, Span, SpanKind},
        change::ViewChange,
    },
};

/// A shorter pause is the gap between two runs, and is not worth showing.
const MIN_PAUSE_MS: u64 = 1_000;

impl Projector {
    pub(super) fn advance_clock(
        &mut self,
        Entry {
            at, agent, event, ..
        }: &Entry,
    ) {
        let now = self.step.now;
        let clock = &mut self.view.status.clock;
        let is_new_run = match event {
            Event::RunQueued(_) => true,
            Event::RunStarted { .. } => agent.is_lead(),
            _ => false,
        };
        clock.worked_ms = now;
        if matches!(event, Event::RunEnded { .. }) {
            clock.live_runs = clock.live_runs.saturating_sub(1);
        }
        clock.live_runs += u32::from(is_new_run);
        if is_new_run && clock.live_runs == 1 {
            let offset = at.saturating_sub(now);
            let paused_ms = offset.saturating_sub(clock.offset_ms);
            clock.offset_ms = offset;
            if now > 0 && paused_ms > MIN_PAUSE_MS {
                self.emit(ViewChange::Pause { at: now });
            }
        }
    }

    pub(super) fn record_time(
        &mut self,
        Entry {
            agent: id, event, ..
        }: &Entry,
    ) {
        let now = self.step.now;
        match event {
            Event::RunQueued(Assignment { parent, origin, .. }) => {
                self.begin(id, SpanKind::Slot);
                if matches!(origin, Origin::Blocking { .. }) {
                    self.start_waiting(parent);
                }
            }
            Event::RunStarted { .. } | Event::CheckEnded { .. } => self.finish(id, now),
            Event::CheckStarted => self.begin(id, SpanKind::Check),
            Event::Retrying {
                timing, delay_ms, ..
            } => {
                self.record_attempt(id, timing);
                self.agent_mut(id).doing = Some(Doing {
                    until: Some(now + delay_ms),
                    ..Doing::new(SpanKind::Backoff, now)
                });
            }
            Event::Replied { timing, reply, .. } => {
                self.record_attempt(id, timing);
                if !reply.calls.is_empty() {
                    self.begin(id, SpanKind::Tool);
                }
            }
            Event::CallEnded { ms, .. } => {
                self.add_span(id, SpanKind::Tool, now.saturating_sub(*ms), now);
                if self.doing(id, SpanKind::Tool).is_some() && !self.has_open_calls(id) {
                    self.agent_mut(id).doing = None;
                }
            }
            Event::RunEnded { .. } => self.end_run(id),
            _ => {}
        }
    }

    /// A signal says that a model call waits or has begun. Its exact times come later, with its entry.
    pub(super) fn record_model_call(&mut self, id: &AgentId, kind: SpanKind) {
        // A reader who has caught up from the store may hear of a call after its reply.
        if self.run(id).is_none_or(|run| run.status != Status::Working) || self.has_open_calls(id) {
            return;
        }
        let now = self.step.now;
        self.finish_backoff(id, now);
        let waited_from = self.doing(id, SpanKind::Permit).map(|waiting| waiting.from);
        self.agent_mut(id).doing = Some(Doing {
            waited_from,
            ..Doing::new(kind, now)
        });
    }

    fn record_attempt(&mut self, id: &AgentId, timing: &Timing) {
        let now = self.step.now;
        let asked = now.saturating_sub(timing.model_ms);
        self.finish_backoff(id, asked);
        if timing.queued_ms > 0 {
            self.add_span(
                id,
                SpanKind::Permit,
                asked.saturating_sub(timing.queued_ms),
                asked,
            );
        }
        self.add_span(id, SpanKind::Model, asked, now);
        self.agent_mut(id).doing = None;
    }

    fn start_waiting(&mut self, parent: &AgentId) {
        let wait = self.waits.entry(parent.clone()).or_default();
        wait.started += 1;
        wait.unfinished += 1;
        if wait.started == 1 {
            self.begin(parent, SpanKind::Children);
        }
    }

    fn end_run(&mut self, id: &AgentId) {
        let now = self.step.now;
        self.finish(id, now);
        let Some(run) = self.run(id) else { return };
        let is_blocking = run.goal_id.is_none();
        self.add_span(id, SpanKind::Run, run.from, now);
        if let Some(parent) = self.view.agents[id].parent.clone().filter(|_| is_blocking) {
            self.stop_waiting(&parent, id);
        }
    }

    fn stop_waiting(&mut self, parent: &AgentId, child: &AgentId) {
        let Some(wait) = self.waits.get_mut(parent) else {
            return;
        };
        wait.unfinished -= 1;
        if wait.unfinished == 0 {
            let had_several = wait.started > 1;
            self.agent_mut(child).finished_last = had_several;
            self.waits.remove(parent);
            self.finish(parent, self.step.now);
        }
    }

    fn doing(&self, id: &AgentId, kind: SpanKind) -> Option<Doing> {
        self.view
            .agents
            .get(id)?
            .doing
            .filter(|doing| doing.kind == kind)
    }

    fn begin(&mut self, id: &AgentId, kind: SpanKind) {
        self.agent_mut(id).doing = Some(Doing::new(kind, self.step.now));
    }

    fn finish_backoff(&mut self, id: &AgentId, at: u64) {
        if self.doing(id, SpanKind::Backoff).is_some() {
            self.finish(id, at);
        }
    }

    fn finish(&mut self, id: &AgentId, at: u64) {
        if let Some(Doing {
            kind, from, until, ..
        }) = self.agent_mut(id).doing.take()
        {
            self.add_span(id, kind, from, until.map_or(at, |until| until.min(at)));
        }
    }

    fn add_span(&mut self, id: &AgentId, kind: SpanKind, from: u64, to: u64) {
        let span = Span {
            kind,
            from,
            to: to.max(from),
        };
        self.emit(ViewChange::Span {
            agent: id.clone(),
            span,
        });
    }
}
