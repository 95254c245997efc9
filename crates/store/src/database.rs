//! What the store needs of a database.

use futures_util::future::BoxFuture;
use tokio::sync::{broadcast, watch};

use crate::{Notice, Result, Search};

macro_rules! sql {
    ($sql:expr $(, $param:expr)* $(,)?) => {
        $crate::database::Statement { sql: $sql, params: vec![$($crate::database::Cell::from($param)),*] }
    };
}
pub(crate) use sql;

pub(crate) trait Database: Send + Sync {
    /// Runs one statement that changes nothing.
    fn read(&self, statement: Statement) -> BoxFuture<'_, Result<Vec<Row>>>;
    /// Runs all the statements or none, and returns whether the first changed a row.
    fn write(&self, transaction: Transaction) -> BoxFuture<'_, Result<bool>>;
    /// Makes this process the owner of a working session, unless a living process must keep it.
    fn claim<'a>(&'a self, session: &'a str) -> BoxFuture<'a, Result<Option<Claimed>>> {
        Box::pin(claim_unless_alive(self, session))
    }
    /// The query for the working sessions that a claim might win, as their `id`s.
    fn claimable(&self) -> Statement {
        sql!("SELECT id FROM sessions WHERE working = 1")
    }
    /// The query for the rows of `said` that match a search and have each of `words`.
    fn search(&self, search: &Search, words: &[String]) -> Statement;
    fn notices(&self) -> broadcast::Receiver<Notice>;
    /// For how long this process can rely on its claims, where they can lapse.
    fn standing(&self) -> Option<watch::Receiver<Standing>> {
        None
    }
    /// This process's name as an owner.
    fn process(&self) -> Result<String>;
    /// Whether the process of this name still has its claims.
    fn is_alive<'a>(&'a self, process: &'a str) -> BoxFuture<'a, Result<bool>>;
    /// Whether another process may be running sessions.
    fn has_other_processes(&self) -> BoxFuture<'_, bool>;
    fn describe(&self) -> String;
}

/// Enough where a process that is found dead stays dead.
async fn claim_unless_alive(
    database: &(impl Database + ?Sized),
    session: &str,
) -> Result<Option<Claimed>> {
    let me = database.process()?;
    let select = "SELECT owner, epoch FROM sessions WHERE id = $1 AND working = 1";
    let Some(mut row) = database.read(sql!(select, session)).await?.pop() else {
        return Ok(None);
    };
    let other = row.optional_text().filter(|owner| *owner != me);
    let epoch = row.number();
    if let Some(other) = &other
        && database.is_alive(other).await?
    {
        return Ok(None);
    }
    let update = "UPDATE sessions SET owner = $3, epoch = epoch + 1, crashes = crashes + $4 WHERE id = $1 AND epoch = $2";
    let won = database
        .write(Transaction::new([sql!(
            update,
            session,
            epoch,
            me,
            u64::from(other.is_some())
        )]))
        .await?;
    Ok(won.then_some(Claimed {
        epoch: epoch + 1,
        inherited: other.is_some(),
    }))
}

#[derive(Clone, Debug)]
pub(crate) struct Standing {
    /// This process's name as an owner. It takes a new one when its claims have lapsed.
    pub name: String,
    pub sure_until: tokio::time::Instant,
}

pub(crate) struct Claimed {
    pub epoch: u64,
    /// Whether the last owner died with it.
    pub inherited: bool,
}

/// SQL with parameters `$1`, `$2` and so on.
#[derive(Debug)]
pub(crate) struct Statement {
    pub sql: &'static str,
    pub params: Vec<Cell>,
}

#[derive(Debug)]
pub(crate) struct Transaction {
    /// The first is the guard: if it changes no row, the rest do not run.
    pub statements: Vec<Statement>,
    /// Whether it must survive a power cut, and not only a killed process.
    pub durable: bool,
    /// What other processes should hear of it.
    #[cfg_attr(
        not(feature = "postgres"),
        expect(dead_code, reason = "SQLite's processes poll")
    )]
    pub notice: Option<Notice>,
}

impl Transaction {
    pub fn new(statements: impl Into<Vec<Statement>>) -> Self {
        Self {
            statements: statements.into(),
            durable: false,
            notice: None,
        }
    }

    pub fn durable(statements: impl Into<Vec<Statement>>) -> Self {
        Self {
            durable: true,
            ..Self::new(statements)
        }
    }

    pub fn noticed(self, notice: Notice) -> Self {
        Self {
            notice: Some(notice),
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Null,
    Int(i64),
    Text(String),
}

impl From<u64> for Cell {
    fn from(number: u64) -> Self {
        Self::Int(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<String> for Cell {
    /// PostgreSQL refuses a NUL, so no database is given one.
    fn from(text: String) -> Self {
        Self::Text(if text.contains('\0') {
            text.replace('\0', "\u{fffd}")
        } else {
            text
        })
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A row, whose cells are taken from left to right.
#[derive(Debug)]
pub(crate) struct Row(std::vec::IntoIter<Cell>);

impl From<Vec<Cell>> for Row {
    fn from(cells: Vec<Cell>) -> Self {
        Self(cells.into_iter())
    }
}

impl Row {
    pub fn into_cells(self) -> Vec<Cell> {
        self.0.collect()
    }

    pub fn number(&mut self) -> u64 {
        if let Some(Cell::Int(number)) = self.0.next() {
            number.try_into().unwrap_or(0)
        } else {
            0
        }
    }

    pub fn optional_text(&mut self) -> Option<String> {
        if let Some(Cell::Text(text)) = self.0.next() {
            Some(text)
        } else {
            None
        }
    }

    pub fn text(&mut self) -> String {
        self.optional_text().unwrap_or_default()
    }
}
