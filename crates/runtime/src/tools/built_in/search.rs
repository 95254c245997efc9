//! `grep` and `glob`.

use depute_workspace::{Query, Report, View};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use super::{handles::resolve, target::Target};
use crate::tools::{Properties, Tool, ToolContext, ToolResult, context::on_disk, given, tool};

#[derive(Deserialize, JsonSchema)]
struct GrepArguments {
    pattern: String,
    /// A file, a folder or a handle of read's. The workspace by default.
    #[serde(alias = "file_path")]
    path: Option<String>,
    /// Only these files, such as *.{ts,tsx}, or not these: !tests.
    #[serde(alias = "include")]
    glob: Option<String>,
    #[serde(alias = "-i")]
    ignore_case: Option<bool>,
    /// Lines to show around each match.
    #[serde(alias = "-C")]
    context: Option<usize>,
    #[serde(default)]
    #[schemars(with = "String", extend("enum" = ["content", "files_with_matches", "count"]))]
    output_mode: Option<OutputMode>,
    /// The most matches or files to show, 200 by default.
    head_limit: Option<usize>,
    /// Let a match span lines.
    multiline: Option<bool>,
    include_ignored: Option<bool>,
    // The rest are Claude Code's. Models that know them use them unasked.
    #[serde(rename = "-B")]
    #[schemars(skip)]
    before: Option<usize>,
    #[serde(rename = "-A")]
    #[schemars(skip)]
    after: Option<usize>,
    #[serde(rename = "type")]
    #[schemars(skip)]
    file_type: Option<String>,
    #[schemars(skip)]
    offset: Option<usize>,
    #[serde(rename = "-n")]
    #[schemars(skip)]
    _numbers: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[serde(alias = "")]
    Content,
    FilesWithMatches,
    Count,
}

#[derive(Deserialize, JsonSchema)]
struct GlobArguments {
    pattern: String,
    /// The folder to look in. The workspace by default.
    path: Option<String>,
    include_ignored: Option<bool>,
}

pub fn grep() -> impl Tool {
    let description = "Search file contents by a regular expression, as ripgrep does. Gives path:line:text. Leaves out \
                       binary files and what .gitignore lists.";
    tool("grep", description, run_grep).with(Properties::READS_FILES)
}

pub fn glob() -> impl Tool {
    let description = "List the files that match a pattern such as src/**/*.rs, by name. One without / matches at any \
                       depth. Leaves out what .gitignore lists.";
    tool("glob", description, run_glob).with(Properties::READS_FILES)
}

async fn run_grep(arguments: GrepArguments, context: ToolContext) -> ToolResult<String> {
    let query = Query {
        pattern: arguments.pattern,
        ignore_case: arguments.ignore_case == Some(true),
        multiline: arguments.multiline == Some(true),
        glob: given(arguments.glob),
        file_type: given(arguments.file_type),
        include_ignored: arguments.include_ignored == Some(true),
        before: arguments.before.or(arguments.context).unwrap_or(0),
        after: arguments.after.or(arguments.context).unwrap_or(0),
        report: match arguments.output_mode {
            None | Some(OutputMode::Content) => Report::Lines,
            Some(OutputMode::FilesWithMatches) => Report::Files,
            Some(OutputMode::Count) => Report::Counts,
        },
        skip: arguments.offset.unwrap_or(0),
        limit: arguments.head_limit,
    };
    let path = given(arguments.path).unwrap_or_else(|| ".".into());
    let target = resolve(&context, path).await?;
    on_disk(move || match target {
        Target::Text(text) => depute_workspace::grep_text(&text, query),
        Target::Own(view, path) => view.grep(query, Some(&path)),
        Target::Other { view, path, root } => Ok(from_root(&root, &view.grep(query, Some(&path))?)),
    })
    .await
}

async fn run_glob(arguments: GlobArguments, context: ToolContext) -> ToolResult<String> {
    let GlobArguments {
        pattern,
        path,
        include_ignored,
    } = arguments;
    let glob = move |view: View, path: String| match include_ignored {
        Some(true) => view.glob_with_ignored(&pattern, Some(&path)),
        _ => view.glob(&pattern, Some(&path)),
    };
    match resolve(&context, given(path).unwrap_or_else(|| ".".into())).await? {
        Target::Text(_) => Err("That handle is text, not a folder. Use read or grep.".into()),
        Target::Own(view, path) => on_disk(move || glob(view, path)).await,
        Target::Other { view, path, root } => {
            Ok(from_root(&root, &on_disk(move || glob(view, path)).await?))
        }
    }
}

/// An agent would take the paths for those of its own workspace.
fn from_root(root: &str, found: &str) -> String {
    format!("[Paths start from {root}/]\n{found}")
}
