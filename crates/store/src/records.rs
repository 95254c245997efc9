//! Small values that belong to a user, such as settings, sorted into kinds.

use crate::{
    Notice, Result, Store,
    database::{Row, Transaction, sql},
};

/// One value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Unique within its user and kind.
    pub key: String,
    /// As it was put.
    pub value: String,
}

impl Store {
    /// One value.
    pub async fn record(&self, user: &str, kind: &str, key: &str) -> Result<Option<String>> {
        let select = sql!(
            "SELECT value FROM records WHERE user_name = $1 AND kind = $2 AND key = $3",
            user,
            kind,
            key
        );
        self.first(select, |mut row| row.text()).await
    }

    /// All of a user's values of one kind, in the order of their keys' bytes.
    pub async fn records(&self, user: &str, kind: &str) -> Result<Vec<Record>> {
        self.records_under(user, kind, "").await
    }

    /// Sets some values and removes those given as `None`, all at once and durably.
    pub async fn put_records(
        &self,
        user: &str,
        kind: &str,
        changes: Vec<(String, Option<String>)>,
        at: u64,
    ) -> Result<()> {
        // Only a row that is written can be the guard, so removals write first too.
        let put = changes.iter().map(|(key, value)| {
            sql!(
                UPSERT,
                user,
                kind,
                key.as_str(),
                value.clone().unwrap_or_default(),
                at
            )
        });
        let delete = "DELETE FROM records WHERE user_name = $1 AND kind = $2 AND key = $3";
        let removed = changes.iter().filter(|(_, value)| value.is_none());
        let statements: Vec<_> = put
            .chain(removed.map(|(key, _)| sql!(delete, user, kind, key.as_str())))
            .collect();
        self.commit(Transaction::durable(statements).noticed(Notice::User(user.into())))
            .await
            .map(drop)
    }

    /// The values whose keys start with `prefix`, in the order of their keys' bytes.
    pub async fn records_under(&self, user: &str, kind: &str, prefix: &str) -> Result<Vec<Record>> {
        let select = "SELECT key, value FROM records WHERE user_name = $1 AND kind = $2
                      AND substr(key, 1, length($3)) = $3";
        let record = |mut row: Row| Record {
            key: row.text(),
            value: row.text(),
        };
        let mut records = self.all(sql!(select, user, kind, prefix), record).await?;
        records.sort_by(|one, other| one.key.cmp(&other.key));
        Ok(records)
    }

    /// Changes a value durably if it is `old`, and returns whether it was. `None` is no value.
    pub async fn swap_record(
        &self,
        user: &str,
        kind: &str,
        key: &str,
        [old, new]: [Option<&str>; 2],
        at: u64,
    ) -> Result<bool> {
        let insert =
            "INSERT INTO records (user_name, kind, key, value, at) VALUES ($1, $2, $3, $4, $5)
                      ON CONFLICT (user_name, kind, key) DO NOTHING";
        let update = "UPDATE records SET value = $5, at = $6
                      WHERE user_name = $1 AND kind = $2 AND key = $3 AND value = $4";
        let delete =
            "DELETE FROM records WHERE user_name = $1 AND kind = $2 AND key = $3 AND value = $4";
        let statement = match (old, new) {
            (None, Some(new)) => sql!(insert, user, kind, key, new, at),
            (Some(old), Some(new)) => sql!(update, user, kind, key, old, new, at),
            (Some(old), None) => sql!(delete, user, kind, key, old),
            (None, None) => return Ok(self.record(user, kind, key).await?.is_none()),
        };
        self.commit(Transaction::durable([statement])).await
    }

    /// Makes a value this process's name, unless it is the name of another that is alive. Returns the name if it did.
    pub async fn claim_record(
        &self,
        user: &str,
        kind: &str,
        key: &str,
        at: u64,
    ) -> Result<Option<String>> {
        let me = self.database.process()?;
        let holder = self.record(user, kind, key).await?;
        if let Some(other) = holder.as_ref().filter(|holder| **holder != me)
            && self.database.is_alive(other).await?
        {
            return Ok(None);
        }
        Ok(self
            .swap_record(user, kind, key, [holder.as_deref(), Some(&me)], at)
            .await?
            .then_some(me))
    }

    /// Removes the values of one kind that were last set before `at`.
    pub async fn expire_records(&self, user: &str, kind: &str, at: u64) -> Result<()> {
        let delete = "DELETE FROM records WHERE user_name = $1 AND kind = $2 AND at < $3";
        self.commit(Transaction::new([sql!(delete, user, kind, at)]))
            .await
            .map(drop)
    }

    /// Sets one value, and forgets all but the latest `keep` of its user and kind.
    pub async fn put_bounded(
        &self,
        user: &str,
        kind: &str,
        record: Record,
        keep: u64,
        at: u64,
    ) -> Result<()> {
        let trim = "DELETE FROM records WHERE user_name = $1 AND kind = $2 AND key NOT IN
                    (SELECT key FROM records WHERE user_name = $1 AND kind = $2 ORDER BY at DESC LIMIT $3)";
        let statements = [
            sql!(UPSERT, user, kind, record.key, record.value, at),
            sql!(trim, user, kind, keep),
        ];
        self.commit(Transaction::new(statements)).await.map(drop)
    }
}

const UPSERT: &str =
    "INSERT INTO records (user_name, kind, key, value, at) VALUES ($1, $2, $3, $4, $5)
                      ON CONFLICT (user_name, kind, key) DO UPDATE SET value = $4, at = $5";
