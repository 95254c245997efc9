//! The databases that a store can be on.

use std::{path::Path, sync::Arc};

#[cfg(feature = "postgres")]
use crate::postgres;
use crate::{Result, Store, sqlite};

impl Store {
    /// An empty database in memory, which is gone when the last clone is dropped.
    pub fn in_memory() -> Result<Self> {
        Ok(Self {
            database: Arc::new(sqlite::Memory::open()?),
        })
    }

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
}
