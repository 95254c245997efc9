//! Opening the database that the configuration names.

use depute_store::Store;
use depute_text::text;

use crate::{Config, Error, Result, support::threads::blocking};

const POSTGRES_MARK: &str = "uses-postgres";

/// A node stays up, and shares its users with the other nodes on the same database.
pub async fn open(config: &Config, is_node: bool) -> Result<Store> {
    let home = config.home.clone();
    let mark = home.join(POSTGRES_MARK);
    match &config.database_url {
        Some(url) if is_node => postgres(url, true)
            .await
            .and_then(|store| mark_postgres(config).map(|()| store)),
        Some(url) => postgres(url, false).await,
        None if mark.exists() => Err(Error::Config(text!(
            "config-data-in-postgres",
            file = config.file,
            mark
        ))),
        None => Ok(blocking(move || Store::sqlite(&home)).await?),
    }
}

/// Keeps a command that lacks the URL from acting on SQLite, where removing a user would leave their token working.
pub fn mark_postgres(config: &Config) -> Result<()> {
    let mark = config.home.join(POSTGRES_MARK);
    std::fs::write(&mark, "").map_err(|error| Error::io(&mark, error))
}

#[cfg(feature = "postgres")]
pub async fn postgres(url: &str, is_node: bool) -> Result<Store> {
    Ok(Store::postgres(url, is_node).await?)
}

#[cfg(not(feature = "postgres"))]
pub async fn postgres(_: &str, _: bool) -> Result<Store> {
    Err(Error::Config(text!("config-no-postgres")))
}
