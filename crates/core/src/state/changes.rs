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
        if self.take_change(id).is_none() {
            self.open_changes.push(id.to_owned());
        }
        self.changes.push(Change::new(id, at, &AgentId::lead()));
    }

    pub(super) fn list_own_change(&mut self, id: &str, changes: &Changes) {
        self.open_changes.retain(|open| open != id);
        match self
            .changes
            .iter_mut()
            .rfind(|change| change.change_id == id)
        {
            Some(change) if !changes.is_blank() => change.changes = changes.clone(),
            _ => drop(self.take_change(id)),
        }
    }

    /// The lead's run has ended, with these `changes` that were not listed before.
    pub(super) fn close_own_changes(&mut self, changes: &Changes) {
        let mut open = std::mem::take(&mut self.open_changes).into_iter();
        if let Some(id) = open.next() {
            self.list_own_change(&id, changes);
        }
        // The last one may have been taken back by the lead's later calls.
        open.for_each(|id| drop(self.take_change(&id)));
    }

    /// A merge by `agent`, or an undo or redo, has landed in the workspace.
    pub(super) fn note_merge(&mut self, agent: &AgentId, merge: &Merge, at: u64) {
        if let Some(reversed) = &merge.undoes {
            let change = self.take_change(reversed);
            self.changes
                .extend(change.map(|change| change.reversed_by(&merge.id)));
        } else if !merge.changes.is_empty() && merge.id != Merge::NOTHING {
            let goal = merge
                .goal_id
                .as_ref()
                .and_then(|id| self.goal(id.as_str()).ok());
            let closed = goal.map(|goal| ClosedGoal {
                id: goal.id.clone(),
                revision: goal.revision,
                fields: goal.fields.clone(),
            });
            self.changes.push(Change {
                title: self
                    .latest_run(agent)
                    .map(|run| run.title.clone())
                    .unwrap_or_default(),
                goal: goal.map(|goal| goal.fields.name.clone()),
                changes: merge.changes.clone(),
                closed: closed.map(Arc::new),
                ..Change::new(&merge.id, at, agent)
            });
        }
    }

    fn take_change(&mut self, id: &str) -> Option<Change> {
        let index = self
            .changes
            .iter()
            .rposition(|change| change.change_id == id)?;
        Some(self.changes.remove(index))
    }
}
