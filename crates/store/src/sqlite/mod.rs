//! The embedded database. Several processes on one machine can share it.

mod connection;
mod memory;
mod presence;
mod search;
#[cfg(feature = "simulation")]
pub mod simulated;
mod writer;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::broadcast;

pub(crate) use self::memory::Memory;
use self::{presence::Presence, search::search, writer::Writer};
use crate::{
    Notice, Result, Search,
    database::{Database, Row, Statement, Transaction},
    error::unavailable,
};

pub(crate) struct Sqlite {
    path: PathBuf,
    /// Apart from the writer, so that reading a long journal holds up no append.
    reader: Arc<Mutex<Connection>>,
    writer: Writer,
    presence: Presence,
    notices: broadcast::Sender<Notice>,
}

impl Sqlite {
    pub fn open(home: &Path) -> Result<Self> {
        let path = home.join("depute.db");
        let writing = connection::open_and_migrate(&path)?;
        let notices = broadcast::Sender::new(16);
        Ok(Self {
            reader: Arc::new(Mutex::new(connection::open(&path)?)),
            writer: Writer::start(writing, notices.clone())?,
            presence: Presence::new(home.join("processes")),
            notices,
            path,
        })
    }
}

impl Database for Sqlite {
    fn read(&self, statement: Statement) -> BoxFuture<'_, Result<Vec<Row>>> {
        connection::read(self.reader.clone(), statement).boxed()
    }

    fn write(&self, transaction: Transaction) -> BoxFuture<'_, Result<bool>> {
        self.writer.write(transaction).boxed()
    }

    fn search(&self, wanted: &Search, words: &[String]) -> Statement {
        search(wanted, words)
    }

    fn notices(&self) -> broadcast::Receiver<Notice> {
        self.notices.subscribe()
    }

    fn process(&self) -> Result<String> {
        self.presence.name().map_err(unavailable)
    }

    fn is_alive<'a>(&'a self, process: &'a str) -> BoxFuture<'a, Result<bool>> {
        std::future::ready(Ok(self.presence.is_alive(process))).boxed()
    }

    fn has_other_processes(&self) -> BoxFuture<'_, bool> {
        std::future::ready(self.presence.has_other_processes()).boxed()
    }

    fn describe(&self) -> String {
        format!("SQLite {} at {}", rusqlite::version(), self.path.display())
    }
}
