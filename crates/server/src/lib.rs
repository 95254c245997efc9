//! The HTTP interface of depute: a thin layer over a [`Runtime`].
//!
//! ```no_run
//! # async fn run() -> depute::Result<()> {
//! let runtime = depute::Runtime::builder().with_everything().serving().build().await?;
//! let server = depute_server::Server::bind(runtime, None).await?;
//! server.run(async { drop(tokio::signal::ctrl_c().await) }).await;
//! # Ok(())
//! # }
//! ```

mod account;
mod approvals;
mod changes;
mod chat;
mod config;
mod connections;
mod console;
mod cors;
mod error;
mod events;
mod extract;
mod files;
mod forwarded;
mod gate;
mod goals;
mod links;
mod metrics;
mod openapi;
mod personal;
mod routes;
mod sessions;
mod settings;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use depute::{Error, Result, Runtime, User};
use futures_util::FutureExt;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

pub use crate::approvals::Approvals;
use crate::{config::ServerConfig, personal::Person};

/// How long requests under way and tasks alongside may take to end.
const GRACE: Duration = Duration::from_secs(5);

/// What every handler shares.
struct Shared {
    runtime: Runtime,
    config: ServerConfig,
    person: Option<Person>,
    approvals: Approvals,
    seats: gate::Seats,
    threads: chat::Threads,
    adding_users: tokio::sync::Mutex<()>,
    stopping: CancellationToken,
}

type App = Arc<Shared>;

/// A server that has its address, and answers once it is [run](Server::run).
#[must_use]
pub struct Server {
    app: App,
    listener: TcpListener,
    address: SocketAddr,
    tasks: JoinSet<()>,
}

impl Server {
    /// Listens on `address`, or else where the `[server]` table of the runtime's configuration says.
    pub async fn bind(runtime: Runtime, address: Option<&str>) -> Result<Self> {
        Self::listen(runtime, address, None, Approvals::default()).await
    }

    /// Listens on a loopback `address` for one person, who is `user` and signs in with `token`. No other token works,
    /// and a request that names another host is refused. The console shows them the `approvals`.
    pub async fn bind_personal(
        runtime: Runtime,
        address: &str,
        user: User,
        token: &str,
        approvals: Approvals,
    ) -> Result<Self> {
        if !personal::is_loopback(address.as_bytes()) {
            return Err(Error::Invalid(format!(
                "{address} is not an address on loopback; listen on 127.0.0.1:PORT, or use `depute serve` for a team."
            ).into()));
        }
        Self::listen(
            runtime,
            Some(address),
            Some(Person::new(user, token)),
            approvals,
        )
        .await
    }

    async fn listen(
        runtime: Runtime,
        address: Option<&str>,
        person: Option<Person>,
        approvals: Approvals,
    ) -> Result<Self> {
        let config = ServerConfig::of(&runtime)?;
        let wanted = address.unwrap_or(&config.listen);
        let (listener, address) =
            connections::listen(wanted).await.map_err(|error| {
                Error::Config(format!(
                "Cannot listen on {wanted} ({error}); choose another HOST:PORT with --listen."
            ).into())
            })?;
        let app = Arc::new(Shared {
            runtime,
            config,
            person,
            approvals,
            seats: Default::default(),
            threads: Default::default(),
            adding_users: Default::default(),
            stopping: CancellationToken::new(),
        });
        Ok(Self {
            app,
            listener,
            address,
            tasks: JoinSet::new(),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Starts another front end beside this one. Its token is cancelled when the server stops.
    pub fn alongside<F>(mut self, start: impl FnOnce(CancellationToken) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.tasks.spawn(start(self.app.stopping.child_token()));
        self
    }

    /// Serves until `stop` returns, then shuts the runtime down. Unfinished work goes on at the next start.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self {
            app,
            listener,
            tasks,
            ..
        } = self;
        let connections = connections::accept(listener, routes::router(&app), &app, stop).await;
        tracing::info!("stopping");
        app.stopping.cancel();
        let ended = async { tokio::join!(connections.join_all(), tasks.join_all()) };
        tokio::join!(
            app.runtime.shutdown(),
            tokio::time::timeout(GRACE, ended).map(drop)
        );
    }
}
