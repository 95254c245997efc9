//! Classifies a provider's error, and explains it in one sentence.

use std::{collections::BTreeMap, time::Duration};

use depute_text::{Text, text};
use serde_json::Value;

use crate::{ErrorKind, ModelError, rate};

const MAX_QUOTED: usize = 500;
/// Anything shorter is a placeholder such as `none`, and hiding it would garble ordinary words.
const SHORTEST_KEY: usize = 6;

/// Found in the code or the words of an error, in lower case.
const QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "credit_balance",
    "spend_limit",
    "exceeded_current_quota",
    "billing_",
];
const QUOTA_WORDS: &[&str] = &["credit balance", "usage limits", "insufficient balance"];
const RATE_CODES: &[&str] = &[
    "rate_limit",
    "slow_down",
    "resource_exhausted",
    "throttling",
];
const FILTER_WORDS: &[&str] = &[
    "content_filter",
    "content filter",
    "content_policy",
    "content management policy",
    "content exists risk",
    "considered high risk",
    "data_inspection_failed",
    "datainspectionfailed",
    "inappropriate content",
    "prohibited_content",
    "sensitive_words",
    "sensitive content",
    "sensitivecontent",
    "new_sensitive",
    "was flagged",
    "敏感",
];
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "invalid_model",
    "invalid model",
    "unknown model",
    "valid model",
    "model not",
];
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "exceeds the context window",
    "exceeds the available context size",
    "context size has been exceeded",
    "prompt is too long",
    "maximum context length",
    "input token count",
    "range of input length",
    "exceeded model token limit",
    "context window exceeds limit",
    "exceed context limit",
];

/// An attempt's failure, before it is put in words.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The provider's own error, with the HTTP status unless it came inside a 200.
    Reported { status: Option<u16>, body: String },
    /// What we saw the provider do, as the predicate of a sentence, with any `words` from outside that explain it.
    Observed {
        kind: ErrorKind,
        what: Text,
        words: Option<String>,
    },
    /// No connection could be made, for this reason.
    Unreachable(String),
    /// What answered at the URL is not a model's API.
    WrongEndpoint(Text),
    /// The URL leads on to this one.
    Redirected(String),
}

impl Failure {
    pub fn reported(body: &str) -> Self {
        Self::Reported {
            status: None,
            body: body.to_owned(),
        }
    }

    pub fn observed(kind: ErrorKind, what: Text) -> Self {
        Self::Observed {
            kind,
            what,
            words: None,
        }
    }

    pub fn quoting(kind: ErrorKind, what: Text, words: &str) -> Self {
        Self::Observed {
            kind,
            what,
            words: Some(words.to_owned()),
        }
    }

    pub fn unreadable(error: serde_json::Error) -> Self {
        Self::quoting(
            ErrorKind::Transient,
            text!("model-did-send-broken-event"),
            &error.to_string(),
        )
    }

    pub fn cut() -> Self {
        Self::observed(ErrorKind::Transient, text!("model-did-break-off"))
    }
}

/// Where a key or a base URL was set, and by whom.
#[derive(Clone)]
pub(crate) enum Source {
    Operator(Text),
    User(Text),
}

impl Source {
    /// Advice about this place. A member of a team cannot reach the operator's, and is told to ask instead.
    pub fn advice(&self, advice: impl FnOnce(&Text) -> Text) -> Text {
        match self {
            Self::Operator(place) => text!("model-cure-by-operator", cure = advice(place)),
            Self::User(place) => advice(place),
        }
    }
}

/// What it takes to explain one model's failures.
pub(crate) struct Explainer {
    pub id: String,
    /// The endpoint, without credentials or query.
    pub url: String,
    pub secrets: Vec<String>,
    pub key_source: Source,
    pub url_source: Source,
    pub codes: BTreeMap<String, ErrorKind>,
}

