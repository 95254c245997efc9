//! Changes that a tool or a merge makes to a named file, whose base is known.

use std::io;

use super::{
    editor::{DRAFT, Editor},
    index::Base,
};
use crate::{
    change::MAX_TEXT_BYTES,
    disk::{Blobs, FileSnapshot, Version},
};

impl Editor<'_> {
    /// A file tool's write over `old`. The base is the very bytes that the tool read: the path may hold others by now.
    pub fn write(
        mut self,
        path: &str,
        old: Option<&FileSnapshot>,
        mut content: &[u8],
    ) -> io::Result<()> {
        self.claim(path, |bases| {
            if let Some(FileSnapshot {
                version,
                bytes: Some(bytes),
                ..
            }) = old.filter(|old| old.version.len <= MAX_TEXT_BYTES)
            {
                bases.keep(version.form, &mut &bytes[..])?;
            }
            Ok(old.map(|old| old.version))
        })?;
        self.save()?;
        self.stage_folder.remove_all(DRAFT)?;
        self.stage_folder
            .create_file(DRAFT, old.map(|old| old.node.meta.mode), &mut content)?
            .sync_all()?;
        self.move_in(&self.stage_folder.clone(), DRAFT, path)?;
        self.save()
    }

    /// Records that `path` is about to be changed on purpose. If the stage has not changed it before, its base is
    /// the version that `keep` stores.
    pub fn claim(
        &mut self,
        path: &str,
        keep: impl FnOnce(&Blobs) -> io::Result<Option<Version>>,
    ) -> io::Result<()> {
        let base = match self.index.bases.get(path) {
            _ if !self.overrides(path)? => Base {
                version: keep(&self.blobs())?,
                certain: true,
                explicit: true,
            },
            Some(base) => *base,
            None => self.infer_base(path)?,
        };
        self.index.bases.insert(
            path.to_owned(),
            Base {
                explicit: true,
                ..base
            },
        );
        Ok(())
    }

    /// Gives a file the current time, as a change that leaves its content as it is.
    pub fn touch(&mut self, path: &str) -> io::Result<()> {
        let Some(node) = self.tree().find_content(path)? else {
            return Ok(());
        };
        let content = node.bytes(MAX_TEXT_BYTES)?;
        let Some(content) = content else {
            return Ok(());
        };
        self.claim(path, |bases| {
            bases.keep(node.form(), &mut &content[..]).map(Some)
        })?;
        self.save()?;
        self.put(path, node.form(), &mut &content[..])
    }
}
