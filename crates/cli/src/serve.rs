//! `serve`.

use std::io::IsTerminal;

use depute::{Error, Result, Runtime, SandboxStatus, text};
use depute_feishu::Feishu;
use depute_server::Server;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::{Layer, filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

pub async fn serve(listen: Option<&str>) -> Result<()> {
    start_log()?;
    let stop = stop_signal()?;
    // Each connection is an open file, and the usual soft limit is below the server's own.
    if let Err(error) = rlimit::increase_nofile_limit(65_536) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
    let runtime = Runtime::builder()
        .with_everything()
        .config(crate::setup::load_config()?)
        .serving()
        .build()
        .await?;
    let server = Server::bind(runtime.clone(), listen).await?;
    tracing::info!(
        url = format!("http://{}", server.address()),
        database = runtime.database(),
        "listening"
    );
    if runtime.users().await?.is_empty() {
        tracing::warn!("There are no users yet. Add one with: depute user add NAME");
    }
    if runtime.model_choices().is_empty() {
        tracing::warn!(
            "No shared model is set. Export a provider's key, and choose with DEPUTE_MODEL=provider/model."
        );
    }
    let server =
        server.alongside(|stopping| run_feishu(runtime.clone(), stopping.cancelled_owned()));
    server
        .alongside(|_| report_sandbox(runtime))
        .run(stop)
        .await;
    Ok(())
}

/// Starts listening for SIGTERM and SIGINT at once, and returns on the first.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let listen_for = |kind| {
        signal(kind).map_err(|error| Error::Unavailable(text!("cli-no-signals", cause = error)))
    };
    let mut terminate = listen_for(SignalKind::terminate())?;
    let mut interrupt = listen_for(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Runs the Feishu bot, if one is configured. If its configuration is wrong, the HTTP server still runs.
async fn run_feishu(runtime: Runtime, stop: impl Future<Output = ()>) {
    match Feishu::configured(&runtime) {
        Ok(Some(feishu)) => feishu.run(stop).await,
        Ok(None) => {}
        Err(error) => tracing::error!("The Feishu bot cannot start. {error}"),
    }
}

async fn report_sandbox(runtime: Runtime) {
    if let SandboxStatus::Unavailable(cause) = runtime.sandbox().await {
        tracing::warn!(%cause, "agents cannot run commands");
    }
}

/// Logs to standard error, as text on a terminal and as JSON anywhere else.
fn start_log() -> Result<()> {
    let level = std::env::var("DEPUTE_LOG")
        .ok()
        .filter(|level| !level.is_empty());
    let level: tracing::Level = level
        .as_deref()
        .unwrap_or("info")
        .parse()
        .map_err(|_| Error::Config(text!("config-bad-log-level")))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let lines = if std::io::stderr().is_terminal() {
        lines.boxed()
    } else {
        lines.json().flatten_event(true).boxed()
    };
    // Other crates log only warnings, because their detailed logs may quote a request's headers.
    let targets = Targets::new()
        .with_target("depute", level)
        .with_default(tracing::Level::WARN);
    tracing_subscriber::registry()
        .with(lines)
        .with(targets)
        .init();
    Ok(())
}
