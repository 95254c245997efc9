//! PostgreSQL, which several machines can share. It does all the coordinating, with leases and `LISTEN`/`NOTIFY`.

mod connection;
mod notices;
mod presence;

use std::pin::Pin;

use deadpool_postgres::{Client, Pool};
use futures_util::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, MaybeDone, join},
};
use tokio::sync::{broadcast, watch};
use tokio_postgres::types::{ToSql, Type};

use self::{
    connection::{OPERATION_TIMEOUT, Target, failed},
    notices::Notices,
    presence::Presence,
};
use crate::{
    Error, Notice, Result, Search,
    database::{Cell, Claimed, Database, Row, Standing, Statement, Transaction, sql},
    error::unavailable,
};

/// The schema's version is the number of these that have been run.
const MIGRATIONS: &[&str] = &[include_str!("1.sql"), include_str!("2.sql")];

pub(crate) struct Postgres {
    pool: Pool,
    presence: Presence,
    notices: Notices,
    whole_users: bool,
    description: String,
}

impl Postgres {
    pub async fn connect(url: &str, whole_users: bool) -> Result<Self> {
        let target = Target::parse(url)?;
        let pool = target.pool(connection::POOL_SIZE)?;
        migrate(&mut pool.get().await.map_err(failed)?).await?;
        Ok(Self {
            presence: Presence::start(target.pool(1)?).await?,
            description: format!("PostgreSQL at {}", target.address),
            notices: Notices::start(target).await?,
            whole_users,
            pool,
        })
    }

    /// Does `work` on a connection, which is used again only if the work has ended cleanly.
    async fn with_client<T>(
        &self,
        work: impl for<'a> FnOnce(&'a Client) -> BoxFuture<'a, Result<T>>,
    ) -> Result<T> {
        let mut borrowed = Borrowed(Some(self.pool.get().await.map_err(failed)?));
        let client = borrowed.0.as_ref().expect("it has just been put there");
        let value = tokio::time::timeout(OPERATION_TIMEOUT, work(client))
            .await
            .map_err(|_| unavailable("it does not answer"))??;
        drop(borrowed.0.take());
        Ok(value)
    }
}

/// A connection that may be in the middle of a transaction. Dropped, it is closed and not given back.
struct Borrowed(Option<Client>);

impl Drop for Borrowed {
    fn drop(&mut self) {
        drop(self.0.take().map(Client::take));
    }
}

async fn migrate(client: &mut Client) -> Result<()> {
    let transaction = client.transaction().await.map_err(failed)?;
    let prepare = "SELECT pg_advisory_xact_lock(0, 0); CREATE TABLE IF NOT EXISTS schema_version (version BIGINT NOT NULL)";
    transaction.batch_execute(prepare).await.map_err(failed)?;
    let row = transaction
        .query_one("SELECT coalesce(max(version), 0) FROM schema_version", &[])
        .await
        .map_err(failed)?;
    let found: i64 = row.get(0);
    let known = MIGRATIONS.len() as i64;
    if found > known {
        return Err(Error::Newer { found, known });
    }
    if found < known {
        let steps = MIGRATIONS[found as usize..].concat();
        transaction
            .batch_execute(&format!(
                "{steps} INSERT INTO schema_version VALUES ({known})"
            ))
            .await
            .map_err(failed)?;
    }
    transaction.commit().await.map_err(failed)
}

async fn prepare(client: &Client, statement: &Statement) -> Result<tokio_postgres::Statement> {
    let kind = |cell: &Cell| {
        if matches!(cell, Cell::Int(_)) {
            Type::INT8
        } else {
            Type::TEXT
        }
    };
    let types: Vec<Type> = statement.params.iter().map(kind).collect();
    client
        .prepare_typed_cached(statement.sql, &types)
        .await
        .map_err(failed)
}

fn params(statement: &Statement) -> Vec<&(dyn ToSql + Sync)> {
    fn param(cell: &Cell) -> &(dyn ToSql + Sync) {
        match cell {
            Cell::Null => &None::<&str>,
            Cell::Int(number) => number,
            Cell::Text(text) => text,
        }
    }
    statement.params.iter().map(param).collect()
}

async fn query(client: &Client, statement: Statement) -> Result<Vec<Row>> {
    let rows = client
        .query(&prepare(client, &statement).await?, &params(&statement))
        .await
        .map_err(failed)?;
    let cell = |row: &tokio_postgres::Row, column: usize| match *row.columns()[column].type_() {
        Type::INT8 => row
            .get::<_, Option<i64>>(column)
            .map_or(Cell::Null, Cell::Int),
        Type::INT4 => Cell::Int(row.get::<_, i32>(column).into()),
        _ => row.get::<_, Option<String>>(column).into(),
    };
    Ok(rows
        .iter()
        .map(|row| {
            (0..row.len())
                .map(|column| cell(row, column))
                .collect::<Vec<_>>()
                .into()
        })
        .collect())
}

