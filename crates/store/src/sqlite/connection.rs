//! Opening the database, bringing its schema up to date, and running a statement.

use std::{fs::File, os::unix::fs::OpenOptionsExt, path::Path, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rusqlite::{Connection, types::ValueRef};

use crate::{
    Error, Result,
    database::{Cell, Row, Statement},
    error::unavailable,
};

/// The schema's version is the number of these that have been run.
pub const MIGRATIONS: &[&str] = &[include_str!("1.sql"), include_str!("2.sql")];

/// Without `fullfsync`, macOS leaves a flush in the drive's cache. Without a limit, the log stays at its largest.
const SETTINGS: &str =
    "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;
                        PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864;";

pub fn open(path: &Path) -> Result<Connection> {
    let open = || {
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(connection)
    };
    open().map_err(|error: rusqlite::Error| unavailable(format!("{}: {error}", path.display())))
}

pub fn in_memory() -> Result<Connection> {
    let connection = open(Path::new(":memory:"))?;
    connection
        .execute_batch("PRAGMA foreign_keys = ON")
        .map_err(unavailable)?;
    connection
        .execute_batch(&MIGRATIONS.concat())
        .map_err(unavailable)?;
    Ok(connection)
}

pub fn open_and_migrate(path: &Path) -> Result<Connection> {
    let failed =
        |error: &dyn std::fmt::Display| unavailable(format!("{}: {error}", path.display()));
    // SQLite does not wait for a lock while it switches to WAL, so first starts take turns here.
    let turn = File::create(path.with_extension("lock")).map_err(|error| failed(&error))?;
    turn.lock().map_err(|error| failed(&error))?;
    // SQLite would let everyone read a file that it makes, and gives its log the same mode. One that exists is never
    // opened here, since closing it would release SQLite's locks.
    drop(
        File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path),
    );

    let connection = open(path)?;
    let known = MIGRATIONS.len() as i64;
    let found = connection
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .map_err(|error| failed(&error))?;
    if found > known {
        return Err(Error::Newer { found, known });
    }
    let mut script = String::from(SETTINGS);
    if found < known {
        let steps = MIGRATIONS[found.max(0) as usize..].concat();
        script += &format!("BEGIN IMMEDIATE; {steps} PRAGMA user_version = {known}; COMMIT;");
    }
    connection
        .execute_batch(&script)
        .map_err(|error| failed(&error))?;
    Ok(connection)
}

pub fn run(connection: &Connection, statement: &Statement) -> rusqlite::Result<Vec<Row>> {
    let mut prepared = connection.prepare_cached(statement.sql)?;
    // SQLite takes `$2` for a name, and numbers names as they first appear.
    for index in 1..=prepared.parameter_count() {
        let number = prepared
            .parameter_name(index)
            .and_then(|name| name[1..].parse::<usize>().ok());
        let value = match number.and_then(|number| statement.params.get(number - 1)) {
            Some(Cell::Int(number)) => ValueRef::Integer(*number),
            Some(Cell::Text(text)) => ValueRef::Text(text.as_bytes()),
            Some(Cell::Null) => ValueRef::Null,
            None => {
                return Err(rusqlite::Error::InvalidParameterCount(
                    statement.params.len(),
                    index,
                ));
            }
        };
        prepared.raw_bind_parameter(index, value)?;
    }
    let columns = prepared.column_count();
    let mut rows = Vec::new();
    let mut found = prepared.raw_query();
    while let Some(row) = found.next()? {
        let cell = |column| match row.get_ref(column)? {
            ValueRef::Integer(number) => Ok(Cell::Int(number)),
            ValueRef::Null => Ok(Cell::Null),
            _ => row.get(column).map(Cell::Text),
        };
        rows.push(
            (0..columns)
                .map(cell)
                .collect::<rusqlite::Result<Vec<_>>>()?
                .into(),
        );
    }
    Ok(rows)
}

pub async fn read(connection: Arc<Mutex<Connection>>, statement: Statement) -> Result<Vec<Row>> {
    on_thread(connection, move |connection| run(connection, &statement)).await
}

/// Does `work` off the async threads.
pub async fn on_thread<T: Send + 'static>(
    connection: Arc<Mutex<Connection>>,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(move || work(&connection.lock())).await;
    done.map_err(unavailable)?.map_err(unavailable)
}
