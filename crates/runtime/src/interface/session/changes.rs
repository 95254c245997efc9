//! What a session has done to the workspace, and taking it back.

use std::collections::HashSet;

use depute_core::{
    change::{Change, Direction},
    command::Command,
    event::Event,
};
use depute_store::SessionRow;
use depute_text::Text;

use super::Session;
use crate::{Error, Result, services::stages, support::threads::blocking};

impl Session {
    /// Its merges into the workspace and the runs in which its lead changed files, newest first, without patches.
    pub async fn changes(&self) -> Result<Vec<Change>> {
        let mut changes = self.inspect(|state| state.changes.clone()).await?;
        // The id settles the order of those made in one millisecond, which an undo must not alter.
        changes.sort_by(|a, b| (b.at, &b.change_id).cmp(&(a.at, &a.change_id)));
        Ok(changes)
    }

    /// One of its changes, with the patches as long as the workspace keeps them.
    pub async fn change(&self, id: &str) -> Result<Change> {
        let row = self.row().await?;
        let mut change = self
            .inspect_row(&row, |state| state.change(id).cloned())
            .await?
            .map_err(Error::NotFound)?;
        let workspace = self
            .user
            .runtime
            .workspaces()
            .open(&row.folder)?
            .workspace
            .clone();
        let id = id.to_owned();
        if let Some(diff) = blocking(move || workspace.diff_of(&id)).await? {
            change.changes = stages::to_changes(diff, usize::MAX);
        }
        Ok(change)
    }

    /// The change that an undo or redo would reverse now: the one named, or else the latest.
    pub async fn reversible(&self, direction: Direction, id: Option<&str>) -> Result<Change> {
        self.inspect(|state| state.reversible(direction, id).cloned())
            .await?
            .map_err(Error::Refused)
    }

    /// Takes back a change, by default the latest, and keeps the edits made since. The answer names the files.
    pub async fn undo(&self, change: Option<&str>) -> Result<Text> {
        self.answer(
            &self
                .submit(&Command::Undo {
                    change: change.map(str::to_owned),
                })
                .await?,
        )
        .await
    }

    /// Makes a change again, by default the one that was undone last.
    pub async fn redo(&self, change: Option<&str>) -> Result<Text> {
        self.answer(
            &self
                .submit(&Command::Redo {
                    change: change.map(str::to_owned),
                })
                .await?,
        )
        .await
    }

    /// The merges that its journal names, as far as that can be read. The ids of format 1 do not name their session.
    pub(super) async fn merge_ids(&self, row: &SessionRow) -> HashSet<String> {
        let mut ids = HashSet::new();
        let mut position = 0;
        while let Ok(entries) = self
            .user
            .runtime
            .engine
            .journals()
            .read(&row.id, position)
            .await
            && let Some(last) = entries.last()
        {
            position = last.seq;
            for entry in entries {
                if let Event::MergePlanned(merge) = entry.event {
                    ids.insert(merge.id);
                }
            }
        }
        ids
    }
}
