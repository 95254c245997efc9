//! The Linux sandbox. The rest of the crate asks it only for a [`Command`] that starts a confined shell.

use std::{
    io,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::AtomicBool,
    time::Duration,
};

use depute_text::{Text, text};
use rustix::process::geteuid;

use super::{
    broker,
    config::{Audience, Isolation, SandboxConfig},
    environment,
    exposure::Exposure,
    mounts::{Files, Mount, Mounts},
    process::{Ending, SHELL, Task},
};
use crate::{
    Workspace,
    disk::{self, Kind, Tree, names},
    workspace::Guard,
};

/// The shell is process 1, so that when it ends the kernel ends all the rest before bubblewrap returns.
const CONFINEMENT: &str = "--unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --cap-drop ALL \
    --new-session --die-with-parent --as-pid-1";
const AS_USER: &str = "--unshare-user";
/// Root's projects often hold files of other owners, which it could not change from a user namespace.
const AS_ROOT: &str = "--cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER --cap-add CAP_CHOWN";
const PROBE_TIME: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(super) struct Bubblewrap {
    program: PathBuf,
    exposure: Exposure,
    /// [`AS_USER`] or [`AS_ROOT`].
    rights: &'static str,
    pub overlays: bool,
    /// Whether a lead's commands can run on the real files, through the broker.
    pub brokers: bool,
}

impl Bubblewrap {
    /// Tries the sandbox. The error is the cause and the fix.
    pub fn probe(config: &SandboxConfig, workspace: Option<&Path>) -> Result<Self, Text> {
        let refusal = |cause: Text, cure: Text| match config.audience {
            Audience::Terminal => text!("workspace-no-sandbox-or-off", cause, cure),
            _ => text!("workspace-no-sandbox", cause, cure),
        };
        if !cfg!(target_os = "linux") {
            return Err(refusal(
                text!("workspace-needs-linux"),
                text!("workspace-use-linux"),
            ));
        }
        let program = disk::trusted_program("bwrap", workspace).ok_or_else(|| {
            refusal(
                text!("workspace-no-bubblewrap"),
                text!("workspace-install-bubblewrap"),
            )
        })?;
        let mut bubblewrap = Self {
            program,
            exposure: Exposure::new(config),
            rights: AS_USER,
            overlays: false,
            brokers: false,
        };

        let mut why = String::new();
        for (overlays, rights) in [
            (true, AS_ROOT),
            (true, AS_USER),
            (false, AS_ROOT),
            (false, AS_USER),
        ] {
            if overlays && config.isolation == Isolation::Copy
                || rights == AS_ROOT && !geteuid().is_root()
            {
                continue;
            }
            bubblewrap.overlays = overlays;
            bubblewrap.rights = rights;
            match bubblewrap.try_out(config, "") {
                Ok(()) => {
                    bubblewrap.brokers =
                        broker::works(|script| bubblewrap.try_out(config, script).is_ok());
                    return Ok(bubblewrap);
                }
                Err(failure) => why = failure,
            }
        }
        let cure = text!("workspace-allow-namespaces");
        Err(refusal(text!("workspace-bubblewrap-fails", why), cure))
    }

    fn try_out(&self, config: &SandboxConfig, script: &str) -> Result<(), String> {
        let mut mounts = Mounts::default();
        self.exposure
            .readable
            .iter()
            .for_each(|path| mounts.show(path, Mount::ReadOnly));
        mounts.show(
            Path::new("/usr/bin"),
            if self.overlays {
                Mount::Scratch
            } else {
                Mount::ReadOnly
            },
        );
        let task = Task {
            script,
            timeout: PROBE_TIME,
            cancelled: &AtomicBool::new(false),
        };
        match task
            .run(self.launcher(config, &mounts, Path::new("/")))
            .map_err(|error| error.to_string())?
        {
            Ending::Ran(output) if output.exit.success() => Ok(()),
            Ending::Ran(output) => Err(output.exit.to_string()),
            Ending::NotStarted(why) => Err(why),
        }
    }

