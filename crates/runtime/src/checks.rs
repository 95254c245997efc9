//! Runs a goal's check on the files that merging its work would give.

use std::time::Duration;

use depute_core::{event::CheckOutcome, text};
use depute_workspace::View;

use crate::{tools::shell, tree::Tree};

const TIMEOUT: Duration = Duration::from_secs(900);
pub const OUTPUT_BYTES: usize = 12_000;

/// The error is the outcome of a check that could not be run, which no sub-agent can fix.
pub type Ran = Result<CheckOutcome, CheckOutcome>;

/// Runs `command` in a stage that has caught up with its parent's files at `parent_state`.
pub async fn run(tree: &Tree, view: &View, command: &str, parent_state: Option<String>) -> Ran {
    match shell::run_confined(tree, view, command, TIMEOUT).await {
        Ok(output) => Ok(CheckOutcome {
            passed: output.exit.success(),
            output: text::shorten(&shell::describe(&output), OUTPUT_BYTES, None).into_owned(),
            parent_state,
        }),
        Err(error) => Err(CheckOutcome::unknown(format!("It could not be run. {error}"))),
    }
}
