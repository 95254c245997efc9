//! The `depute` command.

mod agent_runtime;
mod args;
mod changes;
mod chat;
mod consent;
mod console;
mod demo;
mod doctor;
mod exit;
mod inspect;
mod mcp;
mod output;
mod progress;
mod run;
mod serve;
mod settings;
mod setup;
mod users;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use depute::{
    Error, Result,
    core::{change::Direction, settings::Language},
    tr,
};

use crate::{
    args::{Cli, Command},
    exit::Exit,
};

fn main() -> ExitCode {
    depute::init_documents();
    limit_malloc_arenas();
    start()
}

/// Saves memory. glibc gives each thread an arena that keeps what the thread frees, and file work runs on many threads
/// that are mostly idle.
fn limit_malloc_arenas() {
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
        Err(error) => report_error(&error).await,
    };
    // Returning would wait for any thread that is still reading a terminal or a file.
    std::process::exit(exit as i32)
}

/// Says what went wrong, in the language of the terminal's user unless the database may be what is wrong.
async fn report_error(error: &Error) -> Exit {
    let language = match error {
        Error::Unavailable(_) => Language::En,
        _ => setup::load_language().await,
    };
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
        Command::Mcp(command) => mcp::manage(command).await?,
        Command::User(command) => users::manage(&setup::runtime().await?, command).await?,
        Command::MoveToPostgres { url } => move_to_postgres(&url).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "depute", &mut script);
            output::exact(&String::from_utf8_lossy(&script));
        }
    }
    Ok(Exit::Done)
}

async fn move_to_postgres(url: &str) -> Result<()> {
    let mut config = setup::load_config()?;
    config.database_url = None;
    let runtime = setup::runtime_with(config).await?;
    let language = setup::language(&runtime).await;
    let rows = runtime.copy_to_postgres(url).await?;
    let file = &runtime.config().file;
    output::note(&tr!(language, "cli-moved-to-postgres", rows, file));
    Ok(())
}
