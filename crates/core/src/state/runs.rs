//! How runs are queued, started, stopped and ended.

use std::sync::Arc;

use depute_text::{Text, text};

use super::{State, format_1};
use crate::{
    agent::{Agent, InboxItem, Sender, Stage, Turn},
    calls::{CallResult, CallState},
    event::{Assignment, Changes, Ending, Entry, Origin, Stop},
    goal::{Goal, Progress, Work},
    id::{AgentId, RunId},
    run::{Run, Status},
};

impl State {
    pub(super) fn queue_run(&mut self, id: &AgentId, assignment: &Assignment, seq: u64, at: u64) {
        let Assignment {
            run_id,
            parent,
            role,
            title,
            text,
            origin,
            resumed,
        } = assignment;
        let by_parent = self.live_run(parent).is_some();
        let depth = self.agent(parent).depth + 1;
        let ceiling = self.agent(parent).setup.as_ref().map(|s| s.prefix.clone());
        if !self.agents.contains_key(id) {
            self.agents_ever += 1;
            // The list serves to remove nested stages, and the lead has no stage.
            if !parent.is_lead() {
                self.agent_mut(parent).children.push(id.clone());
            }
        }
        let agent = self
            .agents
            .entry(id.clone())
            .or_insert_with(|| Agent::new(Some(parent.clone()), depth, role.clone()));
        if by_parent && !resumed {
            agent.ceiling = ceiling;
        }
        agent.is_resumed = *resumed;
        if matches!(
            origin,
            Origin::Background {
                send_back: false,
                ..
            }
        ) && !resumed
        {
            // A new brief replaces one that the agent never got to read.
            agent.inbox.clear();
            agent.given_once.clear();
            agent.instructions.clear();
        }
        let from = if *resumed {
            Sender::Runtime
        } else {
            Sender::Parent
        };
        agent.inbox.push(InboxItem {
            content: text.clone().into(),
            from,
            wakes: false,
            seq,
        });
        agent.stage.get_or_insert_with(|| Stage {
            run_id: run_id.clone(),
            opened_at: at,
        });
        agent.turn = Turn::Opening;

        let parent_session = self.session_of(parent);
        let parent_run = self.latest_run(parent).map(|run| run.run_id.clone());
        let run = self.add_run(id, run_id, at);
        run.parent_session_id = Some(parent_session);
        run.parent_run_id = parent_run;
        run.title = title.clone();
        run.origin = Some(origin.clone());
        match origin {
            Origin::Blocking { call } => {
                self.set_call(parent, *call, CallState::Delegated);
            }
            Origin::Background {
                binding, send_back, ..
            } => {
                run.progress_binding = Some(binding.clone());
                if let Some(goal) = self.goal_mut(&binding.goal_id) {
                    goal.work = Some(Work {
                        agent: id.clone(),
                        progress: Progress::Working,
                    });
                    goal.staff.insert(id.clone());
                    goal.send_backs += u32::from(*send_back);
                    goal.reminded = false;
                    goal.recommended = false;
                }
            }
        }
        self.spent.subagents += 1;
        self.lines.join(parent, origin, id);
    }

    pub(super) fn start_run(&mut self, id: &AgentId, run_id: &RunId, at: u64) {
        if id.is_lead() {
            self.add_run(id, run_id, at);
            self.agent_mut(id).turn = Turn::Routing;
            self.ending = Ending::Done;
        }
        let run = self.run_mut(id);
        run.status = Status::Working;
        run.started_at = Some(at);
        if let (Some(origin), Some(parent)) = (run.origin.clone(), &self.agents[id].parent) {
            self.lines.start(parent, &origin, id);
        }
    }

    pub(super) fn stop(&mut self, id: &AgentId, stop: &Stop) {
        let whole_tree = id.is_lead() && stop.status.stops_tree();
        if whole_tree {
            self.stop_inbox_from_waking_lead();
            self.ending = match stop.status {
                Status::Cancelled => Ending::Cancelled,
                _ => Ending::Failed {
                    error: stop.reason.clone(),
                },
            };
        }
        if id.is_lead() && stop.status == Status::Cancelled {
            self.forget_requests();
        }
        let waits_for = |agent: &AgentId| {
            let blocked = |agent: &AgentId| {
                self.live_run(agent)?
                    .blocked_call()
                    .and(self.agent(agent).parent.clone())
            };
            std::iter::successors(Some(agent.clone()), blocked).any(|waiting| waiting == *id)
        };
        for agent in self
            .live
            .iter()
            .filter(|agent| whole_tree || waits_for(agent))
            .cloned()
            .collect::<Vec<_>>()
        {
            let status = if agent == *id || stop.status != Status::Failed {
                stop.status
            } else {
                Status::Cancelled
            };
            let standing = self.run_mut(&agent).stop.get_or_insert_with(|| Stop {
                status,
                reason: stop.reason.clone(),
            });
            if whole_tree && standing.status == Status::Failed {
                // Left to end as a failure, it would wake the lead of a stopped tree.
                *standing = Stop {
                    status,
                    reason: text!(
                        "run-stopped-after-failure",
                        reason = stop.reason,
                        cause = standing.reason
                    ),
                };
            }
            self.lines.mark_stopped(&agent);
        }
    }

