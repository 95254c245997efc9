//! The command lines in a slash command's file. They run as the lead's own, before it reads the message.

use depute_core::{
    event::{CommandLine, Event},
    text::{headline, shorten},
};

use super::worker::{Stepped, Worker};
use crate::tools::{self, Output};

const MAX_OUTPUT_BYTES: usize = 30_000;

impl Worker<'_> {
    pub(super) async fn run_command_lines(&self) -> Stepped {
        let due = self
            .tree
            .read(|state| state.command_lines_due(self.id).cloned());
        let due = due.expect("the step is taken only while some are due");
        if !due.is_started {
            self.record(Event::CommandLinesStarted);
            self.tree.save().await?;
        } else if let Some(view) = self.view.clone() {
            crate::support::threads::blocking(move || view.after_changes()).await;
        }
        let mut outputs = Vec::new();
        for CommandLine { command, .. } in &due.lines {
            let output = match due.is_started {
                true => Err(
                    "The runtime was interrupted, so its outcome is unknown. It was not run again."
                        .into(),
                ),
                false => self.unless_stopped(self.run_as_own(command)).await?,
            };
            self.note_changed_files();
            let output = output.unwrap_or_else(|failure| {
                format!(
                    "[The command `{}` failed]\n{failure}",
                    headline(command, 200)
                )
            });
            outputs.push(shorten(&output, MAX_OUTPUT_BYTES, None).into_owned());
        }
        self.record(Event::CommandLinesEnded { outputs });
        Ok(())
    }

    async fn run_as_own(&self, command: &str) -> Result<String, String> {
        let project = self.tree.project();
        let role = self.tree.read(|state| state.lead().role.clone());
        let role = project
            .roles
            .find(&role, true)
            .map_err(|error| error.to_string())?;
        let shell = self
            .tool("shell")
            .filter(|shell| tools::is_allowed(&**shell, role, true));
        let shell = shell.ok_or("It was not run, because your role has no shell.")?;
        let arguments = serde_json::json!({ "command": command }).to_string();
        let Output(tools::Reply::Said { content, .. }) =
            self.call_tool(&*shell, &arguments).await?
        else {
            unreachable!("the shell gives no orders");
        };
        let output = content
            .text
            .strip_suffix("[exit code 0]")
            .unwrap_or(&content.text);
        Ok(output.trim_end().to_owned())
    }
}
