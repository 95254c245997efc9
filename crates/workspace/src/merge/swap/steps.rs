//! Swaps one file or symlink. Where the file system can exchange two names, its path is never missing.

use std::io::{self, ErrorKind};

use super::{Drafts, Swap};
use crate::{
    change::MAX_TEXT_BYTES,
    disk::{self, Flush, Tree, Version, names},
    merge::checkpoint::checkpoint,
    records::Step,
};

impl Drafts {
    /// What a draft holds, once those who had it open before it was moved have finished with it.
    fn version(&self, name: &str) -> io::Result<Option<Version>> {
        disk::wait_for_writers(&self.folder, name);
        Version::in_folder(&self.folder, name)
    }

    /// An exchange leaves the displaced file under the new draft's name.
    fn finish_exchange(&self, step: &Step) -> io::Result<()> {
        if !self.has(&self.old)? && self.has(&self.new)? && self.version(&self.new)? != step.after {
            self.folder.rename(&self.new, &self.folder, &self.old)?;
        }
        Ok(())
    }
}

impl Swap<'_> {
    pub(super) fn prepare_step(
        &self,
        step: &Step,
        drafts: &Drafts,
        flush: &mut Flush,
    ) -> io::Result<()> {
        let Some(after) = step.after else {
            return Ok(());
        };
        let mut content = self.blobs.open(&after)?.ok_or(ErrorKind::NotFound)?;
        let Some(file) = drafts
            .folder
            .create(&drafts.new, after.form, &mut content)?
        else {
            return Ok(());
        };
        if let Some(old) = Tree::from(self.root.clone()).find_content(&step.path)? {
            old.copy_ownership_to(&file);
        }
        flush.add(file)
    }

    /// Moves the old file out, and says whether it was the one that the plan found.
    pub(super) fn displace_step(&self, step: &Step, drafts: &Drafts) -> io::Result<bool> {
        let Some(before) = step.before else {
            return Ok(true);
        };
        let here = &drafts.folder;
        let (parent, name) = names::split(&step.path);
        drafts.finish_exchange(step)?;
        if !drafts.has(&drafts.old)? {
            let folder = self.folder(parent)?.ok_or(ErrorKind::NotFound)?;
            // Only the check after the swap is reliable. This early one usually avoids swapping a file that is being
            // edited, and then swapping it back.
            if before.len <= MAX_TEXT_BYTES && Version::in_folder(&folder, name)? != step.before {
                return Ok(false);
            }
            checkpoint();
            if step.after.is_some() && here.exchange(&drafts.new, &folder, name)? {
                checkpoint();
                here.rename(&drafts.new, here, &drafts.old)?;
            } else {
                folder.rename(name, here, &drafts.old)?;
            }
            checkpoint();
        }
        Ok(drafts.version(&drafts.old)? == step.before)
    }

    /// Takes the new file out again, unless it has been edited. Says whether the old draft now holds someone's save.
    pub(super) fn withdraw_step(&self, step: &Step, drafts: &Drafts) -> io::Result<bool> {
        let here = &drafts.folder;
        let (parent, name) = names::split(&step.path);
        drafts.finish_exchange(step)?;
        if step.after.is_some()
            && !drafts.has(&drafts.new)?
            && let Some(folder) = self.folder(parent)?
            && Version::in_folder(&folder, name)? == step.after
        {
            if !drafts.has(&drafts.old)? || !here.exchange(&drafts.old, &folder, name)? {
                folder.rename(name, here, &drafts.new)?;
            }
            checkpoint();
        }
        Ok(![step.before, step.after].contains(&drafts.version(&drafts.old)?))
    }

    /// Keeps an original that was too large to copy. Where there is no room for it, undo does without.
    pub(super) fn keep_large_original(&self, step: &Step, drafts: &Drafts) {
        if let Some(before) = step
            .before
            .filter(|before| before.len <= self.original_limit && !self.blobs.has(before))
        {
            let _ = self.blobs.adopt(&before, &drafts.folder, &drafts.old);
        }
    }
}
