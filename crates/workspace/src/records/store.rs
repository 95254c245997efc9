//! A workspace's records on disk, and how long they are kept.
//!
//! ```text
//! log.json        the records that were begun, oldest first
//! ID/record.json
//! ID/state.json
//! ID/contents/    both sides of its steps
//! ID/files/       the ignored files that it displaced, at their paths
//! ID/kept/        what its stage left out
//! ```

use std::{
    collections::{HashMap, HashSet},
    io,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::record::{Record, State};
use crate::{
    Workspace,
    disk::{self, Blobs, names},
    workspace::{is_id, layer_in},
};

const KEPT_RECORDS: usize = 1_000;
/// The records may take a twentieth of the data folder's disk, within these bounds.
const MIN_BUDGET: u64 = 1 << 30;
const MAX_BUDGET: u64 = 16 << 30;
/// How long a plan that was never applied waits for it.
const PLAN_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A record that was begun.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Logged {
    pub id: String,
    pub at: SystemTime,
    bytes: u64,
    /// Whether it changes ignored paths of the real files.
    #[serde(default)]
    has_moves: bool,
}

/// Only the holder of the merge lock changes the log.
pub(crate) struct Store(pub PathBuf);

fn budget(workspace: &Workspace) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(&workspace.0.data)?;
    Ok((disk.f_blocks.saturating_mul(disk.f_frsize) / 20).clamp(MIN_BUDGET, MAX_BUDGET))
}

/// The largest displaced file, or the most of one ignored folder, that is kept for undo.
pub(crate) fn original_limit(workspace: &Workspace) -> io::Result<u64> {
    Ok(budget(workspace)? / 2)
}

/// The id of the latest change to the workspace's ignored paths.
pub(crate) fn latest_ignored_change(workspace: &Workspace) -> io::Result<Option<String>> {
    Ok(Store::of(workspace)
        .log()?
        .into_iter()
        .rfind(|logged| logged.has_moves)
        .map(|logged| logged.id))
}

impl Store {
    pub fn of(workspace: &Workspace) -> Self {
        Self(workspace.0.data.join("merges"))
    }

    pub fn folder(&self, id: &str) -> PathBuf {
        self.0.join(id)
    }

    pub fn blobs(&self, id: &str) -> Blobs {
        Blobs(self.folder(id).join("contents"))
    }

    pub fn displaced(&self, id: &str) -> PathBuf {
        layer_in(&self.folder(id))
    }

    pub fn record_path(&self, id: &str) -> PathBuf {
        self.folder(id).join("record.json")
    }

    pub fn record(&self, id: &str) -> io::Result<Option<Record>> {
        if is_id(id) {
            disk::load(&self.record_path(id))
        } else {
            Ok(None)
        }
    }

    pub fn save(&self, record: &Record) -> io::Result<()> {
        disk::make_private(&self.folder(&record.id))?;
        self.blobs(&record.id).flush(record.versions())?;
        disk::save(&self.record_path(&record.id), record)
    }

    pub fn remove(&self, id: &str) -> io::Result<()> {
        // Without its record, what a crash leaves of a merge cannot be mistaken for a plan.
        disk::remove_all(&self.record_path(id))?;
        disk::remove_all(&self.folder(id))
    }

    pub fn state(&self, id: &str) -> io::Result<State> {
        Ok(disk::load(&self.folder(id).join("state.json"))?.unwrap_or_default())
    }

    pub fn set_state(&self, id: &str, state: &State) -> io::Result<()> {
        disk::save(&self.folder(id).join("state.json"), state)
    }

    pub fn log(&self) -> io::Result<Vec<Logged>> {
        Ok(disk::load(&self.0.join("log.json"))?.unwrap_or_default())
    }

    /// Takes records off the log, so that they use none of the budget.
    pub fn unlist(&self, unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
        let mut log = self.log()?;
        log.retain(|logged| !unwanted(&logged.id));
        disk::save(&self.0.join("log.json"), &log)
    }

