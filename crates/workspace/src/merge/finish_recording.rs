//! Ends the recording of a lead's run, after which it can be undone like a merge.

use crate::{Diff, Result, View, error::Doing};

impl View {
    /// Ends the recording, and gives its changes in order, each with the id that
    /// [`Workspace::plan_undo`](crate::Workspace::plan_undo) takes. There is more than one only if someone else's work
    /// came between. It is safe to repeat.
    pub fn finish_recording(&self) -> Result<Vec<(String, Diff)>> {
        let Some(recording) = self.recording.as_deref().filter(|_| self.has_recorded()) else {
            return Ok(Vec::new());
        };
        let lock = self.workspace.lock_merges()?;
        let ids = recording
            .finish(&self.workspace)
            .doing("keep the originals of", &recording.id)?;
        drop(lock);
        ids.into_iter()
            .map(|id| Ok((id.clone(), self.workspace.diff_of(&id)?.unwrap_or_default())))
            .collect()
    }
}
