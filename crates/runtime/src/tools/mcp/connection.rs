//! One connection to a server, in whichever revision of the protocol it speaks.

use std::sync::Arc;

use depute_core::text::root_cause;
use depute_text::{Text, text};
use reqwest::redirect::Policy;
use rmcp::{
    ClientHandler, RoleClient, ServiceError,
    model::{ClientConfig, ClientRequest, Implementation, ProtocolVersion, SubscriptionFilter},
    service::{
        ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
        RunningService,
    },
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use tokio::{
    sync::Notify,
    time::{Duration, timeout},
};

use super::{definition::Definition, process::Process};

const PING_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Connection {
    pub client: RunningService<RoleClient, Listener>,
    _process: Option<Process>,
}

/// Passes on word that the server's tools have changed.
#[derive(Clone, Default)]
pub struct Listener(pub Arc<Notify>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(
            Default::default(),
            Implementation::new("depute", env!("CARGO_PKG_VERSION")),
        )
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}

struct Failure {
    words: Text,
    /// Whether the server may only have refused this way of starting.
    answered: bool,
}

impl From<Text> for Failure {
    fn from(words: Text) -> Self {
        Self {
            words,
            answered: false,
        }
    }
}

impl Connection {
    /// Tries the `initialize` handshake first. Most servers know it, and an old one may meet anything else with silence.
    pub async fn open(definition: &Definition, listener: &Listener) -> Result<Self, Text> {
        let refusal = match Self::start(
            definition,
            listener.clone(),
            ClientLifecycleMode::Initialize,
        )
        .await
        {
            Err(Failure {
                words,
                answered: true,
            }) => words,
            started => return started.map_err(|failure| failure.words),
        };
        let stateless = ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::LATEST],
        };
        let connection = Self::start(definition, listener.clone(), stateless)
            .await
            .map_err(|_| refusal)?;
        // Such a server tells of changes only when asked to. The task ends with the connection.
        let peer = connection.client.peer().clone();
        let Listener(changed) = listener.clone();
        tokio::spawn(async move {
            if let Ok(mut changes) = peer
                .listen(SubscriptionFilter::builder().tools_list_changed().build())
                .await
            {
                while let Ok(Some(_)) = changes.next().await {
                    changed.notify_one();
                }
            }
        });
        Ok(connection)
    }

    async fn start(
        definition: &Definition,
        listener: Listener,
        mode: ClientLifecycleMode,
    ) -> Result<Self, Failure> {
        match (&definition.command, &definition.url) {
            (Some(program), None) => {
                let (process, pipes) = Process::start(program, definition)
                    .map_err(|error| text!("mcp-cannot-run", program, cause = error))?;
                match listener.serve_with_lifecycle(pipes, mode).await {
                    Ok(client) => Ok(Self {
                        client,
                        _process: Some(process),
                    }),
                    Err(error) => Err(Failure {
                        answered: matches!(error, ClientInitializeError::JsonRpcError(_)),
                        words: match process.last_words().await.trim_end() {
                            "" => text!("mcp-did-not-start", cause = error.to_string()),
                            output => text!(
                                "mcp-did-not-start-with-output",
                                cause = error.to_string(),
                                output
                            ),
                        },
                    }),
                }
            }
            (None, Some(_)) if definition.transport.as_deref() == Some("sse") => {
                Err(text!("mcp-old-transport").into())
            }
            (None, Some(url)) => {
                let mut settings = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                for (name, value) in &definition.headers {
                    let header = name.parse().ok().zip(value.parse().ok());
                    settings
                        .custom_headers
                        .extend([header.ok_or_else(|| text!("mcp-bad-header", name))?]);
                }
                // A redirect would take the headers, which hold keys, to another host.
                let http = depute_models::net::client()
                    .redirect(Policy::none())
                    .build();
                let transport = StreamableHttpClientTransport::with_client(
                    http.map_err(|error| Text::from(error.to_string()))?,
                    settings,
                );
                let explain = |error| Failure {
                    words: text!("mcp-cannot-connect", cause = cause(definition, &error)),
                    answered: true,
                };
                Ok(Self {
                    client: listener
                        .serve_with_lifecycle(transport, mode)
                        .await
                        .map_err(explain)?,
                    _process: None,
                })
            }
            _ => Err(text!("mcp-needs-command-or-url").into()),
        }
    }

    pub async fn responds(&self) -> bool {
        let ping = self
            .client
            .send_request(ClientRequest::PingRequest(Default::default()));
        matches!(
            timeout(PING_TIMEOUT, ping).await,
            Ok(Ok(_) | Err(ServiceError::McpError(_)))
        )
    }
}

/// An error's cause, without the server's address, which may hold a key.
pub fn cause(definition: &Definition, error: &(dyn std::error::Error + 'static)) -> String {
    // The SDK does not give a transport's error as a source, and wraps it in the names of its own types.
    let error = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(ClientInitializeError::TransportError { error, .. }), _)
        | (_, Some(ServiceError::TransportSend(error))) => &*error.error,
        _ => error,
    };
    let error = match error.downcast_ref() {
        Some(StreamableHttpError::<reqwest::Error>::Client(error)) => error,
        _ => error,
    };
    let parsed = definition
        .url
        .as_deref()
        .and_then(|url| reqwest::Url::parse(url).ok())
        .map(String::from);
    parsed
        .iter()
        .chain(&definition.url)
        .fold(root_cause(error), |words, url| {
            words.replace(url, "its url")
        })
}
