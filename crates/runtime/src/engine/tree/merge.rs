//! Merges, and their undoing. A merge is planned, journaled, and only then rolled forward.

use std::sync::Arc;

use depute_core::{
    change::Direction,
    command::Verdict,
    event::{Asker, Changes, Conflict, Event, Merge},
    id::{AgentId, GoalId},
    listing::{self, Listing},
    orders::{Granted, Ruling},
    report,
    state::State,
};
use depute_text::{Text, text};
use depute_workspace::{Applied, MergeLock, Plan, Planned, Workspace};

use super::{Lost, Tree, answered};
use crate::{Error, services::stages, support::threads::blocking};

/// How often a merge is made anew because someone saved one of its files while it landed.
const ATTEMPTS: usize = 5;

/// What a merge is for.
pub(super) struct Purpose {
    pub agent: AgentId,
    pub asker: Asker,
    pub goal_id: Option<GoalId>,
    pub undoes: Option<String>,
}

/// What must still be true of a stage for it to be merged.
#[derive(Default)]
pub(super) struct Expected {
    /// Of the diff that its reviewer saw.
    pub fingerprint: Option<String>,
    /// Of the files that its check passed on.
    pub parent_state: Option<String>,
}

pub(super) enum Attempt {
    /// The journal says how it went, and the asker has their answer.
    Ended,
    /// Nothing was done, for this reason, and the asker has yet to be told.
    Refused(Text),
    /// Nothing was done, because the check did not see today's files.
    Stale,
}

/// A plan and what it changes, or nothing if the check is stale.
type Planning = depute_workspace::Result<Option<(Planned, Changes)>>;

impl Tree {
    /// Merges a blocking sub-agent's stage into its parent's files. The journal says how it went.
    pub async fn merge_run(&self, agent: &AgentId) -> Result<Ruling<()>, Lost> {
        let purpose = Purpose {
            agent: agent.clone(),
            asker: Asker::Run,
            goal_id: None,
            undoes: None,
        };
        Ok(
            match self.merge_stage(&purpose, Expected::default()).await? {
                Attempt::Refused(reason) => Err(reason),
                Attempt::Ended | Attempt::Stale => Ok(()),
            },
        )
    }

    /// Undoes or redoes a change, or else the latest, and answers the person who asked.
    pub async fn reverse(
        &self,
        direction: Direction,
        id: Option<&str>,
        asker: Asker,
    ) -> Result<(), Lost> {
        let _turn = self.reviewing.lock().await;
        let attempt = match self.read(|state| state.reversible(direction, id).cloned()) {
            Err(refusal) => Attempt::Refused(refusal),
            Ok(change) => {
                let undoes = Some(change.change_id);
                let purpose = Purpose {
                    agent: AgentId::lead(),
                    asker: asker.clone(),
                    goal_id: None,
                    undoes,
                };
                let plan = move |workspace: &Workspace, lock: &MergeLock| {
                    let planned = workspace.plan_undo(lock, &change.record)?;
                    let diff = if let Planned::Ready(plan) = &planned {
                        workspace.diff_of(plan.id())?
                    } else {
                        None
                    };
                    Ok(Some((
                        planned,
                        stages::to_changes(diff.unwrap_or_default(), 0),
                    )))
                };
                self.merge(&purpose, plan).await?
            }
        };
        if let Attempt::Refused(refusal) = attempt {
            self.grant(&asker, |_| Err(refusal));
        }
        Ok(())
    }

    pub(super) async fn merge_stage(
        &self,
        purpose: &Purpose,
        expected: Expected,
    ) -> Result<Attempt, Lost> {
        let view = match self.stage_of(&purpose.agent) {
            Ok(view) => view,
            Err(cause) => return Ok(Attempt::Refused(cause)),
        };
        let plan = move |_: &Workspace, lock: &MergeLock| {
            if let Some(checked) = &expected.parent_state
                && *checked != view.parent_state()?
            {
                return Ok(None);
            }
            Ok(Some((
                view.plan_merge(lock, expected.fingerprint.as_deref())?,
                stages::changes(&view, 0)?,
            )))
        };
        self.merge(purpose, plan).await
    }

