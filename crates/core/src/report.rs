//! What the runtime says to agents.

use std::fmt::Write;

use depute_text::Text;

use crate::{
    command::Verdict,
    event::{Asker, Changes, CheckOutcome, Conflict, Event, Fact, Source, UserMessage},
    goal::{Goal, Progress, Work},
    id::AgentId,
    listing::Listing,
    run::{Run, Status},
    settings::Reviewer,
    state::State,
    text::{self, fenced, shorten},
};

/// The mark on every user-role message that no person or parent wrote.
pub const FROM_RUNTIME: &str = "[From the runtime, not the user]";
/// For a lead that ended its turn without a word.
pub const SAY_SOMETHING: &str = "Your reply was empty. Tell the user where their request stands.";
/// For a lead whose user has cancelled its work.
pub const CANCELLED: &str = "The user cancelled the work at this point. Do not carry out what they asked for above, \
                             unless they ask for it again.";
/// For a sub-agent that gets a new task after its last one was cancelled.
pub const TASK_REPLACED: &str =
    "Your earlier task was cancelled before you finished it. Go by the latest one.";
/// For a model that repeats calls that fail.
pub const REPEATING: &str = "Your calls keep failing, and making them again will not help. Read the error and try \
                             another way, or stop and say what blocks you. If this goes on, your run is ended.";
/// For a sub-agent that is carried on after its stage was removed.
pub const WORK_DISCARDED: &str = "Your earlier unmerged changes were discarded. You see today's files, so read them again before you edit.";
/// For a sub-agent that is carried on after the user took back one of its merges.
pub const WORK_UNDONE: &str = "The user has undone work of yours that was merged. You see today's files, so read them again before you edit.";

const MAX_INLINE_DIFF: usize = 24_000;

/// A note for an agent's inbox.
pub fn note(agent: &AgentId, text: &str, wakes: bool) -> Fact {
    (
        agent.clone(),
        Event::Posted {
            text: format!("{FROM_RUNTIME} {text}").into(),
            source: Source::Runtime,
            once: None,
            wakes,
        },
    )
}

/// Puts a user's message into the lead's inbox.
pub fn user_said(state: &State, command: String, message: UserMessage) -> Fact {
    let event = Event::UserSaid {
        command,
        postscript: Some(postscript(&message)),
        cut_mark: (*state.cut_mark != *text::CUT_MARK).then(|| text::CUT_MARK.into()),
        message,
    };
    (AgentId::lead(), event)
}

fn postscript(message: &UserMessage) -> String {
    let UserMessage {
        local_time,
        attachments,
        unseen,
        speaker,
        ..
    } = message;
    let unseen: String = unseen.iter().flat_map(|note| ["\n", note]).collect();
    let speaker = speaker
        .as_ref()
        .map_or_else(String::new, |name| format!(" by {name:?}"));
    let attached = if attachments.is_empty() {
        String::new()
    } else {
        format!(", with the files {attachments:?}")
    };
    format!("\n\n[Sent {local_time}{speaker}{attached}]{unseen}")
}

pub(crate) fn carry_on() -> String {
    format!("{FROM_RUNTIME} Your last run was cut short. Carry on from where you were.")
}

pub(crate) fn resumed(has_lead_failed: bool, goals: &[&str]) -> String {
    let own = has_lead_failed
        .then(|| "Your last run was cut short. The user asks you to carry on.".to_owned());
    let work = (!goals.is_empty()).then(|| {
        format!(
            "The user resumed the failed work on these goals, so wait for new results: {}.",
            goals.join(", ")
        )
    });
    own.into_iter().chain(work).collect::<Vec<_>>().join(" ")
}

pub(crate) fn steering(message: &str) -> String {
    format!("{FROM_RUNTIME} Your reviewer adds this while you work:\n{message}")
}

pub(crate) fn send_back(reason: &str, run: &Run) -> String {
    format!(
        "{FROM_RUNTIME} Your reviewer sent the work back. The reason:\n{reason}{}",
        to_redo(&run.changes, &run.agent_id)
    )
}

/// What a reviewer said in a steer or a send-back, without the line that introduces it to the model.
pub fn reviewers_words(text: &str) -> &str {
    text.split_once('\n').map_or(text, |(_, words)| words)
}

/// A note from the runtime, without the mark that is meant for the model.
pub fn without_mark(text: &str) -> &str {
    text.strip_prefix(FROM_RUNTIME)
        .map_or(text, str::trim_start)
}

pub(crate) fn failed_recheck(failure: &str, run: &Run) -> String {
    format!(
        "{FROM_RUNTIME} Other files have changed since your check passed. You now see your work merged with them, so \
         read a file again before you edit it.\n{}",
        failed_check(failure, &run.changes, &run.agent_id)
    )
}

/// For a sub-agent whose check has failed on these `changes`.
pub fn failed_check(failure: &str, changes: &Changes, agent: &AgentId) -> String {
    format!(
        "{failure}{}\nFix the cause, then answer again.",
        to_redo(changes, agent)
    )
}

