//! Diffs and merges, as the journal holds them.

use depute_text::{Text, fields, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::GoalId;

/// What a stage holds, or what a merge or a run of the lead changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Changes {
    /// The changed files, by path.
    pub files: Vec<FileChange>,
    /// The changes to ignored paths, which are summed up instead of shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<IgnoredChange>,
    /// The changes that do not land with the rest, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<Conflict>,
    /// Identifies this exact diff.
    pub fingerprint: String,
}

impl Changes {
    /// Stands for a diff that could not be taken, which is not the same as an empty one.
    pub fn unreadable() -> Self {
        Self {
            fingerprint: "unreadable".into(),
            ..Self::default()
        }
    }

    /// Whether it changes no file, ignored or not.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.ignored.is_empty()
    }

    /// Whether there is nothing at all to say of it.
    pub fn is_blank(&self) -> bool {
        self.is_empty() && self.left_out.is_empty()
    }

    /// The same list of files, with no patch.
    pub fn without_patches(&self) -> Self {
        let mut listed = self.clone();
        listed.files.iter_mut().for_each(|file| file.patch = None);
        listed
    }

    pub(crate) fn are_unreadable(&self) -> bool {
        *self == Self::unreadable()
    }
}

/// One file of a diff.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FileChange {
    /// From the workspace's root.
    pub path: String,
    /// A word such as `added`, `modified` or `deleted`.
    pub change: String,
    /// Lines added.
    pub added: usize,
    /// Lines removed.
    pub removed: usize,
    /// A unified diff. The journal leaves out those of long diffs and of blocking runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

/// What was done to the ignored files in one top folder, or to one ignored file at the root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IgnoredChange {
    /// From the workspace's root. A folder's ends with `/`.
    pub path: String,
    /// New files.
    pub added: usize,
    /// Files that were overwritten.
    pub modified: usize,
    /// Files that were deleted.
    pub deleted: usize,
    /// The size of what was written.
    pub bytes: u64,
    /// The first hundred of the files that were overwritten or deleted, without line counts or patches.
    pub replaced: Vec<FileChange>,
}

/// A merge that has been decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Merge {
    /// Names it for an undo.
    pub id: String,
    /// The workspace's own plan.
    pub plan: Value,
    /// What it lands.
    pub changes: Changes,
    /// Who is told how it went.
    pub asker: Asker,
    /// The goal that it closes, if any.
    pub goal_id: Option<GoalId>,
    /// The change that it undoes or redoes, if any.
    pub undoes: Option<String>,
}

impl Merge {
    /// The id of every merge that has nothing to do, as the files are already as it would leave them.
    pub const NOTHING: &str = "empty";
}

/// Who asked for something, and is owed the answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Asker {
    /// A blocking run that is about to end.
    Run,
    /// The lead, by this call of its latest reply.
    Call(usize),
    /// A person, by this command.
    Command(String),
}

/// A file that could not be merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Conflict {
    /// From the workspace's root.
    pub path: String,
    /// What happened to it.
    #[serde(flatten, with = "fields::reason")]
    #[cfg_attr(feature = "openapi", schema(value_type = fields::ReasonText))]
    pub reason: Text,
}

impl Conflict {
    /// Whether files kept a merge from landing, so that its work has to be redone.
    pub fn blame_files(conflicts: &[Self]) -> bool {
        !conflicts.is_empty() && conflicts != [Self::disk_full()]
    }

    /// Stands for a merge that did not fit the disk. No file is to blame, so there is nothing to redo.
    pub fn disk_full() -> Self {
        Self {
            path: ".".into(),
            reason: text!("change-reason-disk-full"),
        }
    }
}
