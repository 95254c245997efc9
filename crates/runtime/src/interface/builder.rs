//! Putting a runtime together.

use std::{
    fs::Permissions,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use depute_core::settings::{Field, Settings};
use depute_models::{AnyModel, Model};
use depute_store::Store;
use depute_text::text;
use depute_workspace::{Audience, Isolation, Sandbox, SandboxConfig};
use futures_util::FutureExt;
use serde_json::{Map, Value};
use tempfile::TempDir;

use crate::{
    Approval, BuiltIn, Config, Error, Result, Role, Runtime, SandboxMode, Tool,
    context::{
        environment::Environment,
        roles::RoleSources,
        sources::{PersonalFolders, Sources},
    },
    engine::{
        journal::Journals,
        supervisor::{Adoption, Engine, start_patrol},
        tree::{Approver, Resources, Toolkit},
    },
    services::{
        database, models::Models, sent_files::SentFiles, tenants::Tenants, workspaces::Workspaces,
    },
    support::files::private_folder,
    tools::{Toolbox, built_in},
};

/// The ways in which a server differs from a program that one person runs on their own machine.
struct Deployment {
    /// Whose commands and MCP servers run. A server's users see little of the machine, and cannot lift the sandbox.
    audience: Audience,
    /// Whether users may choose only among the models that the operator offers.
    restricts_models: bool,
    /// One user gets one of so many shares of the commands that may run at once.
    command_shares: usize,
    adoption: Adoption,
}

impl Default for Deployment {
    fn default() -> Self {
        Self {
            audience: Audience::Terminal,
            restricts_models: false,
            command_shares: 1,
            adoption: Adoption::Followed,
        }
    }
}

impl Runtime {
    /// Starts building a runtime.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

/// Builds a [`Runtime`].
///
/// With nothing set, the runtime is isolated: it keeps its data in memory, its agents have no tools, and all that it takes
/// from the environment is the model and the providers' keys. [`with_everything`](Self::with_everything) makes it the
/// same as the `depute` command.
#[derive(Default)]
#[must_use]
pub struct Builder {
    config: Option<Config>,
    home: Option<PathBuf>,
    models: Vec<AnyModel>,
    tools: Vec<Arc<dyn Tool>>,
    built_in: Vec<BuiltIn>,
    reads_project_files: bool,
    /// Whether the configuration, unless one is given, is that of the `depute` command.
    is_installed: bool,
    /// What users' settings default to, by key.
    settings: Map<String, Value>,
    roles: Vec<Role>,
    approver: Option<Approver>,
    deployment: Deployment,
    sends_files: bool,
    /// In place of the one that the configuration names.
    pub(crate) store: Option<Store>,
    #[cfg(feature = "mcp")]
    mcp: Option<crate::mcp::Scope>,
}

impl Builder {
    /// Opts in to all that the `depute` command has: every built-in tool, the project's files, the configured MCP servers
    /// and, unless [`config`](Self::config) gives another, its configuration and data.
    pub fn with_everything(mut self) -> Self {
        self.is_installed = true;
        #[cfg(feature = "mcp")]
        self.mcp.get_or_insert_default();
        self.built_in(BuiltIn::ALL.iter().copied()).project_files()
    }

    /// Gives agents these groups of depute's own tools.
    pub fn built_in(mut self, groups: impl IntoIterator<Item = BuiltIn>) -> Self {
        self.built_in.extend(groups);
        self
    }

    /// Reads the instructions, skills, commands and roles of a workspace and of the data folder.
    pub fn project_files(mut self) -> Self {
        self.reads_project_files = true;
        self
    }

    /// Changes the settings of the users who have not chosen their own.
    pub fn settings(mut self, edit: impl FnOnce(&mut Settings)) -> Self {
        let before = Settings::resolve(&self.settings, &Map::new(), &Map::new());
        self.settings.extend(before.changes_by(edit));
        self
    }

    /// Uses this configuration, with the data folder that it names, and reads neither the environment nor `config.toml`.
    pub fn config(mut self, config: Config) -> Self {
        self.config = Some(config);
        self
    }

    /// Keeps the data in this folder, so that sessions outlast the program.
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
    /// their interrupted sessions go on by themselves. Unless it is given others, a server has the configuration and data
    /// of the `depute` command.
    pub fn serving(mut self) -> Self {
        self.is_installed = true;
        self.deployment = Deployment {
            audience: Audience::Server,
            restricts_models: true,
            command_shares: 3,
            adoption: Adoption::All,
        };
        self.sending_files()
    }

    /// Offers leads `send_file`, for a front end that can hand a file over.
    pub fn sending_files(mut self) -> Self {
        self.sends_files = true;
        self
    }

    /// Chooses which MCP servers start. By default none does.
    #[cfg(feature = "mcp")]
    pub fn mcp(mut self, scope: crate::mcp::Scope) -> Self {
        self.mcp = Some(scope);
        self
    }

    /// Opens the data and starts the runtime.
    pub async fn build(self) -> Result<Runtime> {
        let mut config = match self.config {
            Some(config) => config,
            None if self.is_installed => Config::load()?,
            None => Config::of_models_in_env(),
        };
        for (key, value) in self.settings {
            Field::find(&key)
                .and_then(|field| field.check(&value))
                .map_err(Error::Config)?;
            config.defaults.insert(key, value);
        }
        let home = self.home.unwrap_or(config.home);
        let scratch = home
            .as_os_str()
            .is_empty()
            .then(scratch_folder)
            .transpose()?;
        config.home = private_folder(
            scratch
                .as_ref()
                .map_or(home, |scratch| scratch.path().into()),
        )?;
        for folder in &mut config.sandbox.readable {
            *folder = existing_folder(folder)?;
        }
        let config = Arc::new(config);
        let Deployment {
            audience,
            restricts_models,
            command_shares,
            adoption,
        } = self.deployment;
        let is_simulated = self.store.is_some();
        let store = match self.store {
            Some(store) => store,
            None if scratch.is_some() && config.database_url.is_none() => Store::in_memory()?,
            None => database::open(&config, adoption == Adoption::All).await?,
        };
        let models = Models::new(&config, self.models, restricts_models);
        let approver = self
            .approver
            .filter(|_| audience == Audience::Terminal || is_simulated);
        #[allow(unused_mut, reason = "only the web feature adds to it")]
        let mut tools = self.tools;
        #[allow(unused_mut, reason = "only the web feature adds to it")]
        let mut secret_env = models.catalog.key_variables();
        let server_tools = Arc::default();
        #[cfg(feature = "mcp")]
        let mcp = crate::mcp::Servers::start(
            &config,
            self.mcp.unwrap_or(crate::mcp::Scope::Nothing),
            audience == Audience::Server,
            &secret_env,
            &tools,
            &server_tools,
        )
        .await?;
        #[cfg(feature = "web")]
        if self.built_in.contains(&BuiltIn::Web) {
            crate::tools::web::add(&config, &mut tools, &mut secret_env)?;
        }
        let abilities = built_in::Abilities {
            can_send_files: self.sends_files,
            can_ask_approval: approver.is_some(),
        };
        let (commands, commands_per_user) = config.sandbox.commands_at_once(command_shares);
        let toolkit = Toolkit {
            toolbox: Toolbox::new(
                built_in::chosen(&self.built_in, &abilities),
                tools,
                server_tools,
            )?,
            #[cfg(feature = "mcp")]
            mcp,
            sandbox: sandbox(&config, secret_env, audience, commands)?,
            approver,
            sent_files: SentFiles::new(&config.home, store.clone()),
            cache_turns: Default::default(),
        };
        let resources = Resources {
            budget: Arc::new(config.budget.clone()),
            journals: Arc::new(Journals::new(store.clone())),
            workspaces: Arc::new(Workspaces::new(&config, scratch)),
            sources: Arc::new(Sources {
                reads_files: self.reads_project_files,
                data_folder: config.home.clone(),
                personal: (audience == Audience::Terminal).then(|| match self.is_installed {
                    true => PersonalFolders::from_env(&config.env),
                    false => PersonalFolders::default(),
                }),
                roles: RoleSources {
                    can_delegate: self.built_in.contains(&BuiltIn::Delegation),
                    in_code: self.roles,
                    tools: toolkit.toolbox.fixed_names(),
                },
                environment: Environment {
                    is_sandboxed: config.sandbox.mode != SandboxMode::Off,
                    has_network: config.sandbox.network,
                    readable: config.sandbox.readable.clone(),
                },
            }),
            toolkit: Arc::new(toolkit),
        };
        let tenants = Tenants::new(config.clone(), store, models, commands_per_user);
        let engine = Arc::new(Engine::new(resources, tenants));
        start_patrol(&engine, adoption);
        Ok(Runtime { config, engine })
    }
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().ok().filter(|real| real.is_dir());
    real.ok_or_else(|| Error::Config(text!("config-no-such-folder", path)))
}

/// Holds the stages and other files of a runtime that keeps no data.
fn scratch_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("depute-")
        .permissions(Permissions::from_mode(0o700));
    builder
        .tempdir()
        .map_err(|error| Error::io(&std::env::temp_dir(), error))
}

fn sandbox(
    config: &Config,
    secret_env: Vec<String>,
    audience: Audience,
    max_commands: usize,
) -> Result<Sandbox> {
    let isolation = match config.sandbox.mode {
        SandboxMode::Auto => Isolation::Auto,
        SandboxMode::Copy => Isolation::Copy,
        SandboxMode::Off if audience == Audience::Server => {
            return Err(Error::Config(text!("config-server-needs-sandbox")));
        }
        SandboxMode::Off => Isolation::Off,
    };
    Ok(Sandbox::new(SandboxConfig {
        network: config.sandbox.network,
        audience,
        toolchains: config.sandbox.toolchains.clone(),
        readable: config.sandbox.readable.clone(),
        hidden: config.folder().map(PathBuf::from).into_iter().collect(),
        max_commands,
        secret_env,
        isolation,
    }))
}
