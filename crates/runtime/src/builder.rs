//! Putting a runtime together.

use std::{path::PathBuf, sync::Arc};

use depute_models::{AnyModel, Model};
use depute_store::Store;
use depute_workspace::{Audience, Isolation, Sandbox, SandboxConfig};
use futures_util::{FutureExt, future::BoxFuture};

use crate::{
    Config, Error, Result, Role, Runtime, Tool,
    config::SandboxMode,
    gateway::Gateway,
    runtime::Shared,
    secrets::Secrets,
    shared_models::Models,
    threads::blocking,
    tools::{Toolbox, built_in},
    tree,
};

const POSTGRES_MARK: &str = "uses-postgres";

/// A lead's request to run one command outside the sandbox.
#[derive(Clone, Debug, serde::Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Approval {
    /// The session that asks.
    pub session: String,
    /// Where the command would run.
    pub folder: String,
    /// All of the command.
    pub command: String,
}

/// Asks the person whose machine this is whether a command may run outside the sandbox.
pub(crate) type Approver = Box<dyn Fn(Approval) -> BoxFuture<'static, bool> + Send + Sync>;

/// Builds a [`Runtime`]. With nothing set, it is configured as the `depute` command is.
#[derive(Default)]
#[must_use]
pub struct Builder {
    config: Option<Config>,
    home: Option<PathBuf>,
    models: Vec<AnyModel>,
    tools: Vec<Arc<dyn Tool>>,
    roles: Vec<Role>,
    approver: Option<Approver>,
    serving: bool,
    sends_files: bool,
    /// In place of the one that the configuration names.
    pub(crate) store: Option<Store>,
    #[cfg(feature = "mcp")]
    mcp: crate::mcp::Scope,
}

impl Builder {
    /// Uses this configuration, and reads neither the environment nor `config.toml`.
    pub fn config(mut self, config: Config) -> Self {
        self.config = Some(config);
        self
    }

    /// Keeps the data in this folder.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.home = Some(folder.into());
        self
    }

    /// Adds a model of your own, which roles can name by its id. The first is the default.
    pub fn model(mut self, model: impl Model) -> Self {
        self.models.push(AnyModel::new(model));
        self
    }

    /// Adds a tool of your own. One named `web_fetch` or `web_search` replaces depute's.
    pub fn tool(mut self, tool: impl Tool) -> Self {
        self.tools.push(Arc::new(tool));
        self
    }

    /// Adds a role. It replaces any file or built-in role of the same name.
    pub fn role(mut self, role: Role) -> Self {
        self.roles.push(role);
        self
    }

    /// Lets a lead ask to run one command outside the sandbox. `approve` shows it to the user and returns their answer.
    pub fn approver<F>(mut self, approve: impl Fn(Approval) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = bool> + Send + 'static,
    {
        self.approver = Some(Box::new(move |approval| approve(approval).boxed()));
        self
    }

    /// Serves users who do not own this machine: their commands see little of it, their leads can `send_file`, and
    /// their interrupted sessions go on by themselves.
    pub fn serving(mut self) -> Self {
        self.serving = true;
        self.sending_files()
    }

    /// Offers leads `send_file`, for a front end that can hand a file over.
    pub fn sending_files(mut self) -> Self {
        self.sends_files = true;
        self
    }

    /// Chooses which MCP servers start. By default they are those in `config.toml`.
    #[cfg(feature = "mcp")]
    pub fn mcp(mut self, scope: crate::mcp::Scope) -> Self {
        self.mcp = scope;
        self
    }

    /// Opens the data and starts the runtime.
    pub async fn build(self) -> Result<Runtime> {
        let mut config = self.config.map_or_else(Config::load, Ok)?;
        config.home = private_folder(self.home.unwrap_or(config.home))?;
        let is_simulated = self.store.is_some();
        let store = if let Some(store) = self.store {
            store
        } else {
            open_store(&config, self.serving).await?
        };
        let models = Models::new(&config, self.models, self.serving);
        let approver = self.approver.filter(|_| !self.serving || is_simulated);
        #[allow(unused_mut, reason = "only the web feature adds to it")]
        let mut tools = self.tools;
        #[allow(unused_mut, reason = "only the web feature adds to it")]
        let mut secret_env = models.catalog.key_variables();
        let server_tools = Arc::default();
        #[cfg(feature = "mcp")]
        let mcp = crate::mcp::Servers::start(
            &config,
            self.mcp,
            self.serving,
            &secret_env,
            &tools,
            &server_tools,
        )
        .await?;
        #[cfg(feature = "web")]
        crate::tools::web::add(&config, &mut tools, &mut secret_env)?;
        let abilities = built_in::Abilities {
            can_send_files: self.sends_files,
            can_ask_approval: approver.is_some(),
        };
        let shared = Arc::new(Shared {
            #[cfg(feature = "mcp")]
            mcp,
            sandbox: sandbox(&config, secret_env, self.serving)?,
            toolbox: Toolbox::new(built_in::all(&abilities), tools, server_tools)?,
            secrets: Secrets::new(&config.home),
            gateway: Gateway::default(),
            roles: self.roles,
            serving: self.serving,
            approver,
            models,
            store,
            config,
            hub: Default::default(),
            tenants: Default::default(),
            owners: Default::default(),
            recent: Default::default(),
            takeovers: tokio::sync::broadcast::Sender::new(256),
            workspaces: Default::default(),
            cache_turns: Default::default(),
        });
        tree::start_patrol(&shared);
        Ok(Runtime { shared })
    }
}

