//! Swaps a record's files into the workspace, where people and their editors are also at work.
//!
//! Each step and move has two drafts, on the file system of its path: the new side until it moves in, and the
//! displaced side once it has moved out. Which of them exist says how far it got.

mod moves;
mod steps;

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::SystemTime;

use depute_text::text;

use super::apply::Landing;
use super::record::{PlacedMove, Record, Step};
use super::{Conflict, checkpoint};
use crate::Change;
use crate::disk::{self, Blobs, Flush, Folder, Kind, Tree, names};
use crate::guard::DRAFT_PREFIX;

pub(super) struct Swap<'a> {
    pub root: Folder,
    pub record: &'a Record,
    pub blobs: Blobs,
    /// Has the new sides of the moves.
    pub arrivals: Option<Folder>,
    /// Gets the displaced sides of the moves.
    pub displaced: PathBuf,
    pub original_limit: u64,
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Step(&'a Step),
    Move(&'a PlacedMove),
}

impl Item<'_> {
    fn path(&self) -> &str {
        match self {
            Self::Step(step) => &step.path,
            Self::Move(placed) => &placed.one.path,
        }
    }

    fn anchor(&self) -> &str {
        match self {
            Self::Step(step) => &step.anchor,
            Self::Move(placed) => &placed.anchor,
        }
    }
}

struct Drafts {
    folder: Folder,
    new: String,
    old: String,
}

impl Drafts {
    fn has(&self, name: &str) -> io::Result<bool> {
        Ok(self.folder.stat(name)?.is_some())
    }
}

impl Swap<'_> {
    /// All that is swapped, each with its number. What is deleted goes first, as something else may take its place.
    fn items(&self) -> Vec<(usize, Item<'_>)> {
        let steps = self.record.steps.iter().map(Item::Step);
        let moves = self.record.moves.iter().map(Item::Move);
        let mut items: Vec<_> = steps.chain(moves).enumerate().collect();
        items.sort_by_key(|(_, item)| match item {
            Item::Step(step) => step.after.is_some(),
            Item::Move(placed) => placed.one.after.is_some(),
        });
        items
    }

    fn folder(&self, path: &str) -> io::Result<Option<Folder>> {
        Ok(Tree::from(self.root.clone()).descend(path)?.top().cloned())
    }

    /// `None` if the item's anchor is gone, and its drafts with it.
    fn drafts(&self, number: usize, item: Item) -> io::Result<Option<Drafts>> {
        let name = |side| format!("{DRAFT_PREFIX}{}-{number}-{side}", self.record.id);
        Ok(self.folder(item.anchor())?.map(|folder| Drafts {
            folder,
            new: name("new"),
            old: name("old"),
        }))
    }

    /// Finishes `flush`, with every folder in which the record makes or moves a name.
    fn flush_names(&self, mut flush: Flush) -> io::Result<()> {
        let folders = self.record.folders();
        flush.add_names(
            &self.root,
            self.record
                .paths()
                .chain(folders.keys().map(String::as_str)),
        )?;
        flush.finish()
    }

    /// Moves a draft to a path that is free, or holds only empty folders.
    fn move_to(&self, from: &Folder, draft: &str, path: &str) -> io::Result<()> {
        let (parent, name) = names::split(path);
        let folder = self.root.make_path(parent)?;
        if folder.kind(name)? == Some(Kind::Folder) {
            remove_empty_folders(&folder, name)?;
        }
        from.rename_new(draft, &folder, name)
    }

    /// Removes, innermost first, the record's folders of one kind that are empty.
    fn remove_folders(&self, kind: Change) -> io::Result<()> {
        for (path, _) in self
            .record
            .folders()
            .iter()
            .rev()
            .filter(|(_, change)| **change == kind)
        {
            let (parent, name) = names::split(path);
            // This fails, rightly, for a folder that still holds something.
            let _ = self
                .folder(parent)?
                .map(|folder| folder.remove_empty_folder(name));
        }
        Ok(())
    }

    /// The folders and times, which hold nobody's work and so never stop a merge.
    fn finish(&self) {
        for (path, _) in self
            .record
            .folders()
            .iter()
            .filter(|(_, change)| **change == Change::Added)
        {
            let mode = self.record.private_folders.get(path);
            let _ = self
                .root
                .make_path(path)
                .map(|folder| mode.map(|mode| folder.set_mode(".", *mode)));
        }
        let root = Tree::from(self.root.clone());
        for node in self
            .record
            .touched
            .iter()
            .filter_map(|path| root.find_content(path).ok().flatten())
        {
            let _ = node
                .open()
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
    }
}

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
                Ok(false) => return Ok(Some(Conflict::moved_on(item.path()))),
                Err(error) => return Ok(Some(failure(item, &error))),
            }
        }
        self.finish();
        self.flush_names(Flush::default()).map(|()| None)
    }

    /// An edit made meanwhile stays.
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
                Some(Err(error)) if !is_surprise(&error) => return Err(error),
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
                Item::Move(placed) => self.put_away(&placed.one, &drafts, landed)?,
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
fn is_surprise(error: &io::Error) -> bool {
    use ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotADirectory, NotFound};
    matches!(
        error.kind(),
        NotFound | AlreadyExists | NotADirectory | DirectoryNotEmpty
    )
}

fn failure(item: Item, error: &io::Error) -> Conflict {
    if is_surprise(error) {
        Conflict::moved_on(item.path())
    } else {
        Conflict::new(
            item.path(),
            text!("change-reason-not-replaced", cause = error),
        )
    }
}

fn remove_empty_folders(parent: &Folder, name: &str) -> io::Result<()> {
    let folder = parent.enter(name)?;
    for (child, _) in folder.list()? {
        remove_empty_folders(&folder, &child)?;
    }
    parent.remove_empty_folder(name)
}
