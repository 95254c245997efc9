//! Accepting connections, within limits.

use std::{io, net::SocketAddr, pin::pin, time::Duration};

use axum::Router;
use depute::text;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpSocket, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::{
    app::App,
    error::{ErrorCode, Failure},
};

const BACKLOG: u32 = 4096;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Connections past the limit that are being told so. Any more are just closed.
const MAX_REFUSALS: usize = 256;
/// How long the rest of a request is read before its connection is closed.
const LINGER: Duration = Duration::from_secs(2);

pub async fn listen(address: &str) -> io::Result<(TcpListener, SocketAddr)> {
    let address = tokio::net::lookup_host(address)
        .await?
        .next()
        .ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()
    } else {
        TcpSocket::new_v6()
    }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, address))
}

/// Serves connections until `stop` returns, and gives back those that are still open.
pub async fn accept(
    listener: TcpListener,
    router: Router,
    app: &App,
    stop: impl Future<Output = ()>,
) -> JoinSet<()> {
    let mut open = JoinSet::new();
    let mut refusals = JoinSet::new();
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            biased;
            () = &mut stop => return open,
            Some(_) = open.join_next() => continue,
            Some(_) = refusals.join_next() => continue,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok((stream, _)) if open.len() < app.config.max_connections.get() => {
                open.spawn(serve(stream, router.clone(), app.clone()));
            }
            Ok((stream, _)) if refusals.len() < MAX_REFUSALS => {
                drop(refusals.spawn(timeout(LINGER, refuse(stream))))
            }
            Ok(_) => {}
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn serve(stream: TcpStream, router: Router, app: App) {
    // It fails only on a connection that is already gone.
    let _ = stream.set_nodelay(true);
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(app.config.header_timeout_s.duration())
        .max_header_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    let ended = match app.stopping.run_until_cancelled(&mut connection).await {
        Some(ended) => ended,
        None => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            connection.await.ok();
            return;
        }
    };
    match ended {
        Ok(()) => drop(timeout(LINGER, drain(connection.into_parts().io.into_inner())).await),
        Err(error) => tracing::debug!(%error, "a connection broke off"),
    }
}

async fn refuse(mut stream: TcpStream) -> io::Result<()> {
    // Clients take an answer that comes before their request for a broken connection.
    stream.peek(&mut [0]).await?;
    let body = Failure::new(ErrorCode::Busy, text!("http-too-many-connections"));
    let body = body.to_json();
    let head = "HTTP/1.1 429 Too Many Requests\r\ncontent-type: application/json\r\nretry-after: 1\r\nconnection: close";
    stream
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .await?;
    stream.shutdown().await?;
    drain(stream).await
}

/// Closing on unread input resets the connection, and a client that is still sending would never see its refusal.
async fn drain(mut stream: TcpStream) -> io::Result<()> {
    tokio::io::copy(&mut stream, &mut tokio::io::sink())
        .await
        .map(drop)
}
