//! Which of the machine's files a command can read. Nothing shows unless it is named here.

use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use super::{
    config::{Audience, SandboxConfig},
    environment,
};
use crate::workspace::{checkout_of, credentials, home_folder};

const SYSTEM: &str =
    "/usr /bin /sbin /lib /lib32 /lib64 /etc /etc/resolv.conf /nix/store /sys/devices/system/cpu";
const ADD_ONS: &str = "/opt /snap /home/linuxbrew/.linuxbrew /run/current-system/sw";

/// Under the home folder.
const TOOLCHAINS: &str = ".rustup .pyenv .nvm .volta .fnm .bun .asdf .sdkman .rbenv .rvm .ghcup .opam .nix-profile sdk \
    miniconda3 miniforge3 anaconda3 micromamba .conda/envs .virtualenvs .local/pipx .local/share/pipx \
    .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/fnm .local/share/virtualenvs \
    .cache/pypoetry/virtualenvs .cache/node/corepack .cache/ms-playwright .tool-versions .config/git/ignore";
/// Under the home folder: downloaded packages, of use even if they cannot be added to.
const PACKAGES: &str = "go/pkg/mod .m2/repository .nuget/packages .local/share/pnpm";
/// Under the home folder: caches whose tools fail if they cannot write to them.
const CACHES: &str =
    ".npm/_cacache .cache/pip .cache/uv .cache/go-build .cache/yarn .gradle/caches .gradle/wrapper";
/// Beside a `bin` on `PATH`.
const PREFIX: &str = "lib lib64 libexec include pyvenv.cfg";

/// What every command of one sandbox sees, apart from its workspace.
#[derive(Debug)]
pub(super) struct Exposure {
    /// An empty folder of the command's own takes its place.
    pub home: PathBuf,
    pub readable: Vec<PathBuf>,
    /// Readable, and where overlays work also writable until the command ends.
    pub packages: Vec<PathBuf>,
    /// Like `packages` where overlays work, and otherwise absent.
    pub caches: Vec<PathBuf>,
    pub masked: Vec<PathBuf>,
}

fn under(folder: &Path, list: &str) -> Vec<PathBuf> {
    list.split_whitespace()
        .map(|name| folder.join(name))
        .collect()
}

impl Exposure {
    pub fn new(config: &SandboxConfig) -> Self {
        let home = home_folder().filter(|home| {
            home.parent().is_some() && !under(Path::new("/"), SYSTEM).contains(home)
        });
        let mut masked = config.hidden.clone();
        masked.extend(
            home.iter()
                .flat_map(|home| credentials(home).chain([home.join(".claude")])),
        );
        private_files(Path::new("/etc"), &mut masked);

        let mut readable = under(Path::new("/"), SYSTEM);
        readable.extend(
            config
                .toolchains
                .iter()
                .chain(&config.readable)
                .filter_map(|folder| std::path::absolute(folder).ok()),
        );
        let mut exposure = Self {
            home: "/tmp".into(),
            readable,
            packages: Vec::new(),
            caches: Vec::new(),
            masked,
        };
        if config.audience == Audience::Terminal {
            exposure.home = home.unwrap_or(exposure.home);
            exposure.add_own_toolchains(config);
        }
        exposure
    }

    fn add_own_toolchains(&mut self, config: &SandboxConfig) {
        let mut found = [
            under(Path::new("/"), ADD_ONS),
            under(&self.home, TOOLCHAINS),
        ]
        .concat();
        found.extend(
            environment::LOCATIONS
                .split_whitespace()
                .filter_map(env::var_os)
                .map(PathBuf::from),
        );
        for programs in environment::search_path(config) {
            let prefix = programs.parent().filter(|_| programs.ends_with("bin"));
            found.extend(
                prefix
                    .map(|prefix| under(prefix, PREFIX))
                    .unwrap_or_default(),
            );
            found.push(programs);
        }
        let cargo =
            env::var_os("CARGO_HOME").map_or_else(|| self.home.join(".cargo"), PathBuf::from);
        let holds_no_token =
            |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| !text.contains("token"));
        found.extend(
            under(&cargo, "config config.toml")
                .into_iter()
                .filter(holds_no_token),
        );

        found.retain(|path| path.is_absolute() && self.is_safe_to_show(path));
        self.readable.extend(found);
        self.packages = [under(&cargo, "registry git"), under(&self.home, PACKAGES)].concat();
        self.caches = under(&self.home, CACHES);
    }

    /// Whether `path` can be shown without exposing the home folder, or the temporary folders where sockets are.
    fn is_safe_to_show(&self, path: &Path) -> bool {
        let private = [
            &self.home,
            Path::new("/tmp"),
            Path::new("/var/tmp"),
            Path::new("/run"),
        ];
        path.canonicalize()
            .is_ok_and(|real| private.iter().all(|private| !private.starts_with(&real)))
    }

    /// What git needs outside `root`: the checkout around it, and the repository of a linked worktree.
    pub fn git_folders(&self, root: &Path) -> Vec<PathBuf> {
        let Some(top) = checkout_of(root) else {
            return Vec::new();
        };
        let named_in = |folder: &Path, file: &str| {
            let text = fs::read_to_string(folder.join(file)).ok()?;
            folder
                .join(text.trim_start_matches("gitdir: ").trim_end())
                .canonicalize()
                .ok()
        };
        let own = named_in(top, ".git");
        let common = own.as_deref().and_then(|own| named_in(own, "commondir"));
        [Some(top.to_owned()), own, common]
            .into_iter()
            .flatten()
            .filter(|path| self.is_safe_to_show(path))
            .collect()
    }
}

/// What under `folder` this user may read and others may not. For root, that includes password hashes and host keys.
fn private_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(meta) = entry.metadata() else { continue };
        if meta.permissions().mode() & 0o004 == 0 {
            let readable = rustix::fs::access(entry.path(), rustix::fs::Access::READ_OK).is_ok();
            found.extend((readable && meta.len() > 0).then(|| entry.path()));
        } else if meta.is_dir() {
            private_files(&entry.path(), found);
        }
    }
}
