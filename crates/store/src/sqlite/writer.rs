//! The one thread that writes. Transactions that arrive while it commits share its next commit.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::Instant,
};

use rusqlite::Connection;
use tokio::sync::{broadcast, oneshot};

use super::connection::run;
use crate::{
    Notice, Result,
    database::{Transaction, sql},
    error::unavailable,
    notice::NOTICE_DELAY,
};

const MAX_GROUP: usize = 512;

type Job = (Transaction, oneshot::Sender<Result<bool>>);

pub struct Writer {
    running: Option<(mpsc::Sender<Job>, JoinHandle<()>)>,
}

impl Writer {
    pub fn start(connection: Connection, notices: broadcast::Sender<Notice>) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let version = data_version(&connection);
        let serve = move || serve(&connection, &queue, &notices, version);
        let thread = thread::Builder::new()
            .name("depute-sqlite".into())
            .spawn(serve)
            .map_err(unavailable)?;
        Ok(Self {
            running: Some((jobs, thread)),
        })
    }

    pub async fn write(&self, transaction: Transaction) -> Result<bool> {
        let (answer, outcome) = oneshot::channel();
        if let Some((jobs, _)) = &self.running {
            let _ = jobs.send((transaction, answer));
        }
        outcome
            .await
            .map_err(|_| unavailable("its writer has stopped"))?
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

/// Changes when another connection commits.
fn data_version(connection: &Connection) -> Option<i64> {
    connection
        .pragma_query_value(None, "data_version", |row| row.get(0))
        .ok()
}

fn serve(
    connection: &Connection,
    queue: &mpsc::Receiver<Job>,
    notices: &broadcast::Sender<Notice>,
    mut version: Option<i64>,
) {
    let mut next_poll = Instant::now() + NOTICE_DELAY;
    loop {
        match queue.recv_timeout(next_poll.saturating_duration_since(Instant::now())) {
            Ok(first) => answer(
                connection,
                std::iter::once(first)
                    .chain(queue.try_iter().take(MAX_GROUP))
                    .collect(),
            ),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        if Instant::now() >= next_poll {
            next_poll = Instant::now() + NOTICE_DELAY;
            let latest = data_version(connection);
            if std::mem::replace(&mut version, latest) != latest {
                let _ = notices.send(Notice::Anything);
            }
        }
    }
}

fn answer(connection: &Connection, mut jobs: Vec<Job>) {
    match commit(
        connection,
        &jobs
            .iter()
            .map(|(transaction, _)| transaction)
            .collect::<Vec<_>>(),
    ) {
        Ok(outcomes) => jobs
            .into_iter()
            .zip(outcomes)
            .for_each(|((_, to), outcome)| drop(to.send(Ok(outcome)))),
        // One transaction's own fault must not fail its neighbours.
        Err(error)
            if jobs.len() > 1
                && error.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy) =>
        {
            jobs.drain(..).for_each(|job| answer(connection, vec![job]));
        }
        Err(error) => jobs
            .into_iter()
            .for_each(|(_, to)| drop(to.send(Err(unavailable(&error))))),
    }
}

pub fn commit(connection: &Connection, group: &[&Transaction]) -> rusqlite::Result<Vec<bool>> {
    let execute = |text| run(connection, &sql!(text)).map(drop);
    let durable = group.iter().any(|transaction| transaction.durable);
    if durable {
        connection.execute_batch("PRAGMA synchronous = FULL")?;
    }
    let outcomes = execute("BEGIN IMMEDIATE").and_then(|()| {
        let outcomes = group
            .iter()
            .map(|transaction| transact(connection, transaction))
            .collect::<Result<_, _>>()?;
        execute("COMMIT").map(|()| outcomes)
    });
    if !connection.is_autocommit() {
        let _ = execute("ROLLBACK");
    }
    if durable {
        // Should this fail, later commits are only slower.
        let _ = connection.execute_batch("PRAGMA synchronous = NORMAL");
    }
    outcomes
}

fn transact(connection: &Connection, transaction: &Transaction) -> rusqlite::Result<bool> {
    for (index, statement) in transaction.statements.iter().enumerate() {
        run(connection, statement)?;
        if index == 0 && connection.changes() == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
