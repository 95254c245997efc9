//! Runs one command: prepares its files, starts it, and records what it did to them.

use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};

use depute_text::text;

use super::{
    Output, broker,
    bubblewrap::Bubblewrap,
    config::SandboxConfig,
    copy::WorkingCopy,
    environment, hint,
    mounts::Files,
    process::{Ending, SHELL, Task},
    reaper::Reaper,
};
use crate::{
    Applied, Conflict, Error, Planned, Result, View, error::Doing, stage::Editor, view::Stage,
};

pub(super) struct Job<'a> {
    pub config: &'a SandboxConfig,
    pub also_shown: &'a [PathBuf],
    /// `None` to run unconfined.
    pub bubblewrap: Option<&'a Bubblewrap>,
    pub view: &'a View,
    pub task: Task<'a>,
}

impl Job<'_> {
    pub fn run(&self) -> Result<Output> {
        let ran = match self.view.stage.as_deref() {
            Some(stage) => self.in_stage(stage),
            None if self
                .bubblewrap
                .is_some_and(|bubblewrap| !bubblewrap.brokers) =>
            {
                return self.in_temporary_stage();
            }
            None => self.in_workspace(),
        };
        match ran.doing("run", "the command")? {
            (Ending::Ran(mut output), refused) => {
                let confinement = self
                    .bubblewrap
                    .map(|_| (self.config, self.view.workspace.root()));
                output.hint = hint::hint(&output, self.task.script, confinement, &refused);
                Ok(output)
            }
            (Ending::NotStarted(why), _) => Err(Error::NoSandbox(text!(
                "workspace-command-not-started",
                why
            ))),
        }
    }

    fn in_workspace(&self) -> io::Result<(Ending, Vec<String>)> {
        let workspace = &self.view.workspace;
        let Some(bubblewrap) = self.bubblewrap else {
            return Ok((self.unconfined(workspace.root())?, Vec::new()));
        };
        let before_change = &|path: &str, touch| self.view.before_change(path, touch);
        let ran = broker::run(&bubblewrap.with_masks(workspace), before_change, || {
            self.confined(bubblewrap, &Files::Real)
        });
        self.view.after_changes();
        ran
    }

    /// Runs a lead's command where there is no broker. Its changes land when it ends.
    fn in_temporary_stage(&self) -> Result<Output> {
        let id = format!(
            "{}command-{:016x}",
            self.view.recording_prefix(),
            fastrand::u64(..)
        );
        let view = self.view.stage(&id, SystemTime::now());
        let mut output = Job {
            view: &view,
            task: Task { ..self.task },
            ..*self
        }
        .run()
        .inspect_err(|_| {
            let _ = view.discard();
        })?;
        match (self.land(&view)?, &view.stage) {
            (conflicts, Some(stage)) if !conflicts.is_empty() => {
                hint::add_conflicts(&mut output, &conflicts, &stage.layer_path)
            }
            _ => view.discard()?,
        }
        Ok(output)
    }

    /// Merges a temporary stage as the lead's own change. Gives what stopped that, if anything.
    fn land(&self, stage: &View) -> Result<Vec<Conflict>> {
        let lock = stage.workspace.lock_merges()?;
        let blocked = stage.blocked_moves()?;
        if !blocked.is_empty() {
            return Ok(blocked);
        }
        let plan = match stage.plan_merge(&lock, None)? {
            Planned::Ready(plan) => plan,
            Planned::Conflict(conflicts) => return Ok(conflicts),
            Planned::Changed | Planned::OtherBranch { .. } => {
                return Ok(vec![Conflict::new(
                    ".",
                    text!("change-reason-other-branch"),
                )]);
            }
        };
        for path in plan.paths() {
            self.view
                .before_replacing(path)
                .doing("keep the original of", path)?;
        }
        let applied = stage.workspace.apply(&lock, &plan);
        self.view.after_changes();
        Ok(match applied? {
            Applied::Merged => Vec::new(),
            Applied::Conflict(conflicts) => conflicts,
            Applied::DiskFull => vec![Conflict::new(".", text!("change-reason-disk-full"))],
        })
    }

    fn in_stage(&self, stage: &Stage) -> io::Result<(Ending, Vec<String>)> {
        let _lock = stage.lock();
        // The stage may have been discarded during the wait, and must not come back.
        self.task.check_cancelled()?;
        let mut editor = Editor::open(stage)?;
        let began = editor.begin_command()?;

        if let Some(bubblewrap) = self.bubblewrap.filter(|bubblewrap| bubblewrap.overlays) {
            let work = stage.folder().join("work");
            crate::disk::make_private(&work)?;
            let layers = self
                .view
                .stages()
                .skip(1)
                .filter(|stage| stage.is_touched());
            let lower = layers.map(|stage| stage.layer_path.as_path()).collect();
            // The kernel refuses some overlays, such as one over a workspace that has mounts inside it. It flushes the
            // layer of one that it unmounts.
            let ending = self.confined(
                bubblewrap,
                &Files::Overlay {
                    upper: &stage.layer_path,
                    work: &work,
                    lower,
                },
            )?;
            if let Ending::Ran(_) = ending {
                return Ok((ending, Editor::open(stage)?.scan_after_command(began)?));
            }
        }

        let folder = stage.folder().join("copy");
        let copy = WorkingCopy::refresh(&folder, self.view, self.bubblewrap.is_none(), &self.task)?;
        let ending = match self.bubblewrap {
            Some(bubblewrap) => self.confined(bubblewrap, &Files::Copy(&folder))?,
            None => self.unconfined(&folder)?,
        };
        copy.collect(self.view, &mut editor)?;
        Ok((ending, editor.scan_after_command(began)?))
    }

    /// If the kernel refuses the overlays on package caches, the command runs without them.
    fn confined(&self, bubblewrap: &Bubblewrap, files: &Files) -> io::Result<Ending> {
        let run = |overlay_caches| {
            self.task.run(bubblewrap.command(
                self.config,
                &self.view.workspace,
                files,
                self.also_shown,
                overlay_caches,
            )?)
        };
        match run(bubblewrap.overlays)? {
            Ending::NotStarted(_) if bubblewrap.overlays => run(false),
            ending => Ok(ending),
        }
    }

    fn unconfined(&self, folder: &Path) -> io::Result<Ending> {
        let mut command = Command::new(SHELL);
        command
            .current_dir(folder)
            .env_clear()
            .envs(environment::unconfined(self.config));
        let _reaper = Reaper::watch(&mut command)?;
        self.task.run(command)
    }
}
