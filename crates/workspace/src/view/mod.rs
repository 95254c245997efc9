//! Views and stages. The two are defined together, because a view may be a stage and a stage lies over a view.

mod recorded;
mod stage_state;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use parking_lot::{Mutex, MutexGuard};
use stage_state::{OPEN_STAGES, StageState};

use crate::{
    Result, Workspace,
    disk::{self, Folder, Tree, names},
    error::Doing,
    records::Recording,
    workspace::{Resolved, is_id, layer_in, stages_in},
};

/// What one agent sees: the workspace's real files, or a stage over another view. Cheap to clone.
///
/// While a command runs in a stage, whatever would change that stage or take its diff waits for it.
#[derive(Clone, Debug)]
pub struct View {
    pub(crate) workspace: Workspace,
    pub(crate) stage: Option<Arc<Stage>>,
    /// Keeps what is changed in the real files through this view.
    pub(crate) recording: Option<Arc<Recording>>,
}

impl View {
    /// A stage over this view, through which later changes to this view show. It touches the disk only once it is
    /// changed, and the same `id` finds it again after a restart.
    ///
    /// `created` is when its agent began on today's files; pass the same time until the stage is discarded.
    ///
    /// # Panics
    ///
    /// If `id` is not made of `a-z`, `0-9` and `-`.
    pub fn stage(&self, id: &str, created: SystemTime) -> View {
        assert!(is_id(id), "{id:?} is not a stage id");
        let stage = Some(Arc::new(Stage::new(self.clone(), id, created)));
        View {
            workspace: self.workspace.clone(),
            stage,
            recording: None,
        }
    }

    /// The workspace that this is a view of.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Whether nothing was ever written or run in this stage. True of the workspace's own view, which has no diff.
    pub fn is_untouched(&self) -> bool {
        self.touched_stage().is_none()
    }

    /// Removes this stage and those below it. Its id then names an empty stage.
    pub fn discard(&self) -> Result<()> {
        self.stage.as_ref().map_or(Ok(()), |stage| {
            stage.discard().doing("remove the stage", &stage.id)
        })
    }

    pub(crate) fn touched_stage(&self) -> Option<&Stage> {
        self.stage.as_deref().filter(|stage| stage.is_touched())
    }

    /// This view's stage and those that it lies over, innermost first.
    pub(crate) fn stages(&self) -> impl Iterator<Item = &Stage> {
        std::iter::successors(self.stage.as_deref(), |stage| stage.parent.stage.as_deref())
    }

    /// The root as this view has it.
    pub(crate) fn tree(&self) -> io::Result<Tree> {
        let Some(stage) = &self.stage else {
            return Ok(self.workspace.folder()?.into());
        };
        let below = stage.parent.tree()?;
        Ok(match stage.layer()? {
            Some(layer) => below.under(layer),
            None => below,
        })
    }

    pub(crate) fn resolve(&self, path: &str) -> Result<Resolved> {
        self.workspace
            .resolve(&self.tree().doing("open", path)?, path)
    }
}

#[derive(Debug)]
pub(crate) struct Stage {
    pub id: String,
    pub created: SystemTime,
    pub parent: View,
    pub layer_path: PathBuf,
    pub state: Arc<StageState>,
}

impl Stage {
    pub fn new(parent: View, id: &str, created: SystemTime) -> Self {
        let folder = stages_in(
            parent
                .stage
                .as_deref()
                .map_or(&parent.workspace.0.data, Stage::folder),
        )
        .join(id);
        Self {
            id: id.to_owned(),
            ..Self::in_folder(parent, folder, created)
        }
    }

    pub fn in_folder(parent: View, folder: PathBuf, created: SystemTime) -> Self {
        let layer_path = layer_in(&folder);
        let mut open = OPEN_STAGES.lock();
        let slot = open.entry(folder.clone()).or_default();
        let state = slot.upgrade().unwrap_or_else(|| {
            let state = Arc::new(StageState {
                folder,
                lock: Mutex::default(),
                read: Mutex::default(),
                baseline: Mutex::default(),
            });
            *slot = Arc::downgrade(&state);
            state
        });
        Self {
            id: String::new(),
            created,
            parent,
            layer_path,
            state,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.state.folder
    }

    pub fn lock(&self) -> MutexGuard<'_, ()> {
        self.state.lock.lock()
    }

    /// A layer that cannot be examined counts as there, so that the error surfaces instead of an empty diff.
    pub fn is_touched(&self) -> bool {
        self.layer_path.try_exists().unwrap_or(true)
    }

    pub fn layer(&self) -> io::Result<Option<Folder>> {
        disk::optional(Folder::open(&self.layer_path))
    }

    pub fn remember(&self, path: &str, hash: u64) {
        self.state.read.lock().insert(path.to_owned(), hash);
    }

    pub fn has_read(&self, path: &str, hash: u64) -> bool {
        self.state.read.lock().get(path) == Some(&hash)
    }

    pub fn discard(&self) -> io::Result<()> {
        let open = OPEN_STAGES.lock();
        let below = open
            .range(self.folder().to_owned()..)
            .take_while(|(folder, _)| folder.starts_with(self.folder()));
        let below: Vec<Arc<StageState>> = below.filter_map(|(_, state)| state.upgrade()).collect();
        drop(open);
        let _locks: Vec<_> = below.iter().map(|state| state.lock.lock()).collect();
        below.iter().for_each(|state| state.read.lock().clear());

        // The rename empties the stage at once. Should depute die before the files are gone, they are left as a
        // top-level stage that nothing refers to.
        let trash = stages_in(&self.parent.workspace.0.data)
            .join(format!("discarded-{:016x}", fastrand::u64(..)));
        if self.folder().try_exists()? {
            std::fs::rename(self.folder(), &trash)?;
            disk::remove_all(&trash)?;
        }
        Ok(())
    }
}

impl Workspace {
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
        let folder = stages_in(&self.0.data);
        let list = || -> io::Result<Vec<String>> {
            let entries = disk::optional(fs::read_dir(&folder))?.into_iter().flatten();
            entries
                .map(|entry| Ok(names::from_os(&entry?.file_name())))
                .collect()
        };
        let mut ids = list().doing("list", &folder)?;
        ids.retain(|id| is_id(id));
        ids.sort();
        Ok(ids)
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
}
