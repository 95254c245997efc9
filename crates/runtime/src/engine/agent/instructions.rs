//! Gives an agent the instructions of a subfolder when it first works there.
//!
//! They go into its inbox and not its system message, so that its requests still extend the earlier ones.

use std::path::{Component, Path, PathBuf};

use depute_core::{
    event::{Event, Source},
    message::ToolCall,
    report::FROM_RUNTIME,
};
use serde::Deserialize;

use super::worker::Worker;
use crate::support::{content::fingerprint, threads::blocking};

/// The most words of one command that are taken for paths.
const MAX_WORDS: usize = 40;

/// The arguments that say where a call works.
#[derive(Default, Deserialize)]
struct Places {
    #[serde(alias = "file_path")]
    path: Option<String>,
    command: Option<String>,
}

impl Worker<'_> {
    /// `file` is the one that the call read or wrote, if it says so.
    pub(super) async fn give_instructions(&self, call: &ToolCall, file: Option<&str>) {
        let paths = match file {
            Some(file) => vec![PathBuf::from(file)],
            None if self
                .tool(&call.name)
                .is_some_and(|tool| tool.properties().sees_files) =>
            {
                paths_in(&call.arguments, self.tree.row.folder.as_ref())
            }
            None => return,
        };
        let project = self.tree.project();
        let is_known = paths
            .iter()
            .all(|path| project.instructions.has_looked_above(path));
        let find = move || -> Vec<_> {
            paths
                .iter()
                .flat_map(|path| project.instructions.for_path(path))
                .collect()
        };
        let found = if is_known {
            find()
        } else {
            blocking(find).await
        };
        for instruction in found {
            let text = format!("{FROM_RUNTIME} {}", instruction.quote(usize::MAX));
            let key = fingerprint(&text);
            self.tree.decide(|state| {
                let posted =
                    (!state.agent(self.id).given_once.contains(&key)).then(|| Event::Posted {
                        text: text.into(),
                        source: Source::Instructions,
                        wakes: false,
                        once: Some(key),
                    });
                (
                    posted
                        .map(|event| (self.id.clone(), event))
                        .into_iter()
                        .collect(),
                    (),
                )
            });
        }
    }
}

/// The paths in the workspace that a call may name. Each is given as a file inside it, in case it is a folder.
fn paths_in(arguments: &str, root: &Path) -> Vec<PathBuf> {
    let Places { path, command } = serde_json::from_str(arguments).unwrap_or_default();
    let command = command.unwrap_or_default();
    let words: Vec<_> = (command.split(|c: char| c.is_whitespace() || "\"';&|()<>=".contains(c)))
        .filter(|word| !word.is_empty())
        .collect();
    // A bare word such as `test` is seldom the folder of that name.
    let in_command = words.iter().enumerate().filter(|(index, word)| {
        word.contains('/')
            || index
                .checked_sub(1)
                .is_some_and(|before| words[before] == "cd")
    });
    let named = path
        .as_deref()
        .into_iter()
        .chain(in_command.map(|(_, word)| *word).take(MAX_WORDS));
    named
        .filter_map(|path| inside(root, path.as_ref()))
        .map(|path| path.join("*"))
        .collect()
}

fn inside(root: &Path, path: &Path) -> Option<PathBuf> {
    let parts = path.strip_prefix(root).unwrap_or(path).components();
    let mut parts = parts.filter(|part| *part != Component::CurDir);
    parts.try_fold(PathBuf::new(), |inner, part| {
        matches!(part, Component::Normal(_)).then(|| inner.join(part))
    })
}
