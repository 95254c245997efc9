//! How each event changes the state.

use std::{mem, sync::Arc};

use super::{State, format_1};
use crate::{
    agent::{Agent, InboxItem, Sender, Setup, Turn},
    budget::Spent,
    calls::{CallResult, CallState, OpenCalls},
    event::{Ending, Entry, Event, Source, UserMessage, Withdrawal},
    goal::{Goal, Progress},
    history,
    id::{AgentId, GoalId},
    message::{Content, Message, Reply, Usage},
    run::Run,
    text,
};

impl State {
    /// Folds in the journal's next entry.
    pub fn apply(&mut self, entry: &Entry) {
        let &Entry {
            seq,
            at,
            agent: ref id,
            ref event,
        } = entry;
        self.position = seq;
        self.charge(id, event.usage());
        if let Some(changed) = entry.outdates_check_of() {
            self.run_mut(changed).check = None;
        }
        match event {
            Event::UserSaid {
                message,
                postscript,
                cut_mark,
                ..
            } => {
                if let Some(mark) = cut_mark {
                    self.cut_mark = mark.clone();
                }
                self.receive(message, postscript.clone(), seq);
            }
            Event::Posted {
                text,
                source,
                wakes,
                once,
            } => {
                self.agent_mut(id).given_once.extend(once.clone());
                let from = match source {
                    Source::Steering => Sender::Parent,
                    Source::Runtime => Sender::Runtime,
                    Source::Review | Source::Instructions => Sender::Quoting,
                };
                self.agent_mut(id).inbox.push(InboxItem {
                    content: text.clone().into(),
                    from,
                    wakes: *wakes,
                    seq,
                });
            }
            Event::CommandLinesStarted => self.start_command_lines(),
            Event::CommandLinesEnded { outputs } => self.end_command_lines(outputs),
            Event::Delivered { allowance } => {
                let cut_mark = self.cut_mark.clone();
                self.agent_mut(id).deliver(*allowance, &cut_mark);
            }
            Event::ResultShown {
                goal_id,
                text,
                ended,
                awaits_user,
            } => {
                let inbox = &mut self.agent_mut(id).inbox;
                let item = InboxItem {
                    content: text.clone().into(),
                    from: Sender::Runtime,
                    wakes: false,
                    seq: *ended,
                };
                inbox.insert(inbox.partition_point(|earlier| earlier.seq <= *ended), item);
                self.set_progress(goal_id, Progress::Shown(text.clone()));
                if let Some(goal) = self.goal_mut(goal_id) {
                    goal.reminded |= awaits_user;
                }
            }
            Event::RunQueued(assignment) => self.queue_run(id, assignment, seq, at),
            Event::RunStarted { run_id } => self.start_run(id, run_id, at),
            Event::LeadChosen { role, handoff, .. } => self.choose_lead(role, *handoff),
            Event::PrefixDefined { id, prefix } => {
                let bytes = serde_json::to_string(prefix).map_or(0, |json| json.len());
                self.prefixes.insert(id.clone(), (prefix.clone(), bytes));
            }
            Event::PrefixChosen {
                id: prefix_id,
                model,
            } => {
                let (prefix, bytes) = self.prefixes[prefix_id].clone();
                let agent = self.agent_mut(id);
                if agent.setup.is_some() {
                    agent.start_anew();
                }
                agent.setup = Some(Setup {
                    id: prefix_id.clone(),
                    prefix,
                    model: model.clone(),
                    outdated: false,
                    bytes,
                });
            }
            Event::ContextKnown { fingerprint } => self.context = Some(fingerprint.clone()),
            Event::Replied {
                reply,
                usage,
                allowance,
                truncated,
                cached,
                endpoint,
                ..
            } => {
                self.endpoints.extend(endpoint);
                self.run_mut(id).cached = *cached;
                self.take_reply(
                    id,
                    reply,
                    (!cached).then_some(*usage),
                    *allowance,
                    *truncated,
                );
            }
            Event::CallStarted { call, before } => self.set_call(
                id,
                *call,
                CallState::Started {
                    before: before.clone(),
                },
            ),
            Event::CallEnded {
                call,
                content,
                failed,
                seen,
                ..
            } => {
                if let Some(file) = seen {
                    self.agent_mut(id).see(*call, file);
                }
                self.answer_call(
                    id,
                    *call,
                    CallResult {
                        content: content.clone(),
                        failed: *failed,
                        seq,
                        resumable: None,
                    },
                );
            }
            Event::CallsReopened { calls } => self.agent_mut(id).reopen(calls),
            Event::Withdrawn { parts, .. } => self.withdraw(id, parts),
            Event::GoalSet {
                goal_id,
                revision,
                fields,
            } => self.set_goal(goal_id, *revision, fields),
            Event::Reminded { goal_id } => {
                self.agent_mut(id).turn = Turn::Model;
                self.goal_mut(goal_id)
                    .into_iter()
                    .for_each(|goal| goal.reminded = true);
            }
            Event::Recommended { goal_id } => {
                self.goal_mut(goal_id)
                    .into_iter()
                    .for_each(|goal| (goal.reminded, goal.recommended) = (true, true));
            }
            Event::GoalClosed { goal_id, accepted } => self.close_goal(goal_id, *accepted),
            Event::GoalReopened {
                goal_id,
                revision,
                fields,
            } => self.reopen_goal(goal_id, *revision, fields),
            Event::CheckStarted => self.agent_mut(id).turn = Turn::Checking,
            Event::CheckEnded { outcome, retry } => {
                self.agent_mut(id).turn = if *retry { Turn::Model } else { Turn::Checked };
                let run = self.run_mut(id);
                run.check = Some(outcome.clone());
                run.check_retries += u32::from(*retry);
            }
            Event::RecheckStarted { changes } => {
                let run = self.run_mut(id);
                run.changes = changes.clone();
                run.is_being_rechecked = true;
            }
            Event::RecheckEnded { outcome } => {
                let run = self.run_mut(id);
                run.check = Some(outcome.clone());
                run.is_being_rechecked = false;
            }
            Event::Rebased { paths, text } => {
                let agent = self.agent_mut(id);
                agent.conflicts.clear();
                agent.giving_up.extend_from_slice(paths);
                agent.inbox.push(InboxItem {
                    content: text.clone().into(),
                    from: Sender::Quoting,
                    wakes: false,
                    seq,
                });
            }
            Event::FilesChanged { change_id } => self.note_own_change(change_id, at),
            Event::ChangeListed { change_id, changes } => self.list_own_change(change_id, changes),
            Event::MergePlanned(merge) => self.agent_mut(id).merge = Some(merge.clone()),
            Event::MergeEnded { conflicts } => self.end_merge(id, conflicts, at),
            Event::Stopping(stop) => self.stop(id, stop),
            Event::RunEnded {
                status,
                error,
                changes,
                heading,
                ..
            } => self.end_run(*status, error, changes, heading.clone(), entry),
            Event::Compacted {
                dropped, preface, ..
            } => {
                self.agent_mut(id).compact(*dropped, preface);
                self.compaction_asked &= !id.is_lead();
            }
            Event::CompactionAsked => self.compaction_asked = true,
            Event::Resumed => {
                self.spent = Spent::default();
                self.agent_mut(id).is_resumed =
                    self.live_run(id).is_none() && self.ending != Ending::Done;
            }
            Event::Rested { .. } => self.spent_stages.clear(),
            Event::Retrying { .. } | Event::FileSent { .. } | Event::CommandEnded { .. } => {}
        }
    }

