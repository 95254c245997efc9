//! The embedded database. Several processes on one machine can share it.

mod connection;
mod presence;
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

use self::{presence::Presence, writer::Writer};
use crate::{
    Notice, Result, Search,
    database::{Database, Row, Statement, Transaction, sql},
    unavailable,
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
        let reader = self.reader.clone();
        let read = move || connection::run(&reader.lock(), &statement).map_err(unavailable);
        async {
            tokio::task::spawn_blocking(read)
                .await
                .map_err(unavailable)?
        }
        .boxed()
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

fn search(search: &Search, words: &[String]) -> Statement {
    let select = "SELECT id, session_name, speaker, text FROM said_words CROSS JOIN said ON id = said_words.rowid
                  WHERE said_words MATCH '\"§' || hex($1) || '\"' || $5 AND user_name = $1
                  AND said_words.rowid >= $2 AND said_words.rowid < $3 ORDER BY said_words.rowid DESC LIMIT $4";
    let (from, to) = search.ids();
    let terms: String = words.iter().map(|word| format!(" \"{word}\"")).collect();
    sql!(select, search.user.as_str(), from, to, search.limit, terms)
}
