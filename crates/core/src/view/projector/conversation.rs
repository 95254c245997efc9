//! What entries add to transcripts, apart from replies.

use std::sync::Arc;

use depute_text::Text;

use super::{Projector, memory::PlannedMerge};
use crate::{
    event::{Asker, Assignment, Changes, Conflict, Entry, Event, Merge, Origin, Source},
    id::AgentId,
    report,
    run::Status,
    view::item::{ItemKind, Notice, TaskKind},
};

impl Projector {
    pub(super) fn record_conversation(&mut self, entry: &Entry) {
        let Entry {
            seq,
            agent: id,
            event,
            ..
        } = entry;
        match event {
            Event::MergePlanned(merge) => self.plan_merge(id, merge),
            Event::MergeEnded { conflicts, .. } => self.end_merge(id, conflicts),
            _ => {}
        }
        if let Some(kind) = self.item_of(entry) {
            self.add_item(id, kind);
        }
        if let Some(notice) = self.notice_of(entry) {
            if !id.is_lead() {
                self.add_item(
                    id,
                    ItemKind::Notice {
                        notice: notice.clone(),
                    },
                );
            }
            self.add_item(&AgentId::lead(), ItemKind::Notice { notice });
        }
        let status = &mut self.view.status;
        match event {
            Event::UserSaid { .. }
            | Event::RunQueued(_)
            | Event::RunStarted { .. }
            | Event::RecheckStarted { .. } => {
                status.working = true;
            }
            Event::Rested { ending, .. } => {
                status.working = false;
                status.ending = ending.clone();
            }
            Event::FilesChanged { .. } => status.workspace_changed_at = *seq,
            Event::RunEnded { changes, .. } if id.is_lead() => {
                status.workspace_changed_at = *seq;
                self.tell_left_out(id, changes.left_out.clone(), false);
            }
            _ => {}
        }
    }

    fn item_of(
        &mut self,
        Entry {
            agent: id, event, ..
        }: &Entry,
    ) -> Option<ItemKind> {
        Some(match event {
            Event::UserSaid {
                command, message, ..
            } => ItemKind::Message {
                command: command.clone(),
                text: message.content.text.clone(),
                attachments: message.attachments.clone(),
                speaker: message.speaker.clone(),
                reply_to: message.reply_to.clone(),
            },
            Event::RunQueued(work) => task(work),
            Event::Posted { text, source, .. } if !id.is_lead() => ItemKind::Note {
                text: match source {
                    Source::Steering => report::reviewers_words(text).into(),
                    Source::Runtime | Source::Review | Source::Instructions => {
                        report::without_mark(text).into()
                    }
                },
            },
            Event::FileSent { path, copy, .. } => ItemKind::File {
                path: path.clone(),
                download: copy.as_ref().unwrap_or(path).clone(),
            },
            Event::Retrying {
                error,
                delay_ms,
                outage_left_ms: None,
                ..
            } => ItemKind::Retry {
                error: error.clone(),
                delay_ms: *delay_ms,
            },
            Event::LeadChosen {
                role,
                handoff,
                usage,
                ..
            } if *handoff || usage.is_some() => ItemKind::LeadChosen { role: role.clone() },
            Event::Compacted { .. } => ItemKind::Compacted,
            Event::RecheckStarted { .. } => ItemKind::Rechecking,
            Event::CheckEnded { outcome, .. } | Event::RecheckEnded { outcome, .. } => {
                ItemKind::Check {
                    outcome: outcome.clone(),
                }
            }
            Event::RunEnded {
                status,
                error,
                changes,
                ..
            } => self.ended(id, *status, error, changes),
            Event::GoalClosed {
                goal_id, accepted, ..
            } => ItemKind::GoalClosed {
                goal_id: goal_id.clone(),
                accepted: *accepted,
            },
            Event::CommandEnded {
                command,
                text,
                refused,
                ..
            } => ItemKind::Answer {
                command: command.clone(),
                text: text.clone(),
                refused: *refused,
                reversed: self
                    .told
                    .reversal
                    .take_if(|reversal| reversal == command)
                    .is_some(),
            },
            Event::Stopping(stop) if id.is_lead() && stop.status == Status::Cancelled => {
                ItemKind::Cancelled
            }
            Event::Rested {
                ending, open_goals, ..
            } => ItemKind::Rested {
                ending: ending.clone(),
                open_goals: *open_goals,
            },
            _ => return None,
        })
    }

