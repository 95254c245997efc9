//! Tools from MCP servers, named by `config.toml` and by a workspace's `.mcp.json`.

mod catalog;
mod coerce;
mod connection;
mod definition;
mod folders;
mod names;
mod pool;
mod process;
mod result;
mod schema;
mod server;
mod tool;

use std::{io::ErrorKind, path::PathBuf, sync::Arc, time::Duration};

use depute_text::{Text, text};
use futures_util::future::join_all;

pub use self::catalog::{Entry, list};
use self::{
    names::Names,
    pool::{Context, Pool},
};
use crate::{Config, Error, Result, Tool, support::threads::blocking, tools::ServerTools};

/// How long building a runtime waits for its servers. Agents wait for those that take longer.
const BUILD_WAIT: Duration = Duration::from_secs(10);

/// Which servers a runtime starts.
#[derive(Clone, Debug, Default)]
pub enum Scope {
    /// None, for a program that runs no agent.
    Nothing,
    /// Those in `config.toml`.
    #[default]
    Configured,
    /// Those, and the trusted ones in this folder's `.mcp.json`. A serving runtime never reads that file.
    Workspace(PathBuf),
}

/// How starting a server went.
#[derive(Clone, Debug)]
pub struct Status {
    /// The server's name.
    pub name: String,
    /// How many tools it offers, or why it offers none.
    pub tools: Result<usize, Text>,
    /// Whether its first start is still under way.
    pub is_starting: bool,
}

/// The servers of one runtime.
#[derive(Default)]
pub(crate) struct Servers {
    pools: Vec<Arc<Pool>>,
    /// Why the workspace's file cannot be read.
    broken_file: Option<Text>,
}

impl Servers {
    /// Starts all at once, and keeps their tools in `server_tools`, under other names than `fixed` have. No server is given
    /// the variables in `model_keys`.
    pub async fn start(
        config: &Config,
        scope: Scope,
        has_many_users: bool,
        model_keys: &[String],
        fixed: &[Arc<dyn Tool>],
        server_tools: &Arc<ServerTools>,
    ) -> Result<Self> {
        let mut started = Self::default();
        let mut entries = match scope {
            Scope::Nothing => return Ok(started),
            _ => catalog::configured(config)?,
        };
        if let (Scope::Workspace(folder), false) = (scope, has_many_users) {
            match catalog::of_workspace(config, &folder) {
                Ok(more) => entries.extend(more),
                Err(error) => started.broken_file = Some(error),
            }
        }
        let context = Arc::new(Context {
            config: config.clone(),
            model_keys: model_keys.to_vec(),
            has_many_users,
            server_tools: server_tools.clone(),
            names: Names::beside(fixed.iter().map(|tool| tool.spec().name.clone())).into(),
        });
        for (index, entry) in entries.iter().enumerate() {
            // A trusted server of the workspace takes the place of a configured one with its name.
            if !entries[index + 1..]
                .iter()
                .any(|later| later.is_trusted && later.name == entry.name)
            {
                started.pools.push(Pool::start(entry.clone(), &context));
            }
        }
        let _ = tokio::time::timeout(BUILD_WAIT, server_tools.until_started()).await;
        Ok(started)
    }

    pub fn statuses(&self) -> Vec<Status> {
        let of_file = |error: &Text| Status {
            name: catalog::FILE.into(),
            tools: Err(error.clone()),
            is_starting: false,
        };
        let of_pool = |pool: &Arc<Pool>| {
            let outcome = pool.first_start.get().cloned();
            let is_starting = outcome.is_none();
            let tools = outcome.unwrap_or_else(|| Err(text!("mcp-starting")));
            Status {
                name: pool.entry.name.clone(),
                tools,
                is_starting,
            }
        };
        self.broken_file
            .iter()
            .map(of_file)
            .chain(self.pools.iter().map(of_pool))
            .collect()
    }

    /// Ends every connection and child.
    pub async fn close(&self) {
        join_all(self.pools.iter().map(|pool| pool.close())).await;
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.pools.iter().for_each(|pool| pool.abort());
    }
}

/// Deletes all that servers keep for a user. Whichever process runs those servers then stops them.
pub(crate) async fn remove_files(config: &Config, account: &str) -> Result<()> {
    let folder = folders::of_account(config, account);
    blocking(move || match std::fs::remove_dir_all(&folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(&folder, error)),
        _ => Ok(()),
    })
    .await
}
