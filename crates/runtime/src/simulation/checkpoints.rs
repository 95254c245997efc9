//! Checks that a checkpoint stands for the same state as a fold of the whole journal.

use depute_core::event::Entry;
use depute_store::{SessionRow, Store};

use crate::engine::journal::{Journals, checkpoint, empty_state};

pub async fn check(store: &Store, row: &SessionRow, entries: &[Entry]) {
    let Some(stored) = checkpoint::latest(store, row).await.unwrap() else {
        return;
    };
    let (before, after) = entries.split_at(stored.position as usize);
    let mut folded = empty_state(row);
    before.iter().for_each(|entry| folded.apply(entry));
    folded.shed();
    assert!(
        stored == folded,
        "invariant 15: a checkpoint is not the fold of its journal"
    );

    let journals = Journals::new(store.clone());
    let mut loaded = journals.load(row).await.unwrap();
    let mut whole = empty_state(row);
    before
        .iter()
        .chain(after)
        .for_each(|entry| whole.apply(entry));
    let runs = journals.all_runs(row, loaded.runs.clone(), loaded.runs_ever);
    assert!(
        runs.await.unwrap() == whole.runs,
        "invariant 15: a run was lost or changed"
    );
    if whole.is_at_rest() {
        whole.shed();
        loaded.shed();
        assert!(
            loaded == whole,
            "invariant 15: what follows a checkpoint folds differently"
        );
    }
}
