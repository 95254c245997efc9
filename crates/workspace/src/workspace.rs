use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use depute_text::text;
use parking_lot::Mutex;

use crate::disk::{self, Folder, names};
use crate::error::Doing;
use crate::stage::Baseline;
use crate::{Error, Result, View, guard, stage};

/// A folder that agents work in. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Workspace(pub(crate) Arc<Inner>);

#[derive(Clone, Debug)]
pub(crate) struct Inner {
    pub root: PathBuf,
    /// The root as the caller spelt it, which may pass through a symlink.
    pub alias: PathBuf,
    pub home: PathBuf,
    /// Where this workspace's stages, merges and locks are.
    pub data: PathBuf,
    /// Folders under the root that agents may neither see nor change, relative to it.
    pub hidden: Vec<String>,
    /// The latest that was taken.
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

    /// Removes the top-level stages over `root` whose ids start with `prefix`, even if that folder is gone.
    pub fn discard_stages(root: &Path, home: &Path, prefix: &str) -> Result<()> {
        let workspace = Self::at(root, home).doing("find", root)?;
        let discard = |id: &String| workspace.view().stage(id, SystemTime::UNIX_EPOCH).discard();
        workspace
            .stages()?
            .iter()
            .filter(|id| id.starts_with(prefix))
            .try_for_each(discard)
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
            baseline: Arc::default(),
        })))
    }

    fn hide_credentials(self) -> Result<Self> {
        let root = self.0.root.clone();
        let home = guard::home_folder();
        let inside = home
            .iter()
            .flat_map(|home| guard::credentials(home))
            .filter(|path| path.starts_with(&root));
        let mut present = inside.filter(|path| path.canonicalize().is_ok_and(|real| real != root));
        present.try_fold(self, |workspace, path| workspace.hide(&path))
    }

    /// Puts `folder` out of reach of tools and commands, as the data folder is, should it lie inside the workspace.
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
        Ok(self)
    }

    /// The workspace's absolute path, with no symlink in it.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// The real files, as a lead sees them.
    pub fn view(&self) -> View {
        View {
            workspace: self.clone(),
            stage: None,
            recording: None,
        }
    }

    /// The ids of the top-level stages that have anything on disk, sorted.
    pub fn stages(&self) -> Result<Vec<String>> {
        let folder = stage::children(&self.0.data);
        let list = || -> io::Result<Vec<String>> {
            let entries = disk::optional(fs::read_dir(&folder))?.into_iter().flatten();
            entries
                .map(|entry| Ok(names::from_os(&entry?.file_name())))
                .collect()
        };
        let mut ids = list().doing("list", &folder)?;
        ids.retain(|id| stage::is_id(id));
        ids.sort();
        Ok(ids)
    }

    /// The folder that is at the root's path now. One that was kept open would follow a move, and commands would not.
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
