//! `shell`.

use std::{sync::Arc, time::Duration};

use depute_core::message::ToolSpec;
use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::{Audience, Properties, Tool, ToolContext, ToolResult, parse, spec};

const DESCRIPTION: &str =
    "Run a command in the workspace, sandboxed. timeout_s defaults to 120. Nothing outlives it.";
const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_TIMEOUT_S: f64 = 3_600.0;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    command: String,
    timeout_s: Option<f64>,
    unsandboxed: Option<bool>,
}

pub struct Shell {
    spec: ToolSpec,
    audience: Audience,
}

impl Shell {
    pub fn for_leads(can_ask_approval: bool) -> Self {
        let description =
            format!("{DESCRIPTION} unsandboxed asks the user's permission, to install or commit.");
        let spec = if can_ask_approval {
            spec::<Arguments>("shell", &description)
        } else {
            sandboxed_spec()
        };
        Self {
            spec,
            audience: Audience::Leads,
        }
    }

    pub fn for_sub_agents() -> Self {
        Self {
            spec: sandboxed_spec(),
            audience: Audience::SubAgents,
        }
    }
}

/// An agent that cannot get permission is not told that it could ask.
fn sandboxed_spec() -> ToolSpec {
    let mut spec = spec::<Arguments>("shell", DESCRIPTION);
    if let Some(arguments) = Arc::make_mut(&mut spec.parameters)["properties"].as_object_mut() {
        arguments.remove("unsandboxed");
    }
    spec
}

impl Tool for Shell {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn properties(&self) -> Properties {
        Properties {
            audience: self.audience,
            timeout: None,
            ..Properties::WRITE
        }
    }

    fn approval(&self, arguments: &str) -> Option<String> {
        let Arguments {
            command,
            unsandboxed,
            ..
        } = parse(arguments).ok()?;
        unsandboxed?.then_some(command)
    }

    fn call<'a>(&'a self, arguments: &'a str, context: ToolContext) -> BoxFuture<'a, ToolResult> {
        async move {
            let Arguments {
                command,
                timeout_s,
                unsandboxed,
            } = parse(arguments)?;
            let seconds = timeout_s
                .filter(|seconds| *seconds > 0.0)
                .unwrap_or(DEFAULT_TIMEOUT_S);
            let timeout = Duration::from_secs_f64(seconds.min(MAX_TIMEOUT_S));
            let output = context
                .host
                .run(&command, timeout, unsandboxed != Some(true))
                .await?;
            if output.exit.success() {
                Ok(describe(&output).into())
            } else {
                Err(describe(&output))
            }
        }
        .boxed()
    }
}

/// A command's output, followed by how it ended and how the sandbox may have hindered it.
pub fn describe(output: &depute_workspace::Output) -> String {
    let hint = output
        .hint
        .as_ref()
        .map_or_else(String::new, |hint| format!("\n[{hint}]"));
    let text = output.text.strip_suffix('\n').unwrap_or(&output.text);
    format!(
        "{text}{}[{}]{hint}",
        if text.is_empty() { "" } else { "\n" },
        output.exit
    )
}
