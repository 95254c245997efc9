//! This process's lease on life, which it renews and which others let run out.

use std::time::Duration;

use deadpool_postgres::{Client, Pool};
use tokio::{
    sync::watch,
    time::{Instant, timeout},
};

use super::connection::failed;
use crate::{Result, database::Standing, error::unavailable, random_id};

const RENEWAL: Duration = Duration::from_secs(1);
/// How long after a renewal others leave this node's sessions alone.
const LEASE: &str = "6 seconds";
/// How long after asking for a renewal this node acts on it. The difference is its time to hang up.
const CONFIDENCE: Duration = Duration::from_secs(5);

/// Dropping it, and all that it has handed out, gives up the lease.
pub struct Presence(watch::Receiver<Standing>);

impl Presence {
    /// `pool` is its own, so that no load on the database's other connections can delay a renewal.
    pub async fn start(pool: Pool) -> Result<Self> {
        let (standing, presence) = watch::channel(renew(&pool, String::new()).await?);
        tokio::spawn(async move {
            let name = || standing.borrow().name.clone();
            while timeout(RENEWAL, standing.closed()).await.is_err() {
                match renew(&pool, name()).await {
                    Ok(renewed) => drop(standing.send_replace(renewed)),
                    Err(error) => tracing::warn!(%error, "cannot renew this node's lease"),
                }
            }
            if let Ok(client) = pool.get().await {
                let _ = client
                    .execute("DELETE FROM nodes WHERE id = $1", &[&name()])
                    .await;
            }
        });
        Ok(Self(presence))
    }

    pub fn name(&self) -> String {
        self.0.borrow().name.clone()
    }

    pub fn standing(&self) -> watch::Receiver<Standing> {
        self.0.clone()
    }
}

/// Renews the lease, and buries nodes that have not. One that was buried itself comes back under a new name.
async fn renew(pool: &Pool, mut name: String) -> Result<Standing> {
    let client = pool.get().await.map_err(failed)?;
    let sure_until = Instant::now() + CONFIDENCE;
    let renewal = async {
        let update = "UPDATE nodes SET expires_at = now() + $2::text::interval WHERE id = $1";
        if client.execute(update, &[&name, &LEASE]).await? == 0 {
            name = random_id();
            client
                .execute(
                    "INSERT INTO nodes VALUES ($1, now() + $2::text::interval)",
                    &[&name, &LEASE],
                )
                .await?;
        }
        client
            .execute("SELECT bury_dead_nodes($1::text::interval)", &[&LEASE])
            .await
    };
    match timeout(CONFIDENCE, renewal).await {
        Ok(outcome) => outcome
            .map(|_| Standing { name, sure_until })
            .map_err(failed),
        Err(_) => {
            drop(Client::take(client));
            Err(unavailable("it does not answer"))
        }
    }
}
