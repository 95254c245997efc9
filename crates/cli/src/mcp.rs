//! `mcp`, and asking whether to trust a workspace's servers.

use std::path::Path;

use depute::{
    Config, Error, Result, Runtime, Text,
    core::settings::Language,
    mcp::{self, Entry},
    text, tr,
};

use crate::{
    args::McpCommand,
    consent::{self, Answer},
    exit::Exit,
    output, setup,
};

pub async fn manage(command: McpCommand) -> Result<()> {
    let config = setup::load_config()?;
    let entries = mcp::list(&config, Path::new("."))?;
    let language = setup::load_language().await;
    match command {
        McpCommand::List if entries.is_empty() => {
            output::note(&tr!(language, "cli-mcp-none", file = config.file));
        }
        McpCommand::List => {
            let rows: Vec<_> = entries.iter().map(|entry| row(entry, language)).collect();
            output::text(&output::table(&rows));
        }
        McpCommand::Trust { name } => {
            let is_named = |entry: &&Entry| name.as_ref().is_none_or(|name| *name == entry.name);
            let named: Vec<_> = entries
                .iter()
                .filter(|entry| entry.workspace.is_some())
                .filter(is_named)
                .collect();
            if named.is_empty() {
                return Err(Error::NotFound(text!("cli-mcp-unknown")));
            }
            for entry in named {
                entry.trust(&config)?;
                output::line(&tr!(
                    language,
                    "cli-mcp-now-trusted",
                    name = quoted(&entry.name),
                    definition = entry.definition()
                ));
            }
        }
    }
    Ok(())
}

/// A name from a file that is not trusted yet, escaped so that it cannot pass for depute's own words.
fn quoted(name: &str) -> String {
    format!("{name:?}")
}

fn row(entry: &Entry, language: Language) -> Vec<String> {
    let state = match (entry.is_trusted, entry.is_shared()) {
        (false, _) => tr!(language, "cli-mcp-untrusted"),
        (true, false) => tr!(language, "cli-mcp-trusted"),
        (true, true) => tr!(language, "cli-mcp-trusted-shared"),
    };
    let (file, what) = match entry.workspace {
        Some(_) => (".mcp.json", entry.definition()),
        None => ("config.toml", entry.target().to_owned()),
    };
    vec![
        entry.name.escape_debug().to_string(),
        file.into(),
        state,
        what,
    ]
}

/// On a terminal, asks about each server of this folder that is not trusted yet.
pub async fn offer_trust(config: &Config, folder: &Path) -> Result<()> {
    if !consent::is_possible() {
        return Ok(());
    }
    // A file that cannot be read is reported when the servers start.
    let entries = mcp::list(config, folder).unwrap_or_default();
    for entry in entries.iter().filter(|entry| !entry.is_trusted) {
        let language = setup::load_language().await;
        let heading = tr!(language, "cli-consent-mcp", name = quoted(&entry.name));
        match consent::ask(&heading, &entry.definition(), language, || false) {
            Answer::Yes => entry.trust(config)?,
            Answer::No => {}
            Answer::Stop => std::process::exit(Exit::Interrupted as i32),
        }
    }
    Ok(())
}

/// Waits for the servers that are slow to start, and says so. Returns a line for each server that is not in use.
pub async fn problems(runtime: &Runtime) -> Vec<Text> {
    for server in runtime
        .mcp_servers()
        .iter()
        .filter(|server| server.is_starting)
    {
        let language = setup::language(runtime).await;
        let waiting = tr!(language, "cli-mcp-starting", name = quoted(&server.name));
        output::note(&format!("depute: {waiting}"));
    }
    runtime.wait_for_mcp_servers().await;
    let problem = |status: &mcp::Status| {
        let cause = status.tools.as_ref().err()?;
        Some(text!("cli-mcp-problem", name = quoted(&status.name), cause))
    };
    runtime.mcp_servers().iter().filter_map(problem).collect()
}
