//! Keeps the diff that a stage's reviewer saw, so that it can be restored after a check has run in the stage again.
//!
//! A check may write reports or reformat files. Nobody has reviewed that, so it is taken back before the merge.

use std::{
    collections::BTreeSet,
    io::{self, ErrorKind},
};

use super::{
    editor::Editor,
    index::{Base, Pin},
};
use crate::change::{ChangeSet, Delta};

impl Editor<'_> {
    /// Keeps a copy of the stage's reviewed files as they are now.
    pub(super) fn pin(&mut self) -> io::Result<()> {
        let set = self.changes()?;
        for delta in &set.deltas {
            self.blobs().keep_up_to(
                self.layer_tree().find_content(&delta.path)?.as_ref(),
                u64::MAX,
            )?;
        }
        self.blobs()
            .flush(set.deltas.iter().filter_map(|delta| delta.new))?;
        self.index.pin = Some(Pin {
            fingerprint: set.fingerprint(),
            deltas: set.deltas,
        });
        self.save()
    }

    /// The stage's changes. If the `expected` diff was pinned, the stage is first put back to it.
    pub fn changes_as_shown(&mut self, expected: Option<&str>) -> io::Result<ChangeSet> {
        let set = self.changes()?;
        let pin = self
            .index
            .pin
            .clone()
            .filter(|pin| expected == Some(&pin.fingerprint));
        let Some(Pin { deltas, .. }) = pin.filter(|_| !set.has_fingerprint(expected)) else {
            return Ok(set);
        };

        let shown: BTreeSet<&str> = deltas.iter().map(|delta| &*delta.path).collect();
        for extra in set
            .deltas
            .iter()
            .filter(|delta| !shown.contains(&*delta.path))
        {
            self.forget(&extra.path)?;
        }
        for Delta {
            path,
            base,
            base_is_certain,
            new,
        } in deltas
        {
            self.index.bases.insert(
                path.clone(),
                Base {
                    version: base,
                    certain: base_is_certain,
                    explicit: true,
                },
            );
            match new {
                Some(new) => self.put(
                    &path,
                    new.form,
                    &mut self.blobs().open(&new)?.ok_or(ErrorKind::NotFound)?,
                )?,
                None if self.tree().find_content(&path)?.is_some() => self.delete(&path)?,
                None => {}
            }
        }
        self.changes()
    }
}
