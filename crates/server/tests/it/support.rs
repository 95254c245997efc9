use std::net::SocketAddr;

use depute::{Config, Runtime};
use depute_server::Server;
use depute_testkit::script::*;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use tempfile::TempDir;
use tokio::{sync::oneshot, task::JoinHandle};

pub const SHARED_KEY: &str = "the-shared-key";

/// A running server with its own data.
pub struct Site {
    pub model: Provider,
    pub runtime: Runtime,
    pub address: SocketAddr,
    pub home: TempDir,
    stop: oneshot::Sender<()>,
    server: JoinHandle<()>,
}

impl Site {
    pub async fn new(cast: Cast) -> Self {
        Self::with("", cast).await
    }

    pub async fn with(config: &str, cast: Cast) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        Self::start(Provider::cast(cast).await, home).await
    }

    async fn start(model: Provider, home: TempDir) -> Self {
        let env = [
            ("DEPUTE_HOME", home.path().to_str().unwrap()),
            ("DEPUTE_MODEL", "openai/scripted"),
            ("OPENAI_BASE_URL", &model.url()),
            ("OPENAI_API_KEY", SHARED_KEY),
        ];
        let config =
            Config::from_env(env.map(|(name, value)| (name.into(), value.into())).into()).unwrap();
        let runtime = Runtime::builder()
            .with_everything()
            .config(config)
            .serving()
            .build()
            .await
            .unwrap();
        let server = Server::bind(runtime.clone(), Some("127.0.0.1:0"))
            .await
            .unwrap();
        let (stop, stopped) = oneshot::channel();
        let address = server.address();
        Self {
            model,
            runtime,
            address,
            home,
            stop,
            server: tokio::spawn(server.run(async { _ = stopped.await })),
        }
    }

    pub async fn restart(self) -> Self {
        let Self {
            model,
            runtime,
            home,
            stop,
            server,
            ..
        } = self;
        drop((stop, runtime));
        server.await.unwrap();
        Self::start(model, home).await
    }

    pub async fn user(&self, name: &str) -> Client {
        self.client(&self.runtime.add_user(name, None).await.unwrap())
    }

    pub fn client(&self, token: &str) -> Client {
        let http = depute::models::net::client()
            .no_proxy()
            .timeout(TEST_TIMEOUT)
            .build()
            .unwrap();
        Client {
            http,
            address: self.address,
            token: token.into(),
        }
    }

    /// Whether any file in the data folder holds these bytes.
    pub fn stores(&self, text: &str) -> bool {
        fn search(path: &std::path::Path, text: &str) -> bool {
            match std::fs::read_dir(path) {
                Ok(entries) => entries.flatten().any(|entry| search(&entry.path(), text)),
                Err(_) => std::fs::read(path)
                    .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text)),
            }
        }
        search(self.home.path(), text)
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    address: SocketAddr,
    pub token: String,
}

impl Client {
    /// `route` is a method and a path, such as `GET /v1/me`.
    pub fn request(&self, route: &str) -> RequestBuilder {
        let (method, path) = route.split_once(' ').unwrap();
        let url = format!("http://{}{path}", self.address);
        self.http
            .request(method.parse::<Method>().unwrap(), url)
            .bearer_auth(&self.token)
    }

    pub async fn call(&self, route: &str, body: Value) -> Response {
        let request = self.request(route);
        if body.is_null() {
            request
        } else {
            request.json(&body)
        }
        .send()
        .await
        .unwrap()
    }

    pub async fn ok(&self, route: &str, body: Value) -> Value {
        let response = self.call(route, body).await;
        let status = response.status();
        let text = response.text().await.unwrap();
        assert!(status.is_success(), "{route} gave {status}: {text}");
        serde_json::from_str(&text).unwrap_or(text.into())
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null).await
    }

    /// The status and code of a request that fails, such as `404 not_found`.
    pub async fn fails(&self, route: &str, body: Value) -> String {
        failure(self.call(route, body).await).await
    }

    pub async fn post(&self, session: &str, text: &str) {
        self.ok(
            &format!("POST /v1/sessions/{session}/messages"),
            json!({ "text": text }),
        )
        .await;
    }

    pub async fn ask(&self, session: &str, text: &str) -> Value {
        self.ok(
            &format!("POST /v1/sessions/{session}/messages"),
            json!({ "text": text, "wait": true }),
        )
        .await
    }

    pub async fn follow(&self, session: &str) -> Events {
        Events::new(
            self.call(&format!("GET /v1/sessions/{session}/events"), Value::Null)
                .await,
        )
    }
}

pub async fn failure(response: Response) -> String {
    let status = response.status().as_u16();
    let body: Value = response.json().await.unwrap();
    assert!(
        body["error"]["message"]
            .as_str()
            .is_some_and(|message| message.len() > 10),
        "{status} {body}"
    );
    format!("{status} {}", body["error"]["code"].as_str().unwrap())
}

/// A stream of server-sent events.
pub struct Events(Response, Vec<u8>);

impl Events {
    pub fn new(response: Response) -> Self {
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(response, Vec::new())
    }

    /// The next event or comment, as it was sent.
    pub async fn block(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.1.windows(2).position(|pair| pair == b"\n\n") {
                return Some(String::from_utf8(self.1.drain(..end + 2).collect()).unwrap());
            }
            self.1.extend(self.0.chunk().await.unwrap()?);
        }
    }

    /// The next event's id and data.
    pub async fn next(&mut self) -> Option<(Option<u64>, Value)> {
        loop {
            let block = self.block().await?;
            let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
            if let Some(data) = field("data: ") {
                let id = field("id: ").map(|id| id.parse().unwrap());
                return Some((id, serde_json::from_str(data).unwrap_or(data.into())));
            }
        }
    }

    /// The events up to and including the first of this type.
    pub async fn through(&mut self, kind: &str) -> Vec<(Option<u64>, Value)> {
        let mut events: Vec<(_, Value)> = Vec::new();
        while events.last().is_none_or(|(_, data)| data["type"] != kind) {
            events.push(self.next().await.expect("the stream goes on"));
        }
        events
    }

    pub async fn rest(&mut self) -> Vec<Value> {
        let mut rest = Vec::new();
        while let Some((_, data)) = self.next().await {
            rest.push(data);
        }
        rest
    }
}

/// Asks again until the answer is yes.
pub async fn until(mut holds: impl AsyncFnMut() -> bool) {
    eventually(async || holds().await.then_some(())).await;
}

/// A lead that answers everything with the number of its reply.
pub fn counting() -> Cast {
    Cast::new().part_fn("", |asked| say(format!("reply {}", asked.step)))
}
