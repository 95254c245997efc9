//! `mcp`, and asking whether to trust a workspace's servers.

use std::path::Path;

use depute::{
    Config, Error, Result, Runtime,
    core::settings::Language,
    mcp::{self, Entry},
};

use crate::{
    args::McpCommand,
    consent::{self, Answer},
    output,
};

pub fn manage(command: McpCommand) -> Result<()> {
    let config = crate::setup::load_config()?;
    let entries = mcp::list(&config, Path::new("."))?;
    match command {
        McpCommand::List if entries.is_empty() => {
            output::note(&format!(
                "No MCP server is named in {} or .mcp.json.",
                config.file.display()
            ));
        }
        McpCommand::List => {
            output::text(&output::table(&entries.iter().map(row).collect::<Vec<_>>()))
        }
        McpCommand::Trust { name } => {
            let is_meant = |entry: &&Entry| name.as_ref().is_none_or(|name| *name == entry.name);
            let meant: Vec<_> = entries
                .iter()
                .filter(|entry| entry.workspace.is_some())
                .filter(is_meant)
                .collect();
            if meant.is_empty() {
                return Err(Error::NotFound(
                    "This folder's .mcp.json names no such server; see: depute mcp list".into(),
                ));
            }
            for entry in meant {
                entry.trust(&config)?;
                output::line(&format!("Trusted {:?}: {}", entry.name, entry.definition()));
            }
        }
    }
    Ok(())
}

fn row(entry: &Entry) -> Vec<String> {
    let state = match (entry.is_trusted, entry.is_shared()) {
        (false, _) => "not trusted",
        (true, false) => "trusted",
        (true, true) => "trusted, shared",
    };
    let (file, what) = match entry.workspace {
        Some(_) => (".mcp.json", entry.definition()),
        None => ("config.toml", entry.target().to_owned()),
    };
    vec![
        entry.name.escape_debug().to_string(),
        file.into(),
        state.into(),
        what,
    ]
}

/// On a terminal, asks about each server of this folder that is not trusted yet.
pub fn offer_trust(config: &Config, folder: &Path) -> Result<()> {
    if !consent::is_possible() {
        return Ok(());
    }
    // A file that cannot be read is reported when the servers start.
    for entry in mcp::list(config, folder)
        .unwrap_or_default()
        .iter()
        .filter(|entry| !entry.is_trusted)
    {
        let heading = format!(
            ".mcp.json names the server {:?}, which would run with all your rights:",
            entry.name
        );
        match consent::ask(&heading, &entry.definition(), Language::En, || false) {
            Answer::Yes => entry.trust(config)?,
            Answer::No => {}
            Answer::Stop => std::process::exit(crate::Exit::Interrupted as i32),
        }
    }
    Ok(())
}

/// Waits for the servers that are slow to start, and says so. Returns a line for each server that is not in use.
pub async fn problems(runtime: &Runtime) -> Vec<String> {
    for server in runtime
        .mcp_servers()
        .iter()
        .filter(|server| server.is_starting)
    {
        output::note(&format!(
            "depute: waiting for the MCP server {:?} to start.",
            server.name
        ));
    }
    runtime.wait_for_mcp_servers().await;
    let problem = |status: &mcp::Status| {
        Some(format!(
            "MCP {:?}: {}",
            status.name,
            status.tools.as_ref().err()?
        ))
    };
    runtime.mcp_servers().iter().filter_map(problem).collect()
}
