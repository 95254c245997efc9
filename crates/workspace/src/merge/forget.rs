//! Removes the records of changes that are no longer wanted.

use std::path::Path;

use crate::{Result, Workspace, error::Doing, records::Store};

impl Workspace {
    /// Removes all that is kept of those changes to `root` whose ids are `unwanted`, even if that folder is gone.
    pub fn forget_changes(root: &Path, home: &Path, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        let workspace = Self::at(root, home).doing("find", root)?;
        let store = Store::of(&workspace);
        let ids: Vec<String> = store
            .ids()
            .doing("list", &store.0)?
            .into_iter()
            .filter(|id| unwanted(id))
            .collect();
        if ids.is_empty() {
            return Ok(());
        }
        // Taking the lock finishes a half-done merge, which needs its record.
        let _lock = root.exists().then(|| workspace.lock_merges()).transpose()?;
        ids.iter()
            .try_for_each(|id| store.remove(id).doing("remove the change", id))?;
        store.unlist(|id| unwanted(id)).doing("update", &store.0)
    }
}