/// Tells a sub-agent at the start what its work must pass.
pub fn check_ahead(command: &str) -> String {
    format!(
        "When you have answered, this check is run on your work, and must pass:\n{}",
        fenced("sh", command)
    )
}

/// Tells a sub-agent which of its changes conflicted. `patch` holds them.
pub fn conflicts_to_redo(conflicts: &[Conflict], patch: &str, agent: &AgentId) -> String {
    format!(
        "{FROM_RUNTIME} Your work could not be merged, because of these files:\n{}\nYou now see today's version of \
         them, without your changes; your other changes are in place. Your own versions are at kept:{agent}/PATH. Read \
         the files again and redo this:\n{}",
        Listing::of_conflicts(conflicts),
        fenced("diff", patch)
    )
}

fn to_redo(changes: &Changes, agent: &AgentId) -> String {
    let list = left_out(changes, Some(agent));
    if list.is_empty() {
        list
    } else {
        list + "\nYou see today's files there. Redo what is still needed."
    }
}

/// A paragraph on the changes that do not land, to follow other text. `keeper` is the sub-agent that made them.
pub fn left_out(changes: &Changes, keeper: Option<&AgentId>) -> String {
    if changes.left_out.is_empty() {
        return String::new();
    }
    let kept = keeper.map_or_else(String::new, |id| {
        format!("\nIts own versions are kept, and an agent can read them at kept:{id}/PATH.")
    });
    format!(
        "\nLeft out:\n{}{kept}",
        Listing::of_conflicts(&changes.left_out)
    )
}

pub(crate) fn news_of_failed_accept(goal: &Goal, by: &Asker) -> Option<Fact> {
    let text = format!(
        "The user accepted the goal {}, but its check failed on today's files. Its sub-agent is at work on that.",
        goal.fields.name
    );
    news_of_person(&text, by, false)
}

/// Tells the lead of a review that a person made, with their reason.
pub fn news_of_review(
    goal: &Goal,
    verdict: Verdict,
    reason: Option<&str>,
    by: &Asker,
) -> Option<Fact> {
    let did = match verdict {
        Verdict::Accept => "accepted and merged the work on",
        Verdict::SendBack => "sent back the work on",
        Verdict::Drop => "dropped",
    };
    let reason = reason.filter(|reason| !reason.trim().is_empty());
    let reason = reason.map_or_else(String::new, |reason| format!(" Their reason:\n{reason}"));
    let text = format!("The user {did} the goal {}.{reason}", goal.fields.name);
    // A lead that waits for this accept has work left: to verify the whole, and start what depended on it.
    let wakes = goal.recommended && verdict == Verdict::Accept;
    news_of_person(&text, by, wakes)
}

pub(crate) fn news_of_steer(goal: &Goal, message: &str, by: &Asker) -> Option<Fact> {
    news_of_person(
        &format!(
            "The user told the sub-agent on the goal {}:\n{message}",
            goal.fields.name
        ),
        by,
        false,
    )
}

fn news_of_person(text: &str, by: &Asker, wakes: bool) -> Option<Fact> {
    let event = || Event::Posted {
        text: format!("{FROM_RUNTIME} {text}").into(),
        source: Source::Review,
        once: None,
        wakes,
    };
    matches!(by, Asker::Command(_)).then(|| (AgentId::lead(), event()))
}

/// Ends a run. The parent that waits for it is told how it went.
pub fn run_ended(
    state: &State,
    run: &Run,
    status: Status,
    error: Option<Text>,
    changes: Changes,
) -> Fact {
    let heading = || heading(state, run, status, error.as_ref(), &changes);
    let event = Event::RunEnded {
        run_id: run.run_id.clone(),
        heading: run.blocked_call().is_some().then(heading),
        status,
        error,
        changes,
    };
    (run.agent_id.clone(), event)
}

fn heading(
    state: &State,
    run: &Run,
    status: Status,
    error: Option<&Text>,
    changes: &Changes,
) -> String {
    let id = &run.agent_id;
    let cached = if run.cached {
        " (from the result cache)"
    } else {
        ""
    };
    let mut text = format!("[{id}: {status}{cached}.");
    if let Some(error) = error {
        let _ = write!(text, " {error}");
    }
    let _ = match status {
        Status::Conflict => write!(
            text,
            " Nothing was merged, because of these files:\n{}\nIts changes are kept at diff:{id}. Call subagent \
             with agent_id {id} to have it redo them on today's files.",
            Listing::of_conflicts(&state.agent(id).conflicts)
        ),
        _ if changes.are_unreadable() => {
            write!(text, " Nothing was merged; continue it with agent_id {id}.")
        }
        _ if changes.is_empty() => write!(text, " It changed no files."),
        Status::Completed => write!(text, " Merged:\n{}", Listing::of_files(changes)),
        _ => write!(
            text,
            " Its partial work is not merged:\n{}\nRead it at diff:{id}, or continue it with agent_id {id}.",
            Listing::of_files(changes)
        ),
    };
    text + &left_out(changes, Some(id)) + "]\n"
}

