//! The owner's loop: it keeps one task for each run under way, until the session is at rest.

use std::{
    any::Any,
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use depute_core::{
    event::{Entry, Event, Stop},
    id::AgentId,
    run::Status,
};
use depute_text::text;
use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::owners::Owners;
use crate::{
    engine::{
        agent,
        journal::stored,
        tree::{Lost, MAX_PAUSE, Tree},
    },
    services::stages,
    support::{clock, threads::blocking},
};

pub(super) type Tasks = JoinSet<Result<(), Lost>>;

impl Tree {
    pub(super) async fn supervise(self: &Arc<Self>, owners: &Owners) -> Result<(), Lost> {
        let mut tasks = Tasks::new();
        let outcome = self.keep_working(&mut tasks, owners).await;
        tasks.shutdown().await;
        if owners.is_closed() {
            let leave = async {
                let _ = self.save().await;
                self.journals.store.leave(&self.lease).await
            };
            let _ = tokio::time::timeout(MAX_PAUSE, leave).await;
        }
        outcome
    }

    async fn keep_working(
        self: &Arc<Self>,
        tasks: &mut Tasks,
        owners: &Owners,
    ) -> Result<(), Lost> {
        self.finish_merges().await?;
        if self.lease.inherited {
            // The crash may have cut a removal short.
            let _ = self.workspaces.remove_stages(&self.row, "discarded-").await;
        }
        // A cancel that waited through the crash must stop these runs before they do anything.
        self.take_commands(tasks).await?;
        let working = self.read(|state| {
            state
                .live_runs()
                .filter(|run| run.status == Status::Working)
                .map(|run| run.agent_id.clone())
                .collect()
        });
        self.spawn(tasks, working);
        let mut profile = self.tenant.watch_profile();
        let mut swept = 0;
        while !owners.is_closed() {
            self.take_commands(tasks).await?;
            let slots = profile.borrow_and_update().slots();
            let started = self.decide(|state| {
                let starts = state.runs_to_start(slots);
                let agents = starts.iter().map(|(agent, _)| agent.clone()).collect();
                (starts, agents)
            });
            self.spawn(tasks, started);
            self.save_and_sweep(&mut swept).await?;
            if tasks.is_empty() && self.read(|state| state.is_at_rest()) {
                if self.rest().await? {
                    break;
                }
                continue;
            }
            tokio::select! {
                biased;
                Some(ended) = tasks.join_next() => ended.unwrap_or(Err(Lost))?,
                () = self.signals.attention.notified() => {}
                _ = profile.changed() => {}
            }
            while let Some(ended) = tasks.try_join_next() {
                ended.unwrap_or(Err(Lost))?;
            }
        }
        Ok(())
    }

    fn spawn(self: &Arc<Self>, tasks: &mut Tasks, agents: Vec<AgentId>) {
        for agent in agents {
            tasks.spawn(contain_panics(self.clone(), agent));
        }
    }

    /// Saves, then removes the stages that the saved journal no longer refers to. The first `swept` are gone already.
    async fn save_and_sweep(self: &Arc<Self>, swept: &mut usize) -> Result<(), Lost> {
        let spent = self.read(|state| state.spent_stages[*swept..].to_vec());
        *swept += spent.len();
        self.save().await?;
        let stage = |(agent, run)| {
            let parent = self.read(|state| state.agent(&agent).parent.clone())?;
            Some(
                self.view(&parent)?
                    .stage(&stages::id(&self.row.id, &run), std::time::UNIX_EPOCH),
            )
        };
        let views: Vec<_> = spent.into_iter().filter_map(stage).collect();
        if !views.is_empty()
            && let Err(error) =
                blocking(move || views.iter().try_for_each(|view| view.discard())).await
        {
            tracing::warn!(session = self.row.id, %error, "a spent stage could not be removed");
        }
        Ok(())
    }

    /// Gives up the session, unless a command has come meanwhile.
    async fn rest(&self) -> Result<bool, Lost> {
        let entry = self.read(|state| Entry {
            seq: state.position + 1,
            at: clock::now(),
            agent: AgentId::lead(),
            event: Event::Rested {
                ending: state.ending.clone(),
                open_goals: state.goals.len(),
            },
        });
        let store = &self.journals.store;
        let entries = [entry];
        if self
            .retry_forever(|| store.release(&self.lease, stored::chunk(&entries), entries[0].at))
            .await
        {
            // This comes first, because a program that waits for the rest may exit as soon as it is told.
            self.note_rest(&entries[0]).await;
            self.journals.hub.publish(&self.row.id, entries);
            return Ok(true);
        }
        if self
            .retry_forever(|| store.pending(&self.row.id))
            .await
            .is_empty()
        {
            return Err(Lost);
        }
        self.signals.commanded.store(true, SeqCst);
        Ok(false)
    }
}

/// A panic fails its own run, through the same loop, and so spares every other.
async fn contain_panics(tree: Arc<Tree>, agent: AgentId) -> Result<(), Lost> {
    match AssertUnwindSafe(agent::work(&tree, &agent))
        .catch_unwind()
        .await
    {
        Ok(outcome) => outcome,
        Err(panic) => {
            let reason = text!("run-panicked", cause = message(&*panic));
            tree.record([(
                agent.clone(),
                Event::Stopping(Stop {
                    status: Status::Failed,
                    reason,
                }),
            )]);
            Box::pin(agent::work(&tree, &agent)).await
        }
    }
}

fn message(panic: &(dyn Any + Send)) -> &str {
    panic
        .downcast_ref::<&str>()
        .copied()
        .or(panic.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no message")
}
