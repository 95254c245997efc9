//! Lists of changed files, cut to a length that can be read.
//!
//! A list has two wordings. People get [`Listing::text`]. Models get its `Display`, which is not in the catalogue
//! because the fold puts it into histories, and those must not change when the catalogue is reworded.

use std::fmt;

use depute_text::{Text, text};

use crate::{
    event::{Changes, Conflict, FileChange, IgnoredChange},
    id::AgentId,
};

const MAX_LISTED_FILES: usize = 50;

/// One line for each file, up to a limit.
pub struct Listing<'a>(Vec<Line<'a>>);

enum Line<'a> {
    File(&'a FileChange),
    IgnoredFile { change: &'a str, path: &'a str },
    IgnoredFolder(&'a IgnoredChange),
    Conflict(&'a Conflict),
    More(usize),
}

impl<'a> Listing<'a> {
    /// The changed files, and then the ignored ones.
    pub fn of_files(changes: &'a Changes) -> Self {
        let mut lines = Self::of_tracked(changes).0;
        lines.extend(Self::of_ignored(changes).0);
        Self(lines)
    }

    /// The changed files that are not ignored.
    pub fn of_tracked(changes: &'a Changes) -> Self {
        Self::bounded(changes.files.iter().map(Line::File))
    }

    /// Ignored files at the root and the sums of folders, and then the files in those that were overwritten or deleted.
    /// The folders take turns, so that one with many cannot crowd out another's.
    pub fn of_ignored(changes: &'a Changes) -> Self {
        let sums = changes.ignored.iter().map(|sum| {
            let path = &sum.path;
            match &sum.replaced[..] {
                _ if path.ends_with('/') => Line::IgnoredFolder(sum),
                [file] => Line::IgnoredFile {
                    change: &file.change,
                    path,
                },
                _ => Line::IgnoredFile {
                    change: "added",
                    path,
                },
            }
        });
        let folders = changes.ignored.iter().filter(|sum| sum.path.ends_with('/'));
        let mut replaced: Vec<_> = folders
            .flat_map(|sum| sum.replaced.iter().enumerate())
            .collect();
        replaced.sort_by_key(|(turn, _)| *turn);
        let shown = replaced
            .len()
            .min(MAX_LISTED_FILES.saturating_sub(changes.ignored.len()));
        replaced[..shown].sort_by_key(|(_, file)| &file.path);
        let named = replaced.into_iter().map(|(_, file)| Line::IgnoredFile {
            change: &file.change,
            path: &file.path,
        });
        Self::bounded(sums.chain(named))
    }

    /// The files that cannot land, with the reasons.
    pub fn of_conflicts(conflicts: &'a [Conflict]) -> Self {
        Self::bounded(conflicts.iter().map(Line::Conflict))
    }

    fn bounded(mut all: impl Iterator<Item = Line<'a>>) -> Self {
        let mut lines: Vec<_> = all.by_ref().take(MAX_LISTED_FILES).collect();
        let more = all.count();
        lines.extend((more > 0).then_some(Line::More(more)));
        Self(lines)
    }

    /// For a person.
    pub fn text(&self) -> Text {
        Text::from_lines(self.0.iter().map(Line::text))
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(Line::for_model).collect();
        formatter.write_str(&lines.join("\n"))
    }
}

impl Line<'_> {
    fn text(&self) -> Text {
        match self {
            Self::File(FileChange {
                path,
                change,
                added,
                removed,
                ..
            }) => text!(
                "change-line-file",
                change = change_label(change),
                path,
                added,
                removed
            ),
            Self::IgnoredFile { change, path } => text!(
                "change-line-ignored-file",
                change = change_label(change),
                path
            ),
            Self::IgnoredFolder(IgnoredChange {
                path,
                added,
                modified,
                deleted,
                bytes,
                ..
            }) => text!(
                "change-line-ignored-folder",
                path,
                added,
                modified,
                deleted,
                bytes
            ),
            Self::Conflict(Conflict { path, reason }) => {
                text!("change-line-conflict", path, reason)
            }
            Self::More(count) => text!("change-line-more", count),
        }
    }

    fn for_model(&self) -> String {
        match self {
            Self::File(FileChange {
                path,
                change,
                added,
                removed,
                ..
            }) => format!("- {change} {path} (+{added} -{removed})"),
            Self::IgnoredFile { change, path } => format!("- {change} {path} (ignored)"),
            Self::IgnoredFolder(IgnoredChange {
                path,
                added,
                modified,
                deleted,
                bytes,
                ..
            }) => format!(
                "- {path} (ignored: {added} added, {modified} modified, {deleted} deleted, {bytes} bytes)"
            ),
            Self::Conflict(Conflict { path, reason }) => format!("- {path}: {reason}"),
            Self::More(count) => format!("- and {count} more"),
        }
    }
}

/// What people call a [`FileChange::change`].
pub fn change_label(change: &str) -> Text {
    match change {
        "added" => text!("change-kind-added"),
        "modified" => text!("change-kind-modified"),
        "deleted" => text!("change-kind-deleted"),
        other => other.into(),
    }
}

/// Tells a person of the changes that do not land, if there are any. `keeper` is the sub-agent that made them.
pub fn left_out(changes: &Changes, keeper: Option<&AgentId>) -> Option<Text> {
    if changes.left_out.is_empty() {
        return None;
    }
    let list = text!(
        "change-left-out",
        files = Listing::of_conflicts(&changes.left_out).text()
    );
    let kept = keeper.map(|agent| text!("change-left-out-kept", agent));
    Some(Text::from_lines([list].into_iter().chain(kept)))
}
