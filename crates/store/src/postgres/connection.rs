//! From a URL to connections.

use std::{net::IpAddr, sync::Arc, time::Duration};

use deadpool_postgres::{Hook, HookError, Manager, Pool, Runtime};
use depute_text::text;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result, error::unavailable};

pub const POOL_SIZE: usize = 12;
/// How long an operation may take before its connection counts as broken.
pub const OPERATION_TIMEOUT: Duration = Duration::from_secs(15);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// A node that is paused in a transaction must not keep its locks from those that take over. This is a statement and
/// no start-up option, which PgBouncer refuses.
const SET_UP: &str = "SET idle_in_transaction_session_timeout = '3s'";

pub struct Target {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// The host and database, without the password.
    pub address: String,
}

impl Target {
    /// TLS is always verified, and is the default for any host but this machine.
    pub fn parse(text: &str) -> Result<Self> {
        let bad = |cause: &dyn std::fmt::Display| {
            Error::Refused(text!("store-bad-url", cause = cause.to_string()))
        };
        let (base, query) = text.split_once('?').unwrap_or((text, ""));
        let option = |name: &str| {
            form_urlencoded::parse(query.as_bytes())
                .find(|(key, _)| key == name)
                .map(|(_, value)| value)
        };
        // The driver knows neither of these as libpq does.
        let passed_on = query
            .split('&')
            .filter(|pair| !pair.starts_with("sslmode=") && !pair.starts_with("sslrootcert="));
        if !base.starts_with("postgres://") && !base.starts_with("postgresql://") {
            return Err(bad(&"it is no PostgreSQL URL"));
        }
        let passed_on = format!("{base}?{}", passed_on.collect::<Vec<_>>().join("&"));
        let mut config: Config = passed_on
            .parse()
            .map_err(|error| bad(&root_cause(&error)))?;

        let is_local = |host: &Host| match host {
            Host::Tcp(name) => {
                name == "localhost" || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
            }
            Host::Unix(_) => true,
        };
        let stays_here = config.get_hosts().iter().all(is_local)
            && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        let mode = match option("sslmode").as_deref() {
            None | Some("prefer") if stays_here => SslMode::Disable,
            Some("disable") => SslMode::Disable,
            None | Some("prefer" | "require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some(_) => return Err(bad(&"sslmode must be disable or verify-full")),
        };
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        config
            .ssl_mode(mode)
            .application_name("depute")
            .connect_timeout(CONNECT_TIMEOUT);
        config
            .tcp_user_timeout(OPERATION_TIMEOUT)
            .keepalives_idle(OPERATION_TIMEOUT);

        let host = |host: &Host| match host {
            Host::Tcp(name) => name.clone(),
            Host::Unix(folder) => folder.display().to_string(),
        };
        let hosts: Vec<_> = config.get_hosts().iter().map(host).collect();
        let secured = if mode == SslMode::Require {
            ", with TLS"
        } else {
            ""
        };
        let address = format!(
            "{}/{}{secured}",
            hosts.join(","),
            config.get_dbname().unwrap_or_default()
        );
        Ok(Self {
            tls: MakeRustlsConnect::new(tls(mode, option("sslrootcert").as_deref())?),
            config,
            address,
        })
    }

    pub fn pool(&self, size: usize) -> Result<Pool> {
        let builder = Pool::builder(Manager::new(self.config.clone(), self.tls.clone()))
            .max_size(size)
            .runtime(Runtime::Tokio1);
        // A pooler accepts a connection even when it has no database behind it, and then leaves it waiting.
        let set_up = Hook::async_fn(|client, _| {
            Box::pin(async {
                let done =
                    tokio::time::timeout(2 * CONNECT_TIMEOUT, client.batch_execute(SET_UP)).await;
                done.map_err(|_| HookError::message("it does not answer"))?
                    .map_err(HookError::Backend)
            })
        });
        builder
            .post_create(set_up)
            .create_timeout(Some(2 * CONNECT_TIMEOUT))
            .wait_timeout(Some(OPERATION_TIMEOUT))
            .build()
            .map_err(unavailable)
    }
}

fn tls(mode: SslMode, root_file: Option<&str>) -> Result<ClientConfig> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds in seconds"
    )]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()
        .map_err(unavailable)?;
    let mut roots = RootCertStore::empty();
    match root_file.filter(|file| *file != "system") {
        None if mode == SslMode::Require => {
            return Ok(builder
                .with_platform_verifier()
                .map_err(unavailable)?
                .with_no_client_auth());
        }
        None => {}
        Some(file) => {
            let certificates = CertificateDer::pem_file_iter(file)
                .and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let unreadable = |error: rustls::pki_types::pem::Error| {
                Error::Refused(text!(
                    "store-bad-certificate",
                    file,
                    cause = error.to_string()
                ))
            };
            roots.add_parsable_certificates(certificates.map_err(unreadable)?);
        }
    }
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// The driver keeps the server's own words in an error's sources.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

pub fn failed(error: impl std::error::Error) -> Error {
    unavailable(root_cause(&error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_urls_of_libpq_are_read_and_all_that_leave_this_machine_get_tls() {
        for (url, address) in [
            ("postgres://u:secret@localhost/d", "localhost/d"),
            (
                "postgresql://u:secret@/d?host=/run/postgresql",
                "/run/postgresql/d",
            ),
            (
                "postgres://one.test:5432,two.test:5433/d",
                "one.test,two.test/d, with TLS",
            ),
            (
                "postgres://localhost/d?hostaddr=192.0.2.1",
                "localhost/d, with TLS",
            ),
        ] {
            assert_eq!(Target::parse(url).unwrap().address, address);
        }
        assert!(Target::parse("mysql://localhost/d").is_err());
    }
}
