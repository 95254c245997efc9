//! Durable values that a front end keeps for itself.

use std::{sync::Arc, time::Duration};

use depute_store::Store;

use crate::{Result, Runtime, support::clock};

/// No user has this name.
const NOBODY: &str = "";

/// Small values by key, which belong to no user and which every node sees. Cheap to clone.
#[derive(Clone)]
pub struct Ledger {
    store: Store,
    kind: Arc<str>,
}

impl Runtime {
    /// The ledger of this name.
    pub fn ledger(&self, name: &str) -> Ledger {
        Ledger {
            store: self.store().clone(),
            kind: format!("ledger:{name}").into(),
        }
    }
}

impl Ledger {
    /// One value.
    pub async fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.store.record(NOBODY, &self.kind, key).await?)
    }

    /// The keys that start with `prefix`, in order, with their values.
    pub async fn list(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        let records = self.store.records_under(NOBODY, &self.kind, prefix).await?;
        Ok(records
            .into_iter()
            .map(|record| (record.key, record.value))
            .collect())
    }

    /// Sets a value, or removes it.
    pub async fn set(&self, key: &str, value: Option<&str>) -> Result<()> {
        let change = (key.to_owned(), value.map(str::to_owned));
        Ok(self
            .store
            .put_records(NOBODY, &self.kind, vec![change], clock::now())
            .await?)
    }

    /// Changes a value only if it is `old`, and returns whether it was. Of several who try at once, one succeeds.
    pub async fn swap(&self, key: &str, old: Option<&str>, new: Option<&str>) -> Result<bool> {
        Ok(self
            .store
            .swap_record(NOBODY, &self.kind, key, [old, new], clock::now())
            .await?)
    }

    /// Takes a key for this process, unless another that is alive has it. Returns the value that the key then has;
    /// [`swap`](Self::swap) that away to give it up.
    pub async fn claim(&self, key: &str) -> Result<Option<String>> {
        Ok(self
            .store
            .claim_record(NOBODY, &self.kind, key, clock::now())
            .await?)
    }

    /// Removes the values that were last set more than `age` ago.
    pub async fn expire(&self, age: Duration) -> Result<()> {
        let before = clock::now().saturating_sub(age.as_millis() as u64);
        Ok(self
            .store
            .expire_records(NOBODY, &self.kind, before)
            .await?)
    }
}
