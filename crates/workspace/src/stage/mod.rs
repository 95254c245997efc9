//! A stage on disk.
//!
//! ```text
//! files/      the layer: new contents, and marks for deletions
//! index.json  the base of each changed path
//! bases/      the contents of those bases
//! moves.json  the changes to ignored paths, once they have been looked for
//! kept/       the changes that were left out
//! work/       for overlayfs
//! copy/       where commands run without overlayfs
//! stages/     the stages over this one
//! ```

mod aside;
mod baseline;
mod catch_up;
mod diff;
mod editor;
mod folders;
mod index;
mod outputs;
mod pin;
mod settle;
mod stranded;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use parking_lot::{Mutex, MutexGuard};

pub(crate) use aside::kept_in;
pub(crate) use baseline::Baseline;
pub(crate) use editor::Editor;
pub(crate) use folders::Folders;

use crate::disk::{self, Folder};
use crate::{Seen, View};

/// The state of every stage that this process has a view of, by folder.
static OPEN: Mutex<BTreeMap<PathBuf, Weak<Shared>>> = Mutex::new(BTreeMap::new());

#[derive(Debug)]
pub(crate) struct Stage {
    pub id: String,
    pub created: SystemTime,
    pub parent: View,
    pub layer_path: PathBuf,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    folder: PathBuf,
    /// Held by whatever changes the stage, a command included.
    lock: Mutex<()>,
    /// The hash of each file as the agent last read it. Losing this can cause a conflict, never a lost edit.
    read: Mutex<HashMap<String, u64>>,
    /// The real files as they were last noted, and whether that was before the agent first looked at them.
    baseline: Mutex<Option<(Arc<Baseline>, bool)>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        if open
            .get(&self.folder)
            .is_some_and(|shared| shared.strong_count() == 0)
        {
            open.remove(&self.folder);
        }
    }
}

pub(crate) fn is_id(id: &str) -> bool {
    !id.is_empty()
        && id
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Where the stages over a workspace or stage are.
pub(crate) fn children(folder: &Path) -> PathBuf {
    folder.join("stages")
}

impl Stage {
    pub fn new(parent: View, id: &str, created: SystemTime) -> Self {
        let folder = children(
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

    fn in_folder(parent: View, folder: PathBuf, created: SystemTime) -> Self {
        let layer_path = Self::layer_in(&folder);
        let mut open = OPEN.lock();
        let slot = open.entry(folder.clone()).or_default();
        let shared = slot.upgrade().unwrap_or_else(|| {
            let shared = Arc::new(Shared {
                folder,
                lock: Mutex::default(),
                read: Mutex::default(),
                baseline: Mutex::default(),
            });
            *slot = Arc::downgrade(&shared);
            shared
        });
        Self {
            id: String::new(),
            created,
            parent,
            layer_path,
            shared,
        }
    }

    pub fn layer_in(folder: &Path) -> PathBuf {
        folder.join("files")
    }

    pub fn folder(&self) -> &Path {
        &self.shared.folder
    }

    pub fn lock(&self) -> MutexGuard<'_, ()> {
        self.shared.lock.lock()
    }

    /// A layer that cannot be examined counts as there, so that the error surfaces instead of an empty diff.
    pub fn is_touched(&self) -> bool {
        self.layer_path.try_exists().unwrap_or(true)
    }

    pub fn layer(&self) -> io::Result<Option<Folder>> {
        disk::optional(Folder::open(&self.layer_path))
    }

    pub fn remember(&self, seen: &Seen) {
        self.shared.read.lock().insert(seen.path.clone(), seen.hash);
    }

    fn has_read(&self, path: &str, hash: u64) -> bool {
        self.shared.read.lock().get(path) == Some(&hash)
    }

    pub fn discard(&self) -> io::Result<()> {
        let open = OPEN.lock();
        let below = open
            .range(self.folder().to_owned()..)
            .take_while(|(folder, _)| folder.starts_with(self.folder()));
        let below: Vec<Arc<Shared>> = below.filter_map(|(_, shared)| shared.upgrade()).collect();
        drop(open);
        let _locks: Vec<_> = below.iter().map(|shared| shared.lock.lock()).collect();
        below.iter().for_each(|shared| shared.read.lock().clear());

        // The rename empties the stage at once. Should depute die before the files are gone, they are left as a
        // top-level stage that nothing refers to.
        let trash = children(&self.parent.workspace.0.data)
            .join(format!("discarded-{:016x}", fastrand::u64(..)));
        if self.folder().try_exists()? {
            std::fs::rename(self.folder(), &trash)?;
            disk::remove_all(&trash)?;
        }
        Ok(())
    }
}
