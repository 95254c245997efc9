//! `shell`.

use std::time::Duration;

use depute_workspace::{View, Workspace};
use serde::Deserialize;

use super::{Caller, Output, ToolResult};
use crate::tree::Tree;

const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_TIMEOUT_S: f64 = 3_600.0;

/// The arguments of a `shell` call.
#[derive(Deserialize)]
pub struct Command {
    command: String,
    timeout_s: Option<f64>,
    unsandboxed: Option<bool>,
}

impl Command {
    pub fn needs_approval(&self) -> bool {
        self.unsandboxed == Some(true)
    }

    /// Asks the user whether it may run outside the sandbox.
    pub async fn ask_approval(&self, Caller { tree, agent, .. }: Caller<'_>) -> ToolResult<()> {
        let approver = tree.shared.approver.as_ref().filter(|_| agent.is_lead());
        let approver = approver
            .ok_or("Nobody here can approve a command outside the sandbox. Ask the user to run it themselves.")?;
        let (session, folder) = (tree.row.name.clone(), tree.row.folder.clone());
        match approver(crate::Approval { session, folder, command: self.command.clone() }).await {
            true => Ok(()),
            false => Err("The user declined to run this outside the sandbox.".into()),
        }
    }

    pub async fn run(self, Caller { tree, view, .. }: Caller<'_>) -> ToolResult<Output> {
        let seconds = self.timeout_s.filter(|seconds| *seconds > 0.0).unwrap_or(DEFAULT_TIMEOUT_S);
        let timeout = Duration::from_secs_f64(seconds.min(MAX_TIMEOUT_S));
        let output = match (self.unsandboxed, &tree.place) {
            (Some(true), Ok(place)) => run_unconfined(tree, &place.workspace, &self.command, timeout).await,
            _ => run_confined(tree, view, &self.command, timeout).await,
        };
        let output = output.map_err(|error| error.to_string())?;
        if output.exit.success() { Ok(describe(&output).into()) } else { Err(describe(&output)) }
    }
}

/// Runs a command in the sandbox, once its user has room for one more.
pub async fn run_confined(
    tree: &Tree,
    view: &View,
    command: &str,
    timeout: Duration,
) -> depute_workspace::Result<depute_workspace::Output> {
    let _turn = tree.tenant.commands.acquire().await;
    #[cfg(test)]
    if crate::simulation::is_running() {
        return crate::simulation::run_command(view, command).await;
    }
    tree.shared.sandbox.run(view, command, timeout).await
}

async fn run_unconfined(
    tree: &Tree,
    workspace: &Workspace,
    command: &str,
    timeout: Duration,
) -> depute_workspace::Result<depute_workspace::Output> {
    #[cfg(test)]
    if crate::simulation::is_running() {
        return crate::simulation::run_command(&workspace.view(), command).await;
    }
    tree.shared.sandbox.run_unconfined(workspace, command, timeout).await
}

/// A command's output, followed by how it ended and how the sandbox may have hindered it.
pub fn describe(output: &depute_workspace::Output) -> String {
    let hint = output.hint.as_ref().map_or_else(String::new, |hint| format!("\n[{hint}]"));
    let text = output.text.strip_suffix('\n').unwrap_or(&output.text);
    format!("{text}{}[{}]{hint}", if text.is_empty() { "" } else { "\n" }, output.exit)
}
