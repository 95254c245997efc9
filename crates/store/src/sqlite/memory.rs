//! A database in memory, which only this process sees.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::broadcast;

use super::{connection, search::search, writer};
use crate::{
    Notice, Result, Search,
    database::{Database, Row, Statement, Transaction},
};

pub struct Memory {
    connection: Arc<Mutex<Connection>>,
    /// Never sends, as there is no other process to hear of.
    notices: broadcast::Sender<Notice>,
}

impl Memory {
    pub fn open() -> Result<Self> {
        Ok(Self {
            connection: Arc::new(Mutex::new(connection::in_memory()?)),
            notices: broadcast::Sender::new(1),
        })
    }
}

impl Database for Memory {
    fn read(&self, statement: Statement) -> BoxFuture<'_, Result<Vec<Row>>> {
        connection::read(self.connection.clone(), statement).boxed()
    }

    fn write(&self, transaction: Transaction) -> BoxFuture<'_, Result<bool>> {
        let commit =
            move |connection: &Connection| Ok(writer::commit(connection, &[&transaction])?[0]);
        connection::on_thread(self.connection.clone(), commit).boxed()
    }

    fn search(&self, wanted: &Search, words: &[String]) -> Statement {
        search(wanted, words)
    }

    fn notices(&self) -> broadcast::Receiver<Notice> {
        self.notices.subscribe()
    }

    fn process(&self) -> Result<String> {
        Ok("this".into())
    }

    fn is_alive<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<bool>> {
        async { Ok(true) }.boxed()
    }

    fn has_other_processes(&self) -> BoxFuture<'_, bool> {
        async { false }.boxed()
    }

    fn describe(&self) -> String {
        format!("SQLite {} in memory", rusqlite::version())
    }
}
