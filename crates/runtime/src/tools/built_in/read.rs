//! `read`.

use depute_core::message::Content;
use depute_workspace::Seen;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{handles::resolve, target::Target};
use crate::{
    support::images,
    tools::{Output, Properties, Tool, ToolContext, ToolResult, context::on_disk, tool},
};

/// In bytes: the longest line of a handle that is shown as one, and the pieces of a longer one.
const LONGEST_LINE: usize = 32 << 10;
const PIECE: usize = 1_000;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(alias = "file_path")]
    path: String,
    /// First line, from 1.
    offset: Option<usize>,
    /// Lines to show, 2000 by default.
    limit: Option<usize>,
}

pub fn read() -> impl Tool {
    let description = "Read a file, image, PDF or office document, or list a folder. Each line of a file comes after its number and a |, which are not \
                       part of it. path may also be a handle: output:N (all of a result that was cut), skill:NAME or \
                       skill:NAME/PATH, and for a sub-agent's ID, report:ID (its last words), diff:ID (its unmerged \
                       changes), stage:ID/PATH (a file as it has it) or kept:ID/PATH (one that its merge left out).";
    tool("read", description, run).with(Properties {
        is_quick: true,
        ..Properties::READS_FILES
    })
}

async fn run(
    Arguments {
        path,
        offset,
        limit,
    }: Arguments,
    context: ToolContext,
) -> ToolResult {
    let (view, path, is_own) = match resolve(&context, path).await? {
        Target::Text(text) => return Ok(page_of_handle(&context, &text, offset, limit).into()),
        Target::Own(view, path) => (view, path, true),
        Target::Other { view, path, .. } => (view, path, false),
    };
    on_disk(move || {
        let read = if is_own {
            view.read(&path, offset, limit)
        } else {
            view.peek(&path, offset, limit)
        }?;
        // A look at part of a file does not show what has changed in it since the agent's last look.
        let may_have_missed = read.is_partial()
            && read
                .seen
                .as_ref()
                .is_some_and(|seen| has_changed(&context, seen));
        let mut content = Content::from(read.numbered());
        if let Some(bytes) = read.image {
            images::add(&mut content, &bytes);
        }
        Ok(Output::having_seen(
            content,
            read.seen.filter(|_| is_own && !may_have_missed),
        ))
    })
    .await
}

fn has_changed(context: &ToolContext, now: &Seen) -> bool {
    context.read_state(|state| {
        state
            .agent(&context.agent)
            .seen
            .get(&now.path)
            .is_some_and(|hash| *hash != now.hash)
    })
}

/// A line too long to show is broken into pieces, or no offset would reach the rest of it.
fn page_of_handle(
    context: &ToolContext,
    whole: &str,
    offset: Option<usize>,
    limit: Option<usize>,
) -> String {
    let allowance = context.read_state(|state| {
        state
            .agent(&context.agent)
            .open_calls()
            .map(|open| open.allowance)
    });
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
    format!(
        "[Very long lines are broken every {PIECE} bytes, and offset counts each piece as a line.]\n{page}"
    )
}
