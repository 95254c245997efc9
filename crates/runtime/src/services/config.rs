//! `config.toml`, and the environment that overrides it.

use std::{
    collections::{BTreeMap, HashMap},
    io::ErrorKind,
    path::{Path, PathBuf},
};

use depute_core::{
    budget::Budget,
    settings::{Field, Kind},
};
use depute_models::ProviderConfig;
use depute_text::{Text, text};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IntoDeserializer},
};
use serde_json::{Map, Value};
use toml::de::DeTable;

use crate::{
    Error, Result,
    support::{content::decode, files::needs_fixing},
};

/// The tables of `config.toml` that are the runtime's own. Any other is left to the front end.
const OWN_TABLES: [&str; 9] = [
    "aliases",
    "providers",
    "defaults",
    "ceilings",
    "budget",
    "sandbox",
    "web",
    "mcpServers",
    "mcp_servers",
];

/// What the operator decides.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The shared model, as `provider/model`.
    pub model: Option<String>,
    /// The only other models that a server's users and their roles may choose.
    pub models: Option<Vec<String>>,
    /// Short names that roles use for models, such as `sonnet`.
    pub aliases: BTreeMap<String, String>,
    /// Further providers, and changes to the presets.
    pub providers: BTreeMap<String, ProviderConfig>,
    /// Where the data is, if not in SQLite in the data folder.
    pub database_url: Option<String>,
    /// Whether `web_fetch` and personal models may reach private addresses.
    pub allow_private_urls: bool,
    /// Tokens that each user may spend on the shared key in a day.
    pub daily_tokens: Option<u64>,
    /// Settings of users who have not chosen their own.
    pub defaults: Map<String, Value>,
    /// Limits that users cannot lift.
    pub ceilings: Map<String, Value>,
    /// The bounds that stop a runaway.
    pub budget: Budget,
    /// How commands are confined.
    pub sandbox: SandboxSection,
    /// The data folder. If it is empty, the data is kept in memory.
    #[serde(skip)]
    pub home: PathBuf,
    /// Where `config.toml` is or would be.
    #[serde(skip)]
    pub file: PathBuf,
    /// The environment, as the runtime sees it.
    #[serde(skip)]
    pub env: HashMap<String, String>,
    /// The tables that the runtime does not read, each with its line.
    #[serde(skip)]
    other_tables: BTreeMap<String, (usize, toml::Table)>,
    pub(crate) web: toml::Table,
    #[serde(rename = "mcpServers", alias = "mcp_servers")]
    pub(crate) mcp_servers: toml::Table,
}

/// The `[sandbox]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SandboxSection {
    /// Whether commands may use the network.
    pub network: bool,
    /// Further folders of programs, which commands may read and find on `PATH`.
    pub toolchains: Vec<PathBuf>,
    /// Further folders that tools and commands may read.
    pub readable: Vec<PathBuf>,
    /// How a command is kept to its stage.
    pub mode: SandboxMode,
    /// Commands at once, over all users.
    pub max_commands: Option<std::num::NonZeroUsize>,
}

impl SandboxSection {
    /// Commands at once: in all, and for one user, who gets one of so many `shares`.
    pub(crate) fn commands_at_once(&self, shares: usize) -> (usize, usize) {
        let all = self.max_commands.map_or(
            shares * depute_workspace::SandboxConfig::default().max_commands,
            Into::into,
        );
        (all, all.div_ceil(shares))
    }
}

/// How a command is kept to its stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxMode {
    /// In the sandbox, on an overlay where the kernel allows one.
    #[default]
    Auto,
    /// In the sandbox, on a copy.
    Copy,
    /// With no sandbox. Only the terminal's user may choose this.
    Off,
}

impl Config {
    /// The configuration of this process: its environment over `config.toml`.
    pub fn load() -> Result<Self> {
        Self::from_env(process_env())
    }

    /// The defaults, with the model and the providers' keys that the environment names.
    pub(crate) fn of_models_in_env() -> Self {
        let mut env = process_env();
        env.retain(|_, value| !value.trim().is_empty());
        Self {
            model: env.get("DEPUTE_MODEL").map(|model| model.trim().to_owned()),
            env,
            ..Self::default()
        }
    }

