//! A session's changes as people name and read them. All the text here is plain, and one line to an item.

use depute_core::{
    change::Change,
    event::{Changes, Conflict, FileChange, IgnoredChange},
    settings::Language,
    text::headline,
};

use crate::{Error, Result, Session, translated};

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
    let missing = || Error::NotFound(format!("This session has no change {given:?}."));
    found
        .map(|(_, change)| change.change_id)
        .ok_or_else(missing)
}

/// What a change is called.
pub fn change_name(change: &Change, language: Language) -> String {
    translated(&headline(&change.name(), 200), language)
}

/// What a list shows of a change: its time, its name, its size and whether it is undone.
pub fn change_row(change: &Change, language: Language) -> Vec<String> {
    let time = jiff::Timestamp::from_millisecond(change.at as i64).unwrap_or_default();
    let time = time
        .to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%F %R")
        .to_string();
    let size = match change.changes.is_blank() {
        true => language.say("under way", "进行中").into(),
        false => file_count(&change.changes, language),
    };
    let undone = change
        .undone
        .then(|| language.say("undone", "已撤销").into());
    [time, change_name(change, language), size]
        .into_iter()
        .chain(undone)
        .collect()
}

/// Why a change's diff is not shown, if it is not.
pub fn missing_diff(Change { changes, .. }: &Change, language: Language) -> Option<&'static str> {
    if changes.is_blank() {
        return Some(language.say(
            "Its files are listed once the lead's turn ends.",
            "主代理这一轮结束后才会列出文件。",
        ));
    }
    let is_gone = changes.files.iter().any(|file| file.patch.is_none());
    is_gone.then(|| language.say("Its diff is no longer kept.", "它的差异已不再保留。"))
}

/// How many files were changed, with the ignored ones counted apart.
pub fn file_count(changes: &Changes, language: Language) -> String {
    let count = format!(
        "{}{}",
        language.say("files changed: ", "改动文件："),
        changes.files.len()
    );
    match changes
        .ignored
        .iter()
        .map(|sum| sum.added + sum.modified + sum.deleted)
        .sum::<usize>()
    {
        0 => count,
        ignored => format!(
            "{count}{}{ignored}",
            language.say(", ignored: ", "，被忽略的：")
        ),
    }
}

/// A heading and the lines under it.
pub struct Section {
    /// The program's own words.
    pub heading: &'static str,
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
        let heading = language.say("Ignored files:", "被忽略的文件：");
        (!changes.ignored.is_empty()).then(|| Self {
            heading,
            lines: lines.collect(),
        })
    }

    /// The changes that do not land, with the reasons.
    pub fn left_out(changes: &Changes, language: Language) -> Option<Self> {
        let heading = language.say("Left out:", "未包含：");
        (!changes.left_out.is_empty())
            .then(|| Self::with_reasons(heading, &changes.left_out, language))
    }

    pub(super) fn with_reasons(
        heading: &'static str,
        paths: &[Conflict],
        language: Language,
    ) -> Self {
        let line = |Conflict { path, reason }: &Conflict| {
            translated(&format!("{}: {reason}", one_line(path)), language)
        };
        Self {
            heading,
            lines: paths.iter().map(line).collect(),
        }
    }
}

impl std::fmt::Display for Section {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.heading)?;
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
            language.say("empty folder", "空文件夹")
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
            language.say("overwritten", "覆盖")
        };
        format!("{} ({how})", one_line(&file.path))
    });
    let total = match language {
        _ if !path.ends_with('/') && !replaced.is_empty() => return named.collect(),
        _ if !path.ends_with('/') => format!("{path} ({}, {size})", how("added", language)),
        Language::En => {
            format!("{path} ({added} added, {modified} overwritten, {deleted} deleted, {size})")
        }
        Language::Zh => format!("{path} (新增 {added}，覆盖 {modified}，删除 {deleted}，{size})"),
    };
    let more = (modified + deleted).saturating_sub(replaced.len());
    let more = (more > 0).then(|| format!("{path} … {more} {}", language.say("more", "个未列出")));
    [total].into_iter().chain(named).chain(more).collect()
}

fn how(change: &str, language: Language) -> &str {
    match (language, change) {
        (Language::Zh, "added") => "新增",
        (Language::Zh, "modified") => "修改",
        (Language::Zh, "deleted") => "删除",
        _ => change,
    }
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
