//! Runs commands for agents, and goals' checks.

use std::time::Duration;

use depute_core::{event::CheckOutcome, text};
use depute_workspace::{Error, Output, Result, View};

use crate::{engine::tree::Tree, services::tenant::worded_for, tools::built_in::shell::describe};

const CHECK_TIMEOUT: Duration = Duration::from_secs(900);
pub const CHECK_OUTPUT_BYTES: usize = 12_000;

/// The error is the outcome of a check that could not be run, which no sub-agent can fix.
pub type Checked = Result<CheckOutcome, CheckOutcome>;

/// Runs a command in the sandbox, once its user has room for one more, or else on the real files.
pub async fn run(
    tree: &Tree,
    view: &View,
    command: &str,
    timeout: Duration,
    is_sandboxed: bool,
) -> Result<Output> {
    let _turn = if is_sandboxed {
        Some(tree.tenant.commands.acquire().await)
    } else {
        None
    };
    #[cfg(test)]
    if crate::simulation::is_running() {
        return crate::simulation::run_command(view, command).await;
    }
    let sandbox = tree
        .toolkit
        .sandbox
        .showing(&tree.project().skills.personal_folders);
    match is_sandboxed {
        true => match sandbox.run(view, command, timeout).await {
            // The agent passes the cure on to its user.
            Err(Error::NoSandbox(cause)) => {
                Err(Error::NoSandbox(worded_for(&tree.row.user, &cause)))
            }
            ran => ran,
        },
        false => {
            tree.toolkit
                .sandbox
                .run_unconfined(view.workspace(), command, timeout)
                .await
        }
    }
}

/// Runs a check in a stage that has caught up with its parent's files at `parent_state`.
pub async fn check(
    tree: &Tree,
    view: &View,
    command: &str,
    parent_state: Option<String>,
) -> Checked {
    match run(tree, view, command, CHECK_TIMEOUT, true).await {
        Ok(output) => Ok(CheckOutcome {
            passed: output.exit.success(),
            output: text::shorten(&describe(&output), CHECK_OUTPUT_BYTES, None).into_owned(),
            parent_state,
        }),
        Err(error) => Err(CheckOutcome::unknown(format!(
            "It could not be run. {error}"
        ))),
    }
}
