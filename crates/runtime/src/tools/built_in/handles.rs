//! The paths that name something other than a file of the agent's own, such as `diff:sub-1`.

use depute_core::{id::AgentId, listing::Listing, report};

use super::{outside, target::Target};
use crate::{
    services::stages,
    tools::{ToolContext, ToolResult, context::on_disk, given},
};

pub async fn resolve(context: &ToolContext, path: String) -> ToolResult<Target> {
    let agent = &context.agent;
    let view = context.host.files()?;
    if let Some(skill) = path.strip_prefix("skill:") {
        return outside::skill(context, view, skill).await;
    }
    if let Some(target) = outside::readable(context, &view, &path).await {
        return target;
    }
    let own = |path| Ok(Target::Own(view.clone(), path));
    let Some((kind @ ("output" | "report" | "diff" | "stage" | "kept"), rest)) =
        path.split_once(':')
    else {
        return own(path);
    };
    if kind == "output" {
        let whole = context
            .find_in_state(|state| state.agent(agent).outputs.get(&path).cloned())
            .await;
        return whole.map_or_else(|| own(path), |text| Ok(Target::Text(text)));
    }
    let (child, inner) = rest.split_once('/').unwrap_or((rest, ""));
    let child = AgentId::from(child);
    let answer = context.find_in_state(|state| {
        let is_own = kind == "kept" && child == *agent;
        let found = state
            .find_agent(&child)
            .filter(|found| is_own || found.parent.as_ref() == Some(agent))?;
        Some((
            state.latest_run(&child)?.answer.clone(),
            found.kept_by.clone(),
        ))
    });
    let (answer, kept_by) = answer
        .await
        .ok_or_else(|| format!("You have no sub-agent {child}."))?;
    if kind == "report" {
        return Ok(Target::Text(answer));
    }
    let stage = context.host.files_of(&child);
    // After a merge, all that is left of a stage is what the merge left out.
    let merged = || view.kept_by(kept_by.as_deref()?);
    let stage = match kind {
        "kept" => stage.map(|stage| stage.kept()).or_else(merged),
        "stage" => stage.or_else(merged),
        _ => stage,
    };
    let stage = stage.ok_or_else(|| format!("{child} has no unmerged changes."))?;
    if kind != "diff" {
        return Ok(Target::Other {
            view: stage,
            path: inner.to_owned(),
            root: format!("{kind}:{child}"),
        });
    }
    let diff = on_disk(move || stage.diff()).await?;
    let inner = inner.trim_start_matches("./");
    let mut changes = stages::to_changes(diff, usize::MAX);
    let files = std::mem::take(&mut changes.files)
        .into_iter()
        .filter(|file| file.path.starts_with(inner));
    changes.ignored.retain(|sum| sum.path.starts_with(inner));
    changes.left_out.retain(|left| left.path.starts_with(inner));
    let patches: String = files.filter_map(|file| file.patch).collect();
    let patch = given(Some(format!(
        "{patches}{}{}",
        Listing::of_files(&changes),
        report::left_out(&changes, Some(&child))
    )));
    Ok(Target::Text(
        patch
            .ok_or_else(|| format!("{child} changed no file at ./{inner}"))?
            .into(),
    ))
}

/// Refuses a path that names a sub-agent's work, for a tool that would change it.
pub fn refuse_handle(path: &str) -> ToolResult<()> {
    if path.starts_with("skill:") {
        return Err("A skill can only be read by that path.".into());
    }
    match ["stage:sub-", "diff:sub-", "kept:sub-"]
        .iter()
        .any(|handle| path.starts_with(handle))
    {
        true => {
            Err("A sub-agent's work can only be read. Send it back with what to change.".into())
        }
        false => Ok(()),
    }
}
