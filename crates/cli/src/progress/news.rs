//! A line for each change to a view that is worth noting.

use depute::{
    Text,
    core::{id::AgentId, run::Status, settings::Language, text::headline},
    slash::{self, Section},
    tr,
    view::{CallStatus, GoalStep, GoalStepKind, ItemKind, TaskKind, View, ViewChange},
};

use crate::output;

/// These tools have news of their own, as goals and sub-agents.
const DELEGATION_TOOLS: [&str; 4] = ["subagent", "delegate", "goal", "review"];

/// The lines for a change that `view` already reflects.
pub fn lines(view: &View, change: &ViewChange, language: Language) -> Vec<String> {
    match change {
        ViewChange::Item { agent, item } => of_item(agent, &item.kind, language),
        ViewChange::Call {
            agent,
            name,
            progress,
            ..
        } if progress.status == CallStatus::Failed && progress.sub_agent.is_none() => {
            let cause = match &**name {
                "shell" => last_words(&progress.output),
                _ => &progress.output,
            };
            vec![format!("{agent} ✗ {name}: {}", headline(cause, 160))]
        }
        ViewChange::GoalStep { goal_id, step } => {
            let name = &view.goals[goal_id].fields.name;
            of_goal(name, step, language).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

fn of_item(id: &AgentId, item: &ItemKind, language: Language) -> Vec<String> {
    let agent = id.as_str();
    let cause = |error: &Text| headline(&error.translate(language), 200);
    let line = match item {
        ItemKind::Reply { calls, .. } => {
            return calls
                .iter()
                .filter(|call| !DELEGATION_TOOLS.contains(&&*call.name))
                .map(|call| format!("{agent} {}", call.summary()))
                .collect();
        }
        ItemKind::Task { how, title, .. } => match how {
            TaskKind::Blocking => tr!(language, "terminal-task-blocking", agent, title),
            TaskKind::Background => tr!(language, "terminal-task-background", agent, title),
            TaskKind::SentBack => tr!(language, "terminal-task-sent-back", agent, title),
            TaskKind::Resumed => tr!(language, "terminal-task-resumed", agent, title),
        },
        ItemKind::Retry { error, delay_ms } => {
            let delay = output::duration(*delay_ms);
            tr!(
                language,
                "terminal-retry",
                agent,
                delay,
                cause = cause(error)
            )
        }
        ItemKind::Rechecking => tr!(language, "terminal-rechecking", agent),
        ItemKind::Check { outcome } if outcome.passed => {
            tr!(language, "terminal-check-passed", agent)
        }
        ItemKind::Check { .. } => tr!(language, "terminal-check-failed", agent),
        ItemKind::LeadChosen { role } => format!("{agent} → {role}"),
        ItemKind::Compacted => tr!(language, "terminal-compacted", agent),
        ItemKind::LeftOut {
            by,
            paths,
            is_in_answer: false,
        } => format!("{by} {}", Section::just_left_out(by, paths, language)),
        ItemKind::Ended {
            status,
            error,
            ms,
            usage,
            changes,
        } if !id.is_lead() => {
            let mark = if *status == Status::Completed {
                '✓'
            } else {
                '✗'
            };
            let mut facts = vec![
                format!("{agent} {mark} {}", status.label().translate(language)),
                output::duration(*ms),
                output::usage(usage, language),
                slash::file_count(changes, language),
            ];
            facts.extend(error.as_ref().map(cause));
            let sections = Section::beside_patch(changes, language);
            sections.fold(facts.join(" · "), |line, section| {
                format!("{line}\n{section}")
            })
        }
        _ => return Vec::new(),
    };
    vec![line]
}

fn of_goal(goal: &str, step: &GoalStep, language: Language) -> Option<String> {
    Some(match &step.kind {
        GoalStepKind::Set { intent, .. } => {
            let intent = headline(intent, 100);
            let revision = step.revision;
            tr!(language, "terminal-goal-set", goal, revision, intent)
        }
        GoalStepKind::Reopened => tr!(language, "terminal-goal-reopened", goal),
        GoalStepKind::Recommended => tr!(language, "terminal-goal-recommended", goal),
        GoalStepKind::Accepted => tr!(language, "terminal-goal-accepted", goal),
        GoalStepKind::Dropped => tr!(language, "terminal-goal-dropped", goal),
        _ => return None,
    })
}

/// A command's own last line, which is before the lines in brackets on how it ended.
fn last_words(output: &str) -> &str {
    let is_own =
        |line: &&str| !line.trim().is_empty() && !(line.starts_with('[') && line.ends_with(']'));
    output
        .lines()
        .rfind(is_own)
        .or(output.lines().next())
        .unwrap_or_default()
}