    /// As [`Config::load`], with these variables in place of the process's.
    pub fn from_env(mut env: HashMap<String, String>) -> Result<Self> {
        env.retain(|_, value| !value.trim().is_empty());
        let (home, config_folder) = match env.get("DEPUTE_HOME") {
            Some(home) => std::path::absolute(home)
                .ok()
                .map(|home| (home.clone(), home)),
            None => dirs::data_dir()
                .zip(dirs::config_dir())
                .map(|(data, config)| (data.join("depute"), config.join("depute"))),
        }
        .ok_or_else(|| Error::Config(text!("config-no-home")))?;

        let file = config_folder.join("config.toml");
        let mut config = Self::read(&file).map_err(|cause| broken(&file, &cause))?;
        let variable = |name: &str| env.get(name).map(|value| value.trim().to_owned());
        config.model = variable("DEPUTE_MODEL").or(config.model);
        config.database_url = variable("DEPUTE_DATABASE_URL").or(config.database_url);
        config.allow_private_urls = match variable("DEPUTE_ALLOW_PRIVATE_URLS")
            .map(|word| word.to_lowercase())
            .as_deref()
        {
            None => config.allow_private_urls,
            Some("true" | "1") => true,
            Some("false" | "0") => false,
            Some(other) => {
                return Err(Error::Config(text!(
                    "config-bad-private-urls",
                    value = other
                )));
            }
        };
        Ok(Self {
            home,
            file,
            env,
            ..config
        })
    }

    /// The folder of `config.toml`, if that is not the data folder. Agents see neither.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.file
            .parent()
            .filter(|folder| folder.is_absolute() && *folder != self.home)
    }

    /// A front end's table, which the runtime itself does not read. One that is absent is read as empty.
    pub fn table<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let table = self.other_tables.get(name).map(|(_, table)| table);
        self.parse_table(name, table.unwrap_or(&toml::Table::new()))
    }

    /// Fails on any table that neither the runtime nor these front ends read, as its name is probably misspelt.
    pub fn check_tables(&self, front_ends: &[&str]) -> Result<()> {
        let is_known = |name: &str| front_ends.contains(&name);
        match self.other_tables.iter().find(|(name, _)| !is_known(name)) {
            Some((name, (line, _))) => {
                let known = [&OWN_TABLES[..], front_ends].concat().join(", ");
                let cause = text!("config-unknown-table", line, name, known);
                Err(broken(&self.file, &cause))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn parse_table<T: DeserializeOwned>(
        &self,
        name: &str,
        table: &toml::Table,
    ) -> Result<T> {
        let cause = |error: toml::de::Error| {
            text!(
                "config-in-table",
                name,
                cause = error.to_string().trim().replace('\n', " ")
            )
        };
        table
            .clone()
            .try_into()
            .map_err(|error| broken(&self.file, &cause(error)))
    }

    fn read(file: &Path) -> Result<Self, Text> {
        let text = match std::fs::read(file) {
            Ok(bytes) => decode(&bytes)?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => return Err(error.to_string().into()),
        };
        let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
        // The parser's own report quotes the line, which may hold a key.
        let explain = |error: toml::de::Error| {
            let line = line_at(error.span().map_or(0, |span| span.start));
            text!(
                "config-on-line",
                line,
                cause = error.message().replace('\n', "; ")
            )
        };
        let mut document = DeTable::parse(&text).map_err(explain)?;
        let mut other_tables = BTreeMap::new();
        for (name, value) in std::mem::take(document.get_mut()) {
            if value.get_ref().is_table() && !OWN_TABLES.contains(&&**name.get_ref()) {
                let table = toml::Table::deserialize(value.into_deserializer()).map_err(explain)?;
                other_tables.insert(
                    name.get_ref().to_string(),
                    (line_at(name.span().start), table),
                );
            } else {
                document.get_mut().insert(name, value);
            }
        }
        let config = Self {
            other_tables,
            ..Self::deserialize(document.into_deserializer()).map_err(explain)?
        };
        for (key, value) in config.defaults.iter().chain(&config.ceilings) {
            Field::find(key)?.check(value)?;
        }
        match config.ceilings.keys().find(|key| {
            !matches!(
                Field::find(key),
                Ok(Field {
                    kind: Kind::Limit { .. },
                    ..
                })
            )
        }) {
            Some(key) => Err(text!("config-not-a-limit", key)),
            None => Ok(config),
        }
    }
}

fn process_env() -> HashMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

fn broken(file: &Path, cause: &Text) -> Error {
    Error::Config(needs_fixing(file, cause))
}
