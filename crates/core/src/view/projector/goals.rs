//! How entries change goals and their histories.

use super::Projector;
use crate::{
    event::{Assignment, Conflict, Entry, Event, Origin, Source},
    goal::GoalFields,
    id::{AgentId, GoalId},
    report,
    view::{
        change::ViewChange,
        goal::{GoalState, GoalStep, GoalStepKind, GoalView},
        status::Recheck,
    },
};

impl Projector {
    pub(super) fn record_goal(&mut self, entry: &Entry) {
        let Entry {
            at, agent, event, ..
        } = entry;
        let goal_id = match event {
            Event::GoalSet {
                goal_id,
                revision,
                fields,
                ..
            }
            | Event::GoalReopened {
                goal_id,
                revision,
                fields,
                ..
            } => {
                self.open_goal(goal_id, *revision, fields);
                Some(goal_id.clone())
            }
            Event::Recommended { goal_id, .. } | Event::GoalClosed { goal_id, .. } => {
                Some(goal_id.clone())
            }
            Event::RunQueued(Assignment {
                origin: Origin::Background { binding, .. },
                ..
            }) => Some(binding.goal_id.clone()),
            _ => self.goal_held_by(agent),
        };
        self.follow_recheck(entry, goal_id.as_ref());
        let Some(goal) = goal_id.and_then(|id| self.view.goals.get_mut(&id)) else {
            return;
        };
        let is_changed = follow_merge(goal, event);
        let step = advance(goal, agent, event);
        if !is_changed && step.is_none() {
            return;
        }
        if goal.state.is_reviewable() {
            goal.state = GoalState::of_finished_work(&goal.conflicts, goal.recommended);
        }
        self.step.goals.insert(goal.id.clone());
        if let Some(kind) = step {
            let step = GoalStep {
                at: *at,
                revision: goal.revision,
                kind,
            };
            self.step.changes.push(ViewChange::GoalStep {
                goal_id: goal.id.clone(),
                step,
            });
        }
    }

    /// The open goal that an agent's latest run is the work on. Work on an earlier revision belongs to none.
    fn goal_held_by(&self, agent: &AgentId) -> Option<GoalId> {
        let run = self.run(agent)?;
        let goal = self.view.goals.get(run.goal_id.as_ref()?)?;
        (goal.state.is_open() && goal.run_id.as_ref() == Some(&run.id)).then(|| goal.id.clone())
    }

    fn open_goal(&mut self, id: &GoalId, revision: u32, fields: &GoalFields) {
        let revised = self.view.goals.get(id).filter(|goal| goal.state.is_open());
        let goal = GoalView {
            id: id.clone(),
            order: revised.map_or(self.view.position, |goal| goal.order),
            revision,
            fields: fields.clone(),
            state: GoalState::Unowned,
            agent_id: None,
            run_id: None,
            brief: None,
            recommended: false,
            conflicts: Vec::new(),
            merged: None,
        };
        self.view.goals.insert(id.clone(), goal);
    }

    /// A check that is stopped, or whose work no longer stands, has no entry for its end.
    fn follow_recheck(
        &mut self,
        Entry {
            at, agent, event, ..
        }: &Entry,
        goal_id: Option<&GoalId>,
    ) {
        let recheck = &mut self.view.status.recheck;
        match event {
            Event::RecheckStarted { .. } => {
                *recheck = Some(Recheck {
                    goal_id: goal_id.cloned(),
                    agent_id: agent.clone(),
                    since: *at,
                });
            }
            Event::RecheckEnded { .. } | Event::Rested { .. } => *recheck = None,
            Event::Stopping(stop) if agent.is_lead() && stop.status.stops_tree() => *recheck = None,
            Event::GoalSet { .. } | Event::GoalClosed { .. } | Event::RunQueued(_) => {
                recheck.take_if(|recheck| goal_id.is_some() && recheck.goal_id.as_ref() == goal_id);
            }
            _ => {}
        }
    }
}

/// Notes what the merge of a goal's work lands, or what is in its way. Returns whether that changed the goal.
fn follow_merge(goal: &mut GoalView, event: &Event) -> bool {
    match event {
        Event::MergePlanned(merge) => goal.merged = Some(merge.changes.without_patches()),
        Event::MergeEnded { conflicts, .. } if conflicts.is_empty() => goal.conflicts.clear(),
        Event::MergeEnded { conflicts, .. } => {
            goal.merged = None;
            if Conflict::blame_files(conflicts) {
                goal.conflicts.clone_from(conflicts);
            }
        }
        // From either of these on, the sub-agent sees today's files.
        Event::Rebased { .. } | Event::Delivered { .. } if !goal.conflicts.is_empty() => {
            goal.conflicts.clear()
        }
        _ => return false,
    }
    true
}

/// Moves a goal on by an event about it or its work, and returns the step that this adds to its history.
fn advance(goal: &mut GoalView, agent: &AgentId, event: &Event) -> Option<GoalStepKind> {
    let step = match event {
        Event::GoalSet { fields, .. } => GoalStepKind::Set {
            intent: fields.intent.clone(),
            done: fields.done.clone(),
        },
        Event::GoalReopened { .. } => GoalStepKind::Reopened,
        Event::RunQueued(work) => assign(goal, agent, work),
        Event::Posted {
            text,
            source: Source::Steering,
            ..
        } => GoalStepKind::Steered {
            message: report::reviewers_words(text).into(),
        },
        Event::RunEnded { status, error, .. } => {
            goal.state = GoalState::InReview;
            GoalStepKind::Finished {
                status: *status,
                error: error.clone(),
            }
        }
        Event::Recommended { .. } => {
            goal.recommended = true;
            GoalStepKind::Recommended
        }
        Event::RecheckEnded { outcome, .. } => GoalStepKind::Rechecked {
            passed: outcome.passed,
        },
        Event::MergeEnded { conflicts, .. } if Conflict::blame_files(conflicts) => {
            GoalStepKind::Conflict {
                paths: conflicts.iter().map(|file| file.path.clone()).collect(),
            }
        }
        Event::GoalClosed { accepted: true, .. } => {
            goal.state = GoalState::Accepted;
            GoalStepKind::Accepted
        }
        Event::GoalClosed { .. } => {
            goal.state = GoalState::Dropped;
            GoalStepKind::Dropped
        }
        _ => return None,
    };
    Some(step)
}

fn assign(goal: &mut GoalView, agent: &AgentId, work: &Assignment) -> GoalStepKind {
    if goal.agent_id.replace(agent.clone()).as_ref() != Some(agent) {
        goal.conflicts.clear();
    }
    goal.run_id = Some(work.run_id.clone());
    goal.state = GoalState::Working;
    goal.recommended = false;
    match work.origin {
        _ if work.resumed => GoalStepKind::Resumed,
        Origin::Background {
            send_back: true, ..
        } => GoalStepKind::SentBack {
            reason: report::reviewers_words(&work.text).into(),
        },
        _ => {
            goal.brief = work.brief();
            GoalStepKind::Delegated {
                title: work.title.clone(),
            }
        }
    }
}