/// Shows the present lead each result that waits for it, in about `allowance` bytes in all.
pub fn results(
    state: &State,
    answers_for: impl Fn(&Goal) -> bool,
    reviewer: Reviewer,
    allowance: usize,
) -> Vec<Fact> {
    let waiting = |goal: &&Goal| {
        matches!(goal.progress(), Some(Progress::Waiting { .. })) && answers_for(goal)
    };
    let goals: Vec<&Goal> = state.goals.iter().filter(waiting).collect();
    let share = allowance / goals.len().max(1);
    let show = |goal: &Goal| {
        let work = goal.work.as_ref()?;
        let text = result(state, goal, work, share).into();
        Some((
            AgentId::lead(),
            Event::ResultShown {
                goal_id: goal.id.clone(),
                text,
                ended: state.run_of(work).ended,
                awaits_user: reviewer == Reviewer::User,
            },
        ))
    };
    goals.into_iter().filter_map(show).collect()
}

fn result(state: &State, goal: &Goal, work: &Work, bytes: usize) -> String {
    let id = &work.agent;
    let run = state.run_of(work);
    let mut text = format!(
        "{FROM_RUNTIME} A result to review. None of it is merged yet.\n\n{}\n",
        goal.section(&state.user)
    );
    let cached = if run.cached {
        " (from the result cache)"
    } else {
        ""
    };
    let _ = writeln!(
        text,
        "Sub-agent {id}, status: {}{cached}. {}",
        run.status,
        run.error.as_deref().unwrap_or_default()
    );
    let _ = match (run.check_command(), &run.check) {
        (Some(command), Some(outcome)) => writeln!(text, "{}", check(command, outcome, bytes / 6)),
        (Some(_), None) => writeln!(text, "Its check has not been run on these files."),
        (None, _) => Ok(()),
    };
    if !run.answer.is_empty() {
        let answer = shorten(&run.answer, bytes / 2, Some(&format!("report:{id}")));
        let _ = writeln!(text, "Its own account:\n{}", fenced("", &answer));
    }
    if !run.changes.ignored.is_empty() {
        let list = Listing::of_ignored(&run.changes).to_string();
        let _ = writeln!(
            text,
            "These ignored files land with it:\n{}",
            shorten(&list, bytes / 6, None)
        );
    }
    if !run.changes.left_out.is_empty() {
        let _ = writeln!(
            text,
            "{}",
            shorten(
                left_out(&run.changes, Some(id)).trim_start(),
                bytes / 6,
                None
            )
        );
    }
    let patch: Option<String> = run
        .changes
        .files
        .iter()
        .map(|file| file.patch.as_deref())
        .collect();
    let room = bytes.saturating_sub(text.len()).min(MAX_INLINE_DIFF);
    match patch {
        _ if run.changes.are_unreadable() => {
            text + "There is no diff to show, so send it back or drop it."
        }
        _ if run.changes.is_empty() => text + "The real diff is empty: it changed no files.",
        _ if run.changes.files.is_empty() => {
            text + &format!("It changed no others. Read one at stage:{id}/PATH.")
        }
        Some(patch) if patch.len() <= room => text + "The real diff:\n" + &fenced("diff", &patch),
        _ => {
            let files = Listing::of_tracked(&run.changes).to_string();
            let files = shorten(&files, room, None);
            format!(
                "{text}The real diff is long. Read or grep the path diff:{id}, or stage:{id}/PATH for a file.\n{files}"
            )
        }
    }
}

/// How a check went, in about `bytes`.
pub fn check(command: &str, outcome: &CheckOutcome, bytes: usize) -> String {
    let verdict = if outcome.passed {
        "passed"
    } else {
        "did NOT pass"
    };
    let bytes = if outcome.passed {
        bytes.min(600)
    } else {
        bytes
    };
    format!(
        "The check `{}` {verdict}:\n{}",
        text::headline(command, 300),
        fenced("", &shorten(&outcome.output, bytes, None))
    )
}

/// Reminds the lead, once, of each goal that it left hanging.
pub fn reminder(state: &State) -> Vec<Fact> {
    let mut text =
        String::from("Before you finish, deal with these goals, or tell the user why they wait:");
    let mut facts = Vec::new();
    for goal in state.neglected_goals() {
        let what = match goal.work {
            None => {
                "no sub-agent has it. Delegate it, or drop it with review if it is done or unwanted"
            }
            Some(_) => "you have not reviewed its result. Accept it, send it back or drop it",
        };
        let _ = write!(text, "\n- {}: {what}.", goal.fields.name);
        facts.push((
            AgentId::lead(),
            Event::Reminded {
                goal_id: goal.id.clone(),
            },
        ));
    }
    facts.push(note(&AgentId::lead(), &text, false));
    facts
}
