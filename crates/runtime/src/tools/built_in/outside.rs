//! What tools may read outside the workspace: skills, and the folders that the user added.

use std::path::{Path, PathBuf};

use depute_workspace::View;

use super::target::Target;
use crate::{
    support::files::without_dots,
    tools::{ToolContext, ToolResult, context::on_disk},
};

/// What follows `skill:` in a path: nothing for the list, a name for its instructions, or a path in its folder.
pub async fn skill(context: &ToolContext, view: View, path: &str) -> ToolResult<Target> {
    let project = context.host.project();
    let (name, inner) = path
        .trim_start_matches('/')
        .split_once('/')
        .map_or((path, None), |(name, inner)| (name, Some(inner)));
    if name.is_empty() {
        return Ok(Target::Text(project.skills.list().into()));
    }
    let skill = project.skills.find(name).cloned();
    let skill = skill
        .ok_or_else(|| format!("There is no skill {name}. Read the path skill: for the list."))?;
    let Some(inner) = inner else {
        if !skill.is_for_models {
            return Err(format!(
                "Only the user can start this skill, by typing /{name}."
            ));
        }
        let text = crate::support::threads::blocking(move || skill.instructions()).await;
        return Ok(Target::Text(
            text.map_err(|error| error.to_string())?.into(),
        ));
    };
    let folder = &skill.folder().ok_or("That skill has no files.")?.path;
    // Agents can change a skill in the workspace, so it is read as they see it, and within the same bounds.
    if view.workspace().shows(folder) {
        return Ok(Target::Own(
            view,
            folder.join(inner).to_string_lossy().into_owned(),
        ));
    }
    in_folder(
        view,
        folder.clone(),
        inner.to_owned(),
        format!("skill:{name}"),
    )
    .await
}

/// A path that leaves the workspace for a folder that may be read.
pub async fn readable(
    context: &ToolContext,
    view: &View,
    path: &str,
) -> Option<ToolResult<Target>> {
    let root = view.workspace().root();
    let whole = match path.strip_prefix("~/") {
        Some(inner) => std::env::home_dir()?.join(inner),
        None if path.starts_with('/') || path.starts_with("..") => without_dots(&root.join(path)),
        None => return None,
    };
    if whole.starts_with(root) {
        return None;
    }
    let project = context.host.project();
    let mut folders = project
        .skills
        .personal_folders
        .iter()
        .chain(context.host.readable_folders());
    // The user may know a folder by a link to it.
    let real = whole.canonicalize().unwrap_or_else(|_| whole.clone());
    let within = |folder: &'_ PathBuf| {
        let inner: &Path = whole
            .strip_prefix(folder)
            .or(real.strip_prefix(folder))
            .ok()?;
        Some((folder.clone(), inner.to_string_lossy().into_owned()))
    };
    let (folder, inner) = folders.find_map(within)?;
    let name = folder.to_string_lossy().into_owned();
    Some(in_folder(view.clone(), folder, inner, name).await)
}

async fn in_folder(view: View, folder: PathBuf, inner: String, name: String) -> ToolResult<Target> {
    let beside = on_disk(move || view.workspace().open_beside(&folder)).await?;
    let path = if inner.is_empty() {
        ".".to_owned()
    } else {
        inner
    };
    Ok(Target::Other {
        view: beside.view(),
        path,
        root: name,
    })
}
