//! Questions for the user's git. Without a checkout or without git, each gives `None` or nothing.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::disk::{self, names};

/// How many paths are passed to one git command.
const PATHS_PER_CALL: usize = 500;

/// The top of the git checkout that holds `folder`.
pub(crate) fn checkout_of(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
}

pub(crate) struct Git<'a> {
    program: PathBuf,
    root: &'a Path,
}

impl<'a> Git<'a> {
    pub fn at(root: &'a Path) -> Option<Self> {
        checkout_of(root)?;
        Some(Self {
            program: disk::trusted_program("git", Some(root))?,
            root,
        })
    }

    fn run<T: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = T>) -> Option<Vec<u8>> {
        let mut git = Command::new(&self.program);
        git.args(["-c", "core.fsmonitor=false", "--literal-pathspecs"])
            .args(arguments);
        let output = git
            .env("GIT_NO_LAZY_FETCH", "1")
            .current_dir(self.root)
            .stdin(Stdio::null())
            .output()
            .ok()?;
        output.status.success().then_some(output.stdout)
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(
            String::from_utf8_lossy(&self.run(arguments)?)
                .trim_end()
                .to_owned(),
        )
    }

    /// The branch that is checked out, which is empty if there is none.
    pub fn branch(&self) -> Option<String> {
        // Every merge asks, so the usual case is read without starting git. With reftables the file names `.invalid`.
        let head =
            std::fs::read_to_string(checkout_of(self.root)?.join(".git/HEAD")).unwrap_or_default();
        let named = head
            .trim_end()
            .strip_prefix("ref: refs/heads/")
            .filter(|name| *name != ".invalid");
        named
            .map(str::to_owned)
            .or_else(|| self.line(&["branch", "--show-current"]))
    }

    /// The lines of `git status --short`, for the root and all below it.
    pub fn status(&self) -> Option<Vec<String>> {
        // A filter is a program that the repository's configuration names, and this runs outside the sandbox.
        let filters = self
            .line(&["config", "--name-only", "--get-regexp", r"^filter\."])
            .unwrap_or_default();
        if filters.contains('=') {
            return None;
        }
        let turned_off = filters
            .lines()
            .flat_map(|key| ["-c".to_owned(), format!("{key}=")]);
        let status = "--no-optional-locks -c core.quotePath=false -c color.status=never \
                      status --short --no-branch --ignore-submodules=all .";
        let output = self.run(turned_off.chain(status.split(' ').map(str::to_owned)))?;
        Some(
            String::from_utf8_lossy(&output)
                .lines()
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn commit(&self) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--quiet", "HEAD"])
    }

    pub fn content_in(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.run(["cat-file", "blob", &format!("{commit}:./{path}")].map(names::to_os))
    }

    /// The files at or under `paths` that git tracks, and that ignore rules therefore do not apply to.
    pub fn tracked(&self, paths: &[String]) -> Vec<String> {
        let list = |paths: &[String]| {
            let arguments = ["ls-files", "-z", "--"]
                .into_iter()
                .chain(paths.iter().map(String::as_str));
            self.run(arguments.map(names::to_os)).unwrap_or_default()
        };
        let listed: Vec<u8> = paths.chunks(PATHS_PER_CALL).flat_map(list).collect();
        let files = listed
            .split(|&byte| byte == 0)
            .filter(|path| !path.is_empty());
        files
            .map(|path| names::from_os(OsStr::from_bytes(path)))
            .collect()
    }
}
