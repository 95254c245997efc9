//! One call to Feishu: with a token, within the rate limits, and with its error logged.

use std::{collections::HashMap, time::Duration};

use depute::text;
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde_json::{Value, json};
use tokio::{sync::OnceCell, time::Instant};

use super::{ApiError, Config, text_of};

/// An endpoint takes 1,000 calls a minute, and a chat, message or card five a second.
const ENDPOINT_GAP: Duration = Duration::from_millis(62);
const TARGET_GAP: Duration = Duration::from_millis(220);
const TIMEOUT: Duration = Duration::from_secs(20);
const TOKEN_MARGIN: Duration = Duration::from_secs(10 * 60);
const LOG_GAP: Duration = Duration::from_secs(10 * 60);
const INVALID_TOKEN: [i64; 5] = [99991663, 99991664, 99991665, 99991666, 99991668];

pub struct Api {
    pub(super) client: reqwest::Client,
    pub(super) config: Config,
    pub(super) bot_id: OnceCell<String>,
    token: tokio::sync::Mutex<Option<(String, Instant)>>,
    /// When each endpoint and target may next be called, and each error next be logged.
    next_allowed: Mutex<HashMap<String, Instant>>,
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
            depute::Error::Config(text!("feishu-no-http-client", cause = error.to_string()))
        })?;
        Ok(Self {
            client,
            config,
            bot_id: OnceCell::new(),
            token: Default::default(),
            next_allowed: Mutex::default(),
        })
    }

    /// The whole answer to a call with this JSON body, or with none if it is null.
    pub(super) async fn json(&self, call: Call<'_>, body: &Value) -> Result<Value, ApiError> {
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

    pub(super) async fn call<T, F: Future<Output = Result<T, ApiError>>>(
        &self,
        call: &Call<'_>,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
        read: impl Fn(Response) -> F,
    ) -> Result<T, ApiError> {
        let endpoint = format!("{} {}", call.method, call.scope);
        let mut rejected_token = None;
        let outcome = loop {
            let token = self
                .token(rejected_token.as_deref())
                .await
                .inspect_err(|error| self.log_error(error))?;
            if let Some(target) = call.target {
                tokio::time::sleep_until(self.reserve_slot(target, TARGET_GAP)).await;
            }
            tokio::time::sleep_until(self.reserve_slot(&endpoint, ENDPOINT_GAP)).await;
            let request =
                fill(self.request(call.method.clone(), &format!("/open-apis{}", call.path)));
            match async { read(request.bearer_auth(&token).send().await?).await }.await {
                Err(ApiError::Refused { code, .. })
                    if INVALID_TOKEN.contains(&code) && rejected_token.is_none() =>
                {
                    rejected_token = Some(token);
                }
                Err(error @ ApiError::Refused { code, .. }) if INVALID_TOKEN.contains(&code) => {
                    break Err(error.blaming_credentials());
                }
                outcome => break outcome,
            }
        };
        // Feishu counts from when a request arrives, which may be as late as its answer.
        call.target.inspect(|target| self.delay(target, TARGET_GAP));
        if let Err(ApiError::Temporary { wait, .. }) = &outcome {
            self.delay(&endpoint, *wait);
        }
        outcome.inspect_err(|error| self.log_error(error))
    }

    pub(super) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}{path}", self.config.base_url))
            .timeout(TIMEOUT)
    }

    /// Logs an error, unless it was logged lately.
    pub(super) fn log_error(&self, error: &ApiError) {
        let words = error.to_string();
        let now = Instant::now();
        let mut next_allowed = self.next_allowed.lock();
        if next_allowed.get(&words).is_some_and(|next| *next > now) {
            return;
        }
        match error {
            ApiError::Setup { .. } => tracing::error!("{words}"),
            _ => tracing::warn!("{words}"),
        }
        next_allowed.insert(words, now + LOG_GAP);
    }

    /// Returns when the caller may make its call. The next caller with this key waits `gap` longer.
    fn reserve_slot(&self, key: &str, gap: Duration) -> Instant {
        let mut next_allowed = self.next_allowed.lock();
        let now = Instant::now();
        next_allowed.retain(|_, next| *next > now);
        let next = next_allowed.entry(key.into()).or_insert(now);
        std::mem::replace(next, *next + gap)
    }

    /// Delays every later call with this key by at least `time` from now.
    fn delay(&self, key: &str, time: Duration) {
        let end = Instant::now() + time;
        self.next_allowed
            .lock()
            .entry(key.into())
            .and_modify(|next| *next = end.max(*next))
            .or_insert(end);
    }

    async fn token(&self, rejected: Option<&str>) -> Result<String, ApiError> {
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
            .map_err(ApiError::blaming_credentials)?;
        let lifetime = Duration::from_secs(issued["expire"].as_u64().unwrap_or(0).min(2 * 60 * 60));
        let token = text_of(&issued["tenant_access_token"]).to_owned();
        Ok(kept
            .insert((
                token,
                Instant::now() + lifetime - TOKEN_MARGIN.min(lifetime / 2),
            ))
            .0
            .clone())
    }
}

/// Reads a JSON answer, which is an error unless its code is 0.
pub(super) async fn answer(response: Response, scope: &str) -> Result<Value, ApiError> {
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
            match ApiError::from_code(code, text_of(&body["msg"]), scope, wait) {
                ApiError::Refused { message, .. } if status == StatusCode::TOO_MANY_REQUESTS => {
                    Err(ApiError::Temporary {
                        cause: message,
                        wait,
                    })
                }
                error => Err(error),
            }
        }
        _ => Err(ApiError::Temporary {
            cause: format!("HTTP {status}"),
            wait,
        }),
    }
}
