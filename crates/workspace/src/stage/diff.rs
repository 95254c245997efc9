//! Collects the changes in a stage.

use std::{collections::BTreeSet, io};

use super::editor::Editor;
use crate::{
    Diff, Result, View,
    change::{ChangeSet, Delta, Source},
    disk::Version,
    error::Doing,
};

impl View {
    /// What this stage changed, against the version that each change started from.
    pub fn diff(&self) -> Result<Diff> {
        self.diff_as_shown(None)
    }

    /// The same, but without what a check has done since [`Self::catch_up`] left the diff with this fingerprint.
    pub fn diff_as_shown(&self, fingerprint: Option<&str>) -> Result<Diff> {
        let Some(stage) = self.touched_stage() else {
            return Ok(Diff::default());
        };
        let _lock = stage.lock();
        let diff = || {
            let mut editor = Editor::open(stage)?;
            let mut set = editor.changes_as_shown(fingerprint)?;
            // The reviewer should know of these before the merge takes them out.
            let blocked = editor.blocked_moves(&set.moves)?;
            let tops: BTreeSet<&str> = blocked.iter().map(|blocked| &*blocked.path).collect();
            set.moves.retain(|one| !tops.contains(&*one.top));
            set.left_out.extend(blocked);
            set.diff()
        };
        diff().doing("take the diff of", &stage.id)
    }
}

impl Editor<'_> {
    /// The stage's changes.
    pub fn changes(&mut self) -> io::Result<ChangeSet> {
        self.scan()?;
        let source = Source {
            blobs: self.blobs(),
            files: self.layer_tree(),
        };
        let mut deltas = Vec::new();
        for (path, base) in &self.index.bases {
            let new = Version::of(source.files.find_content(path)?.as_ref())?;
            if new != base.version {
                deltas.push(Delta {
                    path: path.clone(),
                    base: base.version,
                    base_is_certain: base.certain,
                    new,
                });
            }
        }
        let mut set = ChangeSet {
            deltas,
            moves: self.moves()?,
            folders: self.folders()?,
            left_out: Vec::new(),
            source,
        };
        set.left_out = self.left_out(&set);
        Ok(set)
    }
}