    async fn merge<P>(&self, purpose: &Purpose, plan: P) -> Result<Attempt, Lost>
    where
        P: Fn(&Workspace, &MergeLock) -> Planning + Send + Sync + 'static,
    {
        let opened = match &self.opened {
            Ok(opened) => opened,
            Err(cause) => return Ok(Attempt::Refused(cause.clone())),
        };
        let _turn = opened.merge_turn.lock().await;
        let caller = if purpose.asker == Asker::Run {
            purpose.agent.clone()
        } else {
            AgentId::lead()
        };
        let is_stopping = self.read(|state| {
            state
                .live_run(&caller)
                .is_some_and(|run| run.stop.is_some())
        });
        if is_stopping && !matches!(purpose.asker, Asker::Command(_)) {
            // It was stopped while it waited its turn, and its next step says so.
            return Ok(Attempt::Ended);
        }
        let plan = Arc::new(plan);
        let mut attempts = 1..ATTEMPTS;
        loop {
            let workspace = opened.workspace.clone();
            let plan = plan.clone();
            let planned = blocking(move || {
                workspace
                    .lock_merges()
                    .and_then(|lock| Ok((plan(&workspace, &lock)?, lock)))
            })
            .await;
            let (plan, changes, lock) = match planned {
                Ok((Some((Planned::Ready(plan), changes)), lock)) => (plan, changes, lock),
                Ok((Some((obstacle, _)), _)) => return Ok(self.refuse_merge(purpose, obstacle)),
                Ok((None, _)) => return Ok(Attempt::Stale),
                Err(error) => return Ok(not_merged(&error)),
            };
            let merge = Merge {
                id: plan.id().to_string(),
                plan: serde_json::json!(plan),
                changes,
                asker: purpose.asker.clone(),
                goal_id: purpose.goal_id.clone(),
                undoes: purpose.undoes.clone(),
            };
            self.record([(purpose.agent.clone(), Event::MergePlanned(merge.clone()))]);
            self.save().await?;
            match self.roll_forward(&opened.workspace, lock, &merge).await {
                Applied::Conflict(found)
                    if found.iter().all(|one| one.is_passing()) && attempts.next().is_some() => {}
                applied => return Ok(self.end_merge(purpose, applied, &merge.changes)),
            }
        }
    }

    /// Deals with what stops a merge before it has begun.
    pub(super) fn refuse_merge(&self, purpose: &Purpose, obstacle: Planned) -> Attempt {
        match obstacle {
            Planned::Conflict(found) => {
                self.end_merge(purpose, Applied::Conflict(found), &Changes::default())
            }
            Planned::OtherBranch { from, to } => {
                Attempt::Refused(other_branch(&from, &to, purpose))
            }
            Planned::Changed | Planned::Ready(_) => Attempt::Refused(text!("change-not-as-shown")),
        }
    }

    /// Ends the merges that a crash interrupted.
    pub async fn finish_merges(&self) -> Result<(), Lost> {
        let unfinished: Vec<_> = self.read(|state| {
            state
                .agents()
                .filter_map(|(id, agent)| Some((id.clone(), agent.merge.clone()?)))
                .collect()
        });
        for (agent, merge) in unfinished {
            let opened = self
                .retry_forever(|| async { self.workspaces.open(&self.row.folder) })
                .await;
            let _turn = opened.merge_turn.lock().await;
            let lock = self.retry_forever(|| {
                let workspace = opened.workspace.clone();
                blocking(move || workspace.lock_merges())
            });
            let applied = self
                .roll_forward(&opened.workspace, lock.await, &merge)
                .await;
            let Merge {
                changes,
                asker,
                goal_id,
                undoes,
                ..
            } = merge;
            self.end_merge(
                &Purpose {
                    agent,
                    asker,
                    goal_id,
                    undoes,
                },
                applied,
                &changes,
            );
        }
        self.save().await
    }

