//! The runtime as a whole.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use depute_store::Store;
use depute_workspace::{Sandbox, SandboxStatus, Workspace};
use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::{
    Builder, Config, Error, Result, Role, User,
    builder::Approver,
    feed::Hub,
    gateway::{Gateway, LaneFigures, ProviderFigures},
    registry::Registry,
    secrets::Secrets,
    shared_models::Models,
    tenant::Tenant,
    tools::Toolbox,
    tree::{Census, Owners, RecentStates},
};

/// The name of the terminal's user.
pub const LOCAL_USER: &str = "local";

/// Runs every user's agents. Cheap to clone.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub config: Config,
    pub store: Store,
    pub models: Models,
    pub gateway: Gateway,
    pub sandbox: Sandbox,
    pub toolbox: Toolbox,
    #[cfg(feature = "mcp")]
    pub mcp: crate::mcp::Servers,
    pub secrets: Secrets,
    pub roles: Vec<Role>,
    pub approver: Option<Approver>,
    pub serving: bool,
    pub hub: Hub,
    pub tenants: Mutex<HashMap<String, Arc<Tenant>>>,
    pub owners: Owners,
    pub recent: RecentStates,
    pub takeovers: broadcast::Sender<(String, String)>,
    pub workspaces: Registry<PathBuf, OpenWorkspace>,
    /// Identical cacheable tasks take turns here, so that only the first runs.
    pub cache_turns: Registry<String, tokio::sync::Mutex<()>>,
}

/// A workspace that sessions are using.
pub(crate) struct OpenWorkspace {
    pub workspace: Workspace,
    /// Merges wait here and not on the workspace's own lock, where each would hold a thread.
    pub merge_turn: tokio::sync::Mutex<()>,
}

impl Shared {
    pub fn open_workspace(&self, folder: &Path) -> Result<Arc<OpenWorkspace>> {
        let mut workspace = Workspace::open(folder, &self.config.home)?;
        if let Some(config_folder) = self.config.folder() {
            workspace = workspace.hide(config_folder)?;
        }
        Ok(self
            .workspaces
            .get_or_insert(workspace.root().to_owned(), || OpenWorkspace {
                workspace,
                merge_turn: Default::default(),
            }))
    }
}

/// What the whole process is doing.
#[derive(Clone, Debug)]
pub struct RuntimeFigures {
    /// One for each lane of each user who has been active: shared, then personal.
    pub lanes: Vec<(LaneFigures, LaneFigures)>,
    /// One for each provider key and model.
    pub providers: Vec<ProviderFigures>,
    /// Sessions and runs.
    pub census: Census,
}

impl Runtime {
    /// Starts building a runtime.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The terminal's user, whose new sessions work in `folder`.
    pub fn local(&self, folder: impl AsRef<Path>) -> Result<User> {
        let folder = folder.as_ref();
        let workspace = folder.canonicalize().map_err(|error| {
            Error::Invalid(format!("Cannot work in {}: {error}.", folder.display()))
        })?;
        Ok(User {
            shared: self.shared.clone(),
            name: LOCAL_USER.into(),
            workspace,
        })
    }

    /// The configuration in force.
    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    /// The shared models for a front end to offer, the default first.
    pub fn model_choices(&self) -> Vec<String> {
        self.shared.models.choices()
    }

    /// What and where the database is.
    pub fn database(&self) -> String {
        self.shared.store.describe()
    }

    /// Checks that the database can be used now.
    pub async fn check_database(&self) -> Result<()> {
        Ok(self.shared.store.check().await?)
    }

    /// Copies all data to an empty PostgreSQL database, and returns the number of rows. Nothing else may be running.
    /// From then on, this data folder refuses to open SQLite.
    pub async fn copy_to_postgres(&self, url: &str) -> Result<u64> {
        let rows = self
            .shared
            .store
            .copy_to(&crate::builder::postgres(url, false).await?)
            .await?;
        crate::builder::mark_postgres(self.config()).map(|()| rows)
    }

    /// How commands are confined on this machine.
    pub async fn sandbox(&self) -> SandboxStatus {
        self.shared.sandbox.status().await
    }

    /// How starting each MCP server went.
    #[cfg(feature = "mcp")]
    pub fn mcp_servers(&self) -> Vec<crate::mcp::Status> {
        self.shared.mcp.statuses()
    }

    /// Returns once each MCP server has started or failed to. Agents wait for that by themselves.
    #[cfg(feature = "mcp")]
    pub async fn wait_for_mcp_servers(&self) {
        self.shared.toolbox.server_tools.until_started().await;
    }

    /// What the whole process is doing.
    pub fn figures(&self) -> RuntimeFigures {
        let tenants: Vec<_> = self.shared.tenants.lock().values().cloned().collect();
        let lanes = tenants
            .iter()
            .map(|tenant| (tenant.shared_lane.figures(), tenant.personal_lane.figures()));
        RuntimeFigures {
            lanes: lanes.collect(),
            providers: self.shared.gateway.figures(),
            census: self.shared.owners.census(None, &tenants),
        }
    }

    /// The user's and the session's name, whenever this process starts or carries on a session's work.
    pub fn takeovers(&self) -> broadcast::Receiver<(String, String)> {
        self.shared.takeovers.subscribe()
    }

    /// Stops all work where it stands, for the next process to carry on, and ends every [`Feed`](crate::Feed).
    pub async fn shutdown(&self) {
        self.shared.owners.close().await;
        self.shared.hub.interrupt_all();
        #[cfg(feature = "mcp")]
        self.shared.mcp.close().await;
    }
}
