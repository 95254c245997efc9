//! HTTP clients, and the guard for addresses that a user or a model chose.

mod guard;
mod tls;

use std::time::Duration;

pub use guard::{Guard, Refused, is_public};
use reqwest::ClientBuilder;

/// A client for addresses that the operator chose. The system's TLS roots are read at the first handshake.
pub fn client() -> ClientBuilder {
    client_with_protocols(&["h2", "http/1.1"])
}

/// As [`client`], but only for HTTP/1.1, whose connections can become WebSockets.
pub fn http1_client() -> ClientBuilder {
    client_with_protocols(&["http/1.1"]).http1_only()
}

fn client_with_protocols(protocols: &[&str]) -> ClientBuilder {
    reqwest::Client::builder()
        .tls_backend_preconfigured(tls::config(protocols))
        .user_agent(concat!("depute/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
}
