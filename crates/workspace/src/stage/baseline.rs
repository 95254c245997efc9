//! What the real files were when a stage began, as far as that is cheap to note.
//!
//! A file's times also change when its bytes do not, as by `touch` or a look at another branch. Only its earlier
//! content can tell that from an edit.

use std::{collections::HashMap, io, ops::ControlFlow, sync::Arc, time::SystemTime};

use super::editor::Editor;
use crate::{
    Planned, View, Workspace,
    change::MAX_TEXT_BYTES,
    disk::{self, Tree, Version, names},
    view::Stage,
    workspace::{
        Baseline, Git, Head,
        ignores::{self, Ignores},
    },
};

/// These limits keep the start of a stage quick in a large tree. For most other files, git has the earlier content.
const MAX_FILES: usize = 2_000;
const MAX_READ_BYTES: u64 = 16 << 20;

impl Baseline {
    fn take(workspace: &Workspace, earlier: Option<&Self>) -> io::Result<Self> {
        let taken = SystemTime::now();
        let head = Git::at(workspace.root()).and_then(|git| {
            Some(Head {
                branch: git.branch()?,
                commit: git.commit(),
            })
        });
        let mut files = HashMap::new();
        let mut visited = 0;
        let mut room = MAX_READ_BYTES;
        let root = Tree::from(workspace.folder()?);
        let rules = Ignores::outer(workspace, ignores::FOR_DIFF);
        let _ = ignores::walk(workspace, ("", &root), &rules, &mut |folder, path, _| {
            let name = names::split(path).1;
            let Some(node) = folder.find_content(name)? else {
                return Ok(ControlFlow::Continue(()));
            };
            let known = earlier.and_then(|earlier| earlier.files.get(path));
            if let Some(known) = known.filter(|(_, changed)| *changed == node.meta.changed) {
                files.insert(path.to_owned(), *known);
            } else if node.meta.len <= room.min(MAX_TEXT_BYTES) {
                room -= node.meta.len;
                // The time is looked up after the read, so that a change during it counts.
                let noted =
                    Version::of(Some(&node))?.zip(folder.node(name)?.map(|node| node.meta.changed));
                files.extend(noted.map(|noted| (path.to_owned(), noted)));
            }
            visited += 1;
            Ok(if visited < MAX_FILES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        Ok(Self { taken, head, files })
    }
}

impl View {
    /// Notes the state of the real files, before this stage's agent starts or goes on. With it, a file that was only
    /// touched is no conflict. `is_first` says that the agent has yet to look at any file.
    pub fn note_baseline(&self, is_first: bool) {
        let Some(stage) = &self.stage else { return };
        let mut latest = self.workspace.0.baseline.lock();
        // A missing baseline can cause a conflict, never a lost edit.
        if !stage.adopt_baseline(&latest, is_first) {
            *latest = Baseline::take(&self.workspace, latest.as_deref())
                .ok()
                .map(Arc::new);
            stage.adopt_baseline(&latest, is_first);
        }
    }

    /// Does the same as [`Self::note_baseline`] if a recent baseline is at hand, as it is for stages that
    /// begin together. Returns whether it did.
    pub fn share_baseline(&self, is_first: bool) -> bool {
        let latest = self.workspace.0.baseline.try_lock();
        self.stage.as_ref().is_none_or(|stage| {
            latest.is_some_and(|latest| stage.adopt_baseline(&latest, is_first))
        })
    }
}

impl Stage {
    fn adopt_baseline(&self, latest: &Option<Arc<Baseline>>, is_first: bool) -> bool {
        let Some(latest) = latest
            .as_ref()
            .filter(|latest| disk::predates(self.created, latest.taken))
        else {
            return false;
        };
        *self.state.baseline.lock() = Some((latest.clone(), is_first));
        true
    }
}

impl Editor<'_> {
    /// Reports it if the branch that is checked out is not the one that the work began on. With `told`, the user will
    /// see this report, so that branch is accepted from then on.
    pub fn other_branch(&mut self, told: bool) -> io::Result<Option<Planned>> {
        let began_on = self
            .index
            .head
            .clone()
            .filter(|_| self.stage.parent.stage.is_none());
        let Some(head) = began_on.filter(|_| !self.index.bases.is_empty()) else {
            return Ok(None);
        };
        let is_unreported =
            |today: &String| *today != head.branch && self.index.refused_on.as_ref() != Some(today);
        let Some(today) = self
            .git()
            .and_then(|git| git.branch())
            .filter(is_unreported)
        else {
            return Ok(None);
        };
        if told {
            self.index.refused_on = Some(today.clone());
            self.save()?;
        }
        Ok(Some(Planned::OtherBranch {
            from: head.branch,
            to: today,
        }))
    }

    /// The real file at `path` as it was at `since`, if that was noted.
    pub(super) fn noted_version(&self, path: &str, since: SystemTime) -> Option<Version> {
        let baseline = self.stage.state.baseline.lock();
        let (version, changed) = baseline.as_ref()?.0.files.get(path)?;
        disk::predates(*changed, since).then_some(*version)
    }

    /// Whether `version`, whose file last changed at `changed`, has the content that `path` had at `since`.
    pub(super) fn had_content_at(
        &self,
        since: SystemTime,
        path: &str,
        version: Version,
        changed: SystemTime,
    ) -> bool {
        let committed = || {
            let commit = self.index.head.as_ref()?.commit.as_ref()?;
            let is_worth_asking = since == self.stage.created && version.len <= MAX_TEXT_BYTES;
            Some(Version::of_bytes(
                version.form,
                &self
                    .git()
                    .filter(|_| is_worth_asking)?
                    .content_in(commit, path)?,
            ))
        };
        disk::predates(changed, since)
            || self
                .noted_version(path, since)
                .or_else(committed)
                .is_some_and(|then| then.same_content(&version))
    }
}