impl Explainer {
    pub fn explain(&self, failure: &Failure) -> ModelError {
        let Self { id: model, url, .. } = self;
        match failure {
            Failure::Reported { status, body } => self.report(*status, body),
            Failure::Observed { kind, what, words } => {
                let what = match words {
                    Some(words) => text!("model-did-with-words", what, words = self.quote(words)),
                    None => what.clone(),
                };
                let message = match kind {
                    ErrorKind::Overflow => text!("model-lacks-context", model, what),
                    _ if kind.is_refusal() => text!("model-misbehaves", model, what),
                    _ => text!("model-falters", model, what),
                };
                ModelError::new(*kind, message)
            }
            Failure::Unreachable(cause) => {
                let words = self.quote(cause.trim_end_matches('.'));
                let cure = self
                    .url_source
                    .advice(|place| text!("model-cure-check-server", place));
                ModelError::new(
                    ErrorKind::Unreachable,
                    text!("model-unreachable", model, url, words, cure),
                )
            }
            Failure::WrongEndpoint(what) => self.wrong_endpoint(what),
            Failure::Redirected(to) => {
                self.wrong_endpoint(&text!("model-did-redirect", to = self.quote(to)))
            }
        }
    }

    fn wrong_endpoint(&self, what: &Text) -> ModelError {
        let cure = self
            .url_source
            .advice(|place| text!("model-cure-check-url", place));
        ModelError::new(
            ErrorKind::Invalid,
            text!("model-wrong-endpoint", url = self.url, what, cure),
        )
    }

    fn report(&self, status: Option<u16>, body: &str) -> ModelError {
        let error_body = ErrorBody::read(body);
        let own_meaning = error_body
            .codes
            .iter()
            .find_map(|code| self.codes.get(code).copied());
        let kind = own_meaning.unwrap_or_else(|| error_body.kind(status));
        let model = &self.id;
        let prefix = status.map_or_else(String::new, |status| format!("HTTP {status}: "));
        let words = prefix + self.quote(&error_body.words).trim_end_matches('.');
        let check_address = || {
            self.url_source
                .advice(|place| text!("model-cure-check-name-and-url", place))
        };
        // Most refusals get no advice, as only the provider's own words tell the cause.
        let message = match kind {
            ErrorKind::RateLimited => text!("model-rate-limited", model, words),
            ErrorKind::Overloaded => text!("model-overloaded", model, words),
            ErrorKind::Transient | ErrorKind::Unreachable => text!("model-failed", model, words),
            ErrorKind::Overflow => text!("model-overflow", model, words),
            ErrorKind::Auth => {
                let cure = self
                    .key_source
                    .advice(|place| text!("model-cure-check", place));
                text!("model-key-refused", model, words, cure)
            }
            ErrorKind::Quota => {
                let cure = self.key_source.advice(|_| text!("model-cure-top-up"));
                text!("model-out-of-quota", model, words, cure)
            }
            ErrorKind::Filtered => text!("model-filtered", model, words),
            ErrorKind::Invalid if status == Some(404) => text!(
                "model-not-found",
                model,
                url = self.url,
                words,
                cure = check_address()
            ),
            ErrorKind::Invalid if status == Some(405) => {
                text!("model-wrong-method", model, words, cure = check_address())
            }
            ErrorKind::Invalid if error_body.has(UNKNOWN_MODEL) => {
                text!("model-unknown", model, words)
            }
            ErrorKind::Image | ErrorKind::Invalid => text!("model-refused", model, words),
        };
        ModelError {
            retry_after: error_body.retry_after,
            ..ModelError::new(kind, message)
        }
    }

    /// Outside text, made safe to show: no key, one line, no control characters, and short.
    fn quote(&self, text: &str) -> String {
        let secrets = self
            .secrets
            .iter()
            .filter(|secret| secret.len() >= SHORTEST_KEY);
        let text = secrets.fold(text.to_owned(), |text, secret| {
            text.replace(secret, "[hidden]")
        });
        let words = text
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty());
        let mut line = words.collect::<Vec<_>>().join(" ");
        if let Some((end, _)) = line.char_indices().nth(MAX_QUOTED) {
            line.replace_range(end.., "…");
        }
        line
    }
}

/// Whether a JSON body that came with a 200 reports a failure.
pub(crate) fn is_error_body(body: &str) -> bool {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    !json["error"].is_null()
        || json["base_resp"]["status_code"]
            .as_i64()
            .is_some_and(|code| code != 0)
}

