//! Takes all of a record's steps and moves forward, or back again.

use std::io::{self, ErrorKind};

use depute_text::text;

use super::{Item, Swap};
use crate::{
    Change, Conflict,
    disk::{self, Flush, names},
    merge::{checkpoint::checkpoint, landing::Landing},
};

impl Landing for Swap<'_> {
    fn prepare(&self) -> io::Result<Option<Conflict>> {
        let mut flush = Flush::default();
        for (number, item) in self.items() {
            checkpoint();
            let drafts = self
                .drafts(number, item)
                .and_then(|drafts| Ok(drafts.ok_or(ErrorKind::NotFound)?));
            let prepared = drafts.and_then(|drafts| match item {
                Item::Step(step) => self.prepare_step(step, &drafts, &mut flush),
                Item::Move(placed) => self.prepare_move(&placed.one, &drafts),
            });
            match prepared {
                Ok(()) => {}
                Err(error) if disk::is_full(&error) => return Err(error),
                Err(error) => return Ok(Some(failure(item, &error))),
            }
        }
        self.flush_names(flush).map(|()| None)
    }

    fn forward(&self) -> io::Result<Option<Conflict>> {
        for (number, item) in self.items() {
            checkpoint();
            let take = || {
                let drafts = self.drafts(number, item)?.ok_or(ErrorKind::NotFound)?;
                let is_as_planned = match item {
                    Item::Step(step) => self.displace_step(step, &drafts)?,
                    Item::Move(placed) => self.displace_move(&placed.one, &drafts)?,
                };
                if is_as_planned && drafts.has(&drafts.new)? {
                    self.move_to(&drafts.folder, &drafts.new, item.path())?;
                }
                Ok(is_as_planned)
            };
            match take() {
                Ok(true) => {}
                Ok(false) => return Ok(Some(Conflict::changed_meanwhile(item.path()))),
                Err(error) => return Ok(Some(failure(item, &error))),
            }
        }
        self.finish();
        self.flush_names(Flush::default()).map(|()| None)
    }

    /// A file that someone has edited since it was swapped in is left as it is.
    fn back(&self) -> io::Result<()> {
        for (number, item) in self.items().into_iter().rev() {
            let Some(drafts) = self.drafts(number, item)? else {
                continue;
            };
            checkpoint();
            let is_someones_save = match item {
                Item::Step(step) => self.withdraw_step(step, &drafts)?,
                Item::Move(placed) => self.withdraw_move(&placed.one, &drafts)?,
            };
            match drafts
                .has(&drafts.old)?
                .then(|| self.move_to(&drafts.folder, &drafts.old, item.path()))
            {
                Some(Err(error)) if !is_concurrent_change(&error) => return Err(error),
                Some(Err(_)) if is_someones_save => {
                    drafts.folder.keep_beside(
                        &drafts.old,
                        &drafts.folder,
                        names::split(item.path()).1,
                    )?;
                }
                _ => {}
            }
        }
        self.remove_folders(Change::Added)?;
        self.flush_names(Flush::default())
    }

    /// Clears away the drafts. The folders that the record emptied go too.
    fn clean_up(&self, landed: bool) -> io::Result<()> {
        let mut unfinished = self
            .record
            .folders()
            .values()
            .any(|change| *change == Change::Deleted);
        for (number, item) in self.items() {
            let Some(drafts) = self.drafts(number, item)? else {
                continue;
            };
            if !drafts.has(&drafts.new)? && !drafts.has(&drafts.old)? {
                continue;
            }
            checkpoint();
            match item {
                Item::Step(step) if landed => self.keep_large_original(step, &drafts),
                Item::Step(_) => {}
                Item::Move(placed) => self.store_displaced(&placed.one, &drafts, landed)?,
            }
            drafts.folder.remove_all(&drafts.new)?;
            drafts.folder.remove_all(&drafts.old)?;
            unfinished = true;
        }
        if landed {
            self.remove_folders(Change::Deleted)?;
        }
        if unfinished {
            self.flush_names(Flush::default())
        } else {
            Ok(())
        }
    }
}

/// Whether the error means that someone else changed the path.
fn is_concurrent_change(error: &io::Error) -> bool {
    use ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotADirectory, NotFound};
    matches!(
        error.kind(),
        NotFound | AlreadyExists | NotADirectory | DirectoryNotEmpty
    )
}

fn failure(item: Item, error: &io::Error) -> Conflict {
    if is_concurrent_change(error) {
        Conflict::changed_meanwhile(item.path())
    } else {
        Conflict::new(
            item.path(),
            text!("change-reason-not-replaced", cause = error),
        )
    }
}
