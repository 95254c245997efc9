//! The view of the real files through which a lead's changes are recorded.

use std::{io, sync::Arc};

use crate::{
    View, Workspace,
    disk::{Touch, names},
    records::{Recording, Store},
    workspace::is_id,
};

impl Workspace {
    /// The real files, through which every write and sandboxed command is recorded under `id`. The same id goes on with
    /// the same record after a restart. It touches the disk only once something is changed.
    ///
    /// # Panics
    ///
    /// If `id` is not made of `a-z`, `0-9` and `-`.
    pub fn recorded_view(&self, id: &str) -> View {
        assert!(is_id(id), "{id:?} is not an id");
        View {
            recording: Some(Arc::new(Recording::new(id))),
            ..self.view()
        }
    }
}

impl View {
    /// If a call has changed a file through this recorded view since this was last asked, the id of its record.
    pub fn take_news(&self) -> Option<String> {
        self.recording.as_ref()?.take_news()
    }

    /// Whether [`Self::finish_recording`] has anything to do.
    pub fn has_recorded(&self) -> bool {
        self.recording
            .as_ref()
            .is_some_and(|recording| Store::of(&self.workspace).folder(&recording.id).exists())
    }

    /// Puts aside what is at `path`, which a call is about to change.
    pub(crate) fn before_change(&self, path: &str, touch: Touch) -> io::Result<()> {
        let Some(recording) = &self.recording else {
            return Ok(());
        };
        recording.keep_original(&self.workspace, path, touch)
    }

    /// The same for a path that something is about to be renamed to, with the folders that have to be made for it.
    pub(crate) fn before_replacing(&self, path: &str) -> io::Result<()> {
        let real = self.tree()?;
        let new_folder =
            names::ancestors(path).find(|folder| matches!(real.find(folder), Ok(None)));
        self.before_change(new_folder.unwrap_or(path), Touch::Move)
    }

    /// Adds what the latest call changed to the record, also if a crash cut that call short.
    ///
    /// The call has had its effect, so a failure here is not reported as the call's. The originals then wait on disk,
    /// and the next change or the run's end tries again.
    pub fn after_changes(&self) {
        if let Some(recording) = &self.recording {
            let _ = recording.end_call(&self.workspace);
        }
    }

    /// A prefix for other ids, by which they are known to belong to the recording's owner.
    pub(crate) fn recording_prefix(&self) -> String {
        self.recording
            .as_ref()
            .map_or_else(String::new, |recording| format!("{}-", recording.id))
    }

    /// Forgets a call that changed nothing after all, so that what others did to its paths is not taken for its work.
    pub(crate) fn abandon_changes(&self) {
        if let Some(recording) = &self.recording {
            recording.abandon_call(&self.workspace);
        }
    }
}
