use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use crate::disk::Tree;
use crate::error::Doing;
use crate::merge::Recording;
use crate::stage::{self, Stage};
use crate::{Result, Workspace};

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
        assert!(stage::is_id(id), "{id:?} is not a stage id");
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
}
