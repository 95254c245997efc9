//! What all the views of one stage share within this process.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

use crate::workspace::Baseline;

/// The state of every stage that this process has a view of, by folder.
pub(super) static OPEN_STAGES: Mutex<BTreeMap<PathBuf, Weak<StageState>>> =
    Mutex::new(BTreeMap::new());

#[derive(Debug)]
pub(crate) struct StageState {
    pub folder: PathBuf,
    /// Held by whatever changes the stage, a command included.
    pub lock: Mutex<()>,
    /// The hash of each file as the agent last read it. Losing this can cause a conflict, never a lost edit.
    pub read: Mutex<HashMap<String, u64>>,
    /// The real files as they were last noted, and whether that was before the agent first looked at them.
    pub baseline: Mutex<Option<(Arc<Baseline>, bool)>>,
}

impl Drop for StageState {
    fn drop(&mut self) {
        let mut open = OPEN_STAGES.lock();
        if open
            .get(&self.folder)
            .is_some_and(|state| state.strong_count() == 0)
        {
            open.remove(&self.folder);
        }
    }
}
