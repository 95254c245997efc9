//! Starting a runtime for a command that runs agents.

use std::path::PathBuf;

use depute::{Builder, Result, Runtime, mcp::Scope};

use crate::{args::SandboxFlags, mcp, output, setup};

/// A runtime with the MCP servers of the folder that `session` works in, which for a new one is the current folder.
pub async fn runtime_for_agents(
    builder: Builder,
    flags: &SandboxFlags,
    session: Option<&str>,
) -> Result<Runtime> {
    let config = setup::load_config_with(flags)?;
    let folder = match session {
        Some(name) => folder_of(name).await?,
        None => None,
    };
    let folder = folder.unwrap_or_else(|| ".".into());
    mcp::offer_trust(&config, &folder).await?;
    let runtime = builder
        .config(config)
        .mcp(Scope::Workspace(folder))
        .build()
        .await?;
    for problem in mcp::problems(&runtime).await {
        let language = setup::language(&runtime).await;
        output::note(&format!("depute: {}", problem.translate(language)));
    }
    Ok(runtime)
}

/// The folder that a session works in, if the session exists.
async fn folder_of(session: &str) -> Result<Option<PathBuf>> {
    let runtime = setup::runtime().await?;
    let summary = runtime.local(".")?.session(session)?.summary().await?;
    runtime.shutdown().await;
    Ok(summary.map(|summary| summary.folder.into()))
}
