//! Carrying out what people have queued.

use std::sync::{Arc, atomic::Ordering::SeqCst};

use depute_core::{
    agent::InboxItem,
    change::Direction,
    command::{Command, Review},
    event::{Asker, Event, Stop},
    id::AgentId,
    orders::{Granted, Ruling},
    report,
    run::Status,
    state::State,
};
use depute_text::{Text, text};

use super::supervise::Tasks;
use crate::engine::tree::{Lost, Tree};

impl Tree {
    pub(super) async fn take_commands(self: &Arc<Self>, tasks: &mut Tasks) -> Result<(), Lost> {
        if !self.signals.commanded.swap(false, SeqCst) {
            return Ok(());
        }
        // A command leaves the queue when its entry is saved, and must not be read again before.
        self.save().await?;
        for pending in self
            .retry_forever(|| self.journals.store.pending(&self.row.id))
            .await
        {
            if self.accepts.lock().contains_key(&pending.id) {
                continue;
            }
            let asker = Asker::Command(pending.id.clone());
            match serde_json::from_str(&pending.body) {
                Ok(Command::Message(message)) => {
                    self.decide(|state| (vec![report::user_said(state, pending.id, message)], ()));
                }
                Ok(Command::Cancel) => {
                    let is_checking = self.accepts.lock().values().any(|under_way| *under_way);
                    self.grant(&asker, |state| cancel(state, is_checking));
                }
                Ok(Command::Resume) => self.grant(&asker, |state| Ok(state.order_resume())),
                Ok(Command::Compact) => self.grant(&asker, compact),
                Ok(Command::Steer(steer)) => {
                    self.grant(&asker, |state| state.order_steer(&steer, &asker))
                }
                Ok(Command::Review(review)) if self.may_take_long(&review, &asker) => {
                    self.start_accept(tasks, pending.id, review);
                }
                Ok(Command::Review(review)) => self.review(review, asker, self.cancels()).await?,
                Ok(Command::Undo { change }) => {
                    self.reverse(Direction::Undo, change.as_deref(), asker)
                        .await?
                }
                Ok(Command::Redo { change }) => {
                    self.reverse(Direction::Redo, change.as_deref(), asker)
                        .await?
                }
                Err(error) => self.grant(&asker, |_| {
                    Err(text!(
                        "session-unreadable-command",
                        cause = error.to_string()
                    ))
                }),
            }
        }
        Ok(())
    }

    /// Carries out an accept beside the other commands. It stays in the queue until it has its answer.
    fn start_accept(self: &Arc<Self>, tasks: &mut Tasks, command: String, review: Review) {
        self.accepts.lock().insert(command.clone(), true);
        let tree = self.clone();
        let cancels = self.cancels();
        tasks.spawn(async move {
            let outcome = tree
                .review(review, Asker::Command(command.clone()), cancels)
                .await;
            tree.accepts.lock().insert(command, false);
            outcome
        });
    }
}

fn lead_event(event: Option<Event>, answer: Text) -> Granted {
    Granted {
        facts: event
            .map(|event| (AgentId::lead(), event))
            .into_iter()
            .collect(),
        answer,
    }
}

fn cancel(state: &State, is_checking: bool) -> Ruling {
    if state.is_at_rest() && !is_checking {
        return Ok(lead_event(None, text!("session-nothing-under-way")));
    }
    let stop = Stop {
        status: Status::Cancelled,
        reason: text!("run-cancelled"),
    };
    let mut granted = lead_event(Some(Event::Stopping(stop)), text!("session-stopped"));
    let is_news = |item: &InboxItem| !item.content.text.ends_with(report::CANCELLED);
    if !state.is_at_rest() && state.lead().inbox.last().is_none_or(is_news) {
        granted
            .facts
            .push(report::note(&AgentId::lead(), report::CANCELLED, false));
    }
    Ok(granted)
}

fn compact(_: &State) -> Ruling {
    Ok(lead_event(
        Some(Event::CompactionAsked),
        text!("session-compacting"),
    ))
}
