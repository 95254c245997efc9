//! TLS and proxies. The environment sets both up, so the calls are made by another process.

use std::{convert::Infallible, sync::Arc};

use depute_testkit::{Provider, never, say};
use futures_util::future::join_all;
use hyper::{
    Response,
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
    process::Command,
    sync::Barrier,
};
use tokio_rustls::TlsAcceptor;

use crate::support::*;

const CALLS: usize = 12;

#[tokio::test]
#[ignore = "is run by the other tests here"]
async fn client() {
    let Ok(url) = std::env::var("TEST_PROVIDER_URL") else {
        return;
    };
    let model = model_at(&url, "chat/m", "silence_timeout_s = 30");
    let call = async |_| {
        let mut talk = Talk::new("chat/m").await;
        talk.model = model.clone();
        assert_eq!(talk.turn(never()).await.unwrap().reply.text, "Hi");
    };
    // Under HTTP/2 the first call would open the connection that all later ones share.
    call(0).await;
    join_all((0..CALLS).map(call)).await;
}

async fn run_client(url: &str, variable: &str, value: &str) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--ignored", "--exact", "connections::client"])
        .env_clear();
    let output = command
        .env("TEST_PROVIDER_URL", url)
        .env(variable, value)
        .output()
        .await
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}");
}

#[tokio::test]
async fn a_servers_limit_on_http2_streams_does_not_cap_calls_in_flight() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -keyout key.pem \
                     -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made = Command::new("openssl")
        .args(arguments.split(' '))
        .current_dir(&folder)
        .output()
        .await
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    let certificate = folder.path().join("cert.pem");
    let key = PrivateKeyDer::from_pem_file(folder.path().join("key.pem")).unwrap();
    let chain = vec![CertificateDer::from_pem_file(&certificate).unwrap()];
    #[allow(deprecated, reason = "the clients use ring too")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(crypto)
        .with_safe_default_protocol_versions()
        .unwrap();
    let mut tls = builder
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .unwrap();
    tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let acceptor = TlsAcceptor::from(Arc::new(tls));

    // After the first, no call is answered until all of them have arrived.
    let all_arrived = Arc::new(Barrier::new(CALLS));
    let first = Arc::new(tokio::sync::Semaphore::new(1));
    let service = service_fn(move |_| {
        let is_first = first.try_acquire().map(|permit| permit.forget()).is_ok();
        let all_arrived = all_arrived.clone();
        async move {
            if !is_first {
                all_arrived.wait().await;
            }
            let event = r#"data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}"#;
            Ok::<_, Infallible>(Response::new(event.to_owned()))
        }
    });
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(async move {
        loop {
            let connection = acceptor
                .accept(listener.accept().await.unwrap().0)
                .await
                .unwrap();
            let is_http2 = connection.get_ref().1.alpn_protocol() == Some(b"h2");
            let connection = TokioIo::new(connection);
            let service = service.clone();
            if is_http2 {
                let mut server = http2::Builder::new(TokioExecutor::new());
                tokio::spawn(
                    server
                        .max_concurrent_streams(2)
                        .serve_connection(connection, service),
                );
            } else {
                tokio::spawn(http1::Builder::new().serve_connection(connection, service));
            }
        }
    });
    run_client(&url, "SSL_CERT_FILE", certificate.to_str().unwrap()).await;
}

#[tokio::test]
async fn calls_go_through_a_socks_proxy() {
    let provider = Provider::start(|_| async { say("Hi") }).await;
    let address = provider.url().replace("http://", "").replace("/v1", "");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = format!("socks5h://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        loop {
            let mut client = listener.accept().await.unwrap().0;
            // A greeting with no login, then a request to connect to a name at port 80.
            let exchanges: [(&[u8], &[u8]); 2] = [
                (b"\x05\x01\0", b"\x05\0"),
                (
                    b"\x05\x01\0\x03\x0dprovider.test\0\x50",
                    b"\x05\0\0\x01\0\0\0\0\0\0",
                ),
            ];
            for (expected, answer) in exchanges {
                let mut received = vec![0; expected.len()];
                client.read_exact(&mut received).await.unwrap();
                assert_eq!(received, expected);
                client.write_all(answer).await.unwrap();
            }
            let mut server = TcpStream::connect(&address).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    run_client("http://provider.test/v1", "ALL_PROXY", &proxy).await;
    assert_eq!(provider.log().len(), 1 + CALLS);
}
