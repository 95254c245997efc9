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

// The floors, from the top. Each imports only from those below it.
mod connections;
mod openapi;
mod routes;

mod handlers;

mod auth;
mod extract;
mod forwarded;

mod app;

mod threads;

mod config;
mod cors;
mod error;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use depute::{Error, Result, Runtime, User, text};
use futures_util::FutureExt;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

pub use crate::app::Approvals;
use crate::{
    app::{App, AppState, Person},
    config::ServerConfig,
};

/// How long open requests and other front ends may take to end when the server stops.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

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
        if !auth::is_loopback(address.as_bytes()) {
            return Err(Error::Invalid(text!("config-not-loopback", address)));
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
        let (listener, address) = connections::listen(wanted).await.map_err(|error| {
            Error::Config(text!(
                "config-cannot-listen",
                address = wanted,
                cause = error
            ))
        })?;
        let app = Arc::new(AppState {
            runtime,
            config,
            person,
            approvals,
            limits: Default::default(),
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
            tokio::time::timeout(SHUTDOWN_TIMEOUT, ended).map(drop)
        );
    }
}
