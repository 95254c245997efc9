//! `grep` and `glob`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{handles::resolve, target::Target};
use crate::tools::{Properties, Tool, ToolContext, ToolResult, context::on_disk, given, tool};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    pattern: String,
    path: Option<String>,
}

pub fn grep() -> impl Tool {
    tool(
        "grep",
        "Search file contents by regular expression.",
        run_grep,
    )
    .with(Properties::READS_FILES)
}

pub fn glob() -> impl Tool {
    tool(
        "glob",
        "List files matching a pattern such as **/*.rs.",
        run_glob,
    )
    .with(Properties::READS_FILES)
}

async fn run_grep(
    Arguments { pattern, path }: Arguments,
    context: ToolContext,
) -> ToolResult<String> {
    let target = resolve(&context, given(path).unwrap_or_else(|| ".".into())).await?;
    on_disk(move || match target {
        Target::Text(text) => depute_workspace::grep_text(&text, &pattern),
        Target::Own(view, path) => view.grep(&pattern, Some(&path)),
        Target::Other { view, path, root } => {
            Ok(from_root(&root, &view.grep(&pattern, Some(&path))?))
        }
    })
    .await
}

async fn run_glob(
    Arguments { pattern, path }: Arguments,
    context: ToolContext,
) -> ToolResult<String> {
    match resolve(&context, given(path).unwrap_or_else(|| ".".into())).await? {
        Target::Text(_) => Err("That handle is text, not a folder. Use read or grep.".into()),
        Target::Own(view, path) => on_disk(move || view.glob(&pattern, Some(&path))).await,
        Target::Other { view, path, root } => Ok(from_root(
            &root,
            &on_disk(move || view.glob(&pattern, Some(&path))).await?,
        )),
    }
}

/// An agent would take the paths for those of its own workspace.
fn from_root(root: &str, found: &str) -> String {
    format!("[Paths start from {root}/]\n{found}")
}
