//! `chat_history`.

use std::{borrow::Cow, fmt::Write};

use depute_core::text;
use depute_store::Search;
use depute_text::text;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    support::clock,
    tools::{Properties, Tool, ToolContext, ToolResult, given, tool},
};

const PAGE: usize = 40;
const MESSAGE_BYTES: usize = 2_000;
/// A page ends with the message that takes it past this.
const PAGE_BYTES: usize = PAGE * MESSAGE_BYTES;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Words to find. Without any, messages are shown whole.
    query: Option<String>,
    since: Option<String>,
    until: Option<String>,
    /// From the previous page.
    cursor: Option<String>,
}

pub fn chat_history() -> impl Tool {
    let description =
        "Search the user's earlier chats, latest first. Dates are YYYY-MM-DD, inclusive.";
    tool("chat_history", description, search).with(Properties {
        sees_files: false,
        ..Properties::READ
    })
}

async fn search(
    Arguments {
        query,
        since,
        until,
        cursor,
    }: Arguments,
    context: ToolContext,
) -> ToolResult<String> {
    let cursor = given(cursor).map(|cursor| cursor.trim().trim_start_matches('c').parse());
    let search = Search {
        user: context.user.clone(),
        query: query.unwrap_or_default(),
        since: given(since).map(|date| moment(&date, false)).transpose()?,
        until: given(until).map(|date| moment(&date, true)).transpose()?,
        cursor: cursor
            .transpose()
            .map_err(|_| text!("session-bad-cursor").to_string())?,
        limit: PAGE as u64 + 1,
    };
    let found = context
        .host
        .store()
        .search(&search)
        .await
        .map_err(|error| error.to_string())?;
    let mut page = if found.is_empty() {
        "No messages match.".to_owned()
    } else {
        String::new()
    };
    let mut last_shown = None;
    for (index, (position, said)) in found.iter().enumerate() {
        if let Some(last) = last_shown.filter(|_| index == PAGE || page.len() > PAGE_BYTES) {
            let _ = write!(
                page,
                "[There are earlier ones: call again with cursor \"c{last}\".]"
            );
            break;
        }
        let words = excerpt(&said.text, &search.query).replace('\n', "\n  ");
        let _ = writeln!(
            page,
            "[{}, in {:?}] {}: {words}",
            clock::local_time(said.at),
            said.session,
            said.speaker
        );
        last_shown = Some(position);
    }
    Ok(page)
}

/// A search shows a long message around the first word that it was for. A listing shows all of it.
fn excerpt<'a>(message: &'a str, query: &str) -> Cow<'a, str> {
    let Some(word) = query
        .split_whitespace()
        .next()
        .filter(|_| message.len() > MESSAGE_BYTES)
    else {
        return message.into();
    };
    let found = message
        .to_ascii_lowercase()
        .find(&word.to_ascii_lowercase())
        .filter(|at| *at > MESSAGE_BYTES / 3);
    let start = found.map_or(0, |at| message.floor_char_boundary(at - MESSAGE_BYTES / 4));
    let words = text::shorten(&message[start..], MESSAGE_BYTES, None);
    let before = if start > 0 { "…" } else { "" };
    format!("{before}{words}\n[An excerpt. For all of it, ask for its date with no query.]").into()
}

/// A date or time in milliseconds since 1970. As an `end`, a bare date includes its whole day.
fn moment(text: &str, end: bool) -> ToolResult<u64> {
    let text = text.trim();
    let local = || {
        let time = text.parse::<DateTime>()?;
        let is_date = text.len() <= "YYYY-MM-DD".len();
        Ok((if end && is_date {
            time.tomorrow()?
        } else {
            time
        })
        .to_zoned_datetime(TimeZone::system())?
        .timestamp())
    };
    let time = text.parse::<Timestamp>().or_else(|_| local());
    let time = time.map_err(|_: jiff::Error| {
        format!(
            "{:?} is not a date. Write it as YYYY-MM-DD.",
            text::headline(text, 40)
        )
    })?;
    Ok(time.as_millisecond().max(0) as u64)
}