/// The parts of an error body, wherever this provider puts them.
struct ErrorBody {
    words: String,
    /// The most specific first.
    codes: Vec<String>,
    retry_after: Option<Duration>,
    daily: bool,
}

impl ErrorBody {
    fn read(body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let root = json.get(0).unwrap_or(&json);
        let candidates = [
            &root["error"],
            &root["response"]["error"],
            &root["choices"][0]["error"],
            &root["base_resp"],
        ];
        let error = candidates
            .into_iter()
            .find(|candidate| !candidate.is_null())
            .unwrap_or(root);
        let said = [
            &error["message"],
            &error["status_msg"],
            &error["detail"],
            error,
        ]
        .into_iter()
        .find_map(Value::as_str);
        let mut words = match (said, body.trim()) {
            (Some(said), _) => said,
            (None, "") => "no reason given",
            (None, page) if page.starts_with('<') => "a web page",
            (None, other) => other,
        }
        .to_owned();
        // OpenRouter keeps the upstream provider's words apart.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            words = format!("{words}: {upstream}");
        }
        let codes = [
            &error["details"]["error_code"],
            &error["code"],
            &error["status_code"],
            &error["type"],
            &error["status"],
        ];
        let codes = (codes.into_iter().chain([
            &root["base_resp"]["status_code"],
            &error["details"][0]["reason"],
        ]))
        .filter_map(|code| {
            code.as_str()
                .map(str::to_owned)
                .or_else(|| Some(code.as_i64()?.to_string()))
        });
        let details = || error["details"].as_array().into_iter().flatten();
        Self {
            words,
            codes: codes.collect(),
            retry_after: details()
                .find_map(|detail| rate::duration(detail["retryDelay"].as_str()?)),
            daily: (details()
                .filter_map(|detail| detail["violations"].as_array())
                .flatten())
            .any(|violation| {
                violation["quotaId"]
                    .as_str()
                    .is_some_and(|id| id.contains("PerDay"))
            }),
        }
    }

    fn has(&self, signs: &[&str]) -> bool {
        let mut texts = self
            .codes
            .iter()
            .chain([&self.words])
            .map(|text| text.to_lowercase());
        texts.any(|text| signs.iter().any(|sign| text.contains(sign)))
    }

    /// The body counts for more than the status. A rate limit is tested before overflow, as both mention tokens.
    fn kind(&self, status: Option<u16>) -> ErrorKind {
        let codes = self.codes.join(" ").to_lowercase();
        let words = self.words.to_lowercase();
        let has = |text: &str, signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        let inner_status = self
            .codes
            .iter()
            .find_map(|code| code.parse().ok().filter(|n| (400..600).contains(n)));
        let status = status.or(inner_status);
        if status == Some(402) || self.daily || has(&codes, QUOTA_CODES) || has(&words, QUOTA_WORDS)
        {
            ErrorKind::Quota
        } else if codes.contains("overloaded") {
            ErrorKind::Overloaded
        } else if words.starts_with("request too large for") {
            // OpenAI's 429 for one request that exceeds a whole minute's tokens: no wait would help.
            ErrorKind::Overflow
        } else if status == Some(429) || has(&codes, RATE_CODES) {
            ErrorKind::RateLimited
        } else if status == Some(413) || has(&codes, OVERFLOW) || has(&words, OVERFLOW) {
            ErrorKind::Overflow
        } else if self.has(FILTER_WORDS) {
            ErrorKind::Filtered
        } else if has(
            &codes,
            &["authentication", "invalid_api_key", "api_key_invalid"],
        ) {
            ErrorKind::Auth
        } else {
            match status {
                Some(401 | 403) => ErrorKind::Auth,
                Some(503 | 529) => ErrorKind::Overloaded,
                Some(408 | 409 | 500..) => ErrorKind::Transient,
                None if !has(&codes, &["invalid", "not_found", "permission", "policy"]) => {
                    ErrorKind::Transient
                }
                _ => ErrorKind::Invalid,
            }
        }
    }
}
