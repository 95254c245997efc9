//! What has been derived from a journal, and can be thrown away and derived again.

use crate::{
    Result, Store,
    database::{Row, Transaction, sql},
};

/// Something that was derived from the start of a journal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The position of the last entry that it reflects.
    pub position: u64,
    /// What was derived.
    pub body: String,
}

impl Store {
    /// A session's checkpoints of one kind, oldest first. Those that another `version` of the code wrote are left out.
    pub async fn checkpoints(
        &self,
        session: &str,
        kind: &str,
        version: &str,
    ) -> Result<Vec<Checkpoint>> {
        let select = "SELECT position, body FROM checkpoints WHERE session = $1 AND kind = $2 AND version = $3
                      ORDER BY position";
        let checkpoint = |mut row: Row| Checkpoint {
            position: row.number(),
            body: row.text(),
        };
        self.all(sql!(select, session, kind, version), checkpoint)
            .await
    }

    /// Stores a checkpoint, unless its session is gone. It takes the place of the earlier ones of its kind whose position
    /// is past `replaces_after`, and of all that another version wrote.
    pub async fn put_checkpoint(
        &self,
        session: &str,
        kind: &str,
        version: &str,
        Checkpoint { position, body }: Checkpoint,
        replaces_after: u64,
    ) -> Result<()> {
        let insert = "INSERT INTO checkpoints (session, kind, position, version, body)
                      SELECT id, $2, $3, $4, $5 FROM sessions WHERE id = $1
                      ON CONFLICT (session, kind, position) DO UPDATE SET version = $4, body = $5";
        let delete = "DELETE FROM checkpoints WHERE session = $1 AND kind = $2
                      AND (version <> $4 OR (position > $5 AND position < $3))";
        let statements = [
            sql!(insert, session, kind, position, version, body),
            sql!(delete, session, kind, position, version, replaces_after),
        ];
        self.commit(Transaction::new(statements)).await.map(drop)
    }
}
