//! Between a journal's entries and what the store holds.

use depute_core::{
    event::{Entry, Event, VERSION},
    state::State,
};
use depute_store::{Append, Chunk, Said, SessionRow, Store};

use super::Tree;
use crate::{Error, Result, clock, runtime::Shared};

const CHUNKS_PER_READ: u64 = 256;

/// The next entries after `position`, or none at the journal's end.
pub async fn read_entries(store: &Store, session: &str, position: u64) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for chunk in store.read(session, position, CHUNKS_PER_READ).await? {
        if chunk.version > VERSION.into() {
            return Err(depute_store::Error::Newer {
                found: chunk.version as i64,
                known: VERSION.into(),
            }
            .into());
        }
        for line in chunk.entries.lines() {
            let damaged = |error| {
                Error::Unavailable(format!(
                    "The journal is damaged near entry {} ({error}).",
                    chunk.position
                ))
            };
            entries.push(serde_json::from_str::<Entry>(line).map_err(damaged)?);
        }
    }
    entries.retain(|entry| entry.seq > position);
    Ok(entries)
}

/// The fold of a session's stored journal.
pub async fn load(shared: &Shared, row: &SessionRow) -> Result<State> {
    let empty = || {
        State::new(
            &row.user,
            &row.name,
            u64::from_str_radix(&row.id, 16).unwrap_or_default(),
        )
    };
    let mut state = shared
        .recent
        .take(&row.id)
        .filter(|state| state.position <= row.position)
        .unwrap_or_else(empty);
    while state.position < row.position {
        let entries = read_entries(&shared.store, &row.id, state.position).await?;
        if entries.is_empty() {
            break;
        }
        entries.iter().for_each(|entry| state.apply(entry));
    }
    Ok(state)
}

pub(super) fn chunk(entries: &[Entry]) -> Chunk {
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
        Event::RecheckStarted { .. } | Event::Rebased { .. } => true,
        Event::MergePlanned(_) | Event::MergeEnded { .. } | Event::GoalClosed { .. } => true,
        Event::RunEnded { changes, .. } => agent.is_lead() || !changes.is_empty(),
        _ => false,
    }
}

/// The entries, with all that the store must do in the same transaction.
pub(super) fn append(tree: &Tree, entries: &[Entry], unread: usize) -> Append {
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
                    session: tree.row.name.clone(),
                    speaker: speaker.into(),
                    text: text.into(),
                });
            }
        };
        match event {
            Event::UserSaid { command, message } => {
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
    if tokens > 0
        && tree.shared.config.daily_tokens.is_some()
        && tree.tenant.profile().personal.is_none()
    {
        append.tokens = Some((clock::today(), tokens));
    }
    append
}
