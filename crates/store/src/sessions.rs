//! Sessions, and the commands that wait for their owners.

use crate::{
    Notice, Result, Store,
    database::{Row, Transaction, sql},
    random_id,
};

/// What is known of a session without reading its journal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionRow {
    /// Unique among all users' sessions, and never reused.
    pub id: String,
    /// Whose it is.
    pub user: String,
    /// The user's name for it.
    pub name: String,
    /// The folder in which it began.
    pub folder: String,
    /// The start of its first message.
    pub title: String,
    /// When it began, in milliseconds since 1970.
    pub created_at: u64,
    /// When it last had a command or came to rest.
    pub updated_at: u64,
    /// The position of its journal's last entry.
    pub position: u64,
    /// Commands and messages that wait to be read.
    pub backlog: u64,
    /// Whether it is anything but at rest.
    pub working: bool,
    /// How many owners in a row have died with it and made no progress.
    pub crashes: u64,
}

/// A command's place in the queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enqueued {
    /// Whatever the command leads to comes after this position of the journal.
    pub position: u64,
    /// The digest that the command was first queued with.
    pub digest: String,
}

/// A command that no owner has dealt with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    /// Unique within its session.
    pub id: String,
    /// As it was queued.
    pub body: String,
}

macro_rules! select_sessions {
    ($rest:literal) => {
        concat!(
            "SELECT id, user_name, name, folder, title, created_at, updated_at, position, unread + pending, ",
            "working, crashes FROM sessions ",
            $rest
        )
    };
}

fn session(mut row: Row) -> SessionRow {
    SessionRow {
        id: row.text(),
        user: row.text(),
        name: row.text(),
        folder: row.text(),
        title: row.text(),
        created_at: row.number(),
        updated_at: row.number(),
        position: row.number(),
        backlog: row.number(),
        working: row.number() != 0,
        crashes: row.number(),
    }
}

impl Store {
    /// A user's session, by its name.
    pub async fn session(&self, user: &str, name: &str) -> Result<Option<SessionRow>> {
        self.first(
            sql!(
                select_sessions!("WHERE user_name = $1 AND name = $2"),
                user,
                name
            ),
            session,
        )
        .await
    }

    /// A session, by its id.
    pub async fn session_by_id(&self, id: &str) -> Result<Option<SessionRow>> {
        self.first(sql!(select_sessions!("WHERE id = $1"), id), session)
            .await
    }

    /// Creates a session, unless the user has one of that name.
    pub async fn create_session(
        &self,
        user: &str,
        name: &str,
        folder: &str,
        title: &str,
        at: u64,
    ) -> Result<()> {
        let insert =
            "INSERT INTO sessions (id, user_name, name, folder, title, created_at, updated_at)
                      VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT (user_name, name) DO NOTHING";
        self.commit(Transaction::new([sql!(
            insert,
            random_id(),
            user,
            name,
            folder,
            title,
            at
        )]))
        .await
        .map(drop)
    }

    /// Up to `limit` of a user's sessions, latest first, from after the one with this `updated_at` and id.
    pub async fn sessions(
        &self,
        user: &str,
        after: Option<(u64, &str)>,
        limit: u64,
    ) -> Result<Vec<SessionRow>> {
        let (at, id) = after.unwrap_or((u64::MAX, ""));
        let page = select_sessions!(
            "WHERE user_name = $1 AND (updated_at, id) < ($2, $3) ORDER BY updated_at DESC, id DESC LIMIT $4"
        );
        self.all(sql!(page, user, at, id, limit), session).await
    }

    /// The ids of the sessions that are not at rest, less some that a claim would not win.
    pub async fn claimable_sessions(&self) -> Result<Vec<String>> {
        self.all(self.database.claimable(), |mut row| row.text())
            .await
    }

    /// Removes a session with all that it holds. Its owner, if any, can append no more.
    pub async fn delete_session(&self, id: &str) -> Result<()> {
        let delete = Transaction::durable([sql!("DELETE FROM sessions WHERE id = $1", id)]);
        self.commit(delete.noticed(Notice::Entries(id.into())))
            .await
            .map(drop)
    }

    /// Queues a command, unless the session has had one with that id. Returns nothing if the session is gone.
    pub async fn enqueue(
        &self,
        session: &str,
        command: Pending,
        digest: &str,
        at: u64,
    ) -> Result<Option<Enqueued>> {
        let id = command.id.as_str();
        let insert = "INSERT INTO commands (session, id, body, digest, position)
                      SELECT id, $2, $3, $4, 0 FROM sessions WHERE id = $1 ON CONFLICT (session, id) DO NOTHING";
        let wake =
            "UPDATE sessions SET working = 1, pending = pending + 1, updated_at = $2 WHERE id = $1";
        // Only once the session's row is locked can no rest come between this position and the command.
        let place = "UPDATE commands SET position = (SELECT position FROM sessions WHERE id = $1)
                     WHERE session = $1 AND id = $2";
        let statements = [
            sql!(insert, session, id, command.body, digest),
            sql!(wake, session, at),
            sql!(place, session, id),
        ];
        self.commit(Transaction::durable(statements).noticed(Notice::Command(session.into())))
            .await?;
        let find = sql!(
            "SELECT position, digest FROM commands WHERE session = $1 AND id = $2",
            session,
            id
        );
        self.first(find, |mut row| Enqueued {
            position: row.number(),
            digest: row.text(),
        })
        .await
    }

    /// A session's waiting commands, oldest first.
    pub async fn pending(&self, session: &str) -> Result<Vec<Pending>> {
        let select = sql!(
            "SELECT id, body FROM commands WHERE session = $1 AND body IS NOT NULL ORDER BY n",
            session
        );
        self.all(select, |mut row| Pending {
            id: row.text(),
            body: row.text(),
        })
        .await
    }

    /// The ids of the sessions that have waiting commands.
    pub async fn commanded_sessions(&self) -> Result<Vec<String>> {
        self.all(
            sql!("SELECT DISTINCT session FROM commands WHERE body IS NOT NULL"),
            |mut row| row.text(),
        )
        .await
    }
}