/// Two round trips: requests on one connection are sent in the order in which they are first polled.
async fn transact(client: &Client, statements: Vec<Statement>) -> Result<bool> {
    let mut prepared = Vec::with_capacity(statements.len());
    for statement in &statements {
        prepared.push((prepare(client, statement).await?, params(statement)));
    }
    let Some(((guard, guard_params), rest)) = prepared.split_first() else {
        return Ok(true);
    };
    let (begun, changed) = join(
        client.batch_execute("BEGIN"),
        client.execute(guard, guard_params),
    )
    .await;
    let holds = begun.and(changed).map_err(failed)? > 0;
    let rest = rest
        .iter()
        .filter(|_| holds)
        .map(|(statement, params)| client.execute(statement, params).map_ok(drop).boxed());
    let mut requests: Vec<_> = rest
        .chain([client.batch_execute("COMMIT").boxed()])
        .map(MaybeDone::Future)
        .collect();
    // Each is sent now, in order. After a failure the server turns the commit into a rollback.
    for request in &mut requests {
        request.now_or_never();
    }
    for mut request in requests {
        (&mut request).await;
        Pin::new(&mut request)
            .take_output()
            .unwrap_or(Ok(()))
            .map_err(failed)?;
    }
    Ok(holds)
}

impl Database for Postgres {
    fn read(&self, statement: Statement) -> BoxFuture<'_, Result<Vec<Row>>> {
        Box::pin(self.with_client(|client| Box::pin(query(client, statement))))
    }

    /// Every commit is durable here, or a restart of the database would take back what nodes have acted on.
    fn write(
        &self,
        Transaction {
            statements, notice, ..
        }: Transaction,
    ) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async {
            let holds = self
                .with_client(|client| Box::pin(transact(client, statements)))
                .await?;
            notice
                .into_iter()
                .filter(|_| holds)
                .for_each(|notice| self.notices.send(notice));
            Ok(holds)
        })
    }

    fn claim<'a>(&'a self, session: &'a str) -> BoxFuture<'a, Result<Option<Claimed>>> {
        let claim = sql!(
            "SELECT * FROM claim($1, $2, $3 = 1)",
            session,
            self.presence.name(),
            u64::from(self.whole_users)
        );
        let claimed = |mut row: Row| Claimed {
            epoch: row.number(),
            inherited: row.number() != 0,
        };
        Box::pin(async move { Ok(self.read(claim).await?.pop().map(claimed)) })
    }

    fn claimable(&self) -> Statement {
        let select = "SELECT id FROM sessions WHERE working = 1 AND user_name NOT IN
                      (SELECT user_name FROM sessions JOIN nodes ON nodes.id = owner WHERE working = 1 AND owner <> $1)";
        sql!(select, self.presence.name())
    }

    fn search(&self, search: &Search, words: &[String]) -> Statement {
        let select = "SELECT id, session_name, speaker, text FROM said WHERE user_name = $1 AND id >= $2 AND id < $3
                      AND string_to_array(words, ' ') @> string_to_array($5, ' ') ORDER BY id DESC LIMIT $4";
        let (from, to) = search.ids();
        sql!(
            select,
            search.user.as_str(),
            from,
            to,
            search.limit,
            words.join(" ")
        )
    }

    fn notices(&self) -> broadcast::Receiver<Notice> {
        self.notices.subscribe()
    }

    fn standing(&self) -> Option<watch::Receiver<Standing>> {
        Some(self.presence.standing())
    }

    fn process(&self) -> Result<String> {
        Ok(self.presence.name())
    }

    fn is_alive<'a>(&'a self, process: &'a str) -> BoxFuture<'a, Result<bool>> {
        let node = self.read(sql!(
            "SELECT 1 FROM nodes WHERE id = $1 AND expires_at > now()",
            process
        ));
        Box::pin(async { Ok(!node.await?.is_empty()) })
    }

    fn has_other_processes(&self) -> BoxFuture<'_, bool> {
        let others = self.read(sql!(
            "SELECT 1 FROM nodes WHERE id <> $1 AND expires_at > now() LIMIT 1",
            self.presence.name()
        ));
        Box::pin(async { others.await.map_or(true, |others| !others.is_empty()) })
    }

    fn describe(&self) -> String {
        self.description.clone()
    }
}
