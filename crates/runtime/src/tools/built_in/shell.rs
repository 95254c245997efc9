//! `shell`.

use std::{sync::Arc, time::Duration};

use depute_core::message::ToolSpec;
use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};

use crate::tools::{Audience, Properties, Tool, ToolContext, ToolResult, names_of, parse, spec};

const DESCRIPTION: &str = "Run a shell command, sandboxed, and get its output and exit code. Each call starts afresh in the workspace's root, \
     with no input, and no process outlives it. Prefer read, grep, glob and edit for files.";
const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_TIMEOUT_S: f64 = 3_600.0;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    command: String,
    /// 120 by default, at most 3600.
    timeout_s: Option<f64>,
    // Claude Code's, in milliseconds.
    #[schemars(skip)]
    timeout: Option<f64>,
    /// Ask the user's permission to run it outside the sandbox, as to install or commit.
    #[serde(alias = "dangerouslyDisableSandbox")]
    unsandboxed: Option<bool>,
    // Claude Code's label for the call, which changes nothing.
    #[serde(rename = "description")]
    #[schemars(skip)]
    _description: Option<IgnoredAny>,
}

impl Arguments {
    fn timeout(&self) -> Duration {
        // Nobody wants less than a second, so a model that gives a small number means seconds.
        let in_seconds = |time: f64| if time < 1_000.0 { time } else { time / 1_000.0 };
        let given = [self.timeout_s, self.timeout.map(in_seconds)];
        let seconds = given.into_iter().flatten().find(|seconds| *seconds > 0.0);
        Duration::from_secs_f64(seconds.unwrap_or(DEFAULT_TIMEOUT_S).min(MAX_TIMEOUT_S))
    }
}

pub struct Shell {
    spec: ToolSpec,
    audience: Audience,
}

impl Shell {
    pub fn for_leads(can_ask_approval: bool) -> Self {
        let spec = if can_ask_approval {
            spec::<Arguments>("shell", DESCRIPTION)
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

    fn argument_names(&self) -> Option<&[&str]> {
        names_of::<Arguments>()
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
            let arguments: Arguments = parse(arguments)?;
            let is_sandboxed = arguments.unsandboxed != Some(true);
            let output = context
                .host
                .run(&arguments.command, arguments.timeout(), is_sandboxed)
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
