//! Brings a stage's index up to date with what commands did to its layer.
//!
//! It can be repeated at any time, so a command that was cut short needs no other care.

use std::{collections::BTreeSet, io, time::SystemTime};

use depute_text::text;

use super::{editor::Editor, index::IgnoredChange};
use crate::{
    disk::{Folder, Kind, Tree, names, whiteout},
    workspace::{
        Guard,
        ignores::{self, Ignores, is_cache},
        is_git,
    },
};

/// What a walk of the layer found.
struct ScanResult {
    guard: Guard,
    changed: BTreeSet<String>,
    /// The outermost ignored paths that were changed, except for caches.
    ignored: Vec<String>,
    /// Ignored paths at or under which the parent has something, which git may track all the same.
    maybe_tracked: Vec<String>,
    /// Protected paths whose changes were thrown away.
    refused: Vec<String>,
}

impl Editor<'_> {
    pub fn scan(&mut self) -> io::Result<()> {
        self.update_index(None)?;
        self.save()
    }

    /// Scans after a command that `began` at that time. Returns the protected paths whose changes were thrown away.
    pub fn scan_after_command(&mut self, began: SystemTime) -> io::Result<Vec<String>> {
        let refused = self.update_index(Some(began))?;
        if !self.index.ignored.is_empty() {
            self.index.commands.push(began..SystemTime::now());
        }
        self.save().map(|()| refused)
    }

    /// Notes a change at or under the ignored path `top`, made on the parent's files as they were at `since`.
    pub fn note_ignored(&mut self, top: &str, since: SystemTime) -> io::Result<()> {
        if !self.index.ignored.contains_key(top) {
            self.index.ignored.insert(
                top.to_owned(),
                IgnoredChange {
                    since,
                    existed: self.below.find(top)?.is_some(),
                },
            );
        }
        Ok(())
    }

    fn update_index(&mut self, began: Option<SystemTime>) -> io::Result<Vec<String>> {
        let workspace = &self.stage.parent.workspace;
        let rules = Ignores::outer(workspace, ignores::FOR_DIFF);
        let mut found = ScanResult {
            guard: Guard::new(workspace),
            changed: BTreeSet::new(),
            ignored: Vec::new(),
            maybe_tracked: Vec::new(),
            refused: Vec::new(),
        };
        self.scan_folder(
            "",
            &self.layer.clone(),
            &self.below.clone(),
            &rules,
            &mut found,
        )?;
        let git = if found.maybe_tracked.is_empty() {
            None
        } else {
            self.git()
        };
        for path in git
            .map(|git| git.tracked(&found.maybe_tracked))
            .unwrap_or_default()
        {
            if !found.guard.protects(&path) && self.overrides(&path)? {
                found.changed.insert(path);
            }
        }
        for top in &found.ignored {
            self.note_ignored(top, began.unwrap_or_else(|| self.start_of(top)))?;
        }

        for (path, base) in std::mem::take(&mut self.index.bases) {
            let now_ignored =
                !base.explicit && base.version.is_none() && !found.changed.contains(&path);
            if !now_ignored && self.overrides(&path)? {
                self.index.bases.insert(path, base);
            }
        }
        for path in found.changed {
            if !self.index.bases.contains_key(&path) {
                let base = self.infer_base(&path)?;
                self.index.bases.insert(path, base);
            }
        }
        Ok(found.refused)
    }

    fn scan_folder(
        &mut self,
        path: &str,
        layer: &Folder,
        below: &Tree,
        around: &Ignores,
        found: &mut ScanResult,
    ) -> io::Result<()> {
        let tree = below.clone().under(layer.clone());
        let rules = around.inside(path, &tree);
        for (name, kind) in layer.list()? {
            let child = names::join(path, &name);
            if found.guard.protects(&child)
                || kind.has_content() && found.guard.forbids_content(&child)
            {
                layer.remove_all(&name)?;
                if kind == Kind::Folder && is_git(&name) && !below.enter(&name)?.exists() {
                    self.index
                        .leave_out(&child, text!("change-reason-gits-own"), 0);
                }
                found.refused.push(child);
                continue;
            }
            if let Some(meta) = layer.stat(&name)? {
                layer.unlock(&name, &meta)?;
            }
            let under = below.node(&name)?.map(|node| node.meta.kind);
            if kind == Kind::Whiteout && under.is_none() {
                layer.remove_file(&name)?;
                self.index.accounted.remove(&child);
                continue;
            }

            let ignored = match kind {
                Kind::Whiteout => rules.ignores(below, &child, under == Some(Kind::Folder)),
                _ => rules.ignores(&tree, &child, kind == Kind::Folder),
            };
            if ignored {
                let is_cache = is_cache(&tree, &child, kind)
                    || under.is_some_and(|kind| is_cache(below, &child, kind));
                let is_later_addition =
                    kind == Kind::Whiteout && self.index.accounted.contains(&child);
                found
                    .ignored
                    .extend((!is_cache && !is_later_addition).then(|| child.clone()));
                found.maybe_tracked.extend(under.map(|_| child));
                continue;
            }
            let deletes =
                under.is_some_and(Kind::has_content) && !self.index.accounted.contains(&child);
            if kind.has_content() || deletes {
                found.changed.insert(child.clone());
            }
            if kind == Kind::Folder {
                let inner = layer.enter(&name)?;
                if whiteout::is_opaque(&inner) {
                    self.expand_whiteouts(&child, &inner)?;
                }
                self.scan_folder(&child, &inner, &below.enter(&name)?, &rules, found)?;
            } else if under == Some(Kind::Folder) && self.index.accounted.insert(child.clone()) {
                self.expand_deleted(&child, &below.enter(&name)?, &rules, found)?;
            }
        }
        Ok(())
    }

    /// Counts all in a deleted folder as deleted.
    fn expand_deleted(
        &self,
        path: &str,
        folder: &Tree,
        around: &Ignores,
        found: &mut ScanResult,
    ) -> io::Result<()> {
        let rules = around.inside(path, folder);
        for (name, kind) in folder.list()? {
            let child = names::join(path, &name);
            if self.index.accounted.contains(&child) || found.guard.protects(&child) {
                continue;
            }
            if rules.ignores(folder, &child, kind == Kind::Folder) {
                found
                    .ignored
                    .extend((!is_cache(folder, &child, kind)).then(|| child.clone()));
                found.maybe_tracked.push(child);
            } else if kind == Kind::Folder {
                self.expand_deleted(&child, &folder.enter(&name)?, &rules, found)?;
            } else if kind.has_content() {
                found.changed.insert(child);
            }
        }
        Ok(())
    }
}
