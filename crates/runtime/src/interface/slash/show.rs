//! What the commands show, as Markdown. Lists, not tables, so that it reads well in a narrow window.

use depute_core::{
    change::{Change, Direction},
    event::Changes,
    message::Usage,
    run::Run,
    settings::{Field, Language, SCHEMA, Settings},
    text::{fenced, headline},
};
use depute_text::{text, tr};
use serde_json::Value;

use super::{COMMANDS, Section, Spec, change_name, change_row, file_lines, missing_diff};
use crate::{CustomCommand, GoalOverview, UserFigures, services::gateway::LaneFigures};

const MAX_AGENTS: usize = 30;
const MAX_CHANGES: usize = 30;

/// Plain text as Markdown that shows it unchanged.
pub fn escaped(text: &str) -> String {
    let escape = |c: char| {
        "\\`*_[]<>&~#|"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    text.lines()
        .map(|line| line.chars().flat_map(escape).collect::<String>())
        .collect::<Vec<_>>()
        .join("\n")
}

fn brief(text: &str, chars: usize) -> String {
    escaped(&headline(text, chars))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .map(|item| format!("- {item}\n"))
        .collect()
}

pub fn form(spec: &Spec, language: Language) -> String {
    match spec.kind.arguments() {
        Some(arguments) => format!("/{} {}", spec.name, arguments.translate(language)),
        None => format!("/{}", spec.name),
    }
}

pub fn help(custom: &[CustomCommand], language: Language) -> String {
    let is_hidden = |name| {
        COMMANDS
            .iter()
            .any(|spec| spec.name.eq_ignore_ascii_case(name))
    };
    let custom = custom
        .iter()
        .filter(|command| !is_hidden(&command.name))
        .map(|command| {
            let form = format!("/{} {}", command.name, command.argument_hint);
            format!(
                "{} · {}",
                brief(form.trim_end(), 100),
                brief(&command.description, 80)
            )
        });
    let built_in = COMMANDS.iter().map(|spec| {
        format!(
            "`{}` · {}",
            form(spec, language),
            spec.kind.help().translate(language)
        )
    });
    list(built_in.chain(custom))
}

pub fn goals(goals: &[GoalOverview], language: Language) -> String {
    let describe = |goal: &GoalOverview| {
        let state = goal.state.label().translate(language);
        let name = brief(&goal.fields.name, 200);
        let intent = brief(&goal.fields.intent, 400);
        let done = brief(&goal.fields.done, 400);
        format!(
            "**{name}** · r{} · {state}\n  - {intent}\n  - {}",
            goal.revision,
            tr!(language, "slash-done-when", done)
        )
    };
    if goals.is_empty() {
        tr!(language, "slash-no-goals")
    } else {
        list(goals.iter().map(describe))
    }
}

/// Each sub-agent's latest run, those at work first.
pub fn agents(runs: &[Run], language: Language) -> String {
    let mut listed = std::collections::HashSet::new();
    let mut latest: Vec<_> = runs
        .iter()
        .rev()
        .filter(|run| !run.agent_id.is_lead() && listed.insert(&run.agent_id))
        .collect();
    latest.sort_by_key(|run| !run.status.is_live());
    let describe = |run: &&Run| {
        let role = brief(&run.role, 40);
        let status = run.status.label().translate(language);
        let error = run.error.as_ref().map_or_else(String::new, |error| {
            format!(" · {}", brief(&error.translate(language), 200))
        });
        format!(
            "`{}` {} · {role} · {status} · {}{error}",
            run.agent_id,
            brief(&run.title, 60),
            tr!(language, "slash-tokens", count = run.usage.tokens())
        )
    };
    let more = latest.len().saturating_sub(MAX_AGENTS);
    let more = (more > 0).then(|| tr!(language, "slash-more", count = more));
    match latest.is_empty() {
        true => tr!(language, "slash-no-sub-agents"),
        false => list(latest.iter().take(MAX_AGENTS).map(describe).chain(more)),
    }
}

pub fn diff(
    goal: &GoalOverview,
    run: Option<&Run>,
    changes: &Changes,
    language: Language,
) -> String {
    let name = brief(&goal.fields.name, 200);
    let check = run.and_then(|run| check(run, changes, language));
    let facts = run
        .map(|run| run.status.label().translate(language))
        .into_iter()
        .chain(check);
    let facts: String = facts.map(|fact| format!(" · {fact}")).collect();
    let nothing = changes
        .is_empty()
        .then(|| match changes.left_out.is_empty() {
            true => tr!(language, "slash-changed-nothing"),
            false => tr!(language, "slash-nothing-lands"),
        });
    let next = tr!(language, "slash-how-to-accept", goal = name);
    let body = nothing
        .into_iter()
        .chain(files(changes, language))
        .chain(patch(changes));
    paragraphs(format!("**{name}**{facts}"), body.chain([next]))
}

/// How a run's check went, as long as it ran on the files that are shown.
fn check(run: &Run, shown: &Changes, language: Language) -> Option<String> {
    run.check_command()?;
    let is_same = run.changes.fingerprint == shown.fingerprint
        || (run.changes.is_empty() && shown.is_empty());
    Some(match run.check.as_ref().filter(|_| is_same) {
        Some(outcome) if outcome.passed => tr!(language, "slash-check-passed"),
        Some(_) => tr!(language, "slash-check-failed"),
        None => tr!(language, "slash-not-checked"),
    })
}

pub fn accept_under_way(goal: &GoalOverview, language: Language) -> String {
    let news = tr!(language, "slash-accept-under-way");
    format!("**{}** · {news}", brief(&goal.fields.name, 200))
}

pub fn changes(changes: &[(usize, Change)], language: Language) -> String {
    if changes.is_empty() {
        return tr!(language, "slash-no-changes");
    }
    let describe = |(number, change): &(usize, Change)| {
        format!(
            "**{number}** · {}",
            escaped(&change_row(change, language).join(" · "))
        )
    };
    let more = changes.len().saturating_sub(MAX_CHANGES);
    let more = (more > 0).then(|| tr!(language, "slash-more", count = more));
    list(changes.iter().take(MAX_CHANGES).map(describe).chain(more))
}

pub fn change(change: &Change, language: Language) -> String {
    let diff = missing_diff(change, language).or_else(|| patch(&change.changes));
    paragraphs(
        escaped(&change_row(change, language).join(" · ")),
        files(&change.changes, language).chain(diff),
    )
}

/// What an undo or redo would reverse, for someone who typed it with these `arguments`.
pub fn reversal(
    change: &Change,
    direction: Direction,
    arguments: &str,
    language: Language,
) -> String {
    let name = escaped(&change_name(change, language));
    let (title, command) = match direction {
        Direction::Undo => (tr!(language, "slash-would-undo", name), "/undo"),
        Direction::Redo => (tr!(language, "slash-would-redo", name), "/redo"),
    };
    let command = format!("{command} {}", escaped(arguments));
    let next = tr!(language, "slash-repeat-to-confirm", command);
    paragraphs(title, files(&change.changes, language).chain([next]))
}

/// The paragraphs that name every path.
fn files(changes: &Changes, language: Language) -> impl Iterator<Item = String> {
    let sections = Section::beside_patch(changes, language).map(|section| section.to_markdown());
    (!changes.files.is_empty())
        .then(|| plain_list(&file_lines(changes, language)))
        .into_iter()
        .chain(sections)
}

impl Section {
    /// Markdown that shows it unchanged.
    pub fn to_markdown(&self) -> String {
        format!("{}\n\n{}", self.heading, plain_list(&self.lines).trim_end())
    }
}

fn plain_list(lines: &[String]) -> String {
    list(lines.iter().map(|line| escaped(line)))
}

fn patch(changes: &Changes) -> Option<String> {
    let patch: String = changes
        .files
        .iter()
        .filter_map(|file| file.patch.as_deref())
        .collect();
    (!patch.is_empty()).then(|| fenced("diff", &patch))
}

fn paragraphs(first: String, rest: impl Iterator<Item = String>) -> String {
    rest.fold(first, |text, paragraph| {
        text + "\n\n" + paragraph.trim_end()
    })
}

/// A lane's calls in flight against its limit, and those that wait.
pub fn lane_load(lane: &LaneFigures, language: Language) -> String {
    let limit = if lane.limit == 0 {
        "∞".into()
    } else {
        lane.limit.to_string()
    };
    format!(
        "{} / {limit} · {}",
        lane.in_flight,
        tr!(language, "slash-waiting", count = lane.waiting)
    )
}

pub fn usage(usage: &Usage, figures: &UserFigures, language: Language) -> String {
    let daily = figures.tokens_today.zip(figures.daily_tokens);
    let cost = usage
        .nanodollars
        .map(|cost| format!("${:.4}", cost as f64 / 1e9));
    let rows = [
        Some(text!(
            "slash-tokens-in",
            count = usage.input,
            cached = usage.cached
        )),
        Some(text!("slash-tokens-out", count = usage.output)),
        cost.map(|cost| text!("slash-cost", cost)),
        daily.map(|(used, allowed)| text!("slash-tokens-today", used, allowed)),
        Some(text!(
            "slash-shared-calls",
            load = lane_load(&figures.shared, language)
        )),
        Some(text!(
            "slash-personal-calls",
            load = lane_load(&figures.personal, language)
        )),
    ];
    list(rows.iter().flatten().map(|row| row.translate(language)))
}

pub fn settings(settings: &Settings, only: Option<&str>) -> String {
    let rows = setting_rows(settings)
        .into_iter()
        .filter(|[key, ..]| only.is_none_or(|only| only == key));
    list(rows.map(|[key, value, label]| format!("`{key}` = {} · {label}", brief(&value, 200))))
}

/// Each setting's key, its value as a person would type it, and its label.
pub fn setting_rows(settings: &Settings) -> Vec<[String; 3]> {
    let values = serde_json::json!(settings);
    let row = |field: &Field| {
        [
            field.key.into(),
            typed(&values[field.key]),
            field.label.text().translate(settings.language),
        ]
    };
    SCHEMA.iter().map(row).collect()
}

/// A setting's value as a person would type it.
pub fn typed(value: &Value) -> String {
    match value {
        Value::Null => "default".into(),
        Value::String(word) => word.clone(),
        number => number.to_string(),
    }
}