    pub(super) fn agent_mut(&mut self, id: &AgentId) -> &mut Agent {
        self.agents
            .get_mut(id)
            .expect("an agent's first event is its assignment")
    }

    pub(super) fn run_mut(&mut self, id: &AgentId) -> &mut Run {
        let index = self.agent(id).run.expect("the event belongs to a run");
        &mut self.runs[index]
    }

    pub(super) fn goal_mut(&mut self, id: &GoalId) -> Option<&mut Goal> {
        self.goals.iter_mut().find(|goal| goal.id == *id)
    }

    fn receive(&mut self, message: &UserMessage, postscript: Option<String>, seq: u64) {
        self.spent = Spent::default();
        self.agent_mut(&AgentId::lead()).is_resumed = false;
        self.opening
            .get_or_insert_with(|| text::head(&message.content.text, 1_000).to_owned());
        let words = match &message.expansion {
            Some(expansion) => {
                self.queue_command_lines(&expansion.command_lines, seq);
                &expansion.text
            }
            None => &*message.content.text,
        };
        let postscript = postscript.unwrap_or_else(|| format_1::postscript(message));
        let content = Content {
            text: format!("{words}{postscript}").into(),
            images: message.content.images.clone(),
        };
        self.agent_mut(&AgentId::lead()).inbox.push(InboxItem {
            content,
            from: Sender::User,
            wakes: true,
            seq,
        });
    }

