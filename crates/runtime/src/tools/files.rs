//! `read`, `grep`, `glob`, `write` and `edit`, over an agent's view and the handles that it has been given.

use std::{fs::File, sync::Arc};

use depute_core::{id::AgentId, message::Content, report};
use depute_workspace::{Known, Seen, View, Written};
use serde::Deserialize;

use super::{Caller, Output, ToolResult, given, parse};
use crate::{images, stages, threads::blocking};

/// In bytes: the longest line of a handle that is shown as one, and the pieces of a longer one.
const LONGEST_LINE: usize = 32 << 10;
const PIECE: usize = 1_000;

#[derive(Deserialize)]
struct PathArguments {
    path: String,
}

#[derive(Deserialize)]
struct ReadArguments {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct SearchArguments {
    pattern: String,
    path: Option<String>,
}

#[derive(Deserialize)]
struct WriteArguments {
    path: String,
    content: String,
}

#[derive(Deserialize)]
struct EditArguments {
    path: String,
    old: String,
    new: String,
    all: Option<bool>,
}

/// What a path argument names.
enum Target {
    /// A path in the agent's own view.
    Own(View, String),
    /// A path in one of its sub-agents' stages.
    Staged(View, String),
    Text(Arc<str>),
}

async fn resolve(caller: Caller<'_>, path: String) -> ToolResult<Target> {
    let Caller { tree, agent, view } = caller;
    let own = |path| Ok(Target::Own(view.clone(), path));
    let Some((kind @ ("output" | "report" | "diff" | "stage" | "kept"), rest)) = path.split_once(':') else {
        return own(path);
    };
    if kind == "output" {
        let whole = tree.read(|state| state.agent(agent).outputs.get(&path).cloned());
        return whole.map_or_else(|| own(path), |text| Ok(Target::Text(text)));
    }
    let (child, inner) = rest.split_once('/').unwrap_or((rest, ""));
    let child = AgentId::from(child);
    let answer = tree.read(|state| {
        let is_own = kind == "kept" && child == *agent;
        let found = state.find_agent(&child).filter(|found| is_own || found.parent.as_ref() == Some(agent))?;
        Some((state.latest_run(&child)?.answer.clone(), found.kept_by.clone()))
    });
    let (answer, kept_by) = answer.ok_or_else(|| format!("You have no sub-agent {child}."))?;
    if kind == "report" {
        return Ok(Target::Text(answer));
    }
    let stage = tree.view(&child);
    // After a merge, all that is left of a stage is what the merge left out.
    let merged = || view.kept_by(kept_by.as_deref()?);
    let stage = match kind {
        "kept" => stage.map(|stage| stage.kept()).or_else(merged),
        "stage" => stage.or_else(merged),
        _ => stage,
    };
    let stage = stage.ok_or_else(|| format!("{child} has no unmerged changes."))?;
    if kind != "diff" {
        return Ok(Target::Staged(stage, inner.to_owned()));
    }
    let (diff, inner) = (on_disk(move || stage.diff()).await?, inner.trim_start_matches("./"));
    let mut changes = stages::to_changes(diff, usize::MAX);
    let files = std::mem::take(&mut changes.files).into_iter().filter(|file| file.path.starts_with(inner));
    changes.ignored.retain(|sum| sum.path.starts_with(inner));
    changes.left_out.retain(|left| left.path.starts_with(inner));
    let patches: String = files.filter_map(|file| file.patch).collect();
    let patch = given(Some(patches + &report::file_list(&changes) + &report::left_out(&changes, Some(&child))));
    Ok(Target::Text(patch.ok_or_else(|| format!("{child} changed no file at ./{inner}"))?.into()))
}

async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> depute_workspace::Result<T> + Send + 'static,
) -> ToolResult<T> {
    blocking(work).await.map_err(|error| error.to_string())
}

pub async fn read(caller: Caller<'_>, arguments: &str) -> ToolResult<Output> {
    let ReadArguments { path, offset, limit } = parse(arguments)?;
    let (view, path, is_own) = match resolve(caller, path).await? {
        Target::Text(text) => return Ok(page_of_handle(caller, &text, offset, limit).into()),
        Target::Own(view, path) => (view, path, true),
        Target::Staged(view, path) => (view, path, false),
    };
    let (tree, agent) = (caller.tree.clone(), caller.agent.clone());
    on_disk(move || {
        let read = if is_own { view.read(&path, offset, limit) } else { view.peek(&path, offset, limit) }?;
        // A look at part of a file does not show what has changed in it since the agent's last look.
        let has_changed = |seen: &Seen| {
            tree.read(|state| state.agent(&agent).seen.get(&seen.path).is_some_and(|hash| *hash != seen.hash))
        };
        let may_have_missed = read.is_partial() && read.seen.as_ref().is_some_and(has_changed);
        let mut content = Content::from(read.text);
        if let Some(bytes) = read.image {
            images::add(&mut content, &bytes);
        }
        Ok(Output { content, seen: read.seen.filter(|_| is_own && !may_have_missed) })
    })
    .await
}