    pub(super) fn end_run(
        &mut self,
        status: Status,
        error: &Option<Text>,
        changes: &Changes,
        heading: Option<String>,
        entry: &Entry,
    ) {
        let id = &entry.agent;
        self.live.remove(id);
        let agent = self.agent_mut(id);
        agent.repetition = Default::default();
        if status == Status::Failed && agent.turn == Turn::Model {
            agent.failed_at.get_or_insert(agent.history.len());
        }
        let run = self.run_mut(id);
        run.ended = entry.seq;
        run.status = status;
        run.error = error.clone();
        run.changes = changes.clone();
        run.ended_at = Some(entry.at);
        let (Some(origin), Some(parent)) = (run.origin.clone(), self.agents[id].parent.clone())
        else {
            self.close_own_changes(changes);
            return self.end_lead_run(status, error);
        };
        self.lines.leave(&parent, &origin);
        match origin {
            Origin::Blocking { call } => {
                let run = self.latest_run(id).expect("the run has just ended");
                let heading =
                    heading.unwrap_or_else(|| format_1::heading(run, &self.agent(id).conflicts));
                let content = (heading + &run.answer).into();
                let resumable = status.is_resumable().then(|| id.clone());
                let outcome = CallResult {
                    content,
                    failed: status != Status::Completed,
                    seq: entry.seq,
                    resumable,
                };
                self.answer_call(&parent, call, outcome);
                if status == Status::Completed {
                    self.spend_stage(id, true);
                }
            }
            Origin::Background { binding, .. } => match self.goal_mut(&binding.goal_id) {
                Some(Goal {
                    work: Some(work),
                    reminded,
                    ..
                }) if work.agent == *id => {
                    // Work that the user or the budget stopped neither wakes the lead nor is it nagged about.
                    *reminded = status.stops_tree();
                    work.progress = Progress::Waiting {
                        wakes: !status.stops_tree(),
                    };
                }
                Some(_) => {}
                None => self.spend_stage(id, false),
            },
        }
    }

    fn session_of(&self, id: &AgentId) -> Arc<str> {
        if id.is_lead() {
            self.name.clone()
        } else {
            id.as_str().into()
        }
    }

    fn add_run(&mut self, id: &AgentId, run_id: &RunId, at: u64) -> &mut Run {
        let mut run = Run::new(
            run_id.clone(),
            id.clone(),
            self.session_of(id),
            self.agent(id).role.clone(),
            at,
        );
        run.number = self.runs_ever;
        self.runs_ever += 1;
        run.previous_run_id = self.latest_run(id).map(|previous| previous.run_id.clone());
        self.agent_mut(id).run = Some(self.runs.len());
        self.agent_mut(id).began_at.get_or_insert(at);
        self.live.insert(id.clone());
        self.runs.push_mut(run)
    }

    /// What waits for the lead stays in its inbox, but no longer starts a run.
    fn stop_inbox_from_waking_lead(&mut self) {
        self.compaction_asked = false;
        self.agent_mut(&AgentId::lead())
            .inbox
            .iter_mut()
            .for_each(|item| item.wakes = false);
        for work in self.goals.iter_mut().filter_map(|goal| goal.work.as_mut()) {
            if let Progress::Waiting { wakes } = &mut work.progress {
                *wakes = false;
            }
        }
    }

    /// What the user cancelled stays in the history, but no compaction keeps it as something to work on.
    fn forget_requests(&mut self) {
        self.command_lines.clear();
        self.opening.take_if(|_| !self.has_answered_user);
        let lead = self.agent_mut(&AgentId::lead());
        lead.instructions.clear();
        lead.failed_calls = None;
        for item in lead
            .inbox
            .iter_mut()
            .filter(|item| item.from == Sender::User)
        {
            item.from = Sender::Cancelled;
        }
    }

    fn end_lead_run(&mut self, status: Status, error: &Option<Text>) {
        self.has_answered_user |= status == Status::Completed && self.goals.is_empty();
        if status == Status::Completed || status.stops_tree() {
            return;
        }
        let was_compacting = std::mem::take(&mut self.compaction_asked);
        self.ending = Ending::Failed {
            error: error.clone().unwrap_or_else(|| status.label()),
        };
        // What could not even be opened would fail the next run too, for ever.
        if matches!(self.lead().turn, Turn::Routing | Turn::Opening) && !was_compacting {
            self.stop_inbox_from_waking_lead();
        }
    }
}
