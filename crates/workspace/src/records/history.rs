//! What recent changes found at each path, from which a command's base is worked out.

use std::{collections::HashMap, time::SystemTime};

use super::{
    record::{State, Step},
    store::{Logged, Store},
};
use crate::{
    Workspace,
    disk::{Blobs, Version},
};

/// What an earlier merge found at a path.
pub(crate) struct Displaced {
    at: SystemTime,
    pub version: Option<Version>,
    /// When `version` last changed.
    pub changed: SystemTime,
    pub blobs: Blobs,
}

/// What recent merges displaced from a view, by path.
pub(crate) struct History(HashMap<String, Vec<Displaced>>);

impl History {
    /// The history of the view that is made of the `stages` with these ids.
    ///
    /// It is read without the merge lock. A merge that cannot be read is left out, which can only cause a conflict.
    pub fn of(workspace: &Workspace, stages: &[&str], since: SystemTime) -> Self {
        let store = Store::of(workspace);
        let mut history = HashMap::<_, Vec<_>>::new();
        for Logged { id, at, .. } in store
            .log()
            .unwrap_or_default()
            .into_iter()
            .filter(|merge| merge.at > since)
        {
            let (Ok(Some(record)), Ok(State::Swapping | State::Merged)) =
                (store.record(&id), store.state(&id))
            else {
                continue;
            };
            if record
                .target
                .last()
                .is_none_or(|(target, _)| stages.contains(&target.as_str()))
            {
                for Step {
                    path,
                    before: version,
                    changed,
                    ..
                } in record.steps
                {
                    history.entry(path).or_default().push(Displaced {
                        at,
                        version,
                        changed,
                        blobs: store.blobs(&id),
                    });
                }
            }
        }
        Self(history)
    }

    pub fn first_displaced(&self, path: &str, since: SystemTime) -> Option<&Displaced> {
        self.0
            .get(path)?
            .iter()
            .filter(|displaced| displaced.at > since)
            .min_by_key(|displaced| displaced.at)
    }
}
