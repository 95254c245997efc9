//! Carries out what the delegation tools ask for. Each order is journaled together with its result.

use depute_core::{
    event::{Asker, Event},
    id::AgentId,
    orders::{self, Granted, Ruling},
    state::State,
};

use super::{
    calls::call_ended,
    worker::{Stepped, Worker},
};
use crate::{
    context::roles::DEFAULT_WORKER,
    tools::{Assignee, Order},
};

/// Claude Code's built-in roles, which models and skills ask for, and the nearest of ours.
const ROLES_OF_CLAUDE_CODE: [(&str, &str); 3] = [
    ("general-purpose", DEFAULT_WORKER),
    ("Explore", "explorer"),
    ("Plan", "explorer"),
];

impl Worker<'_> {
    pub(super) async fn carry_out(&self, order: Order, call: usize) -> Stepped {
        let tree = self.tree;
        let budget = &tree.budget;
        let asker = Asker::Call(call);
        match order {
            Order::StartSubAgent { task, assignee } => {
                let worker = self.find_worker(assignee).await;
                tree.decide(|state| {
                    let queued = worker.and_then(|worker| {
                        state.order_subagent(self.id, call, &task, worker, budget)
                    });
                    let refuse = |refusal: depute_text::Text| {
                        (
                            self.id.clone(),
                            call_ended(call, refusal.to_string().into(), true),
                        )
                    };
                    (vec![queued.unwrap_or_else(refuse)], ())
                });
            }
            Order::Delegate {
                goal,
                brief,
                check,
                assignee,
            } => {
                let worker = self.find_worker(assignee).await;
                let _turn = tree.reviewing.lock().await;
                tree.grant(&asker, |state| {
                    if check.is_some() && !state.may_use(self.id, "shell") {
                        return Err(
                            "A check is a command, and you have no shell. Leave it out.".into()
                        );
                    }
                    state.order_delegate(&goal, &brief, check, worker?, budget)
                });
            }
            Order::SetGoal(fields) => {
                let _turn = tree.reviewing.lock().await;
                tree.grant(&asker, |state| state.order_goal(fields, budget));
            }
            Order::Review(review) => {
                let cancels = tree.cancels();
                // A stop that came before the count was taken would not end a check.
                self.unless_stopped(async {}).await?;
                tree.review(review, asker, cancels).await?;
            }
            Order::Steer(steer) => tree.grant(&asker, |state| state.order_steer(&steer, &asker)),
            Order::HandOff { lead } => tree.grant(&asker, |state| {
                state.order_handoff(
                    &tree.project().roles.find(&lead, true)?.name.as_str().into(),
                    budget,
                )
            }),
            Order::SendFile { file, path } => {
                // Each file that is sent adds to the journal, so no two have the same position.
                let position = tree.read(|state| state.position);
                let copy = tree
                    .toolkit
                    .sent_files
                    .keep(&tree.row, position, file, &path)
                    .await;
                tree.grant(&asker, |_| {
                    let answer = format!("Sent {path}.").into();
                    Ok(Granted {
                        answer,
                        facts: vec![(
                            AgentId::lead(),
                            Event::FileSent {
                                path,
                                copy: Some(copy?),
                            },
                        )],
                    })
                });
            }
        }
        Ok(())
    }

    async fn find_worker(&self, Assignee { agent_id, role }: Assignee) -> Ruling<orders::Worker> {
        let Some(earlier) = agent_id.map(|id| AgentId::from(id.trim())) else {
            let project = self.tree.project();
            let name = role.as_deref().map_or(DEFAULT_WORKER, str::trim);
            let role = project.roles.find(name, false).or_else(|unknown| {
                let like = ROLES_OF_CLAUDE_CODE
                    .iter()
                    .find(|(theirs, _)| *theirs == name);
                like.and_then(|(_, ours)| project.roles.find(ours, false).ok())
                    .ok_or(unknown)
            })?;
            let own = self.tree.read(|state| state.agent(self.id).role.clone());
            if let Ok(own) = project.roles.find(&own, self.id.is_lead())
                && !own.may_start(&role.name)
            {
                let allowed = project.roles.workers().map(|role| role.name.as_str());
                let allowed: Vec<_> = allowed.filter(|name| own.may_start(name)).collect();
                return Err(format!(
                    "Your sub-agents may have only these roles: {}.",
                    allowed.join(", ")
                )
                .into());
            }
            return Ok(orders::Worker::New(role.name.as_str().into()));
        };
        if self.tree.read(|state| state.find_agent(&earlier).is_none()) {
            self.tree.recall_shed_work().await;
        }
        // A run that this very reply stopped, by revising its goal, ends first.
        let is_ending = |state: &State| {
            state
                .find_agent(&earlier)
                .is_some_and(|agent| agent.parent.as_ref() == Some(self.id))
                && state
                    .live_run(&earlier)
                    .is_some_and(|run| run.stop.is_some())
        };
        self.tree.after_runs(|state| !is_ending(state)).await;
        Ok(orders::Worker::Earlier(earlier))
    }
}