    pub fn ids(&self) -> io::Result<Vec<String>> {
        let entries = disk::optional(std::fs::read_dir(&self.0))?
            .into_iter()
            .flatten();
        let mut ids = entries
            .map(|entry| Ok(names::from_os(&entry?.file_name())))
            .collect::<io::Result<Vec<_>>>()?;
        ids.retain(|id| is_id(id));
        Ok(ids)
    }

    /// Notes that a record begins, and removes the earlier ones that no longer fit.
    pub fn begin(&self, workspace: &Workspace, record: &Record) -> io::Result<()> {
        let mut log = self.log()?;
        log.retain(|logged| logged.id != record.id);
        trim(&mut log, budget(workspace)?)
            .iter()
            .try_for_each(|logged| self.remove(&logged.id))?;
        log.push(Logged {
            id: record.id.clone(),
            at: record.began.unwrap_or_else(SystemTime::now),
            bytes: self.stored_bytes(record, original_limit(workspace)?),
            has_moves: record.target.is_empty() && !record.moves.is_empty(),
        });
        disk::save(&self.0.join("log.json"), &log)?;

        let listed: HashSet<&str> = log.iter().map(|logged| &*logged.id).collect();
        for id in self
            .ids()?
            .iter()
            .filter(|id| !listed.contains(id.as_str()))
        {
            let changed = self.folder(id).metadata().and_then(|meta| meta.modified());
            if changed.is_ok_and(|changed| changed.elapsed().is_ok_and(|age| age > PLAN_LIFETIME)) {
                self.remove(id)?;
            }
        }
        Ok(())
    }

    /// What a record takes once it has landed. Contents that are too large to keep take nothing.
    fn stored_bytes(&self, record: &Record, limit: u64) -> u64 {
        let blobs = self.blobs(&record.id);
        let originals = record
            .steps
            .iter()
            .filter_map(|step| step.before)
            .filter(|version| version.len <= limit);
        let stored = record
            .versions()
            .filter(|version| blobs.has(version))
            .chain(originals);
        let sizes: HashMap<u64, u64> = stored.map(|version| (version.hash, version.len)).collect();
        let displaced = record
            .moves
            .iter()
            .filter_map(|placed| placed.one.before)
            .map(|stamp| stamp.bytes);
        sizes.into_values().chain(displaced).sum::<u64>() + record.kept_bytes
    }
}

/// Takes out and returns the oldest records, until a new one fits. A record of more than half the budget is taken
/// first, so that it does not push out all the older ones.
fn trim(log: &mut Vec<Logged>, budget: u64) -> Vec<Logged> {
    let mut total: u64 = log.iter().map(|logged| logged.bytes).sum();
    let mut gone = Vec::new();
    while log.len() >= KEPT_RECORDS || total > budget {
        let huge = log
            .iter()
            .position(|logged| total > budget && logged.bytes > budget / 2);
        let logged = log.remove(huge.unwrap_or(0));
        total -= logged.bytes;
        gone.push(logged);
    }
    gone
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trimmed(sizes: &[u64]) -> Vec<String> {
        let logged = |(id, &bytes): (usize, _)| Logged {
            id: id.to_string(),
            at: SystemTime::now(),
            bytes,
            has_moves: false,
        };
        trim(&mut sizes.iter().enumerate().map(logged).collect(), 100)
            .into_iter()
            .map(|logged| logged.id)
            .collect()
    }

    #[test]
    fn the_oldest_records_go_first_but_a_huge_one_goes_alone() {
        assert!(trimmed(&[10, 60, 30]).is_empty());
        assert_eq!(trimmed(&[10, 40, 40, 40]), ["0", "1"]);
        assert_eq!(trimmed(&[10, 10, 500, 10]), ["2"]);
        assert_eq!(trimmed(&[0; KEPT_RECORDS]), ["0"]);
    }
}
