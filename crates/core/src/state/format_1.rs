//! The words that the fold put around the entries of stored format 1, which did not record them.
//!
//! They are part of that format. A change here would rewrite the history of every old session.

use crate::{
    event::{Conflict, UserMessage},
    run::{Run, Status},
};

pub const CUT_MARK: &str =
    "[… {bytes} bytes cut from line {line}; read or grep the path {handle} for all of it …]";
const MAX_LISTED: usize = 50;

/// What follows the words of a user's message.
pub fn postscript(message: &UserMessage) -> String {
    let mut text = format!("\n\n[Sent {}", message.local_time);
    if let Some(name) = &message.speaker {
        text += &format!(" by {name:?}");
    }
    if !message.attachments.is_empty() {
        text += &format!(", with the files {:?}", message.attachments);
    }
    text + "]"
}

/// What comes before the answer of a blocking run that has ended.
pub fn heading(run: &Run, conflicts: &[Conflict]) -> String {
    let Run {
        agent_id: id,
        status,
        changes,
        ..
    } = run;
    let cached = if run.cached {
        " (from the result cache)"
    } else {
        ""
    };
    let error = run
        .error
        .as_ref()
        .map(|error| format!(" {error}"))
        .unwrap_or_default();
    let files = list(changes.files.iter().map(|file| {
        format!(
            "{} {} (+{} -{})",
            file.change, file.path, file.added, file.removed
        )
    }));
    let conflicts = list(
        conflicts
            .iter()
            .map(|conflict| format!("{}: {}", conflict.path, conflict.reason)),
    );
    let work = match status {
        Status::Conflict => format!(
            "Nothing was merged, because of these files:\n{conflicts}\nIts changes are kept at diff:{id}. Call \
             subagent with agent_id {id} to have it redo them on today's files."
        ),
        _ if changes.are_unreadable() => {
            format!("Nothing was merged; continue it with agent_id {id}.")
        }
        _ if changes.files.is_empty() => "It changed no files.".to_owned(),
        Status::Completed => format!("Merged:\n{files}"),
        _ => format!(
            "Its partial work is not merged:\n{files}\nRead it at diff:{id}, or continue it with agent_id {id}."
        ),
    };
    format!("[{id}: {status}{cached}.{error} {work}]\n")
}

fn list(lines: impl ExactSizeIterator<Item = String>) -> String {
    let more = lines.len().saturating_sub(MAX_LISTED);
    let rest = (more > 0).then(|| format!("and {more} more"));
    let lines: Vec<_> = lines
        .take(MAX_LISTED)
        .chain(rest)
        .map(|line| format!("- {line}"))
        .collect();
    lines.join("\n")
}
