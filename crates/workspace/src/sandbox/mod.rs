//! Runs commands over a view, in a sandbox.

#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "no_broker.rs"
)]
mod broker;
mod bubblewrap;
mod config;
mod copy;
mod environment;
mod exposure;
mod hint;
mod job;
mod mounts;
mod output;
mod process;
mod reaper;
mod terminal;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use bubblewrap::Bubblewrap;
pub use config::{Audience, Isolation, SandboxConfig, SandboxStatus};
use depute_text::{Text, text};
use job::Job;
use tokio::sync::{Semaphore, oneshot};

use crate::{Error, Result, View, Workspace, error::Doing};

pub use output::{Exit, Output};

/// Linux takes 128 KiB in one argument.
const MAX_COMMAND_BYTES: usize = 120 * 1024;

impl SandboxStatus {
    /// How it is described to a person.
    pub fn text(&self) -> Text {
        match self {
            Self::Overlay => text!("workspace-sandbox-overlay"),
            Self::Copy => text!("workspace-sandbox-copy"),
            Self::Off => text!("workspace-sandbox-off"),
            Self::Unavailable(why) => text!("workspace-sandbox-unavailable", why),
        }
    }
}

/// Runs commands. Clones share one limit on commands at once.
#[derive(Clone, Debug)]
pub struct Sandbox {
    shared: Arc<Shared>,
    also_shown: Vec<PathBuf>,
}

#[derive(Debug)]
struct Shared {
    config: SandboxConfig,
    slots: Arc<Semaphore>,
    bubblewrap: OnceLock<Result<Bubblewrap, Text>>,
}

impl Shared {
    /// `None` if the sandbox is off.
    fn bubblewrap(&self, workspace: Option<&Path>) -> Result<Option<&Bubblewrap>> {
        if self.config.isolation == Isolation::Off {
            return Ok(None);
        }
        let probed = self
            .bubblewrap
            .get_or_init(|| Bubblewrap::probe(&self.config, workspace));
        probed
            .as_ref()
            .map(Some)
            .map_err(|why| Error::NoSandbox(why.clone()))
    }
}

impl Sandbox {
    /// Does no I/O: the machine is examined once, on first use.
    pub fn new(config: SandboxConfig) -> Self {
        let slots = if config.max_commands == 0 {
            usize::MAX
        } else {
            config.max_commands
        };
        let slots = Arc::new(Semaphore::new(slots.min(Semaphore::MAX_PERMITS)));
        let shared = Arc::new(Shared {
            config,
            slots,
            bubblewrap: OnceLock::new(),
        });
        Self {
            shared,
            also_shown: Vec::new(),
        }
    }

    /// The same sandbox, whose commands can also read these folders, even inside one that is masked.
    pub fn showing(&self, folders: &[PathBuf]) -> Self {
        Self {
            shared: self.shared.clone(),
            also_shown: folders.to_vec(),
        }
    }

    /// What commands would run in.
    pub async fn status(&self) -> SandboxStatus {
        let shared = self.shared.clone();
        let status = on_thread(move |_| {
            let likely_workspace = std::env::current_dir()
                .ok()
                .filter(|folder| folder.parent().is_some());
            Ok(match shared.bubblewrap(likely_workspace.as_deref())? {
                None => SandboxStatus::Off,
                Some(bubblewrap) if bubblewrap.overlays => SandboxStatus::Overlay,
                Some(_) => SandboxStatus::Copy,
            })
        });
        status
            .await
            .unwrap_or_else(|error| SandboxStatus::Unavailable(error.text()))
    }

    /// Runs a shell command at the workspace's root, on the files of `view`. The timeout starts when the command does.
    ///
    /// Dropping the future ends the command and all that it started. What it had changed stays changed.
    pub async fn run(&self, view: &View, command: &str, timeout: Duration) -> Result<Output> {
        self.start(view.clone(), command, timeout, true).await
    }

    /// Runs one command on the real files with no sandbox, for a person who approved it.
    pub async fn run_unconfined(
        &self,
        workspace: &Workspace,
        command: &str,
        timeout: Duration,
    ) -> Result<Output> {
        self.start(workspace.view(), command, timeout, false).await
    }

    async fn start(
        &self,
        view: View,
        command: &str,
        timeout: Duration,
        confined: bool,
    ) -> Result<Output> {
        if command.len() > MAX_COMMAND_BYTES || command.contains('\0') {
            let limit = MAX_COMMAND_BYTES / 1024;
            return Err(Error::Invalid(
                format!("A command must be under {limit} KiB with no NUL; write a script.").into(),
            ));
        }
        let slot = self
            .shared
            .slots
            .clone()
            .acquire_owned()
            .await
            .expect("the semaphore is never closed");
        let shared = self.shared.clone();
        let also_shown = self.also_shown.clone();
        let script = command.to_owned();
        on_thread(move |cancelled| {
            let _slot = slot;
            let bubblewrap = if confined {
                shared.bubblewrap(Some(view.workspace.root()))?
            } else {
                None
            };
            let task = process::Task {
                script: &script,
                timeout,
                cancelled,
            };
            Job {
                config: &shared.config,
                also_shown: &also_shown,
                bubblewrap,
                view: &view,
                task,
            }
            .run()
        })
        .await
    }
}

/// Runs `work` on a thread of its own, and raises its flag if the future is dropped.
///
/// A thread from a pool cannot be used, because bubblewrap dies with the thread that started it, and inherits its restrictions.
async fn on_thread<T: Send + 'static>(
    work: impl FnOnce(&AtomicBool) -> Result<T> + Send + 'static,
) -> Result<T> {
    struct Cancel(Arc<AtomicBool>);
    impl Drop for Cancel {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let cancel = Cancel(Arc::default());
    let (sender, result) = oneshot::channel();
    let cancelled = cancel.0.clone();
    let thread = std::thread::Builder::new().name("command".to_owned());
    thread
        .spawn(move || drop(sender.send(work(&cancelled))))
        .doing("start", "the command")?;
    result
        .await
        .map_err(|_| std::io::Error::other("its thread panicked"))
        .doing("finish", "the command")?
}
