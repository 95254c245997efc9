//! Journals, each with one owner at a time.

use crate::{
    Notice, Result, Said, SessionRow, Store,
    database::{Claimed, Row, Statement, Transaction, sql},
};

/// The right to append to one journal. A later claim voids it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lease {
    /// The session's id.
    pub session: String,
    /// Whose session it is.
    pub user: String,
    /// Whether the last owner died without releasing it.
    pub inherited: bool,
    epoch: u64,
}

/// Entries that were appended together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// The position of the last of them.
    pub position: u64,
    /// The version of their format.
    pub version: u64,
    /// One a line.
    pub entries: String,
}

impl Chunk {
    fn insert(self, session: &str) -> Statement {
        let insert =
            "INSERT INTO journal (session, position, version, entries) VALUES ($1, $2, $3, $4)";
        sql!(insert, session, self.position, self.version, self.entries)
    }
}

/// All that one append commits.
#[derive(Clone, Debug, Default)]
pub struct Append {
    /// The position that the journal must be at.
    pub after: u64,
    /// The new entries.
    pub chunk: Chunk,
    /// The commands that they deal with.
    pub commands: Vec<String>,
    /// What they add to the user's searchable history.
    pub said: Vec<Said>,
    /// Tokens to add to the user's count for a day.
    pub tokens: Option<(String, u64)>,
    /// Messages in the lead's inbox after them.
    pub unread: u64,
    /// Whether they show that the session does not crash its owner.
    pub progress: bool,
    /// Whether they must survive a power cut, and not only a killed process.
    pub durable: bool,
}

impl Store {
    /// Becomes a session's owner, unless it is at rest or a living process owns it. Returns it as it then stands.
    pub async fn claim(&self, session: &str) -> Result<Option<(Lease, SessionRow)>> {
        let Some(Claimed { epoch, inherited }) = self.database.claim(session).await? else {
            return Ok(None);
        };
        let lease = |row: &SessionRow| Lease {
            session: session.to_owned(),
            user: row.user.clone(),
            inherited,
            epoch,
        };
        Ok(self
            .session_by_id(session)
            .await?
            .map(|row| (lease(&row), row)))
    }

    /// Appends to a journal. Returns false, having changed nothing, if the lease is void or the journal is elsewhere.
    pub async fn append(&self, lease: &Lease, append: Append) -> Result<bool> {
        let Append {
            after,
            chunk,
            commands,
            said,
            tokens,
            unread,
            progress,
            durable,
        } = append;
        let session = lease.session.as_str();
        let user = lease.user.as_str();
        let position = chunk.position;
        let advance = "UPDATE sessions SET position = $4, unread = $5, crashes = crashes * $6, pending = pending - $7
                       WHERE id = $1 AND epoch = $2 AND position = $3";
        let mut statements = vec![
            sql!(
                advance,
                session,
                lease.epoch,
                after,
                chunk.position,
                unread,
                u64::from(!progress),
                commands.len() as u64
            ),
            chunk.insert(session),
        ];
        let done = |id| {
            sql!(
                "UPDATE commands SET body = NULL WHERE session = $1 AND id = $2",
                session,
                id
            )
        };
        statements.extend(commands.into_iter().map(done));
        statements.extend(
            said.into_iter()
                .map(|said| said.insert(user, Some(session))),
        );
        statements.extend(tokens.map(|(day, tokens)| count_tokens(user, &day, tokens)));
        if self
            .commit(Transaction {
                statements,
                durable,
                notice: Some(Notice::Entries(session.into())),
            })
            .await?
        {
            return Ok(true);
        }
        // An earlier attempt may have been committed just as its connection broke.
        let landed = "SELECT 1 FROM sessions WHERE id = $1 AND epoch = $2 AND position = $3";
        Ok(self
            .first(sql!(landed, session, lease.epoch, position), drop)
            .await?
            .is_some())
    }

    /// Appends the last entry of a session that is at rest, and gives it up. Returns false, having done neither, if a
    /// command waits or the lease is void.
    pub async fn release(&self, lease: &Lease, last: Chunk, at: u64) -> Result<bool> {
        let session = lease.session.as_str();
        let update = "UPDATE sessions SET owner = NULL, epoch = epoch + 1, working = 0, crashes = 0, updated_at = $3,
                      position = $4 WHERE id = $1 AND epoch = $2 AND position = $4 - 1 AND pending = 0";
        let statements = [
            sql!(update, session, lease.epoch, at, last.position),
            last.insert(session),
        ];
        self.commit(Transaction::new(statements).noticed(Notice::Entries(session.into())))
            .await
    }

    /// Gives up a session that still has work, for the next owner to carry on.
    pub async fn leave(&self, lease: &Lease) -> Result<()> {
        let update =
            "UPDATE sessions SET owner = NULL, epoch = epoch + 1 WHERE id = $1 AND epoch = $2";
        let leave = Transaction::new([sql!(update, lease.session.as_str(), lease.epoch)]);
        self.commit(leave.noticed(Notice::Command(lease.session.clone())))
            .await
            .map(drop)
    }

    /// Up to `limit` chunks of a journal, from the one that holds the entry after `position`.
    pub async fn read(&self, session: &str, position: u64, limit: u64) -> Result<Vec<Chunk>> {
        let select =
            "SELECT position, version, entries FROM journal WHERE session = $1 AND position > $2
                      ORDER BY position LIMIT $3";
        let chunk = |mut row: Row| Chunk {
            position: row.number(),
            version: row.number(),
            entries: row.text(),
        };
        self.all(sql!(select, session, position, limit), chunk)
            .await
    }

    /// Counts tokens that a user spent outside any session.
    pub async fn add_tokens(&self, user: &str, day: &str, tokens: u64) -> Result<()> {
        self.commit(Transaction::new([count_tokens(user, day, tokens)]))
            .await
            .map(drop)
    }

    /// The tokens that have been counted for a user on a day.
    pub async fn tokens_used(&self, user: &str, day: &str) -> Result<u64> {
        let select = sql!(
            "SELECT tokens FROM usage WHERE user_name = $1 AND day = $2",
            user,
            day
        );
        Ok(self
            .first(select, |mut row| row.number())
            .await?
            .unwrap_or(0))
    }
}

fn count_tokens(user: &str, day: &str, tokens: u64) -> Statement {
    let count = "INSERT INTO usage (user_name, day, tokens) VALUES ($1, $2, $3)
                 ON CONFLICT (user_name, day) DO UPDATE SET tokens = usage.tokens + $3";
    sql!(count, user, day, tokens)
}
