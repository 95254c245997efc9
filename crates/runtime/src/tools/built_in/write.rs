//! `write`.

use depute_workspace::{Known, View, Written};
use schemars::JsonSchema;
use serde::Deserialize;

use super::handles::refuse_handle;
use crate::{
    services::stages,
    tools::{Output, Properties, Tool, ToolContext, ToolResult, context::on_disk, tool},
};

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(alias = "file_path")]
    path: String,
    content: String,
    /// Other programs have it. To ignore it would lose what the file holds.
    #[schemars(skip)]
    append: Option<bool>,
}

pub fn write() -> impl Tool {
    let description = "Create a file and its folders, or replace all of one that you have read. It keeps its encoding and \
                       line ends. To change a part, use edit.";
    tool("write", description, run).with(Properties::WRITES_FILES.repeat_after_crash())
}

async fn run(
    Arguments {
        path,
        content,
        append,
    }: Arguments,
    context: ToolContext,
) -> ToolResult {
    if append == Some(true) {
        return Err(
            "write cannot append, so nothing was written. Use edit, or write the whole file."
                .into(),
        );
    }
    refuse_handle(&path)?;
    change_file(context, move |view, known| {
        view.write(&path, content.as_bytes(), known)
    })
    .await
}

/// Makes a change to the agent's files, given what it has seen of them.
pub async fn change_file<F>(context: ToolContext, change: F) -> ToolResult
where
    F: FnOnce(&View, Known<'_>) -> depute_workspace::Result<Written> + Send + 'static,
{
    let view = context.host.files()?;
    let written = on_disk(move || {
        let began =
            context.read_state(|state| state.agent(&context.agent).began_at.unwrap_or_default());
        let seen = |path: &str| {
            context.read_state(|state| state.agent(&context.agent).seen.get(path).copied())
        };
        change(
            &view,
            Known {
                seen: &seen,
                since: stages::file_time(began),
            },
        )
    });
    written
        .await
        .map(|Written { summary, seen }| Output::having_seen(summary, seen))
}
