//! A session's changes as people name and read them. All the text here is plain, and one line to an item.

use depute_core::{
    change::Change,
    event::{Changes, Conflict, FileChange, IgnoredChange},
    id::AgentId,
    listing::change_label,
    settings::Language,
    text::headline,
};
use depute_text::{text, tr};

use crate::{Error, Result, Session};

/// A session's changes, newest first. They are numbered from the oldest, so that a new one renumbers none.
pub async fn numbered_changes(session: &Session) -> Result<Vec<(usize, Change)>> {
    let changes = session.changes().await?;
    Ok((1..=changes.len()).rev().zip(changes).collect())
}

/// The id of the change that a person gave by its number in the list, or by its id.
pub async fn change_id(session: &Session, given: &str) -> Result<String> {
    let is_meant = |(number, change): &(usize, Change)| {
        given.parse() == Ok(*number) || change.change_id == given
    };
    let found = numbered_changes(session).await?.into_iter().find(is_meant);
    let missing = || Error::NotFound(text!("change-unknown", id = given));
    found
        .map(|(_, change)| change.change_id)
        .ok_or_else(missing)
}

/// What a change is called.
pub fn change_name(change: &Change, language: Language) -> String {
    headline(&change.name().translate(language), 200)
}

/// What a list shows of a change: its time, its name, its size and whether it is undone.
pub fn change_row(change: &Change, language: Language) -> Vec<String> {
    let time = jiff::Timestamp::from_millisecond(change.at as i64).unwrap_or_default();
    let time = time
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%F %R")
        .to_string();
    let size = match change.changes.is_blank() {
        true => tr!(language, "change-under-way"),
        false => file_count(&change.changes, language),
    };
    let undone = change.undone.then(|| tr!(language, "change-is-undone"));
    [time, change_name(change, language), size]
        .into_iter()
        .chain(undone)
        .collect()
}

/// Why a change's diff is not shown, if it is not.
pub fn missing_diff(Change { changes, .. }: &Change, language: Language) -> Option<String> {
    if changes.is_blank() {
        return Some(tr!(language, "change-listed-later"));
    }
    let is_gone = changes.files.iter().any(|file| file.patch.is_none());
    is_gone.then(|| tr!(language, "change-diff-gone"))
}

/// How many files were changed, with the ignored ones counted apart.
pub fn file_count(changes: &Changes, language: Language) -> String {
    let count = changes.files.len();
    match changes
        .ignored
        .iter()
        .map(|sum| sum.added + sum.modified + sum.deleted)
        .sum::<usize>()
    {
        0 => tr!(language, "change-file-count", count),
        ignored => tr!(language, "change-file-count-with-ignored", count, ignored),
    }
}

/// A heading and the lines under it.
pub struct Section {
    /// The program's own words.
    pub heading: String,
    /// Each names a path.
    pub lines: Vec<String>,
}

impl Section {
    /// What a patch does not show: the ignored files that land, and what does not land.
    pub fn beside_patch(changes: &Changes, language: Language) -> impl Iterator<Item = Self> {
        Self::ignored(changes, language)
            .into_iter()
            .chain(Self::left_out(changes, language))
    }

    /// The sums of ignored files, and each that was overwritten or deleted.
    pub fn ignored(changes: &Changes, language: Language) -> Option<Self> {
        let lines = changes
            .ignored
            .iter()
            .flat_map(|sum| ignored_lines(sum, language));
        let heading = tr!(language, "change-heading-ignored");
        (!changes.ignored.is_empty()).then(|| Self {
            heading,
            lines: lines.collect(),
        })
    }

    /// The changes that do not land, with the reasons.
    pub fn left_out(changes: &Changes, language: Language) -> Option<Self> {
        let heading = tr!(language, "change-heading-left-out");
        (!changes.left_out.is_empty())
            .then(|| Self::with_reasons(heading, &changes.left_out, language))
    }

    /// What a merge or the lead's turn has just left out of the work of the agent `by`.
    pub fn just_left_out(by: &AgentId, paths: &[Conflict], language: Language) -> Self {
        let heading = match by.is_lead() {
            true => tr!(language, "change-heading-lead-left-out"),
            false => tr!(language, "change-heading-merged-without"),
        };
        Self::with_reasons(heading, paths, language)
    }

    fn with_reasons(heading: String, paths: &[Conflict], language: Language) -> Self {
        let line = |Conflict { path, reason }: &Conflict| {
            tr!(
                language,
                "change-path-and-reason",
                path = one_line(path),
                reason
            )
        };
        Self {
            heading,
            lines: paths.iter().map(line).collect(),
        }
    }
}

impl std::fmt::Display for Section {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.heading)?;
        self.lines
            .iter()
            .try_for_each(|line| write!(formatter, "\n- {line}"))
    }
}

/// One line for each file that is not ignored.
pub fn file_lines(changes: &Changes, language: Language) -> Vec<String> {
    let line = |FileChange {
                    path,
                    change,
                    added,
                    removed,
                    ..
                }: &FileChange| match path.ends_with('/') {
        true => format!(
            "{} ({}, {})",
            one_line(path),
            how(change, language),
            tr!(language, "change-empty-folder")
        ),
        false => format!(
            "{} ({}, +{added} −{removed})",
            one_line(path),
            how(change, language)
        ),
    };
    changes.files.iter().map(line).collect()
}

fn ignored_lines(sum: &IgnoredChange, language: Language) -> Vec<String> {
    let IgnoredChange {
        added,
        modified,
        deleted,
        replaced,
        ..
    } = sum;
    let path = one_line(&sum.path);
    let size = size(sum.bytes);
    let named = replaced.iter().map(|file| {
        let how = if file.change == "deleted" {
            how("deleted", language)
        } else {
            tr!(language, "change-kind-overwritten")
        };
        format!("{} ({how})", one_line(&file.path))
    });
    let total = match path.ends_with('/') {
        false if !replaced.is_empty() => return named.collect(),
        false => format!("{path} ({}, {size})", how("added", language)),
        true => tr!(
            language,
            "change-ignored-sum",
            path,
            added,
            modified,
            deleted,
            size
        ),
    };
    let more = (modified + deleted).saturating_sub(replaced.len());
    let more = (more > 0).then(|| format!("{path} {}", tr!(language, "slash-more", count = more)));
    [total].into_iter().chain(named).chain(more).collect()
}

fn how(change: &str, language: Language) -> String {
    change_label(change).translate(language)
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// A line end in a path would pass for another item.
fn one_line(path: &str) -> String {
    path.replace('\n', "␊").replace('\r', "␍")
}
