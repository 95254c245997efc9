//! Works out which version of a file a command's change started from.

use std::{io, time::SystemTime};

use super::{editor::Editor, index::Base};
use crate::{
    change::{MAX_TEXT_BYTES, merge_text},
    disk::{Node, Version},
    records::History,
};

impl Editor<'_> {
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
        let own = self.layer_tree().find_content(path)?;
        if version.is_some() && Version::of(own.as_ref())? == version {
            return Ok(todays);
        }

        let history = self.history.get_or_init(|| {
            let parent = &self.stage.parent;
            let stages: Vec<&str> = parent.stages().map(|stage| &*stage.id).collect();
            History::of(&parent.workspace, &stages, self.stage.created)
        });
        let Some(original) = history.first_displaced(path, since) else {
            return Ok(match (version, self.noted_version(path, since)) {
                (Some(version), _) => Base {
                    certain: self.had_content_at(since, path, version, changed),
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
            .is_some_and(|old| !self.had_content_at(since, path, old, original.changed))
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
    Ok(todays != original && merge_text(original, todays, &own).is_ok_and(|merged| merged == own))
}
