//! The file system that bubblewrap builds for a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What a command finds at the workspace's path.
pub(super) enum Files<'a> {
    /// The workspace itself, read-only: the broker makes the changes.
    Real,
    /// Layers over the workspace; `lower` is topmost first.
    Overlay {
        upper: &'a Path,
        work: &'a Path,
        lower: Vec<&'a Path>,
    },
    Copy(&'a Path),
}

pub(super) enum Mount<'a> {
    ReadOnly,
    /// Writable, with the writes thrown away.
    Scratch,
    Symlink(PathBuf),
    Empty,
    Unreadable,
    Workspace(&'a Files<'a>),
}

/// Mounts by path. In this order, a folder comes before what is mounted inside it.
#[derive(Default)]
pub(super) struct Mounts<'a>(pub BTreeMap<PathBuf, Mount<'a>>);

impl<'a> Mounts<'a> {
    /// The innermost mount at or above `path`.
    fn over(&self, path: &Path) -> Option<&Mount<'a>> {
        path.ancestors().find_map(|folder| self.0.get(folder))
    }

    fn shows(&self, path: &Path) -> bool {
        !matches!(self.over(path), None | Some(Mount::Empty))
    }

    /// Shows what is at `path`, if anything. It is mounted only at its real path, where masks cannot miss it.
    pub fn show(&mut self, path: &Path, mount: Mount<'a>) {
        let Ok(real) = path.canonicalize() else {
            return;
        };
        if real != path
            && !self.shows(path)
            && path.components().all(|name| name.as_os_str() != "..")
        {
            self.0.retain(|inner, _| !inner.starts_with(path));
            self.0.insert(path.to_owned(), Mount::Symlink(real.clone()));
        }
        let upgrades = matches!(
            (self.over(&real), &mount),
            (Some(Mount::ReadOnly), Mount::Scratch)
        );
        if upgrades || !self.shows(&real) {
            // A link below would have to be made in a folder that is now read-only, and is there already.
            self.0.retain(|inner, mount| {
                !(inner.starts_with(&real) && matches!(mount, Mount::Symlink(_)))
            });
            self.0.insert(real, mount);
        }
    }

    pub fn mask(&mut self, path: &Path) {
        if let Ok(real) = path.canonicalize()
            && self.shows(&real)
            && !matches!(self.0.get(&real), Some(Mount::Workspace(_)))
        {
            let mask = if real.is_dir() {
                Mount::Empty
            } else {
                Mount::Unreadable
            };
            self.0.insert(real, mask);
        }
    }
}

impl Mount<'_> {
    pub fn add_to(&self, command: &mut Command, path: &Path) {
        match self {
            Self::ReadOnly | Self::Workspace(Files::Real) => command.arg("--ro-bind").arg(path),
            Self::Scratch => command.arg("--overlay-src").arg(path).arg("--tmp-overlay"),
            Self::Symlink(target) => command.arg("--symlink").arg(target),
            Self::Empty => command.arg("--tmpfs"),
            Self::Unreadable => command.args(["--ro-bind", "/dev/null"]),
            Self::Workspace(Files::Copy(copy)) => command.arg("--bind").arg(copy),
            Self::Workspace(Files::Overlay { upper, work, lower }) => {
                for layer in [path].iter().chain(lower.iter().rev()) {
                    command.arg("--overlay-src").arg(layer);
                }
                command.arg("--overlay").args([upper, work])
            }
        }
        .arg(path);
    }
}
