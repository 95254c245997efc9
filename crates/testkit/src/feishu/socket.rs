//! The server's end of the long connection.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{
        self, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use prost::Message as _;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    app::{APP_ID, APP_SECRET},
    frame::{Frame, Header},
    state::{Connection, Shared, State},
};

const SERVICE: i32 = 7;
/// Far less than Feishu's, so that most events come in pieces.
const PIECE_BYTES: usize = 300;

fn frame(method: i32, headers: &[(&str, &str)], payload: &[u8]) -> Frame {
    let headers = headers
        .iter()
        .map(|&(key, value)| Header {
            key: key.into(),
            value: value.into(),
        })
        .collect();
    Frame {
        seq_id: Some(0),
        log_id: Some(0),
        service: Some(SERVICE),
        method: Some(method),
        headers,
        payload: payload.into(),
    }
}

fn client_config() -> Value {
    json!({ "PingInterval": 2, "ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 0 })
}

pub fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/callback/ws/endpoint", post(endpoint))
        .route("/ws", get(upgrade))
}

async fn endpoint(extract::State(shared): extract::State<Arc<Shared>>, body: Bytes) -> Json<Value> {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let url = format!(
        "ws://{}/ws?device_id=1&service_id={SERVICE}&ticket=secret-ticket",
        shared.address
    );
    Json(
        match body["AppID"] == APP_ID && body["AppSecret"] == APP_SECRET {
            true => {
                json!({ "code": 0, "msg": "", "data": { "URL": url, "ClientConfig": client_config() } })
            }
            false => json!({ "code": 1000040345, "msg": "app_id or app_secret is invalid" }),
        },
    )
}

async fn upgrade(
    extract::State(shared): extract::State<Arc<Shared>>,
    socket: WebSocketUpgrade,
) -> Response {
    socket.on_upgrade(|socket| serve(shared, socket))
}

async fn serve(shared: Arc<Shared>, mut socket: WebSocket) {
    let (frames, mut outgoing) = mpsc::unbounded_channel();
    let id = shared.state().new_id("connection");
    shared.change(|state| {
        state.connections.push(Connection {
            id: id.clone(),
            frames,
            is_silent: false,
        })
    });
    loop {
        tokio::select! {
            frame = outgoing.recv() => match frame {
                Some(frame) => drop(socket.send(Message::binary(frame.encode_to_vec())).await),
                None => break,
            },
            message = socket.recv() => match message {
                Some(Ok(Message::Binary(bytes))) => shared.change(|state| take(state, &id, bytes)),
                Some(Ok(_)) => {}
                _ => break,
            },
        }
    }
    shared.change(|state| state.connections.retain(|connection| connection.id != id));
}

fn take(state: &mut State, connection: &str, bytes: Bytes) {
    let Ok(Frame {
        seq_id: Some(_),
        log_id: Some(_),
        service: Some(SERVICE),
        method: Some(method),
        headers,
        payload,
    }) = Frame::decode(bytes)
    else {
        return state
            .faults
            .push("a frame lacks a required field, or names another service".into());
    };
    let header = |key: &str| {
        headers
            .iter()
            .find(|header| header.key == key)
            .map(|header| header.value.as_str())
    };
    match (
        method,
        header("type"),
        header("message_id"),
        header("biz_rt"),
    ) {
        (0, Some("ping"), ..) => {
            if let Some(connection) = live(state).into_iter().find(|live| live.id == connection) {
                let _ = connection.frames.send(frame(
                    0,
                    &[("type", "pong")],
                    client_config().to_string().as_bytes(),
                ));
                state.pings += 1;
            }
        }
        (1, Some("event"), Some(id), Some(_)) => {
            state.acks.insert(
                id.into(),
                serde_json::from_slice(&payload).unwrap_or_default(),
            );
        }
        _ => state
            .faults
            .push("a frame is neither a ping nor an acknowledgement".into()),
    }
}

pub fn live(state: &State) -> Vec<&Connection> {
    state
        .connections
        .iter()
        .filter(|connection| !connection.is_silent)
        .collect()
}

/// Sends an event in pieces, the last first, and returns its transport id. None while nobody is connected.
pub fn push(state: &mut State, event: &Value) -> Option<String> {
    let id = state.new_id("transport");
    let is_live = |connection: &Connection| !connection.is_silent;
    let connection = state
        .connections
        .remove(state.connections.iter().position(is_live)?);
    let mut event = event.clone();
    event["header"]["event_id"] = id.clone().into();
    let payload = event.to_string();
    let pieces = payload
        .as_bytes()
        .chunks(PIECE_BYTES.max(payload.len() / 8));
    let sum = pieces.len().to_string();
    for (seq, piece) in pieces.enumerate().rev() {
        let seq = seq.to_string();
        let headers = [
            ("type", "event"),
            ("message_id", &id),
            ("trace_id", &id),
            ("sum", &sum),
            ("seq", &seq),
        ];
        let _ = connection.frames.send(frame(1, &headers, piece));
    }
    state.connections.push(connection);
    Some(id)
}

/// The answer to a click, or null.
pub fn answer_in(ack: &Value) -> Value {
    let Some(data) = ack.get("data").filter(|data| !data.is_null()) else {
        return Value::Null;
    };
    let bytes = data
        .as_str()
        .and_then(|data| BASE64_STANDARD.decode(data).ok());
    bytes
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .expect("an answer must be JSON in base64")
}
