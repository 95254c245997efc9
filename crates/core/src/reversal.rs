//! Which change an undo or redo reverses, and what follows from it.

use depute_text::{Text, text};

use crate::{
    calls::CallState,
    change::{Change, ClosedGoal, Direction},
    event::{Changes, Event, Fact},
    id::AgentId,
    listing::{self, Listing},
    orders::{Granted, Ruling},
    report,
    state::State,
};

impl State {
    /// A change of this session, by its id.
    pub fn change(&self, id: &str) -> Ruling<&Change> {
        let found = self.changes.iter().find(|change| change.change_id == id);
        found.ok_or_else(|| text!("change-unknown", id))
    }

    /// The change that an undo or redo would reverse: the one named, or else the latest.
    pub fn reversible(&self, direction: Direction, id: Option<&str>) -> Ruling<&Change> {
        let fits = |change: &&Change| change.undone == (direction == Direction::Redo);
        let (none, unfit) = match direction {
            Direction::Undo => (text!("change-none-to-undo"), text!("change-already-undone")),
            Direction::Redo => (text!("change-none-to-redo"), text!("change-not-undone")),
        };
        // A call under way may have made the latest change, and says so only when it ends.
        let is_started = |call: &CallState| matches!(call, CallState::Started { .. });
        if id.is_none()
            && self
                .lead()
                .open_calls()
                .is_some_and(|open| open.states.iter().any(is_started))
        {
            return Err(text!("change-lead-at-work"));
        }
        let change = match id {
            Some(id) => Some(self.change(id)?).filter(fits).ok_or(unfit)?,
            None => self.changes.iter().rfind(fits).ok_or(none)?,
        };
        if self.open_changes.contains(&change.change_id) {
            return Err(text!("change-lead-at-work"));
        }
        Ok(change)
    }

    /// What follows when a change has just been reversed, by changing `files`.
    pub fn after_reversal(&self, id: &str, files: &Changes) -> Ruling {
        let change = self.change(id)?;
        let (event, goal_news) = self.reverse_goal(change).unzip();
        let list = match files.is_empty() {
            true => text!("change-no-file-changed"),
            false => Listing::of_files(files).text(),
        };
        let details = Text::from_lines(
            [list]
                .into_iter()
                .chain(listing::left_out(files, None))
                .chain(goal_news),
        );
        let name = change.name();
        let (did, answer) = match change.undone {
            true => ("redid", text!("change-redone", name, details)),
            false => ("undid", text!("change-undone", name, details)),
        };
        let news =
            format!("The user {did} {name}:\n{details}\nLeave it so, unless they ask otherwise.");
        let facts: Vec<Fact> = event
            .map(|event| (AgentId::lead(), event))
            .into_iter()
            .collect();
        let facts = [facts, vec![report::note(&AgentId::lead(), &news, false)]].concat();
        Ok(Granted { facts, answer })
    }

    /// An undo opens the change's goal again, and a redo closes it unless work on it has moved on.
    fn reverse_goal(&self, change: &Change) -> Option<(Event, Text)> {
        let ClosedGoal {
            id,
            revision,
            fields,
        } = change.closed.as_deref()?;
        let goal_id = id.clone();
        let name = &fields.name;
        if change.undone {
            self.goal(id.as_str())
                .ok()
                .filter(|goal| goal.revision == *revision && goal.work.is_none())?;
            return Some((
                Event::GoalClosed {
                    goal_id,
                    accepted: true,
                },
                text!("change-goal-closed-again", goal = name),
            ));
        }
        let is_free = self.goal(name).is_err() && self.goal(id.as_str()).is_err();
        let reopened = Event::GoalReopened {
            goal_id,
            revision: *revision,
            fields: fields.clone(),
        };
        is_free.then(|| (reopened, text!("change-goal-open-again", goal = name)))
    }
}
