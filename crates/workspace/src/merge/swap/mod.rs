//! Swaps a record's files into the workspace, where people and their editors are also at work.
//!
//! Each step and move has two drafts, on the file system of its path: the new side until it moves in, and the
//! displaced side once it has moved out. Which of them exist says how far it got.

mod landing;
mod moves;
mod steps;

use std::{io, path::PathBuf, time::SystemTime};

use crate::{
    Change,
    disk::{Blobs, Flush, Folder, Kind, Tree, names},
    records::{PlacedMove, Record, Step},
    workspace::DRAFT_PREFIX,
};

pub(super) struct Swap<'a> {
    pub root: Folder,
    pub record: &'a Record,
    pub blobs: Blobs,
    /// Has the new sides of the moves.
    pub incoming: Option<Folder>,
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

    /// Makes the new folders and sets file times. These hold nobody's work, so a failure does not stop the merge.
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

fn remove_empty_folders(parent: &Folder, name: &str) -> io::Result<()> {
    let folder = parent.enter(name)?;
    for (child, _) in folder.list()? {
        remove_empty_folders(&folder, &child)?;
    }
    parent.remove_empty_folder(name)
}
