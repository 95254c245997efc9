//! Swaps an ignored file or folder whole. On one file system that takes a few renames, however much it holds.

use std::io::{self, ErrorKind};

use super::{Drafts, Swap};
use crate::{
    change::{Move, Stamp},
    disk::{self, Folder, Node, Tree, names, subtree},
    merge::checkpoint::checkpoint,
};

impl Swap<'_> {
    fn incoming_node(&self, one: &Move) -> io::Result<Option<Node>> {
        self.incoming
            .clone()
            .map(Tree::from)
            .unwrap_or_default()
            .find(&one.path)
    }

    /// The folder and name under which a move's displaced side is kept.
    fn place_of_original<'m>(&self, one: &'m Move) -> io::Result<(Folder, &'m str)> {
        let (parent, name) = names::split(&one.path);
        Ok((
            disk::open_private(&self.displaced)?.make_path(parent)?,
            name,
        ))
    }

    pub(super) fn prepare_move(&self, one: &Move, drafts: &Drafts) -> io::Result<()> {
        if one.before.is_some() {
            // If it cannot simply be moved there later, it is copied now: it lands only if undo can restore it.
            let (kept, name) = self.place_of_original(one)?;
            if !can_rename(&kept, drafts)? {
                let old = Tree::from(self.root.clone())
                    .find(&one.path)?
                    .ok_or(ErrorKind::NotFound)?;
                subtree::copy(&old.folder, name, &kept, name)?;
            }
        }
        match self.incoming_node(one)? {
            _ if one.after.is_none() => Ok(()),
            Some(new) => subtree::transfer(&new.folder, &new.name, &drafts.folder, &drafts.new),
            None if drafts.has(&drafts.new)? => Ok(()),
            None => Err(ErrorKind::NotFound.into()),
        }
    }

    /// Moves the old side out, and says whether it was the one that the plan found.
    pub(super) fn displace_move(&self, one: &Move, drafts: &Drafts) -> io::Result<bool> {
        if one.before.is_none() {
            return Ok(true);
        }
        if !drafts.has(&drafts.old)? {
            let (parent, name) = names::split(&one.path);
            self.folder(parent)?.ok_or(ErrorKind::NotFound)?.rename(
                name,
                &drafts.folder,
                &drafts.old,
            )?;
            checkpoint();
        }
        Ok(Stamp::of_entry(&drafts.folder.clone().into(), &drafts.old, &one.path)? == one.before)
    }

    /// Takes the new side out again. Says whether the old draft holds something, which is then nowhere else.
    pub(super) fn withdraw_move(&self, one: &Move, drafts: &Drafts) -> io::Result<bool> {
        let root = Tree::from(self.root.clone());
        if one.after.is_some()
            && !drafts.has(&drafts.new)?
            && Stamp::of(&root, &one.path)? == one.after
            && let Some(new) = root.find(&one.path)?
        {
            new.folder.rename(&new.name, &drafts.folder, &drafts.new)?;
            checkpoint();
        }
        drafts.has(&drafts.old)
    }

    /// Keeps the displaced side of a move that landed, or returns the new side of one that did not.
    pub(super) fn store_displaced(
        &self,
        one: &Move,
        drafts: &Drafts,
        landed: bool,
    ) -> io::Result<()> {
        let (parent, name) = names::split(&one.path);
        let (draft, home) = match (landed, &self.incoming) {
            (true, _) if drafts.has(&drafts.old)? => (&drafts.old, self.place_of_original(one)?.0),
            (false, Some(incoming)) if drafts.has(&drafts.new)? => {
                (&drafts.new, incoming.make_path(parent)?)
            }
            _ => return Ok(()),
        };
        // Across file systems, a copy is there already.
        if home.stat(name)?.is_none() {
            drafts.folder.rename(draft, &home, name)
        } else {
            Ok(())
        }
    }
}

/// This tries a rename. Comparing devices is not enough, as a rename also fails between two mounts of one disk.
fn can_rename(from: &Folder, to: &Drafts) -> io::Result<bool> {
    let probe = format!("{}-probe", to.old);
    from.create_file(&probe, None, &mut io::empty())?;
    let renamed = from.rename(&probe, &to.folder, &probe).is_ok();
    (if renamed { &to.folder } else { from })
        .remove_file(&probe)
        .map(|()| renamed)
}
