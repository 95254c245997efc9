//! Between a journal's entries and what the store holds.

use depute_core::event::{Entry, Event, VERSION};
use depute_store::{Append, Chunk, Said};
use depute_text::text;

use crate::{Error, Result, support::clock};

/// The entries of a stored chunk.
pub fn entries(chunk: &Chunk) -> Result<Vec<Entry>> {
    if chunk.version > VERSION.into() {
        return Err(depute_store::Error::Newer {
            found: chunk.version as i64,
            known: VERSION.into(),
        }
        .into());
    }
    let damaged = |error: serde_json::Error| {
        Error::Unavailable(text!(
            "session-journal-damaged",
            position = chunk.position,
            cause = error.to_string()
        ))
    };
    chunk
        .entries
        .lines()
        .map(|line| serde_json::from_str(line).map_err(damaged))
        .collect()
}

pub fn chunk(entries: &[Entry]) -> Chunk {
    let mut lines = Vec::with_capacity(8 << 10);
    for entry in entries {
        serde_json::to_writer(&mut lines, entry).expect("entries are plain data");
        lines.push(b'\n');
    }
    let position = entries.last().map_or(0, |entry| entry.seq);
    Chunk {
        position,
        version: VERSION.into(),
        entries: String::from_utf8(lines).expect("JSON is UTF-8"),
    }
}

/// Whether what follows an entry cannot be taken back: a side effect, the removal of a stage, or the user's reading of
/// an answer. To lose any other entry only costs a model call or a read.
fn must_outlast_a_power_cut(Entry { agent, event, .. }: &Entry) -> bool {
    match event {
        Event::CallStarted { .. } | Event::CheckStarted | Event::FileSent { .. } => true,
        Event::RecheckStarted { .. } | Event::Rebased { .. } | Event::CommandLinesStarted => true,
        Event::MergePlanned(_) | Event::MergeEnded { .. } | Event::GoalClosed { .. } => true,
        Event::RunEnded { changes, .. } => agent.is_lead() || !changes.is_empty(),
        _ => false,
    }
}

/// The entries, with all that the store must do in the same transaction.
pub fn append(session: &str, entries: &[Entry], unread: usize, counts_tokens: bool) -> Append {
    let after = entries[0].seq - 1;
    let mut append = Append {
        after,
        chunk: chunk(entries),
        unread: unread as u64,
        ..Append::default()
    };
    append.durable = entries.iter().any(must_outlast_a_power_cut);
    let mut tokens = 0_u64;
    for Entry {
        at, agent, event, ..
    } in entries
    {
        let mut said = |speaker: &str, text: &str| {
            if agent.is_lead() && !text.trim().is_empty() {
                append.said.push(Said {
                    at: *at,
                    session: session.into(),
                    speaker: speaker.into(),
                    text: text.into(),
                });
            }
        };
        match event {
            Event::UserSaid {
                command, message, ..
            } => {
                said(
                    message.speaker.as_deref().unwrap_or("user"),
                    &message.content.text,
                );
                append.commands.push(command.clone());
            }
            Event::CommandEnded { command, .. } => append.commands.push(command.clone()),
            Event::Replied { reply, .. } => {
                said("assistant", &reply.text);
                append.progress = true;
            }
            _ => {}
        }
        tokens = tokens.saturating_add(event.usage().unwrap_or_default().tokens());
    }
    if tokens > 0 && counts_tokens {
        append.tokens = Some((clock::today(), tokens));
    }
    append
}