    async fn roll_forward(&self, workspace: &Workspace, lock: MergeLock, merge: &Merge) -> Applied {
        let held = Arc::new((workspace.clone(), lock));
        let apply = || {
            let held = held.clone();
            let plan = merge.plan.clone();
            blocking(move || {
                let plan: Plan = serde_json::from_value(plan)
                    .map_err(|error| Error::Unavailable(error.to_string().into()))?;
                held.0.apply(&held.1, &plan).map_err(|error| {
                    Error::Unavailable(text!("change-cannot-finish", cause = error.text()))
                })
            })
        };
        self.retry_forever(apply).await
    }

    fn end_merge(&self, purpose: &Purpose, applied: Applied, changes: &Changes) -> Attempt {
        let ended = |conflicts| (purpose.agent.clone(), Event::MergeEnded { conflicts });
        let (conflicts, refusal) = match applied {
            Applied::Merged => {
                self.grant(&purpose.asker, |state| {
                    let mut granted = merged(state, purpose, changes)?;
                    granted.facts.insert(0, ended(Vec::new()));
                    Ok(granted)
                });
                return Attempt::Ended;
            }
            Applied::DiskFull if purpose.asker == Asker::Run => {
                self.record([ended(vec![Conflict::disk_full()])]);
                return Attempt::Refused(text!("change-disk-full"));
            }
            Applied::DiskFull => (vec![Conflict::disk_full()], text!("change-disk-full")),
            Applied::Conflict(found) => {
                let cure = match purpose.undoes {
                    None => {
                        text!("change-cure-send-back")
                    }
                    Some(_) => {
                        text!("change-cure-reverse")
                    }
                };
                let conflicts = stages::conflicts(found);
                let files = Listing::of_conflicts(&conflicts).text();
                (conflicts, text!("change-conflicts", files, cure))
            }
        };
        self.record(answered(
            vec![ended(conflicts)],
            &purpose.asker,
            refusal,
            true,
        ));
        Attempt::Ended
    }
}

pub(super) fn not_merged(error: &depute_workspace::Error) -> Attempt {
    Attempt::Refused(if error.is_disk_full() {
        text!("change-disk-full")
    } else {
        text!("change-not-merged", cause = error.text())
    })
}

/// What follows a merge that has landed.
fn merged(state: &State, purpose: &Purpose, changes: &Changes) -> Ruling {
    if let Some(id) = &purpose.undoes {
        return state.after_reversal(id, changes);
    }
    let mut facts = Vec::new();
    if let Some(goal) = purpose
        .goal_id
        .as_ref()
        .and_then(|id| state.goal(id.as_str()).ok())
    {
        facts.push((
            AgentId::lead(),
            Event::GoalClosed {
                goal_id: goal.id.clone(),
                accepted: true,
            },
        ));
        facts.extend(report::news_of_review(
            goal,
            Verdict::Accept,
            None,
            &purpose.asker,
        ));
    }
    let left_out = report::left_out(changes, Some(&purpose.agent));
    if !left_out.is_empty() && matches!(purpose.asker, Asker::Command(_)) {
        facts.push(report::note(&AgentId::lead(), left_out.trim_start(), false));
    }
    let accepted = match changes.is_empty() {
        true => text!("goal-accepted-unchanged"),
        false => text!("goal-accepted", files = Listing::of_files(changes).text()),
    };
    let left_out = listing::left_out(changes, Some(&purpose.agent));
    let answer = Text::from_lines([accepted].into_iter().chain(left_out));
    Ok(Granted { facts, answer })
}

/// Why a merge, an undo or a redo is refused on another branch. A name is empty if there is no branch.
fn other_branch(from: &str, to: &str, purpose: &Purpose) -> Text {
    let [from, to] = [from, to].map(|branch| match branch {
        "" => text!("change-detached-head"),
        name => name.into(),
    });
    match purpose.undoes {
        Some(_) => text!("change-undo-on-other-branch", from, to),
        None => text!("change-merge-on-other-branch", from, to),
    }
}
