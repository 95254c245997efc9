//! The folder that agents work in.

use std::{
    fs::File,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use depute_text::text;
use parking_lot::Mutex;

use super::{
    baseline::Baseline,
    special_names::{DRAFT_PREFIX, credentials, fold_case, home_folder},
};
use crate::{
    Error, Result,
    disk::{self, Folder, names},
    error::Doing,
};

/// A folder that agents work in. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Workspace(pub(crate) Arc<Inner>);

#[derive(Clone, Debug)]
pub(crate) struct Inner {
    pub root: PathBuf,
    /// The root as the caller spelled it, which may pass through a symlink.
    pub alias: PathBuf,
    pub home: PathBuf,
    /// Where this workspace's stages, merges and locks are.
    pub data: PathBuf,
    /// Folders under the root that agents may neither see nor change, relative to it.
    pub hidden: Vec<String>,
    /// All that it was asked to hide, also outside the root.
    pub private: Vec<PathBuf>,
    /// The latest baseline that was taken, for stages to share.
    pub baseline: Arc<Mutex<Option<Arc<Baseline>>>>,
}

impl Workspace {
    /// Opens the folder `root`. Stages, originals and locks go under `home`, depute's data folder, once there are any.
    pub fn open(root: &Path, home: &Path) -> Result<Self> {
        let open = || {
            Self::at(root, home)
                .and_then(|workspace| Folder::open(workspace.root()).map(|_| workspace))
        };
        open()
            .doing("open the workspace", root)?
            .hide(home)?
            .hide_credentials()
    }

    pub(crate) fn at(root: &Path, home: &Path) -> io::Result<Self> {
        let real = real_path(root)?;
        let home = real_path(home)?;
        let key = xxhash_rust::xxh3::xxh3_128(real.as_os_str().as_bytes());
        let data = home.join("trees").join(format!("{key:032x}"));
        let alias = std::path::absolute(root)?;
        Ok(Self(Arc::new(Inner {
            root: real,
            alias,
            home,
            data,
            hidden: Vec::new(),
            private: Vec::new(),
            baseline: Arc::default(),
        })))
    }

    fn hide_credentials(self) -> Result<Self> {
        let root = self.0.root.clone();
        let home = home_folder();
        let inside = home
            .iter()
            .flat_map(|home| credentials(home))
            .filter(|path| path.starts_with(&root));
        let mut present = inside.filter(|path| path.canonicalize().is_ok_and(|real| real != root));
        present.try_fold(self, |workspace, path| workspace.hide(&path))
    }

    /// Hides `folder` from tools and commands if it lies inside the workspace. The data folder is always hidden.
    pub fn hide(mut self, folder: &Path) -> Result<Self> {
        let real = real_path(folder).doing("find", folder)?;
        if real == self.0.root {
            return Err(Error::Invalid(text!("workspace-is-home", path = real)));
        }
        if let Ok(inside) = real.strip_prefix(&self.0.root) {
            Arc::make_mut(&mut self.0)
                .hidden
                .push(names::from_os(inside.as_os_str()));
        }
        Arc::make_mut(&mut self.0).private.push(real);
        Ok(self)
    }

    /// Opens another folder, in which the same things are hidden.
    pub fn open_beside(&self, folder: &Path) -> Result<Self> {
        let mut private = self.0.private.iter();
        private.try_fold(Self::open(folder, &self.0.home)?, |other, path| {
            other.hide(path)
        })
    }

    /// Whether an absolute path with no link in it is inside the workspace, and not hidden.
    pub fn shows(&self, path: &Path) -> bool {
        path.strip_prefix(self.root()).is_ok_and(|inside| {
            let inside = names::from_os(inside.as_os_str());
            !names::ancestors(&inside)
                .chain([inside.as_str()])
                .any(|part| self.hides(part))
        })
    }

    /// The workspace's absolute path, with no symlink in it.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// The folder that is at the root's path now. It is opened anew each time: an open folder would follow a rename,
    /// whereas commands find the workspace by its path.
    pub(crate) fn folder(&self) -> io::Result<Folder> {
        let gone = || {
            io::Error::other(format!(
                "the workspace {} is gone; put it back",
                self.root().display()
            ))
        };
        disk::optional(Folder::open(self.root()))?.ok_or_else(gone)
    }

    /// Keeps other writes and merges away from the real files.
    pub(crate) fn lock_files(&self) -> io::Result<File> {
        disk::lock(&self.0.data, "files.lock")
    }

    /// Whether `path` itself is hidden. Walks stop there, so they never ask about what is under it.
    pub(crate) fn hides(&self, path: &str) -> bool {
        names::split(path).1.starts_with(DRAFT_PREFIX)
            || self
                .0
                .hidden
                .iter()
                .any(|hidden| fold_case(hidden) == fold_case(path))
    }
}

/// `path` made absolute and free of symlinks, as far as it exists.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (
        disk::optional(path.canonicalize())?,
        path.parent(),
        path.file_name(),
    ) {
        (Some(real), ..) => Ok(real),
        (None, Some(parent), Some(name)) => Ok(real_path(parent)?.join(name)),
        _ => Ok(path),
    }
}
