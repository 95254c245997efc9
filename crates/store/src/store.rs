//! The handle that all operations go through.

use std::{sync::Arc, task::Poll, time::Duration};

use tokio::{sync::broadcast, time::Instant};

use crate::{
    Notice, Result,
    database::{self, Row, Statement, Transaction},
    error::unavailable,
    notice::NOTICE_DELAY,
};

/// How long a database that is fit for work may take to answer a check.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// A connection to depute's data. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Arc<dyn database::Database>,
}

impl Store {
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

    pub(crate) async fn all<T>(
        &self,
        statement: Statement,
        read: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        Ok(self
            .database
            .read(statement)
            .await?
            .into_iter()
            .map(read)
            .collect())
    }

    pub(crate) async fn first<T>(
        &self,
        statement: Statement,
        read: impl Fn(Row) -> T,
    ) -> Result<Option<T>> {
        Ok(self.all(statement, read).await?.into_iter().next())
    }

    /// Whether the transaction's guard held.
    pub(crate) async fn commit(&self, transaction: Transaction) -> Result<bool> {
        self.database.write(transaction).await
    }
}