    /// `workspace`, hiding also what this sandbox masks in it. The broker works beneath the masks, so it must know them.
    pub fn with_masks(&self, workspace: &Workspace) -> Workspace {
        let masked = self
            .exposure
            .masked
            .iter()
            .filter_map(|path| path.canonicalize().ok());
        let inside = masked.filter(|path| path.starts_with(workspace.root()));
        inside.fold(workspace.clone(), |workspace, path| {
            workspace.clone().hide(&path).unwrap_or(workspace)
        })
    }

    /// A command that starts a shell in the sandbox. It must be spawned on this thread, which it may restrict.
    pub fn command(
        &self,
        config: &SandboxConfig,
        workspace: &Workspace,
        files: &Files,
        also_shown: &[PathBuf],
        overlay_caches: bool,
    ) -> io::Result<Command> {
        let exposure = &self.exposure;
        let root = workspace.root();
        let mut mounts = Mounts::default();
        for folder in [Path::new("/tmp"), Path::new("/var/tmp"), &exposure.home] {
            mounts
                .0
                .extend((!folder.starts_with(root)).then(|| (folder.to_owned(), Mount::Empty)));
        }
        mounts.0.insert(root.to_owned(), Mount::Workspace(files));
        let git = if config.audience == Audience::Terminal {
            exposure.git_folders(root)
        } else {
            Vec::new()
        };
        for path in exposure
            .readable
            .iter()
            .chain(&git)
            .chain(also_shown)
            .chain([&workspace.0.alias])
        {
            mounts.show(path, Mount::ReadOnly);
        }
        for path in exposure
            .packages
            .iter()
            .chain(exposure.caches.iter().filter(|_| overlay_caches))
        {
            mounts.show(
                path,
                if overlay_caches {
                    Mount::Scratch
                } else {
                    Mount::ReadOnly
                },
            );
        }

        let real = Tree::from(workspace.folder()?);
        let protected = if matches!(files, Files::Real) {
            Vec::new()
        } else {
            Guard::new(workspace).protected
        };
        for path in protected {
            if real
                .find(&path)?
                .is_some_and(|node| matches!(node.meta.kind, Kind::File | Kind::Folder))
            {
                mounts
                    .0
                    .insert(root.join(names::to_os(&path)), Mount::ReadOnly);
            }
        }
        let hidden: Vec<PathBuf> = workspace
            .0
            .hidden
            .iter()
            .map(|path| root.join(names::to_os(path)))
            .collect();
        exposure
            .masked
            .iter()
            .chain(&hidden)
            .chain([&workspace.0.home])
            .for_each(|path| mounts.mask(path));
        // They are shown before the masks, which hide what is private in them, and again in case a mask covers them.
        also_shown
            .iter()
            .for_each(|path| mounts.show(path, Mount::ReadOnly));
        if config.network {
            block_abstract_sockets()?;
        }
        Ok(self.launcher(config, &mounts, root))
    }

    fn launcher(&self, config: &SandboxConfig, mounts: &Mounts, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command
            .current_dir("/")
            .env_clear()
            .args(CONFINEMENT.split(' '))
            .args(self.rights.split(' '));
        command.args((!config.network).then_some("--unshare-net"));
        // Not in bubblewrap's own environment, where `LD_LIBRARY_PATH` could lead it to an agent's files.
        for (name, value) in environment::confined(config, &self.exposure.home) {
            command.arg("--setenv").args([name, value]);
        }
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        if geteuid().is_root() {
            // Root owns the kernel's settings, and needs no capability to write them.
            command.args(["--remount-ro", "/proc"]);
        }
        mounts
            .0
            .iter()
            .for_each(|(path, mount)| mount.add_to(&mut command, path));
        command
            .args(["--remount-ro", "/", "--chdir"])
            .arg(folder)
            .args(["--", SHELL]);
        command
    }
}

/// Sharing the network also shares sockets that have no path, such as X11's. Linux 6.12 and later can withhold them.
fn block_abstract_sockets() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use landlock::{Ruleset, RulesetAttr, Scope};
        let rules = Ruleset::default()
            .scope(Scope::AbstractUnixSocket)
            .and_then(Ruleset::create);
        rules
            .and_then(|rules| rules.restrict_self())
            .map_err(io::Error::other)?;
    }
    Ok(())
}
