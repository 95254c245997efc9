//! Records what a lead's tools and commands do to the real files in one run, so that it can be shown and undone.
//!
//! Before a call changes a path, the original is put aside. When the call ends, each such path is compared with its
//! original, and the differences join the run's record. Nothing here looks at any other path.
//!
//! If someone else builds on the run's changes between two calls, the later calls get a record of their own. Each
//! record can then be undone in its turn.

mod add_call;
mod originals;
mod others;

use std::io;

use originals::{CallOriginals, Originals};
use parking_lot::Mutex;

use super::{
    record::{Record, State},
    store::Store,
};
use crate::{
    Workspace,
    disk::{self, Touch},
};

#[derive(Debug)]
pub(crate) struct Recording {
    pub id: String,
    progress: Mutex<Progress>,
}

#[derive(Debug, Default)]
struct Progress {
    /// The originals that the call under way has saved, once it has touched anything.
    originals: Option<Originals>,
    /// The record that a call has added to since this was last taken.
    news: Option<String>,
    is_finished: bool,
}

impl Recording {
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            progress: Mutex::default(),
        }
    }

    /// The id of the record that a call has added to since this was last asked, if one has.
    pub fn take_news(&self) -> Option<String> {
        self.progress.lock().news.take()
    }

    /// Saves what is at `path`, which the call under way is about to change.
    pub fn keep_original(&self, workspace: &Workspace, path: &str, touch: Touch) -> io::Result<()> {
        let mut progress = self.progress.lock();
        if progress.is_finished {
            return Err(io::ErrorKind::ReadOnlyFilesystem.into());
        }
        let mut originals = match progress.originals.take() {
            Some(originals) => originals,
            None => {
                // A crash may have cut the call before this one short.
                self.add_pending_call(workspace, &mut progress)?;
                Originals::begin(workspace, &self.pending(workspace))?
            }
        };
        let kept = originals.keep(path, touch);
        progress.originals = Some(originals);
        kept
    }

    /// Adds what the latest call changed to the record.
    pub fn end_call(&self, workspace: &Workspace) -> io::Result<()> {
        self.add_pending_call(workspace, &mut self.progress.lock())
    }

    /// Throws away the originals of the call under way.
    pub fn abandon_call(&self, workspace: &Workspace) {
        if self.progress.lock().originals.take().is_some() {
            let _ = disk::remove_all(&self.pending(workspace));
        }
    }

    /// Refuses any further change, stores the records for good, and gives their ids. The caller holds the merge lock.
    pub fn finish(&self, workspace: &Workspace) -> io::Result<Vec<String>> {
        let store = Store::of(workspace);
        let mut progress = self.progress.lock();
        progress.is_finished = true;
        self.add_pending_call(workspace, &mut progress)?;
        let mut ids = Vec::new();
        for id in self.ids() {
            let Some(record) = store.record(&id)?.filter(|record| !record.is_empty()) else {
                store.remove(&id)?;
                break;
            };
            store.save(&record)?;
            store.set_state(&id, &State::Merged)?;
            store.begin(workspace, &record)?;
            ids.push(id);
        }
        Ok(ids)
    }

    /// Where the originals of one call are.
    fn pending(&self, workspace: &Workspace) -> std::path::PathBuf {
        Store::of(workspace).folder(&self.id).join("pending")
    }

    /// The ids of its records in order, without end.
    fn ids(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.id.clone()).chain((2..).map(|number| format!("{}-{number}", self.id)))
    }

    fn add_pending_call(&self, workspace: &Workspace, progress: &mut Progress) -> io::Result<()> {
        let has_just_ended = progress.originals.take().is_some();
        let pending = self.pending(workspace);
        if let Some(touched) = originals::load(&pending, has_just_ended)? {
            let (id, earlier) = self.record_to_add_to(workspace, &touched)?;
            if add_call::add_call(workspace, &id, earlier, touched)? {
                progress.news = Some(id);
            }
        }
        disk::remove_all(&pending)
    }

    /// The latest record, or a new one if someone else has built on that.
    fn record_to_add_to(
        &self,
        workspace: &Workspace,
        touched: &CallOriginals,
    ) -> io::Result<(String, Record)> {
        let store = Store::of(workspace);
        let count = self
            .ids()
            .take_while(|id| store.record_path(id).exists())
            .count();
        let mut ids = self.ids().skip(count.saturating_sub(1));
        let latest = ids.next().unwrap_or_default();
        let next = ids.next().unwrap_or_default();
        // Like the call's own work, the record is not flushed before the run ends. A power cut may have damaged it.
        let record = store.record(&latest).ok().flatten().unwrap_or_default();
        match others::have_changed_same_files(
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