async fn open_store(config: &Config, serving: bool) -> Result<Store> {
    let (home, mark) = (config.home.clone(), config.home.join(POSTGRES_MARK));
    match &config.database_url {
        Some(url) if serving => postgres(url, true)
            .await
            .and_then(|store| mark_postgres(config).map(|()| store)),
        Some(url) => postgres(url, false).await,
        None if mark.exists() => Err(Error::Config(format!(
            "This installation's data is in PostgreSQL; set database_url in {}, or DEPUTE_DATABASE_URL. To use SQLite \
             instead, remove {}.",
            config.file.display(),
            mark.display()
        ))),
        None => Ok(blocking(move || Store::sqlite(&home)).await?),
    }
}

/// Keeps a command that lacks the URL from acting on SQLite, where removing a user would leave their token working.
pub(crate) fn mark_postgres(config: &Config) -> Result<()> {
    let mark = config.home.join(POSTGRES_MARK);
    std::fs::write(&mark, "").map_err(|error| Error::io(&mark, error))
}

#[cfg(feature = "postgres")]
pub(crate) async fn postgres(url: &str, serving: bool) -> Result<Store> {
    Ok(Store::postgres(url, serving).await?)
}

#[cfg(not(feature = "postgres"))]
pub(crate) async fn postgres(_: &str, _: bool) -> Result<Store> {
    Err(Error::Config(
        "This build has no PostgreSQL; enable the `postgres` feature, or unset DEPUTE_DATABASE_URL.".into(),
    ))
}

pub(crate) fn private_folder(folder: PathBuf) -> Result<PathBuf> {
    let mut builder = std::fs::DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&folder)
        .and_then(|()| folder.canonicalize())
        .map_err(|error| {
            Error::Config(format!(
                "Cannot keep data in {} ({error}); set DEPUTE_HOME to a writable folder.",
                folder.display()
            ))
        })
}

fn sandbox(config: &Config, secret_env: Vec<String>, serving: bool) -> Result<Sandbox> {
    let isolation = match config.sandbox.mode {
        SandboxMode::Auto => Isolation::Auto,
        SandboxMode::Copy => Isolation::Copy,
        SandboxMode::Off if serving => {
            return Err(Error::Config(
                "A server cannot run with the sandbox off; remove sandbox.mode from config.toml."
                    .into(),
            ));
        }
        SandboxMode::Off => Isolation::Off,
    };
    Ok(Sandbox::new(SandboxConfig {
        network: config.sandbox.network,
        audience: if serving {
            Audience::Server
        } else {
            Audience::Terminal
        },
        toolchains: config.sandbox.toolchains.clone(),
        hidden: config.folder().map(PathBuf::from).into_iter().collect(),
        max_commands: config.sandbox.commands_at_once(serving).0,
        secret_env,
        isolation,
    }))
}