    fn ended(
        &mut self,
        id: &AgentId,
        status: Status,
        error: &Option<Text>,
        changes: &Changes,
    ) -> ItemKind {
        let mut changes = changes.without_patches();
        let was_told = self.told.left_out.extract_if(.., |told| told == id).count() > 0;
        if was_told || id.is_lead() {
            changes.left_out.clear();
        }
        let run = self.run(id);
        let started_at = run.and_then(|run| run.started_at);
        ItemKind::Ended {
            status,
            error: error.clone(),
            ms: started_at.map_or(0, |start| self.step.at.saturating_sub(start)),
            usage: run.map(|run| run.usage).unwrap_or_default(),
            changes: changes.into(),
        }
    }

    fn notice_of(&mut self, entry: &Entry) -> Option<Notice> {
        let Entry { agent, event, .. } = entry;
        let told = &mut self.told;
        if matches!(event, Event::Replied { .. } | Event::RunEnded { .. }) {
            told.outage.take_if(|waiting| waiting == agent);
        }
        match event {
            Event::UserSaid { .. }
            | Event::Resumed
            | Event::CompactionAsked
            | Event::Rested { .. } => told.failure = None,
            Event::Replied { .. } if agent.is_lead() => told.failure = None,
            Event::Retrying {
                error,
                outage_left_ms: Some(left),
                ..
            } if told.outage.is_none() => {
                told.outage = Some(agent.clone());
                return Some(Notice::Outage {
                    error: error.clone(),
                    minutes: left.div_ceil(60_000),
                });
            }
            Event::Withdrawn { error, .. } => {
                return Some(Notice::Withdrawn {
                    agent: agent.clone(),
                    error: error.clone(),
                });
            }
            _ => {}
        }
        let error = entry.failure()?.clone();
        let is_new = told.failure.replace(error.clone()).as_ref() != Some(&error);
        is_new.then_some(Notice::Failed { error })
    }

    fn plan_merge(&mut self, id: &AgentId, merge: &Merge) {
        let planned = PlannedMerge {
            left_out: merge.changes.left_out.clone(),
            asker: merge.asker.clone(),
            is_reversal: merge.undoes.is_some(),
        };
        self.merges.insert(id.clone(), planned);
    }

    fn end_merge(&mut self, id: &AgentId, conflicts: &[Conflict]) {
        let Some(merge) = self.merges.remove(id).filter(|_| conflicts.is_empty()) else {
            return;
        };
        self.view.status.workspace_changed_at = self.view.position;
        match merge.asker {
            Asker::Command(command) if merge.is_reversal => self.told.reversal = Some(command),
            Asker::Command(_) => self.tell_left_out(id, merge.left_out, true),
            Asker::Call(_) => self.tell_left_out(id, merge.left_out, false),
            Asker::Run => {
                if !merge.left_out.is_empty() {
                    self.told.left_out.push(id.clone());
                }
                self.tell_left_out(id, merge.left_out, false);
            }
        }
    }

    fn tell_left_out(&mut self, by: &AgentId, paths: Vec<Conflict>, is_in_answer: bool) {
        if !paths.is_empty() {
            self.add_item(
                &AgentId::lead(),
                ItemKind::LeftOut {
                    by: by.clone(),
                    paths,
                    is_in_answer,
                },
            );
        }
    }
}

fn task(work: &Assignment) -> ItemKind {
    let brief = work.brief().map(Box::new);
    let (how, text) = match work.origin {
        _ if work.resumed => (TaskKind::Resumed, report::without_mark(&work.text).into()),
        Origin::Blocking { .. } => (TaskKind::Blocking, work.text.clone()),
        Origin::Background {
            send_back: true, ..
        } => (
            TaskKind::SentBack,
            report::reviewers_words(&work.text).into(),
        ),
        Origin::Background { .. } if brief.is_some() => (TaskKind::Background, Arc::default()),
        Origin::Background { .. } => (TaskKind::Background, work.text.clone()),
    };
    ItemKind::Task {
        how,
        title: work.title.as_str().into(),
        text,
        brief,
    }
}