/// Opens the file that a call names, in the workspace or in a sub-agent's stage, and gives its path from the root.
pub async fn open(caller: Caller<'_>, arguments: &str) -> ToolResult<(File, String)> {
    let PathArguments { path } = parse(arguments)?;
    match resolve(caller, path).await? {
        Target::Text(_) => Err("That handle is text, not a file. Write the text to a file first.".into()),
        Target::Own(view, path) | Target::Staged(view, path) => on_disk(move || view.open(&path)).await,
    }
}

/// A line too long to show is broken into pieces, or no offset would reach the rest of it.
fn page_of_handle(caller: Caller<'_>, whole: &str, offset: Option<usize>, limit: Option<usize>) -> String {
    let allowance = caller.tree.read(|state| state.agent(caller.agent).open_calls().map(|open| open.allowance));
    let longest = allowance.map_or(LONGEST_LINE, |bytes| (bytes / 2).clamp(PIECE, LONGEST_LINE));
    if whole.lines().all(|line| line.len() <= longest) {
        return depute_workspace::page(whole, offset, limit);
    }
    let mut broken = String::new();
    for mut line in whole.split_inclusive('\n') {
        let piece_bytes = if line.len() > longest { PIECE } else { longest };
        while line.len() > piece_bytes {
            let (piece, rest) = line.split_at(line.floor_char_boundary(piece_bytes));
            broken.extend([piece, "\n"]);
            line = rest;
        }
        broken += line;
    }
    let page = depute_workspace::page(&broken, offset, limit);
    format!("[Very long lines are broken every {PIECE} bytes, and offset counts each piece as a line.]\n{page}")
}

pub async fn grep(caller: Caller<'_>, arguments: &str) -> ToolResult<Output> {
    let SearchArguments { pattern, path } = parse(arguments)?;
    let target = resolve(caller, given(path).unwrap_or_else(|| ".".into())).await?;
    let search = move || match target {
        Target::Text(text) => depute_workspace::grep_text(&text, &pattern),
        Target::Own(view, path) | Target::Staged(view, path) => view.grep(&pattern, Some(&path)),
    };
    on_disk(search).await.map(Output::from)
}

pub async fn glob(caller: Caller<'_>, arguments: &str) -> ToolResult<Output> {
    let SearchArguments { pattern, path } = parse(arguments)?;
    match resolve(caller, given(path).unwrap_or_else(|| ".".into())).await? {
        Target::Text(_) => Err("That handle is text, not a folder. Use read or grep.".into()),
        Target::Own(view, path) | Target::Staged(view, path) => {
            on_disk(move || view.glob(&pattern, Some(&path))).await.map(Output::from)
        }
    }
}

pub async fn write(caller: Caller<'_>, arguments: &str) -> ToolResult<Output> {
    let WriteArguments { path, content } = parse(arguments)?;
    refuse_handle(&path)?;
    change(caller, move |view, known| view.write(&path, content.as_bytes(), known)).await
}

pub async fn edit(caller: Caller<'_>, arguments: &str) -> ToolResult<Output> {
    let EditArguments { path, old, new, all } = parse(arguments)?;
    refuse_handle(&path)?;
    change(caller, move |view, known| view.edit(&path, &old, &new, all.unwrap_or(false), known)).await
}

/// Identifies the present content of the file that a call names.
pub async fn version(caller: Caller<'_>, arguments: &str) -> Option<String> {
    let (view, PathArguments { path }) = (caller.view.clone(), parse(arguments).ok()?);
    on_disk(move || view.peek(&path, None, Some(1))).await.ok()?.seen.map(|seen| format!("{:x}", seen.hash))
}

fn refuse_handle(path: &str) -> ToolResult<()> {
    match ["stage:sub-", "diff:sub-", "kept:sub-"].iter().any(|handle| path.starts_with(handle)) {
        true => Err("A sub-agent's work can only be read. Send it back with what to change.".into()),
        false => Ok(()),
    }
}

async fn change<F>(caller: Caller<'_>, change: F) -> ToolResult<Output>
where
    F: FnOnce(&View, Known<'_>) -> depute_workspace::Result<Written> + Send + 'static,
{
    let (tree, agent, view) = (caller.tree.clone(), caller.agent.clone(), caller.view.clone());
    let written = on_disk(move || {
        let began = tree.read(|state| state.agent(&agent).began_at.unwrap_or_default());
        let seen = |path: &str| tree.read(|state| state.agent(&agent).seen.get(path).copied());
        change(&view, Known { seen: &seen, since: stages::file_time(began) })
    });
    written.await.map(|Written { summary, seen }| Output { content: summary.into(), seen })
}
