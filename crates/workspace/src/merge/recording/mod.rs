//! Records what a lead's tools and commands do to the real files in one run, so that it can be shown and undone.
//!
//! Before a call changes a path, the original is put aside. When the call ends, each such path is compared with its
//! original, and the differences join the run's record. Nothing here looks at any other path.
//!
//! If someone else builds on the run's changes between two calls, the later calls get a record of their own. Each
//! record can then be undone in its turn.

mod fold;
mod originals;
mod others;

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::record::{Record, State};
use super::store::Store;
use crate::disk::{self, Touch, names};
use crate::error::Doing;
use crate::{Diff, Result, View, Workspace, stage};
use originals::{Originals, Touched};

#[derive(Debug)]
pub(crate) struct Recording {
    id: String,
    progress: Mutex<Progress>,
}

#[derive(Debug, Default)]
struct Progress {
    /// Of the call under way, once it has touched anything.
    originals: Option<Originals>,
    /// The record that a call has added to since this was last taken.
    news: Option<String>,
    is_finished: bool,
}

impl Workspace {
    /// The real files, through which every write and sandboxed command is recorded under `id`. The same id goes on with
    /// the same record after a restart. It touches the disk only once something is changed.
    ///
    /// # Panics
    ///
    /// If `id` is not made of `a-z`, `0-9` and `-`.
    pub fn recorded_view(&self, id: &str) -> View {
        assert!(stage::is_id(id), "{id:?} is not an id");
        View {
            recording: Some(Arc::new(Recording {
                id: id.to_owned(),
                progress: Mutex::default(),
            })),
            ..self.view()
        }
    }
}

impl View {
    /// If a call has changed a file through this recorded view since this was last asked, the id of its record.
    pub fn take_news(&self) -> Option<String> {
        self.recording.as_ref()?.progress.lock().news.take()
    }

    /// Whether [`Self::finish_recording`] has anything to do.
    pub fn has_recorded(&self) -> bool {
        self.recording
            .as_ref()
            .is_some_and(|recording| Store::of(&self.workspace).folder(&recording.id).exists())
    }

    /// Ends the recording, and gives its changes in order, each with the id that [`Workspace::plan_undo`] takes. There
    /// is more than one only if someone else's work came between. It is safe to repeat.
    pub fn finish_recording(&self) -> Result<Vec<(String, Diff)>> {
        let Some(recording) = self.recording.as_deref().filter(|_| self.has_recorded()) else {
            return Ok(Vec::new());
        };
        let store = Store::of(&self.workspace);
        let lock = self.workspace.lock_merges()?;
        let finish = || {
            let mut progress = recording.progress.lock();
            progress.is_finished = true;
            recording.settle(&self.workspace, &mut progress)?;
            let mut ids = Vec::new();
            for id in recording.ids() {
                let Some(record) = store.record(&id)?.filter(|record| !record.is_empty()) else {
                    store.remove(&id)?;
                    break;
                };
                store.save(&record)?;
                store.set_state(&id, &State::Merged)?;
                store.begin(&self.workspace, &record)?;
                ids.push(id);
            }
            Ok(ids)
        };
        let ids = finish().doing("keep the originals of", &recording.id)?;
        drop(lock);
        ids.into_iter()
            .map(|id| Ok((id.clone(), self.workspace.diff_of(&id)?.unwrap_or_default())))
            .collect()
    }

    /// Puts aside what is at `path`, which a call is about to change.
    pub(crate) fn before_change(&self, path: &str, touch: Touch) -> io::Result<()> {
        let Some(recording) = &self.recording else {
            return Ok(());
        };
        let mut progress = recording.progress.lock();
        if progress.is_finished {
            return Err(io::ErrorKind::ReadOnlyFilesystem.into());
        }
        let mut originals = match progress.originals.take() {
            Some(originals) => originals,
            None => {
                // A crash may have cut the call before this one short.
                recording.settle(&self.workspace, &mut progress)?;
                Originals::begin(&self.workspace, &recording.pending(&self.workspace))?
            }
        };
        let kept = originals.keep(path, touch);
        progress.originals = Some(originals);
        kept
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
    /// The call has had its effect, so a failure here must not pass for its own. The originals then wait on disk, and
    /// the next change or the run's end tries again.
    pub fn after_changes(&self) {
        if let Some(recording) = &self.recording {
            let _ = recording.settle(&self.workspace, &mut recording.progress.lock());
        }
    }

    /// Starts the id of whatever else belongs to the recording's owner.
    pub(crate) fn recording_prefix(&self) -> String {
        self.recording
            .as_ref()
            .map_or_else(String::new, |recording| format!("{}-", recording.id))
    }

    /// Forgets a call that changed nothing after all, so that what others did to its paths is not taken for its work.
    pub(crate) fn abandon_changes(&self) {
        if let Some(recording) = self
            .recording
            .as_ref()
            .filter(|one| one.progress.lock().originals.take().is_some())
        {
            let _ = disk::remove_all(&recording.pending(&self.workspace));
        }
    }
}

impl Recording {
    /// Where the originals of one call are.
    fn pending(&self, workspace: &Workspace) -> std::path::PathBuf {
        Store::of(workspace).folder(&self.id).join("pending")
    }

    /// The ids of its records in order, without end.
    fn ids(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.id.clone()).chain((2..).map(|number| format!("{}-{number}", self.id)))
    }

    fn settle(&self, workspace: &Workspace, progress: &mut Progress) -> io::Result<()> {
        let has_just_ended = progress.originals.take().is_some();
        let pending = self.pending(workspace);
        if let Some(touched) = originals::load(&pending, has_just_ended)? {
            let (id, earlier) = self.record_to_add_to(workspace, &touched)?;
            if fold::add_call(workspace, &id, earlier, touched)? {
                progress.news = Some(id);
            }
        }
        disk::remove_all(&pending)
    }

    /// The latest record, or a new one if someone else has built on that.
    fn record_to_add_to(
        &self,
        workspace: &Workspace,
        touched: &Touched,
    ) -> io::Result<(String, Record)> {
        let store = Store::of(workspace);
        let count = self
            .ids()
            .take_while(|id| store.record_path(id).exists())
            .count();
        let mut ids = self.ids().skip(count.saturating_sub(1));
        let latest = ids.next().unwrap_or_default();
        let next = ids.next().unwrap_or_default();
        // Like the call's own work, the record is not flushed before the run ends. A power cut may have spoilt it.
        let record = store.record(&latest).ok().flatten().unwrap_or_default();
        match others::have_built_on(
            &record,
            &store.blobs(&latest),
            touched,
            &workspace.folder()?.into(),
        )? {
            true => Ok((next, Record::default())),
            false => Ok((latest, record)),
        }
    }
}