    /// A withdrawn text also leaves every place from which a compaction would bring it back.
    fn withdraw(&mut self, id: &AgentId, parts: &[Withdrawal]) {
        for Withdrawal { message, .. } in parts.iter().filter(|part| part.image.is_none()) {
            let Some(refused) = history::content(&self.agent(id).history[*message]) else {
                continue;
            };
            let refused = refused.text.clone();
            self.agent_mut(id)
                .instructions
                .retain(|text| *text != refused);
            self.opening
                .take_if(|opening| refused.starts_with(opening.as_str()));
            for work in self.goals.iter_mut().filter_map(|goal| goal.work.as_mut()) {
                if work.progress == Progress::Shown(refused.clone()) {
                    work.progress = Progress::Withheld;
                }
            }
        }
        self.agent_mut(id).withdraw(parts);
    }

    fn choose_lead(&mut self, role: &Arc<str>, handoff: bool) {
        let id = AgentId::lead();
        let lead = self.agent_mut(&id);
        let previous = mem::replace(&mut lead.role, role.clone());
        if previous != *role && lead.setup.is_some() {
            lead.start_anew();
        }
        if handoff {
            self.spent.handoffs += 1;
            self.goals
                .iter_mut()
                .filter(|goal| goal.owner == previous)
                .for_each(|goal| goal.owner = role.clone());
        } else {
            lead.turn = Turn::Opening;
        }
        self.run_mut(&id).role = role.clone();
    }

    fn charge(&mut self, id: &AgentId, usage: Option<Usage>) {
        let Some(usage) = usage else { return };
        self.usage += usage;
        self.spent.calls += 1;
        self.spent.tokens = self.spent.tokens.saturating_add(usage.tokens());
        if self.live_run(id).is_some() {
            self.run_mut(id).usage += usage;
        }
    }

    fn take_reply(
        &mut self,
        id: &AgentId,
        reply: &Arc<Reply>,
        usage: Option<Usage>,
        allowance: usize,
        truncated: bool,
    ) {
        let empty = reply.text.trim().is_empty();
        let run = self.run_mut(id);
        run.steps += 1;
        if !empty {
            run.answer = reply.text.as_str().into();
        }
        let agent = self.agent_mut(id);
        agent.append(Message::Assistant(reply.clone()));
        agent.failed_at = None;
        agent.failed_calls = None;
        agent.measured = usage.map(|usage| (usage.tokens(), agent.history_bytes));
        agent.turn = match reply.calls.is_empty() {
            true => Turn::Answered { empty, truncated },
            false => Turn::Calls(OpenCalls::new(reply.clone(), allowance)),
        };
    }

    pub(super) fn answer_call(&mut self, id: &AgentId, call: usize, result: CallResult) {
        let cut_mark = self.cut_mark.clone();
        self.agent_mut(id).answer(call, result, &cut_mark);
    }

    pub(super) fn set_call(&mut self, id: &AgentId, call: usize, state: CallState) {
        if let Turn::Calls(open) = &mut self.agent_mut(id).turn {
            open.states[call] = state;
        }
    }
}
