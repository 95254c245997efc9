//! Brings a stage's index up to date with what commands did to its layer.
//!
//! It can be repeated at any time, so a command that was cut short needs no other care.

use std::collections::BTreeSet;
use std::io;
use std::time::SystemTime;

use depute_text::text;

use super::Editor;
use super::index::{Base, Touched};
use crate::disk::{Folder, Kind, Node, Tree, Version, names, whiteout};
use crate::guard::Guard;
use crate::ignores::{self, Ignores, is_cache};
use crate::merge::{self, History, MAX_TEXT_BYTES};

/// What a walk of the layer found.
struct Findings {
    guard: Guard,
    changed: BTreeSet<String>,
    /// The outermost ignored paths that were changed, but for caches.
    ignored: Vec<String>,
    /// Ignored paths at or under which the parent has something, which git may track all the same.
    maybe_tracked: Vec<String>,
    /// Protected paths whose changes were thrown away.
    refused: Vec<String>,
}

impl Editor<'_> {
    pub fn settle(&mut self) -> io::Result<()> {
        self.update_index(None)?;
        self.save()
    }

    /// Settles a command that `began` then. Returns the protected paths whose changes were thrown away.
    pub fn settle_after(&mut self, began: SystemTime) -> io::Result<Vec<String>> {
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
                Touched {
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
        let mut found = Findings {
            guard: Guard::new(workspace),
            changed: BTreeSet::new(),
            ignored: Vec::new(),
            maybe_tracked: Vec::new(),
            refused: Vec::new(),
        };
        self.survey(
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
            if !found.guard.seals(&path) && self.overrides(&path)? {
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

    /// Whether the layer has a file of its own at `path`, or hides the parent's.
    pub(super) fn overrides(&self, path: &str) -> io::Result<bool> {
        Ok(self.own().find_content(path)?.is_some()
            || self.below.find_content(path)?.is_some()
                && self.tree().find_content(path)?.is_none())
    }

    fn survey(
        &mut self,
        path: &str,
        layer: &Folder,
        below: &Tree,
        around: &Ignores,
        found: &mut Findings,
    ) -> io::Result<()> {
        let tree = below.clone().under(layer.clone());
        let rules = around.inside(path, &tree);
        for (name, kind) in layer.list()? {
            let child = names::join(path, &name);
            if found.guard.seals(&child)
                || kind.has_content() && found.guard.forbids_content(&child)
            {
                layer.remove_all(&name)?;
                if kind == Kind::Folder
                    && crate::guard::is_git(&name)
                    && !below.enter(&name)?.exists()
                {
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
                    self.spell_out(&child, &inner)?;
                }
                self.survey(&child, &inner, &below.enter(&name)?, &rules, found)?;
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
        found: &mut Findings,
    ) -> io::Result<()> {
        let rules = around.inside(path, folder);
        for (name, kind) in folder.list()? {
            let child = names::join(path, &name);
            if self.index.accounted.contains(&child) || found.guard.seals(&child) {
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

    /// From when the agent may have looked at the parent's `path`.
    pub(super) fn start_of(&self, path: &str) -> SystemTime {
        let rebased = names::ancestors(path)
            .chain([path])
            .filter_map(|path| self.index.rebased.get(path));
        rebased.fold(self.stage.created, |since, &time| since.max(time))
    }

    /// What a command's change to `path` started from. The agent may have looked at any version since the stage
    /// began, so the base is the oldest, unless there is proof that it saw today's.
    pub(super) fn infer_base(&self, path: &str) -> io::Result<Base> {
        let since = self.start_of(path);
        let node = self.below.find_content(path)?;
        let version = self.blobs().keep_up_to(node.as_ref(), MAX_TEXT_BYTES)?;
        let todays = Base {
            version,
            certain: true,
            explicit: false,
        };
        // Looked up again after the copy, so that a change during it counts.
        let changed = self
            .below
            .find_content(path)?
            .map_or_else(SystemTime::now, |node| node.meta.changed);
        let unchanged = version.is_some() && crate::disk::predates(changed, since);
        if unchanged || version.is_some_and(|version| self.stage.has_read(path, version.hash)) {
            return Ok(todays);
        }
        let own = self.own().find_content(path)?;
        if version.is_some() && Version::of(own.as_ref())? == version {
            return Ok(todays);
        }

        let history = self
            .history
            .get_or_init(|| History::of(&self.stage.parent, self.stage.created));
        let Some(original) = history.first_displaced(path, since) else {
            return Ok(match (version, self.noted_version(path, since)) {
                (Some(version), _) => Base {
                    certain: self.dates_from(since, path, version, changed),
                    ..todays
                },
                // The user has deleted it, perhaps while the command ran, and it must not simply come back.
                (None, noted) => Base {
                    certain: noted.is_none() || self.stage.parent.stage.is_some(),
                    ..todays
                },
            });
        };
        if original
            .version
            .is_some_and(|old| !self.dates_from(since, path, old, original.changed))
        {
            return Ok(Base {
                certain: false,
                ..todays
            });
        }
        let Some(old) = original.version else {
            return Ok(Base {
                version: None,
                ..todays
            });
        };
        if let Some(text) = original.blobs.bytes(&old, MAX_TEXT_BYTES)? {
            let kept = version
                .map(|version| self.blobs().bytes(&version, MAX_TEXT_BYTES))
                .transpose()?
                .flatten();
            if builds_on(&text, kept.as_deref(), own.as_ref())? {
                return Ok(todays);
            }
            self.blobs().keep(old.form, &mut &text[..])?;
        }
        Ok(Base {
            version: Some(old),
            ..todays
        })
    }
}

/// Whether `own` already holds every change from `original` to `todays`.
fn builds_on(original: &[u8], todays: Option<&[u8]>, own: Option<&Node>) -> io::Result<bool> {
    let own = own
        .map(|own| own.bytes(MAX_TEXT_BYTES))
        .transpose()?
        .flatten();
    let Some((todays, own)) = todays.zip(own) else {
        return Ok(false);
    };
    Ok(todays != original
        && merge::merge_text(original, todays, &own).is_ok_and(|merged| merged == own))
}
