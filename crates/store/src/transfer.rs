//! Moving an installation from SQLite to another database.

use depute_text::text;

use crate::{
    Error, Result, Store,
    database::{Cell, Row, Statement, Transaction, sql},
};

/// How to read a table after the key `$1`, with that key first, and how to write the rest of each row.
const TABLES: &[(&str, &str)] = &[
    (
        "SELECT rowid, name, workspace, token_hash FROM users WHERE rowid > $1 ORDER BY 1 LIMIT 500",
        "INSERT INTO users (name, workspace, token_hash) VALUES ($1, $2, $3)",
    ),
    (
        "SELECT rowid, user_name, kind, key, value, at FROM records WHERE rowid > $1 ORDER BY 1 LIMIT 500",
        "INSERT INTO records (user_name, kind, key, value, at) VALUES ($1, $2, $3, $4, $5)",
    ),
    (
        "SELECT user_name || ' ' || day, user_name, day, tokens FROM usage WHERE user_name || ' ' || day > $1 ORDER BY 1 LIMIT 5000",
        "INSERT INTO usage (user_name, day, tokens) VALUES ($1, $2, $3)",
    ),
    (
        "SELECT id, id, user_name, name, folder, title, created_at, updated_at, position, pending, unread, working, epoch
         FROM sessions WHERE id > $1 ORDER BY 1 LIMIT 500",
        "INSERT INTO sessions (id, user_name, name, folder, title, created_at, updated_at, position, pending, unread,
         working, epoch) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
    ),
    (
        "SELECT rowid, session, position, version, entries FROM journal WHERE rowid > $1 ORDER BY 1 LIMIT 100",
        "INSERT INTO journal (session, position, version, entries) VALUES ($1, $2, $3, $4)",
    ),
    (
        "SELECT n, session, id, body, digest, position FROM commands WHERE n > $1 ORDER BY 1 LIMIT 500",
        "INSERT INTO commands (session, id, body, digest, position) VALUES ($1, $2, $3, $4, $5)",
    ),
    (
        "SELECT id, id, user_name, session, session_name, speaker, text, words FROM said WHERE id > $1 ORDER BY 1 LIMIT 500",
        "INSERT INTO said (id, user_name, session, session_name, speaker, text, words) VALUES ($1, $2, $3, $4, $5, $6, $7)",
    ),
];

/// The kind of a record, belonging to no user, that stands in the target until a copy is whole.
const UNFINISHED: &str = "unfinished copy";

impl Store {
    /// Copies this SQLite database to an empty one, and returns the number of rows. One cut short can be run again.
    pub async fn copy_to(&self, target: &Store) -> Result<u64> {
        if self.database.has_other_processes().await {
            return Err(Error::Refused(text!("store-in-use")));
        }
        let in_use = sql!(
            "SELECT 1 FROM users UNION ALL SELECT 1 FROM sessions UNION ALL SELECT 1 FROM records LIMIT 1"
        );
        if target.record("", UNFINISHED, "").await?.is_none()
            && target.first(in_use, drop).await?.is_some()
        {
            return Err(Error::Refused(text!(
                "store-not-empty",
                database = target.describe()
            )));
        }
        let mark = |value| target.put_records("", UNFINISHED, vec![(String::new(), value)], 0);
        mark(Some(String::new())).await?;
        let clear = [
            sql!("UPDATE records SET at = 0 WHERE kind = $1", UNFINISHED),
            sql!("TRUNCATE users, usage, sessions, journal, checkpoints, commands, said"),
            sql!("DELETE FROM records WHERE kind <> $1", UNFINISHED),
        ];
        target.commit(Transaction::new(clear)).await?;

        let mut copied = 0;
        for (select, insert) in TABLES {
            // In SQLite this is less than every key, be it a number or an id.
            let mut after = Cell::Int(-1);
            loop {
                let mut rows = self
                    .all(
                        Statement {
                            sql: select,
                            params: vec![after],
                        },
                        Row::into_cells,
                    )
                    .await?;
                let Some(last) = rows.last() else { break };
                after = last[0].clone();
                copied += rows.len() as u64;
                let inserts = rows.iter_mut().map(|row| Statement {
                    sql: insert,
                    params: row.split_off(1),
                });
                target
                    .commit(Transaction::new(inserts.collect::<Vec<_>>()))
                    .await?;
            }
        }
        mark(None).await.map(|()| copied)
    }
}
