//! One call to Feishu: with a token, within the rate limits, and with its fault logged.

use std::{collections::HashMap, time::Duration};

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::{Value, json};
use tokio::{sync::OnceCell, time::Instant};

use super::Fault;
use crate::{bot::text_of, config::Config};

/// An endpoint takes 1,000 calls a minute, and a chat, message or card five a second.
const ENDPOINT_GAP: Duration = Duration::from_millis(62);
const TARGET_GAP: Duration = Duration::from_millis(220);
const TIMEOUT: Duration = Duration::from_secs(20);
const TOKEN_MARGIN: Duration = Duration::from_secs(10 * 60);
const COMPLAINT_GAP: Duration = Duration::from_secs(10 * 60);
const INVALID_TOKEN: [i64; 5] = [99991663, 99991664, 99991665, 99991666, 99991668];

pub struct Api {
    pub(super) client: reqwest::Client,
    pub(super) config: Config,
    pub(super) own_id: OnceCell<String>,
    token: tokio::sync::Mutex<Option<(String, Instant)>>,
    /// When each endpoint and target may next be called, and each complaint next be logged.
    turns: Mutex<HashMap<String, Instant>>,
}

pub(super) struct Call<'a> {
    /// The scope that it needs, which also names its endpoint for the rate limit.
    pub scope: &'static str,
    pub method: Method,
    pub path: String,
    /// The chat, message or card that it changes.
    pub target: Option<&'a str>,
}

impl Api {
    pub fn new(config: Config) -> depute::Result<Self> {
        let client = depute::models::net::http1_client().build();
        let client = client.map_err(|error| {
            depute::Error::Config(format!("Cannot make an HTTP client: {error}.").into())
        })?;
        Ok(Self {
            client,
            config,
            own_id: OnceCell::new(),
            token: Default::default(),
            turns: Mutex::default(),
        })
    }

    /// The whole answer to a call with this JSON body, or with none if it is null.
    pub(super) async fn json(&self, call: Call<'_>, body: &Value) -> Result<Value, Fault> {
        let fill = |request: RequestBuilder| {
            if body.is_null() {
                request
            } else {
                request.json(body)
            }
        };
        self.call(&call, fill, |response| answer(response, call.scope))
            .await
    }

    pub(super) async fn call<T, F: Future<Output = Result<T, Fault>>>(
        &self,
        call: &Call<'_>,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
        read: impl Fn(Response) -> F,
    ) -> Result<T, Fault> {
        let endpoint = format!("{} {}", call.method, call.scope);
        let mut rejected_token = None;
        let outcome = loop {
            let token = self
                .token(rejected_token.as_deref())
                .await
                .inspect_err(|fault| self.complain(fault))?;
            if let Some(target) = call.target {
                tokio::time::sleep_until(self.take_turn(target, TARGET_GAP)).await;
            }
            tokio::time::sleep_until(self.take_turn(&endpoint, ENDPOINT_GAP)).await;
            let request =
                fill(self.request(call.method.clone(), &format!("/open-apis{}", call.path)));
            match async { read(request.bearer_auth(&token).send().await?).await }.await {
                Err(Fault::Refused { code, .. })
                    if INVALID_TOKEN.contains(&code) && rejected_token.is_none() =>
                {
                    rejected_token = Some(token);
                }
                Err(fault @ Fault::Refused { code, .. }) if INVALID_TOKEN.contains(&code) => {
                    break Err(fault.blaming_credentials());
                }
                outcome => break outcome,
            }
        };
        // Feishu counts from when a request arrives, which may be as late as its answer.
        call.target.inspect(|target| self.hold(target, TARGET_GAP));
        if let Err(Fault::Passing { wait, .. }) = &outcome {
            self.hold(&endpoint, *wait);
        }
        outcome.inspect_err(|fault| self.complain(fault))
    }

    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}{path}", self.config.base_url))
            .timeout(TIMEOUT)
    }

    /// Logs a fault, unless it was logged lately.
    pub(super) fn complain(&self, fault: &Fault) {
        let words = fault.to_string();
        let now = Instant::now();
        let mut turns = self.turns.lock();
        if turns.get(&words).is_some_and(|next| *next > now) {
            return;
        }
        match fault {
            Fault::Setup { .. } => tracing::error!("{words}"),
            _ => tracing::warn!("{words}"),
        }
        turns.insert(words, now + COMPLAINT_GAP);
    }

    /// When the caller may go. Whoever comes next waits `gap` longer.
    fn take_turn(&self, key: &str, gap: Duration) -> Instant {
        let mut turns = self.turns.lock();
        let now = Instant::now();
        turns.retain(|_, next| *next > now);
        let next = turns.entry(key.into()).or_insert(now);
        std::mem::replace(next, *next + gap)
    }

    /// Lets nobody new go for this long.
    fn hold(&self, key: &str, time: Duration) {
        let end = Instant::now() + time;
        self.turns
            .lock()
            .entry(key.into())
            .and_modify(|next| *next = end.max(*next))
            .or_insert(end);
    }

    async fn token(&self, rejected: Option<&str>) -> Result<String, Fault> {
        let mut kept = self.token.lock().await;
        if let Some((token, _)) = kept
            .as_ref()
            .filter(|(token, end)| *end > Instant::now() && Some(&**token) != rejected)
        {
            return Ok(token.clone());
        }
        let request = self.request(
            Method::POST,
            "/open-apis/auth/v3/tenant_access_token/internal",
        );
        let credentials =
            json!({ "app_id": self.config.app_id, "app_secret": self.config.app_secret });
        let issued = answer(request.json(&credentials).send().await?, "")
            .await
            .map_err(Fault::blaming_credentials)?;
        let life = Duration::from_secs(issued["expire"].as_u64().unwrap_or(0).min(2 * 60 * 60));
        let token = text_of(&issued["tenant_access_token"]).to_owned();
        Ok(kept
            .insert((token, Instant::now() + life - TOKEN_MARGIN.min(life / 2)))
            .0
            .clone())
    }
}

/// A JSON answer whose code is 0.
pub(super) async fn answer(response: Response, scope: &str) -> Result<Value, Fault> {
    let status = response.status();
    let reset = response
        .headers()
        .get("x-ogw-ratelimit-reset")
        .and_then(|reset| reset.to_str().ok()?.parse().ok());
    let wait = Duration::from_secs(reset.unwrap_or(0).min(60));
    let body: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
    match body["code"].as_i64() {
        Some(0) => Ok(body),
        Some(code) if !status.is_server_error() => {
            match Fault::of(code, text_of(&body["msg"]), scope, wait) {
                Fault::Refused { message, .. } if status == StatusCode::TOO_MANY_REQUESTS => {
                    Err(Fault::Passing {
                        cause: message,
                        wait,
                    })
                }
                fault => Err(fault),
            }
        }
        _ => Err(Fault::Passing {
            cause: format!("HTTP {status}"),
            wait,
        }),
    }
}
