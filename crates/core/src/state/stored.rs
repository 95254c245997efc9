//! The forms that runs and changes take in a checkpoint. Their own serialised forms are public, and leave fields out.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    change::{Change, ClosedGoal},
    event::{Changes, Origin, Stop},
    run::Run,
};

/// A run with all its fields.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRun {
    record: Run,
    answer: Arc<str>,
    changes: Changes,
    origin: Option<Origin>,
    stop: Option<Stop>,
    check_retries: u32,
    is_being_rechecked: bool,
    ended: u64,
    number: usize,
}

impl From<Run> for StoredRun {
    fn from(mut run: Run) -> Self {
        Self {
            answer: run.answer.clone(),
            changes: std::mem::take(&mut run.changes),
            origin: run.origin.take(),
            stop: run.stop.take(),
            check_retries: run.check_retries,
            is_being_rechecked: run.is_being_rechecked,
            ended: run.ended,
            number: run.number,
            record: run,
        }
    }
}

impl From<StoredRun> for Run {
    fn from(stored: StoredRun) -> Self {
        Self {
            answer: stored.answer,
            changes: stored.changes,
            origin: stored.origin,
            stop: stored.stop,
            check_retries: stored.check_retries,
            is_being_rechecked: stored.is_being_rechecked,
            ended: stored.ended,
            number: stored.number,
            ..stored.record
        }
    }
}

pub(super) mod runs {
    use super::*;

    pub fn serialize<S: Serializer>(runs: &[Run], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(runs.iter().cloned().map(StoredRun::from))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Run>, D::Error> {
        let stored = Vec::<StoredRun>::deserialize(deserializer)?;
        Ok(stored.into_iter().map(Run::from).collect())
    }
}

pub(super) mod changes {
    use super::*;

    type StoredChange = (Change, String, Option<String>, Option<Arc<ClosedGoal>>);

    pub fn serialize<S: Serializer>(changes: &[Change], serializer: S) -> Result<S::Ok, S::Error> {
        let stored = changes.iter().map(|change| {
            (
                change,
                &change.record,
                &change.unused_record,
                &change.closed,
            )
        });
        serializer.collect_seq(stored)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Change>, D::Error> {
        let whole = |(change, record, unused_record, closed): StoredChange| Change {
            record,
            unused_record,
            closed,
            ..change
        };
        Ok(Vec::deserialize(deserializer)?
            .into_iter()
            .map(whole)
            .collect())
    }
}
