//! Lands a record in a stage. Nothing else can change a locked stage, so there is never anything to put back.

use std::{
    io::{self, ErrorKind},
    path::PathBuf,
    time::SystemTime,
};

use super::{checkpoint::checkpoint, landing::Landing};
use crate::{
    Change, Conflict,
    change::MAX_TEXT_BYTES,
    disk::{self, Blobs, Folder, Tree, Version},
    records::Record,
    stage::Editor,
    view::Stage,
};

pub(super) struct IntoStage<'a> {
    pub stage: &'a Stage,
    pub record: &'a Record,
    pub blobs: Blobs,
    pub incoming: Option<Folder>,
}

impl IntoStage<'_> {
    /// Where the new contents wait, each under the number of its step.
    fn drafts(&self) -> PathBuf {
        self.stage.folder().join("incoming")
    }

    fn write_draft(&self, drafts: &Folder, name: &str, version: Version) -> io::Result<()> {
        drafts
            .create(
                name,
                version.form,
                &mut self.blobs.open(&version)?.ok_or(ErrorKind::NotFound)?,
            )
            .map(drop)
    }

    /// Opens the stage, with the base of each step stored.
    fn claim(&self) -> io::Result<Editor<'_>> {
        let mut editor = Editor::open(self.stage)?;
        editor.scan()?;
        for step in &self.record.steps {
            editor.claim(&step.path, |bases| {
                if let Some(original) = step.before
                    && let Some(text) = self.blobs.bytes(&original, MAX_TEXT_BYTES)?
                {
                    bases.keep(original.form, &mut &text[..])?;
                }
                Ok(step.before)
            })?;
        }
        for placed in &self.record.moves {
            editor.note_ignored(&placed.one.top, SystemTime::now())?;
        }
        editor.save().map(|()| editor)
    }
}

impl Landing for IntoStage<'_> {
    fn prepare(&self) -> io::Result<Option<Conflict>> {
        self.claim()?;
        let drafts = disk::open_private(&self.drafts())?;
        for (number, step) in self.record.steps.iter().enumerate() {
            step.after.map_or(Ok(()), |after| {
                self.write_draft(&drafts, &number.to_string(), after)
            })?;
        }
        Ok(None)
    }

    fn forward(&self) -> io::Result<Option<Conflict>> {
        let mut editor = self.claim()?;
        let drafts = disk::open_private(&self.drafts())?;
        let tree = editor.tree();
        let incoming = self.incoming.clone().map(Tree::from).unwrap_or_default();
        for one in self.record.moves.iter().map(|placed| &placed.one) {
            checkpoint();
            match (one.after, incoming.find(&one.path)?) {
                (Some(_), Some(node)) => editor.move_in(&node.folder, &node.name, &one.path)?,
                (None, _) if tree.find(&one.path)?.is_some() => editor.delete(&one.path)?,
                _ => {}
            }
        }
        for (number, step) in self.record.steps.iter().enumerate() {
            checkpoint();
            let name = number.to_string();
            match step.after {
                Some(after) => {
                    // After a crash, the draft may be gone or may never have reached the disk.
                    if Version::in_folder(&drafts, &name)? != step.after {
                        self.write_draft(&drafts, &name, after)?;
                    }
                    editor.move_in(&drafts, &name, &step.path)?;
                }
                None if tree.find_content(&step.path)?.is_some() => editor.delete(&step.path)?,
                None => {}
            }
        }
        for (path, change) in self.record.folders().into_iter().rev() {
            let inside = tree.descend(&path)?;
            if change == Change::Added && tree.find(&path)?.is_none() {
                editor.make_folders(&path)?;
            } else if change == Change::Deleted && inside.exists() && inside.list()?.is_empty() {
                editor.delete(&path)?;
            }
        }
        self.record
            .touched
            .iter()
            .try_for_each(|path| editor.touch(path))?;
        editor.scan().map(|()| None)
    }

    fn back(&self) -> io::Result<()> {
        Ok(())
    }

    fn clean_up(&self, _landed: bool) -> io::Result<()> {
        disk::remove_all(&self.drafts())
    }
}
