//! What becomes of goals, and of the stages that hold the work on them.

use std::mem;

use super::State;
use crate::{
    agent::{Stage, Turn},
    event::{Asker, Conflict},
    goal::{Goal, GoalFields, Progress},
    id::{AgentId, GoalId},
};

impl State {
    pub(super) fn set_goal(&mut self, id: &GoalId, revision: u32, fields: &GoalFields) {
        let goal = Goal::new(
            id.clone(),
            revision,
            fields.clone(),
            self.lead().role.clone(),
        );
        match self.goal_mut(id) {
            Some(revised) => {
                *revised = Goal {
                    staff: mem::take(&mut revised.staff),
                    ..goal
                }
            }
            None => {
                self.goals.push(goal);
                self.goals_ever += 1;
            }
        }
    }

    pub(super) fn set_progress(&mut self, id: &GoalId, progress: Progress) {
        if let Some(work) = self.goal_mut(id).and_then(|goal| goal.work.as_mut()) {
            work.progress = progress;
        }
    }

    pub(super) fn close_goal(&mut self, id: &GoalId, accepted: bool) {
        let Some(Goal { staff, work, .. }) =
            self.goals.extract_if(.., |goal| goal.id == *id).next()
        else {
            return;
        };
        let merged = work.filter(|_| accepted).map(|work| work.agent);
        for agent in staff {
            // One that has moved on to other work keeps its stage, and one that is still stopping spends it as it ends.
            let run = self.latest_run(&agent).filter(|run| !run.status.is_live());
            if run
                .and_then(|run| run.progress_binding.as_ref())
                .is_some_and(|binding| binding.goal_id == *id)
            {
                self.spend_stage(&agent, merged.as_ref() == Some(&agent));
            }
        }
    }

    /// The user took the work back on purpose, so the lead is not reminded to have it done again.
    pub(super) fn reopen_goal(&mut self, id: &GoalId, revision: u32, fields: &GoalFields) {
        let goal = Goal::new(
            id.clone(),
            revision,
            fields.clone(),
            self.lead().role.clone(),
        );
        self.goals.push(Goal {
            reminded: true,
            ..goal
        });
    }

    pub(super) fn end_merge(&mut self, id: &AgentId, conflicts: &[Conflict], at: u64) {
        let agent = self.agent_mut(id);
        let merge = agent.merge.take();
        if !id.is_lead() && (conflicts.is_empty() || Conflict::blame_files(conflicts)) {
            agent.conflicts = conflicts.to_vec();
        }
        match merge {
            Some(merge) if conflicts.is_empty() => {
                if !merge.changes.left_out.is_empty() {
                    agent.kept_by = Some(merge.id.clone());
                }
                if agent.depth <= 1 {
                    self.note_merge(id, &merge, at);
                }
                if merge.asker == Asker::Run {
                    self.agent_mut(id).turn = Turn::Merged(merge.changes);
                }
            }
            // The lead has judged the work, so a conflict earns it no reminder.
            _ => self
                .goals
                .iter_mut()
                .filter(|goal| goal.work.as_ref().is_some_and(|work| work.agent == *id))
                .for_each(|goal| goal.reminded = true),
        }
    }

    pub(super) fn spend_stage(&mut self, id: &AgentId, merged: bool) {
        if let Some(stage) = self.take_stage(id, merged) {
            self.spent_stages.push((id.clone(), stage.run_id));
        }
    }

    /// The stages below it lie inside it, and so go with it.
    fn take_stage(&mut self, id: &AgentId, merged: bool) -> Option<Stage> {
        let had_changes = self
            .latest_run(id)
            .is_some_and(|run| !run.changes.is_empty());
        let agent = self.agent_mut(id);
        agent.conflicts.clear();
        agent.giving_up.clear();
        let stage = agent.stage.take()?;
        agent.lost_work |= had_changes && !merged;
        for child in agent.children.clone() {
            self.take_stage(&child, false);
        }
        Some(stage)
    }
}
