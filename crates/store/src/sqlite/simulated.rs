//! The real schema and SQL in memory, on the caller's thread and clock, for a simulation to crash at will.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::broadcast;

use super::{connection, search::search, writer};
use crate::{
    Notice, Result, Search, Store,
    database::{Database, Row, Statement, Transaction},
    error::unavailable,
};

/// What becomes of one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It is committed after this long.
    Commit(Duration),
    /// It fails, as on a full disk.
    Fail,
    /// The process has died, so it never returns.
    Die {
        /// Whether it was committed first.
        committed: bool,
    },
}

/// A database that outlives the simulated processes that open it, one after another.
#[derive(Default)]
pub struct SimulatedDisk {
    contents: Arc<Mutex<Contents>>,
    lives: AtomicU64,
}

struct Contents {
    connection: Connection,
    committed: Vec<Transaction>,
}

impl Default for Contents {
    fn default() -> Self {
        Self {
            connection: connection::in_memory().expect("the schema is valid"),
            committed: Vec::new(),
        }
    }
}

impl Contents {
    fn commit(&mut self, transaction: Transaction) -> Result<bool> {
        let held = writer::commit(&self.connection, &[&transaction]).map_err(unavailable)?[0];
        // One whose guard fails writes nothing, and so flushes nothing.
        self.committed.extend(held.then_some(transaction));
        Ok(held)
    }
}

impl SimulatedDisk {
    /// The store of a new process. All earlier ones are dead.
    pub fn open(&self, fate: impl Fn() -> Fate + Send + Sync + 'static) -> Store {
        let contents = self.contents.clone();
        let name = self.lives.fetch_add(1, Relaxed).to_string();
        Store {
            database: Arc::new(Simulated {
                contents,
                name,
                fate: Box::new(fate),
                notices: broadcast::Sender::new(1),
            }),
        }
    }

    /// Loses the commits since the last durable one, but for the first `spared` of them.
    pub fn cut_power(&self, spared: usize) {
        let contents = &mut *self.contents.lock();
        let committed = std::mem::take(contents).committed;
        let flushed = committed
            .iter()
            .rposition(|transaction| transaction.durable)
            .map_or(0, |last| last + 1);
        for transaction in committed.into_iter().take(flushed + spared) {
            contents
                .commit(transaction)
                .expect("it was committed before");
        }
    }
}

struct Simulated {
    contents: Arc<Mutex<Contents>>,
    name: String,
    fate: Box<dyn Fn() -> Fate + Send + Sync>,
    notices: broadcast::Sender<Notice>,
}

impl Database for Simulated {
    fn read(&self, statement: Statement) -> BoxFuture<'_, Result<Vec<Row>>> {
        Box::pin(async move {
            tokio::task::yield_now().await;
            connection::run(&self.contents.lock().connection, &statement).map_err(unavailable)
        })
    }

    fn write(&self, transaction: Transaction) -> BoxFuture<'_, Result<bool>> {
        let commit = move || self.contents.lock().commit(transaction);
        Box::pin(async move {
            match (self.fate)() {
                Fate::Commit(delay) => {
                    tokio::time::sleep(delay).await;
                    commit()
                }
                Fate::Fail => Err(unavailable("the disk is full")),
                Fate::Die { committed } => {
                    committed.then(commit).transpose()?;
                    std::future::pending().await
                }
            }
        })
    }

    fn search(&self, wanted: &Search, words: &[String]) -> Statement {
        search(wanted, words)
    }

    fn notices(&self) -> broadcast::Receiver<Notice> {
        self.notices.subscribe()
    }

    fn process(&self) -> Result<String> {
        Ok(self.name.clone())
    }

    fn is_alive<'a>(&'a self, process: &'a str) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move { Ok(process == self.name) })
    }

    fn has_other_processes(&self) -> BoxFuture<'_, bool> {
        Box::pin(async { false })
    }

    fn describe(&self) -> String {
        "a simulated disk".into()
    }
}
