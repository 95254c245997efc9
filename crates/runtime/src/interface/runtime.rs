//! The runtime as a whole.

use std::sync::Arc;

use depute_store::Store;
use depute_workspace::SandboxStatus;
use tokio::sync::broadcast;

use crate::{
    Census, Config, LaneFigures, ProviderFigures, Result,
    engine::supervisor::Engine,
    services::{database, workspaces::Workspaces},
};

/// Runs every user's agents. Cheap to clone.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) config: Arc<Config>,
    pub(crate) engine: Arc<Engine>,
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
    pub(crate) fn store(&self) -> &Store {
        &self.engine.journals().store
    }

    pub(crate) fn workspaces(&self) -> &Workspaces {
        &self.engine.resources.workspaces
    }

    /// The configuration in force.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The shared models for a front end to offer, the default first.
    pub fn model_choices(&self) -> Vec<String> {
        self.engine.tenants.models.choices()
    }

    /// What and where the database is.
    pub fn database(&self) -> String {
        self.store().describe()
    }

    /// Checks that the database can be used now.
    pub async fn check_database(&self) -> Result<()> {
        Ok(self.store().check().await?)
    }

    /// Copies all data to an empty PostgreSQL database, and returns the number of rows. Nothing else may be running.
    /// From then on, this data folder refuses to open SQLite.
    pub async fn copy_to_postgres(&self, url: &str) -> Result<u64> {
        let rows = self
            .store()
            .copy_to(&database::postgres(url, false).await?)
            .await?;
        database::mark_postgres(self.config()).map(|()| rows)
    }

    /// How commands are confined on this machine.
    pub async fn sandbox(&self) -> SandboxStatus {
        self.engine.resources.toolkit.sandbox.status().await
    }

    /// How starting each MCP server went.
    #[cfg(feature = "mcp")]
    pub fn mcp_servers(&self) -> Vec<crate::mcp::Status> {
        self.engine.resources.toolkit.mcp.statuses()
    }

    /// Returns once each MCP server has started or failed to. Agents wait for that by themselves.
    #[cfg(feature = "mcp")]
    pub async fn wait_for_mcp_servers(&self) {
        self.engine
            .resources
            .toolkit
            .toolbox
            .server_tools
            .until_started()
            .await;
    }

    /// What the whole process is doing.
    pub fn figures(&self) -> RuntimeFigures {
        let tenants: Vec<_> = self.engine.tenants.all();
        let lanes = tenants
            .iter()
            .map(|tenant| (tenant.shared_lane.figures(), tenant.personal_lane.figures()));
        RuntimeFigures {
            lanes: lanes.collect(),
            providers: self.engine.tenants.gateway.figures(),
            census: self.engine.owners.census(None, &tenants),
        }
    }

    /// The user's and the session's name, whenever this process starts or carries on a session's work.
    pub fn takeovers(&self) -> broadcast::Receiver<(String, String)> {
        self.engine.takeovers.subscribe()
    }

    /// Stops all work where it stands, for the next process to carry on, and ends every [`Feed`](crate::Feed).
    pub async fn shutdown(&self) {
        self.engine.shutdown().await;
    }

    /// Encrypts text that a front end hands out and takes back, such as a link. The result is safe in a URL, and cannot
    /// be read or changed without the data folder's key.
    pub fn seal(&self, purpose: &str, text: &str) -> Result<String> {
        self.engine
            .tenants
            .secrets
            .seal(&unlike_any_user(purpose), text)
    }

    /// What was sealed for the same `purpose`, if `sealed` is unchanged.
    pub fn unseal(&self, purpose: &str, sealed: &str) -> Option<Vec<u8>> {
        self.engine
            .tenants
            .secrets
            .open(&unlike_any_user(purpose), sealed)
    }
}

fn unlike_any_user(purpose: &str) -> String {
    format!("/{purpose}")
}
