//! The workspaces that sessions are using, and what is kept for them in the data folder.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use depute_store::SessionRow;
use depute_workspace::Workspace;
use tempfile::TempDir;

use crate::{
    Config, Result,
    support::{registry::Registry, threads::blocking},
};

pub struct OpenWorkspace {
    pub workspace: Workspace,
    /// Merges wait here and not on the workspace's own lock, where each would hold a thread.
    pub merge_turn: tokio::sync::Mutex<()>,
}

pub struct Workspaces {
    home: PathBuf,
    config_folder: Option<PathBuf>,
    open: Registry<PathBuf, OpenWorkspace>,
    /// A temporary data folder, which must last while any session is at work.
    _scratch: Option<TempDir>,
}

impl Workspaces {
    pub fn new(config: &Config, scratch: Option<TempDir>) -> Self {
        Self {
            home: config.home.clone(),
            config_folder: config.folder().map(PathBuf::from),
            open: Registry::default(),
            _scratch: scratch,
        }
    }

    pub fn open(&self, folder: impl AsRef<Path>) -> Result<Arc<OpenWorkspace>> {
        let mut workspace = Workspace::open(folder.as_ref(), &self.home)?;
        if let Some(config_folder) = &self.config_folder {
            workspace = workspace.hide(config_folder)?;
        }
        let root = workspace.root().to_owned();
        Ok(self.open.get_or_insert(root, || OpenWorkspace {
            workspace,
            merge_turn: Default::default(),
        }))
    }

    /// Removes the stages over a session's folder whose ids start with `prefix`.
    pub async fn remove_stages(&self, session: &SessionRow, prefix: &str) -> Result<()> {
        let root = session.folder.clone();
        let home = self.home.clone();
        let prefix = prefix.to_owned();
        Ok(blocking(move || Workspace::discard_stages(root.as_ref(), &home, &prefix)).await?)
    }

    /// Removes the originals that are kept of a session's changes. `merges` are the ids that its journal names.
    pub async fn forget_changes(
        &self,
        session: &SessionRow,
        merges: HashSet<String>,
    ) -> Result<()> {
        let root = session.folder.clone();
        let home = self.home.clone();
        let prefix = session.id.clone();
        let is_its_own = move |id: &str| id.starts_with(&prefix) || merges.contains(id);
        Ok(blocking(move || Workspace::forget_changes(root.as_ref(), &home, is_its_own)).await?)
    }
}
