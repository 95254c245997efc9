//! What is kept of each change to a view: a merge, an undo, or what a lead did in one run.

use std::{collections::BTreeMap, path::PathBuf, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{
    Change, Conflict,
    change::{Folders, Move},
    disk::{Kind, Node, Version, names},
};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub id: String,
    /// The stages, outermost first, that lead to the view that is merged into. None for the workspace.
    pub target: Vec<(String, SystemTime)>,
    /// Deletions first.
    pub steps: Vec<Step>,
    pub moves: Vec<PlacedMove>,
    /// Absent from the records of format 1. Use [`Self::folders`].
    pub folders: Option<Folders>,
    /// Files that only get the current time, so that a build tool does not think that the outputs among `moves` are
    /// up to date with them.
    pub touched: Vec<String>,
    pub left_out: Vec<Conflict>,
    /// The size of what is kept of `left_out`.
    pub kept_bytes: u64,
    pub origin: Option<Origin>,
    /// When a lead's run first changed a file.
    pub began: Option<SystemTime>,
    /// When the last of that run's calls was added.
    pub updated: Option<SystemTime>,
    /// The branch that was checked out.
    pub branch: Option<String>,
    /// The modes of the folders that it makes or removes, where not everyone may read them.
    pub private_folders: BTreeMap<String, u32>,
}

/// Where the new sides of a record's moves wait.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// The stage in this folder, which is relative to the workspace's data.
    Stage(PathBuf),
    /// The originals of the change with this id.
    Undo(String),
}

impl Record {
    /// Both sides of every step.
    pub fn versions(&self) -> impl Iterator<Item = Version> {
        self.steps
            .iter()
            .flat_map(|step| [step.before, step.after])
            .flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
            && self.moves.is_empty()
            && self.folders().is_empty()
            && self.left_out.is_empty()
    }

    /// Every folder that it makes or removes.
    pub fn folders(&self) -> Folders {
        let implied = |step: &Step| {
            let change = if step.after.is_some() {
                Change::Added
            } else {
                Change::Deleted
            };
            let folders = names::ancestors(&step.path)
                .filter(|path| step.after.is_none() || path.len() > step.anchor.len());
            folders
                .map(|path| (path.to_owned(), change))
                .collect::<Vec<_>>()
        };
        self.folders
            .clone()
            .unwrap_or_else(|| self.steps.iter().flat_map(implied).collect())
    }

    /// The paths of its steps and moves.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.steps
            .iter()
            .map(|step| &*step.path)
            .chain(self.moves.iter().map(|placed| &*placed.one.path))
    }
}

/// The mode of a folder that not everyone may read, which it must have again wherever it is made.
pub(crate) fn private_mode(node: Option<&Node>) -> Option<u32> {
    let meta = node
        .map(|node| node.meta)
        .filter(|meta| meta.kind == Kind::Folder && meta.mode & 0o055 != 0o055)?;
    Some(meta.mode & 0o777 | 0o700)
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub path: String,
    pub before: Option<Version>,
    /// When `before` last changed.
    pub changed: SystemTime,
    pub after: Option<Version>,
    /// The nearest folder that is there before and after the merge, where the files wait to be swapped.
    pub anchor: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PlacedMove {
    pub one: Move,
    /// As for a [`Step`].
    pub anchor: String,
}

/// How far a record got.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum State {
    #[default]
    Planned,
    Swapping,
    Reverting(Vec<Conflict>),
    Refused(Vec<Conflict>),
    Merged,
}
