//! Tells an agent when the sandbox may be why a command went wrong, so that it does not hunt for another cause.

use std::path::Path;

use super::{
    Exit, Output,
    config::{Audience, SandboxConfig},
};
use crate::{Conflict, workspace::is_git};

/// Errors come last, so only this much of the end is searched.
const TAIL_BYTES: usize = 16 * 1024;
const NAMED_PATHS: usize = 5;

const NETWORK_ERRORS: &[&str] = &[
    "could not resolve",
    "couldn't resolve",
    "failure in name resolution",
    "name or service not known",
    "network is unreachable",
    "eai_again",
    "enetunreach",
    "enotcached",
    "offline mode",
    "--offline",
    "network was disabled",
    "unknownhostexception",
    "dial tcp",
];
const NETWORK: &str = "The sandbox has no network; use what is installed, or ask the user to allow it (--network, or sandbox.network in config.toml).";
const TEAM_NETWORK: &str = "The sandbox has no network; use what is installed, or tell the user that only their operator can allow it.";
const LOOPBACK: &str =
    "In the sandbox, localhost has only the servers that this same command started.";
const READ_ONLY: &str = "In the sandbox, git can be read but not changed, and only the workspace and a temporary /tmp can be written.";
const REPOSITORY: &str =
    "A repository can be made under /tmp, where it lasts until the command ends.";
const MOVE: &str = "The sandbox cannot rename some folders in place; use mv, which copies them.";
const SIGHT: &str = "The sandbox shows only the workspace, system folders and toolchains; /tmp and the home folder \
    start empty for each command.";
const LINGER: &str = "A command gets no input, and a server or watcher must be stopped by the command that starts it.";

/// `confinement` is the configuration and the workspace's root, unless there was no sandbox.
pub(super) fn hint(
    output: &Output,
    script: &str,
    confinement: Option<(&SandboxConfig, &Path)>,
    refused: &[String],
) -> Option<String> {
    let mut hints = Vec::new();
    if !refused.is_empty() {
        let paths = refused[..refused.len().min(NAMED_PATHS)].join(", ");
        hints.push(format!("Git's files and depute's configuration cannot be changed, so this was refused: {paths}."));
        hints.extend(
            refused
                .iter()
                .any(|path| path.split('/').any(is_git))
                .then(|| REPOSITORY.to_owned()),
        );
    }
    if let Some((config, root)) = confinement {
        let tail = &output.text[output
            .text
            .ceil_char_boundary(output.text.len().saturating_sub(TAIL_BYTES))..];
        let tail = tail.to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| tail.contains(sign));
        let missing =
            says(&["no such file", "enoent", "permission denied"]) && names_outside(script, root);
        let refused_connection = says(&[
            "connection refused",
            "econnrefused",
            "couldn't connect",
            "failed to connect",
        ]);
        let network = match config.audience {
            Audience::Terminal => NETWORK,
            _ => TEAM_NETWORK,
        };
        let rules = [
            (!config.network && says(NETWORK_ERRORS), network),
            (
                !config.network && !output.exit.success() && refused_connection,
                LOOPBACK,
            ),
            (
                says(&["read-only file system", "erofs", "resource busy"]),
                READ_ONLY,
            ),
            (says(&["cross-device link"]), MOVE),
            (missing || output.exit == Exit::Code(127), SIGHT),
            (output.exit == Exit::TimedOut, LINGER),
        ];
        hints.extend(
            rules
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, hint)| hint.to_owned()),
        );
    }
    (!hints.is_empty()).then(|| hints.join(" "))
}

/// Says that a lead's command ran in a stage which could not be merged, and whose files are in `kept`.
pub(super) fn add_conflicts(output: &mut Output, conflicts: &[Conflict], kept: &Path) {
    let conflicts: Vec<String> = conflicts
        .iter()
        .take(NAMED_PATHS)
        .map(Conflict::to_string)
        .collect();
    let conflicts = conflicts.join("; ");
    let kept = kept.display();
    let hint = format!(
        "None of this command's changes were made, as they conflict with others made meanwhile ({conflicts}). \
        Run it again, or tell the user that its files are kept in {kept}."
    );
    output.hint = Some(
        output
            .hint
            .take()
            .map_or(hint.clone(), |others| format!("{hint} {others}")),
    );
}

fn names_outside(script: &str, root: &Path) -> bool {
    script
        .split(|c: char| c.is_whitespace() || "'\"=<>;(".contains(c))
        .any(|word| {
            let absolute = word.starts_with('/')
                && !word.starts_with("/dev/")
                && !Path::new(word).starts_with(root);
            absolute
                || ["~", "../", "$HOME"]
                    .iter()
                    .any(|start| word.starts_with(start))
        })
}
