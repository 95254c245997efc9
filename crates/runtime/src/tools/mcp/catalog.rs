//! Which servers are named, and which of them the user trusts.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use depute_text::{Text, text};
use depute_workspace::Workspace;
use serde::Deserialize;

use super::{definition::Definition, folders};
use crate::{Config, Error, Result, services::secrets, support::files};

pub(super) const FILE: &str = ".mcp.json";
/// In the data folder. It holds an empty file for each trusted definition, named by its hash.
const TRUST_FOLDER: &str = "trusted-mcp";

/// A server that a file names.
#[derive(Clone)]
pub struct Entry {
    /// Its name.
    pub name: String,
    /// The workspace whose `.mcp.json` names it, or none for `config.toml`.
    pub workspace: Option<PathBuf>,
    /// Whether it may start.
    pub is_trusted: bool,
    definition: Definition,
}

#[derive(Deserialize)]
struct File {
    #[serde(default, rename = "mcpServers")]
    servers: BTreeMap<String, Definition>,
}

/// The servers of `config.toml`, then those of this folder's `.mcp.json`.
pub fn list(config: &Config, folder: &Path) -> Result<Vec<Entry>> {
    Ok([
        configured(config)?,
        of_workspace(config, folder).map_err(Error::Config)?,
    ]
    .concat())
}

pub(super) fn configured(config: &Config) -> Result<Vec<Entry>> {
    Ok(entries(
        config,
        config.parse_table("mcpServers", &config.mcp_servers)?,
        None,
    ))
}

pub(super) fn of_workspace(config: &Config, folder: &Path) -> Result<Vec<Entry>, Text> {
    if folder.join(FILE).symlink_metadata().is_err() {
        return Ok(Vec::new());
    }
    let broken = |cause: Text| files::needs_fixing(&folder.join(FILE), &cause);
    let workspace = Workspace::open(folder, &config.home).map_err(|error| error.text())?;
    let text = files::read(&workspace, FILE).map_err(broken)?;
    let file: File =
        serde_json::from_str(&text).map_err(|error| broken(error.to_string().into()))?;
    Ok(entries(config, file.servers, Some(workspace.root())))
}

fn entries(
    config: &Config,
    servers: BTreeMap<String, Definition>,
    workspace: Option<&Path>,
) -> Vec<Entry> {
    let entry = |(name, definition)| {
        let entry = Entry {
            name,
            definition,
            workspace: workspace.map(Into::into),
            is_trusted: true,
        };
        Entry {
            is_trusted: workspace.is_none() || entry.mark(config).exists(),
            ..entry
        }
    };
    servers
        .into_iter()
        .filter(|(_, definition)| !definition.disabled)
        .map(entry)
        .collect()
}

impl Entry {
    /// Its command or address, with no variable expanded.
    pub fn target(&self) -> &str {
        self.definition
            .command
            .as_deref()
            .or(self.definition.url.as_deref())
            .unwrap_or_default()
    }

    /// Whether all users share one connection to it.
    pub fn is_shared(&self) -> bool {
        self.definition.shared
    }

    /// All that trusting it allows, as JSON with no variable expanded. For `config.toml` this may hold keys.
    pub fn definition(&self) -> String {
        serde_json::json!(self.definition).to_string()
    }

    /// Lets exactly this definition start, under this name and in this workspace.
    pub fn trust(&self, config: &Config) -> Result<()> {
        let folder = config.home.join(TRUST_FOLDER);
        let mark = self.mark(config);
        crate::support::files::private_folder(folder)?;
        std::fs::write(&mark, "").map_err(|error| Error::io(&mark, error))
    }

    fn mark(&self, config: &Config) -> PathBuf {
        let folder = self
            .workspace
            .as_ref()
            .map(|folder| folder.as_os_str().as_encoded_bytes());
        let identity = serde_json::json!([folder, self.name, self.definition]);
        config
            .home
            .join(TRUST_FOLDER)
            .join(secrets::sha256(&identity.to_string()))
    }

    /// The definition as it is to be run for the user whose `folder` this is.
    pub(super) fn resolve(
        &self,
        config: &Config,
        model_keys: &[String],
        folder: &Path,
    ) -> Result<Definition, Text> {
        if !self.is_trusted {
            return Err(text!("mcp-not-trusted", file = FILE));
        }
        let data = folders::data(folder);
        let mut definition = self.definition.clone().expand(&|name| {
            if name == folders::VARIABLE {
                return folders::make(data.clone()).map(|_| data.to_str());
            }
            let is_ours = name.starts_with("DEPUTE_") || name.starts_with("FEISHU_");
            match is_ours || model_keys.iter().any(|key| key == name) {
                true => Err(text!("mcp-own-variable", name)),
                false => Ok(config.env.get(name).map(String::as_str)),
            }
        })?;
        if let Some(workspace) = &self.workspace {
            definition.cwd = Some(
                workspace
                    .join(definition.cwd.unwrap_or_default())
                    .to_string_lossy()
                    .into_owned(),
            );
        }
        Ok(definition)
    }
}
