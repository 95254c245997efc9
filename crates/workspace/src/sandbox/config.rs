//! The sandbox's settings, and what is in force on this machine.

use std::{fmt, path::PathBuf};

use depute_text::Text;

/// What commands may reach.
#[derive(Clone, Debug)]
pub struct SandboxConfig {
    /// Whether commands share the machine's network. Off by default.
    pub network: bool,
    /// Whose commands these are.
    pub audience: Audience,
    /// More folders that commands may read. Each one's `bin`, or else the folder itself, is put on `PATH`.
    pub toolchains: Vec<PathBuf>,
    /// More folders that commands may read, which are not put on `PATH`.
    pub readable: Vec<PathBuf>,
    /// Files and folders to mask wherever they would show. The workspace's data folder always is.
    pub hidden: Vec<PathBuf>,
    /// Variables that no command gets, not even an unconfined one.
    pub secret_env: Vec<String>,
    /// How commands are kept apart from the machine.
    pub isolation: Isolation,
    /// Commands at once; 0 is no limit. By default half the cores, and at least 4.
    pub max_commands: usize,
}

impl Default for SandboxConfig {
    fn default() -> Self {
        Self {
            network: false,
            audience: Audience::default(),
            toolchains: Vec::new(),
            readable: Vec::new(),
            hidden: Vec::new(),
            secret_env: Vec::new(),
            isolation: Isolation::default(),
            max_commands: std::thread::available_parallelism()
                .map_or(0, |cores| cores.get() / 2)
                .max(4),
        }
    }
}

/// Whose commands a sandbox runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// The person who started depute, whose own toolchains work.
    #[default]
    Terminal,
    /// A server's users, who see system folders and the listed toolchains.
    Server,
}

/// How commands are kept apart from the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// In bubblewrap, with a stage on an overlay where one can be mounted and on a copy elsewhere.
    #[default]
    Auto,
    /// In bubblewrap, with a stage always on a copy.
    Copy,
    /// No sandbox. A stage's commands start in a copy, but can reach all that depute can.
    Off,
}

/// What is in force on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SandboxStatus {
    /// Bubblewrap, with stages on overlays.
    Overlay,
    /// Bubblewrap, with stages on copies.
    Copy,
    /// The user turned the sandbox off.
    Off,
    /// Commands are refused. Holds the cause and the fix.
    Unavailable(Text),
}

impl fmt::Display for SandboxStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}
