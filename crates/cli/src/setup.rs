//! The configuration, runtime and user that a command starts from.

use depute::{Config, Result, Runtime, SandboxMode, User, core::settings::Language, mcp::Scope};

use crate::args::{SandboxFlags, Who};

/// The tables of `config.toml` that this program's front ends read.
const FRONT_ENDS: [&str; 2] = ["server", "feishu"];

pub fn load_config() -> Result<Config> {
    let config = Config::load()?;
    config.check_tables(&FRONT_ENDS)?;
    Ok(config)
}

/// The configuration, with the sandbox as the command line's flags set it.
pub fn load_config_with(flags: &SandboxFlags) -> Result<Config> {
    let mut config = load_config()?;
    config.sandbox.network |= flags.network;
    config.sandbox.readable.extend_from_slice(&flags.add_dir);
    if flags.no_sandbox {
        config.sandbox.mode = SandboxMode::Off;
    }
    Ok(config)
}

/// A runtime for commands that run no agent, so it starts no MCP server.
pub async fn runtime() -> Result<Runtime> {
    runtime_with(load_config()?).await
}

pub async fn runtime_with(config: Config) -> Result<Runtime> {
    Runtime::builder()
        .with_everything()
        .config(config)
        .mcp(Scope::Nothing)
        .build()
        .await
}

/// The language of the terminal's user, or English if their settings cannot be read.
pub async fn language(runtime: &Runtime) -> Language {
    let settings = async { runtime.local(".")?.settings().await }.await;
    settings.map_or(Language::En, |settings| settings.language)
}

/// Like [`language`], for a command that has no runtime.
pub async fn load_language() -> Language {
    let Ok(runtime) = runtime().await else {
        return Language::En;
    };
    let language = language(&runtime).await;
    runtime.shutdown().await;
    language
}

impl Who {
    /// The user that `--user` names, or else the terminal's.
    pub async fn find(&self) -> Result<User> {
        let runtime = runtime().await?;
        match self.user.as_deref() {
            None | Some(depute::LOCAL_USER) => runtime.local("."),
            Some(name) => runtime.user(name).await,
        }
    }
}
