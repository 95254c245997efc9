//! Durable journals, commands, users and settings. The store never knows what an event means.
//!
//! Every operation is one transaction in SQL that both SQLite and PostgreSQL run.

mod database;
mod history;
mod journal;
#[cfg(feature = "postgres")]
mod postgres;
mod records;
mod sessions;
mod sqlite;
mod transfer;
mod users;

use std::{path::Path, sync::Arc, task::Poll, time::Duration};

use depute_text::{Text, text};
use tokio::{sync::broadcast, time::Instant};

#[cfg(feature = "simulation")]
pub use crate::sqlite::simulated::{Fate, SimulatedDisk};
pub use crate::{
    history::{Said, Search},
    journal::{Append, Chunk, Lease},
    records::Record,
    sessions::{Enqueued, Pending, SessionRow},
    users::UserRow,
};

/// About how long word of a change takes to reach another process.
const NOTICE_DELAY: Duration = Duration::from_millis(50);
/// How long a database that is fit for work may take to answer a check.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// What can go wrong with the store.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.text())]
pub enum Error {
    /// It cannot be read or written just now.
    Unavailable(String),
    /// It cannot be used in the way asked.
    Refused(Text),
    /// A later version wrote it.
    Newer {
        /// The data's version.
        found: i64,
        /// The latest that this program knows.
        known: i64,
    },
}

impl Error {
    /// The cause and the cure, for a person.
    pub fn text(&self) -> Text {
        match self {
            Self::Unavailable(cause) => text!("store-unavailable", cause),
            Self::Refused(text) => text.clone(),
            Self::Newer { found, known } => text!(
                "store-newer",
                found = found.to_string(),
                known = known.to_string()
            ),
        }
    }
}

fn unavailable(cause: impl ToString) -> Error {
    Error::Unavailable(cause.to_string())
}

/// The outcome of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Word that another process changed something.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// The session with this id has a new command, or was left with work to do.
    Command(String),
    /// The session with this id has new entries, or is gone.
    Entries(String),
    /// This user's records changed.
    User(String),
    /// Anything may have changed.
    Anything,
}

/// A connection to depute's data. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    database: Arc<dyn database::Database>,
}

impl Store {
    /// Opens, or creates, the SQLite database in the data folder.
    pub fn sqlite(home: &Path) -> Result<Self> {
        Ok(Self {
            database: Arc::new(sqlite::Sqlite::open(home)?),
        })
    }

    /// Connects to PostgreSQL, and creates or updates the tables. With `whole_users`, this process owns a session only
    /// while no other owns one of the same user, so that a user's limits can be kept in memory.
    #[cfg(feature = "postgres")]
    pub async fn postgres(url: &str, whole_users: bool) -> Result<Self> {
        Ok(Self {
            database: Arc::new(postgres::Postgres::connect(url, whole_users).await?),
        })
    }

    /// Returns once another process may have taken this one's sessions, so that it must not act for them.
    pub async fn until_unsure(&self) {
        let Some(standing) = self.database.standing() else {
            return std::future::pending().await;
        };
        let name = standing.borrow().name.clone();
        let mut alarm = Box::pin(tokio::time::sleep_until(standing.borrow().sure_until));
        // The clock is read at every poll: a process that was paused may run a task before its timers fire.
        std::future::poll_fn(|context| {
            let standing = standing.borrow();
            if standing.name != name || standing.sure_until <= Instant::now() {
                return Poll::Ready(());
            }
            alarm.as_mut().reset(standing.sure_until);
            alarm.as_mut().poll(context)
        })
        .await;
    }

    /// Returns once this process can rely on the claims that it still has.
    pub async fn until_sure(&self) {
        if let Some(mut standing) = self.database.standing() {
            let _ = standing
                .wait_for(|standing| standing.sure_until > Instant::now())
                .await;
        }
    }

    /// Checks that the database answers now, and that this process holds its lease.
    pub async fn check(&self) -> Result<()> {
        let answer = tokio::time::timeout(
            CHECK_TIMEOUT,
            self.database.read(database::sql!("SELECT 1")),
        )
        .await;
        answer.map_err(|_| unavailable("it does not answer"))??;
        match self
            .database
            .standing()
            .is_some_and(|standing| standing.borrow().sure_until <= Instant::now())
        {
            true => Err(unavailable("this node cannot renew its lease")),
            false => Ok(()),
        }
    }

    /// What and where the database is, without any password.
    pub fn describe(&self) -> String {
        self.database.describe()
    }

    /// Word of what other processes change.
    pub fn notices(&self) -> broadcast::Receiver<Notice> {
        self.database.notices()
    }

    /// Waits until other processes have had time to notice what this one has written.
    pub async fn settle(&self) {
        if self.database.has_other_processes().await {
            tokio::time::sleep(3 * NOTICE_DELAY).await;
        }
    }
}

/// A random id of 16 hexadecimal digits.
pub fn random_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}
