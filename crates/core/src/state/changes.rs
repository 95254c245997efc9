//! How merges and the lead's own edits become the session's changes.

use std::sync::Arc;

use super::State;
use crate::{
    change::{Change, ClosedGoal},
    event::{Changes, Merge},
    id::AgentId,
};

impl State {
    pub(super) fn note_own_change(&mut self, id: &str, at: u64) {
        let change = self.take_change(id).unwrap_or_else(|| Change::new(id, at, &AgentId::lead()));
        self.changes.push(change);
        self.open_change = Some(id.to_owned());
    }

    /// The lead's run has ended, having made these `changes` in all.
    pub(super) fn close_own_change(&mut self, changes: &Changes) {
        let Some(id) = self.open_change.take() else { return };
        match self.changes.iter_mut().rfind(|change| change.change_id == id) {
            Some(change) if !changes.is_blank() => change.changes = changes.clone(),
            _ => drop(self.take_change(&id)),
        }
    }

    /// A merge by `agent`, or an undo or redo, has landed in the workspace.
    pub(super) fn note_merge(&mut self, agent: &AgentId, merge: &Merge, at: u64) {
        if let Some(reversed) = &merge.undoes {
            let change = self.take_change(reversed);
            self.changes.extend(change.map(|change| Change {
                undone: !change.undone,
                record: merge.id.clone(),
                ..change
            }));
        } else if !merge.changes.is_empty() && merge.id != Merge::NOTHING {
            let goal = merge.goal_id.as_ref().and_then(|id| self.goal(id.as_str()).ok());
            let closed = goal.map(|goal| ClosedGoal {
                id: goal.id.clone(),
                revision: goal.revision,
                fields: goal.fields.clone(),
            });
            self.changes.push(Change {
                title: self.latest_run(agent).map(|run| run.title.clone()).unwrap_or_default(),
                goal: goal.map(|goal| goal.fields.name.clone()),
                changes: merge.changes.clone(),
                closed: closed.map(Arc::new),
                ..Change::new(&merge.id, at, agent)
            });
        }
    }

    fn take_change(&mut self, id: &str) -> Option<Change> {
        let index = self.changes.iter().rposition(|change| change.change_id == id)?;
        Some(self.changes.remove(index))
    }
}
