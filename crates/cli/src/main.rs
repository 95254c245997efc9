//! The `depute` command.

mod args;
mod changes;
mod chat;
mod consent;
mod console;
mod demo;
mod doctor;
mod inspect;
mod mcp;
mod output;
mod progress;
mod run;
mod serve;
mod settings;
mod setup;
mod users;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, Parser};
use depute::{
    Builder, Config, Error, Result, Runtime, SandboxMode, User,
    core::{change::Direction, settings::Language},
    mcp::Scope,
};

use crate::args::{Cli, Command, SandboxFlags};

/// How the program ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    GoalsOpen = 3,
    Interrupted = 130,
}

fn main() -> ExitCode {
    share_heaps();
    start()
}

/// glibc gives each thread a heap that keeps what it frees, and file work runs on many threads that are mostly idle.
fn share_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(
        unsafe_code,
        reason = "it only sets a limit, before any other thread exists"
    )]
    unsafe {
        libc::mallopt(
            libc::M_ARENA_MAX,
            std::thread::available_parallelism().map_or(1, |cores| cores.get() as i32),
        );
    }
}

#[tokio::main]
async fn start() -> ExitCode {
    let Cli { command, chat } = Cli::parse();
    let exit = match dispatch(command.unwrap_or(Command::Chat(chat))).await {
        Ok(exit) => exit,
        Err(error) => complain(&error).await,
    };
    // Returning would wait for any thread that is still reading a terminal or a file.
    std::process::exit(exit as i32)
}

/// Says what went wrong, in the language of the terminal's user unless the database may be what is wrong.
async fn complain(error: &Error) -> Exit {
    let settings = match error {
        Error::Unavailable(_) => None,
        _ => async { runtime().await?.local(".")?.settings().await }
            .await
            .ok(),
    };
    let language = settings.map_or(Language::En, |settings| settings.language);
    output::note(&format!("depute: {}", error.text().translate(language)));
    if matches!(error, Error::Invalid(_)) {
        Exit::Usage
    } else {
        Exit::Failed
    }
}

async fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Chat(arguments) => return chat::chat(arguments).await,
        Command::Run(arguments) => return run::run(arguments).await,
        Command::Resume {
            name,
            json,
            sandbox,
        } => return run::resume(&name, json, &sandbox).await,
        Command::Demo => return demo::demo().await,
        Command::Doctor { sandbox } => return doctor::doctor(&sandbox).await,
        Command::Roles { json, who } => return inspect::roles(&who.find().await?, json).await,
        Command::Sessions { json, limit, who } => {
            inspect::sessions(&who.find().await?, limit, json).await?
        }
        Command::Goals { name, who } => inspect::goals(&who.find().await?.session(&name)?).await?,
        Command::Show { name, json, who } => {
            inspect::show(&who.find().await?.session(&name)?, json).await?
        }
        Command::Diff {
            name,
            goal,
            json,
            who,
        } => changes::diff(&who.find().await?.session(&name)?, &goal, json).await?,
        Command::Review(arguments) => return run::review(arguments).await,
        Command::Changes {
            name,
            change: None,
            json,
            who,
        } => changes::list(&who.find().await?.session(&name)?, json).await?,
        Command::Changes {
            name,
            change: Some(change),
            json,
            who,
        } => changes::show(&who.find().await?.session(&name)?, &change, json).await?,
        Command::Undo(arguments) => return run::reverse(Direction::Undo, arguments).await,
        Command::Redo(arguments) => return run::reverse(Direction::Redo, arguments).await,
        Command::Delete { name, who } => who.find().await?.session(&name)?.delete().await?,
        Command::Settings { change, json, who } => {
            settings::settings(&who.find().await?, change, json).await?
        }
        Command::Console(arguments) => console::console(arguments).await?,
        Command::Serve { listen } => serve::serve(listen.as_deref()).await?,
        Command::Mcp(command) => mcp::manage(command)?,
        Command::User(command) => users::manage(&runtime().await?, command).await?,
        Command::MoveToPostgres { url } => {
            let mut config = setup::load_config()?;
            config.database_url = None;
            let runtime = Runtime::builder()
                .with_everything()
                .config(config)
                .mcp(Scope::Nothing)
                .build()
                .await?;
            let rows = runtime.copy_to_postgres(&url).await?;
            let file = runtime.config().file.display();
            output::note(&format!(
                "Copied {rows} rows. Now set database_url in {file}, and keep the data folder."
            ));
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "depute", &mut script);
            output::exact(&String::from_utf8_lossy(&script));
        }
    }
    Ok(Exit::Done)
}

/// The configuration, with the command line's say on the sandbox.
fn config(flags: &SandboxFlags) -> Result<Config> {
    let mut config = setup::load_config()?;
    config.sandbox.network |= flags.network;
    if flags.no_sandbox {
        config.sandbox.mode = SandboxMode::Off;
    }
    Ok(config)
}

/// A runtime for commands that run no agent.
async fn runtime() -> Result<Runtime> {
    Runtime::builder()
        .with_everything()
        .config(setup::load_config()?)
        .mcp(Scope::Nothing)
        .build()
        .await
}

/// A runtime with the MCP servers of the folder that `session` works in, which for a new one is the current folder.
async fn runtime_for_agents(
    builder: Builder,
    flags: &SandboxFlags,
    session: Option<&str>,
) -> Result<Runtime> {
    let config = config(flags)?;
    let mut folder = PathBuf::from(".");
    if let Some(name) = session {
        let lookout = runtime().await?;
        folder = lookout
            .local(".")?
            .session(name)?
            .summary()
            .await?
            .map_or(folder, |known| known.folder.into());
        lookout.shutdown().await;
    }
    mcp::offer_trust(&config, &folder)?;
    let runtime = builder
        .config(config)
        .mcp(Scope::Workspace(folder))
        .build()
        .await?;
    mcp::problems(&runtime)
        .await
        .iter()
        .for_each(|problem| output::note(&format!("depute: {problem}")));
    Ok(runtime)
}

impl args::Who {
    async fn find(&self) -> Result<User> {
        let runtime = runtime().await?;
        match self.user.as_deref() {
            None | Some(depute::LOCAL_USER) => runtime.local("."),
            Some(name) => runtime.user(name).await,
        }
    }
}
