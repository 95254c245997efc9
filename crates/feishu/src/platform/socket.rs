//! The long connection, over which events come in and acknowledgements go out.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use prost::Message as _;
use reqwest::{Method, StatusCode, Upgraded, Url};
use serde_json::{Value, json};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Message,
        handshake::client::generate_key,
        protocol::{Role, WebSocketConfig},
    },
};

use super::{
    Api, ApiError,
    api::answer,
    frame::{Frame, MAX_EVENT_BYTES, Reassembler},
    text_of,
};

/// How long Feishu may take to answer a handshake or a ping, or to take a frame.
const SOCKET_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_EVENTS_AT_ONCE: usize = 256;

/// Takes events. What it returns goes back in the acknowledgement.
pub trait Handler: Clone + Send + 'static {
    fn handle(&self, envelope: Value)
    -> impl Future<Output = depute::Result<Option<Value>>> + Send;
}

/// The intervals that Feishu asks its clients to use.
struct Timing {
    ping: Duration,
    reconnect: Duration,
    jitter: Duration,
}

impl Timing {
    fn update(&mut self, config: &Value) {
        let fields = [
            ("PingInterval", &mut self.ping, 1),
            ("ReconnectInterval", &mut self.reconnect, 1),
            ("ReconnectNonce", &mut self.jitter, 0),
        ];
        for (name, time, least) in fields {
            *time = config[name].as_u64().map_or(*time, |seconds| {
                Duration::from_secs(seconds.clamp(least, 600))
            });
        }
    }
}

/// Never returns: Feishu's limit on attempts is ignored, since a bot that gives up helps nobody.
pub async fn stay_connected(api: &Api, handler: impl Handler) {
    let seconds = Duration::from_secs;
    let mut timing = Timing {
        ping: seconds(120),
        reconnect: seconds(120),
        jitter: seconds(30),
    };
    let mut pause = seconds(1);
    loop {
        match connect(api, &mut timing).await {
            Ok((socket, service)) => {
                tracing::info!("connected to Feishu");
                let cause = listen(socket, service, &mut timing, &handler).await;
                tracing::warn!(
                    cause,
                    "the connection to Feishu ended, and will be made again"
                );
                pause = seconds(1);
                sleep(pause.max(timing.jitter.mul_f64(fastrand::f64()))).await;
            }
            Err(error) => {
                api.log_error(&error.blaming_credentials());
                sleep(pause).await;
                pause = timing.reconnect.min(pause * 2);
            }
        }
    }
}

async fn connect(
    api: &Api,
    timing: &mut Timing,
) -> Result<(WebSocketStream<Upgraded>, i32), ApiError> {
    let credentials = json!({ "AppID": api.config.app_id, "AppSecret": api.config.app_secret });
    let endpoint = answer(
        api.request(Method::POST, "/callback/ws/endpoint")
            .json(&credentials)
            .send()
            .await?,
        "",
    )
    .await?;
    timing.update(&endpoint["data"]["ClientConfig"]);
    // The handshake goes through the HTTP client, and so through its proxy and its TLS roots.
    let url = Url::parse(&text_of(&endpoint["data"]["URL"]).replacen("ws", "http", 1))
        .map_err(ApiError::temporary)?;
    let service = url
        .query_pairs()
        .find(|(name, _)| name == "service_id")
        .and_then(|(_, id)| id.parse().ok());
    let request = api
        .client
        .get(url)
        .header("connection", "Upgrade")
        .header("upgrade", "websocket");
    let request = request
        .header("sec-websocket-version", "13")
        .header("sec-websocket-key", generate_key());
    let response = timeout(SOCKET_TIMEOUT, request.send())
        .await
        .map_err(ApiError::temporary)??;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        let header = |name| {
            response
                .headers()
                .get(name)
                .and_then(|value| value.to_str().ok())
        };
        let code = header("handshake-autherrcode")
            .or(header("handshake-status"))
            .and_then(|code| code.parse().ok());
        return Err(match code {
            Some(code) => ApiError::from_code(
                code,
                header("handshake-msg").unwrap_or_default(),
                "",
                Duration::ZERO,
            ),
            None => ApiError::temporary(format!("HTTP {}", response.status())),
        });
    }
    let limits = WebSocketConfig::default().max_message_size(Some(MAX_EVENT_BYTES));
    let socket =
        WebSocketStream::from_raw_socket(response.upgrade().await?, Role::Client, Some(limits))
            .await;
    Ok((socket, service.unwrap_or_default()))
}

/// Handles events until the connection fails, and returns why it did.
async fn listen(
    mut socket: WebSocketStream<Upgraded>,
    service: i32,
    timing: &mut Timing,
    handler: &impl Handler,
) -> String {
    let mut reassembler = Reassembler::default();
    let mut acks = JoinSet::new();
    let mut next_ping = Instant::now();
    let mut is_pong_due = false;
    let cause = loop {
        let outgoing = tokio::select! {
            biased;
            Some(Ok(ack)) = acks.join_next() => ack,
            incoming = socket.next(), if acks.len() < MAX_EVENTS_AT_ONCE => {
                let mut frame = match incoming {
                    Some(Ok(Message::Binary(bytes))) => match Frame::decode(bytes) {
                        Ok(frame) => frame,
                        Err(_) => continue,
                    },
                    Some(Ok(_)) => continue,
                    Some(Err(error)) => break error.to_string(),
                    None => break "Feishu closed it".into(),
                };
                let Some(payload) = reassembler.take(&mut frame, Instant::now().into_std()) else { continue };
                let payload = serde_json::from_slice(&payload).unwrap_or_default();
                if frame.is_control() {
                    timing.update(&payload);
                    next_ping = Instant::now() + timing.ping;
                    is_pong_due = false;
                } else {
                    acks.spawn(acknowledge(handler.clone(), frame, payload));
                }
                continue;
            }
            () = sleep_until(next_ping) => {
                if is_pong_due {
                    break "it does not answer pings".into();
                }
                next_ping = Instant::now() + SOCKET_TIMEOUT.min(2 * timing.ping);
                is_pong_due = true;
                Frame::ping(service)
            }
        };
        if !matches!(
            timeout(
                SOCKET_TIMEOUT,
                socket.send(Message::binary(outgoing.encode_to_vec()))
            )
            .await,
            Ok(Ok(()))
        ) {
            break "it takes no more frames".into();
        }
    };
    acks.detach_all();
    cause
}

async fn acknowledge(handler: impl Handler, frame: Frame, envelope: Value) -> Frame {
    let began = Instant::now();
    let outcome = handler.handle(envelope).await;
    if let Err(error) = &outcome {
        tracing::error!(%error, "an event cannot be stored, so Feishu is asked to send it again");
    }
    frame.ack(outcome, began.elapsed())
}
