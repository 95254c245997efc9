//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// A lead agent hands work to sub-agents, reviews each diff and merges it.
#[derive(Parser)]
#[command(name = "depute", version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub chat: ChatArguments,
}

#[derive(Subcommand)]
pub enum Command {
    /// Talk to the lead in the current folder; this is the default
    Chat(ChatArguments),
    /// Work on a request in the current folder until all is at rest
    Run(RunArguments),
    /// Finish a session's interrupted or failed work
    Resume {
        /// The session
        name: String,
        /// Print one event a line, as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sandbox: SandboxFlags,
    },
    /// Watch the whole flow on a sample folder, with a scripted model and no key
    Demo,
    /// List sessions, latest first
    Sessions {
        /// How many to list
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
        limit: u64,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Who,
    },
    /// Print a session's goal document
    Goals {
        /// The session
        name: String,
        #[command(flatten)]
        who: Who,
    },
    /// Print a session's tree of runs, with tokens and cost
    Show {
        /// The session
        name: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Who,
    },
    /// Print the unmerged work on a goal
    Diff {
        /// The session
        name: String,
        /// The goal's name or id
        goal: String,
        /// Print JSON, with the run's id
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Who,
    },
    /// Accept, send back or drop the work on a goal
    Review(ReviewArguments),
    /// List what a session has changed in its folder, or print one change's diff
    Changes {
        /// The session
        name: String,
        /// The change's number in the list, or its id
        change: Option<String>,
        /// Print JSON, with the ids
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Who,
    },
    /// Take back a session's latest change, keeping the edits made since
    Undo(ReverseArguments),
    /// Make the change again that was undone last
    Redo(ReverseArguments),
    /// Remove a session, with its history and unmerged work
    Delete {
        /// The session
        name: String,
        #[command(flatten)]
        who: Who,
    },
    /// Show or change settings
    Settings {
        #[command(subcommand)]
        change: Option<SettingsCommand>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Who,
    },
    /// List the roles of the current folder, and their problems
    Roles {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        who: Who,
    },
    /// Report the model, database and sandbox in force
    Doctor {
        #[command(flatten)]
        sandbox: SandboxFlags,
    },
    /// Open the web console on the current folder
    Console(ConsoleArguments),
    /// Serve a team over HTTP
    Serve {
        /// Where to listen, as HOST:PORT; by default 127.0.0.1:7420
        #[arg(long, value_name = "ADDRESS")]
        listen: Option<String>,
    },
    /// List MCP servers, or trust those that this folder names
    #[command(subcommand)]
    Mcp(McpCommand),
    /// Manage a server's users
    #[command(subcommand)]
    User(UserCommand),
    /// Copy this installation's SQLite data to an empty PostgreSQL database
    MoveToPostgres {
        /// Such as postgres://user@host/depute; the password may be in PGPASSWORD
        url: String,
    },
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct ChatArguments {
    /// Go on in this session, or start it
    #[arg(long, short, value_name = "NAME")]
    pub session: Option<String>,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct RunArguments {
    /// The request. Without it, or in place of `-`, standard input is read
    pub text: Vec<String>,
    /// Go on in this session, or start it
    #[arg(long, short, value_name = "NAME")]
    pub session: Option<String>,
    /// A file of the workspace, such as an image, to send along
    #[arg(long, value_name = "PATH")]
    pub attach: Vec<String>,
    /// Print one event a line, as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct ConsoleArguments {
    /// Where to listen, as HOST:PORT on loopback; port 0 is any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    pub listen: String,
    /// Only print the address
    #[arg(long)]
    pub no_open: bool,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct ReviewArguments {
    /// The session
    pub name: String,
    /// The goal's name or id
    pub goal: String,
    /// What becomes of the work
    pub verdict: VerdictArgument,
    /// The run whose diff you saw, as `depute diff` names it; needed to accept or send back
    #[arg(long, value_name = "RUN_ID", required_if_eq_any = [("verdict", "accept"), ("verdict", "send_back"), ("verdict", "send-back")])]
    pub run: Option<String>,
    /// What to change; needed to send back
    #[arg(long)]
    pub reason: Option<String>,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Args)]
pub struct ReverseArguments {
    /// The session
    pub name: String,
    /// Another change, by its number in `depute changes` or its id
    pub change: Option<String>,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum VerdictArgument {
    Accept,
    #[value(name = "send_back", alias = "send-back")]
    SendBack,
    Drop,
}

#[derive(Subcommand)]
pub enum SettingsCommand {
    /// Change one setting; the value `default` restores its default
    Set {
        /// The setting
        key: String,
        /// Its new value
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
}

#[derive(Subcommand)]
pub enum McpCommand {
    /// List the servers of config.toml and of this folder's .mcp.json
    List,
    /// Let a server of .mcp.json start, as it is defined now
    Trust {
        /// The server; by default all of them
        name: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add a user, and print their token
    Add {
        /// Their name
        name: String,
        /// The folder that their agents work in; by default a new one in the data folder
        #[arg(long, value_name = "DIR")]
        workspace: Option<PathBuf>,
    },
    /// List the users and their workspaces
    List,
    /// Replace a user's token, and print the new one
    Token {
        /// Their name
        name: String,
    },
    /// Serve a person on Feishu as this user, in their private chat
    Link {
        /// The user's name
        name: String,
        /// The person's open id, which starts with ou_
        open_id: String,
    },
    /// Undo a link
    Unlink {
        /// The person's open id
        open_id: String,
    },
    /// Remove a user with their sessions and settings; their files stay
    Remove {
        /// Their name
        name: String,
    },
}

#[derive(Args)]
pub struct SandboxFlags {
    /// Let commands use the network
    #[arg(long)]
    pub network: bool,
    /// Run commands with no sandbox, and so with all your rights
    #[arg(long)]
    pub no_sandbox: bool,
    /// Let tools and commands read another folder too
    #[arg(long, value_name = "FOLDER")]
    pub add_dir: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Who {
    /// Act for this user of the server, not for the terminal's
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
}
