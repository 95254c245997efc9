//! Checks a model's settings, and builds its URL, headers and timeouts.

use std::{collections::BTreeMap, num::NonZero, time::Duration};

use depute_text::text;
use reqwest::{
    Client, Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};

use super::{model::HttpModel, response::Timeouts};
use crate::{
    ConfigError, Format, ModelConfig, ModelInfo, ProviderConfig, refusal::Explainer,
    refusal::Source, wire::Dialect,
};

const DEFAULT_SILENCE_S: f64 = 300.0;
/// DeepSeek may queue a request for ten minutes, sending only keep-alives.
const DEFAULT_STALL_S: f64 = 660.0;
/// A shorter header is a version or a name, which an error may well mention.
const SHORTEST_SECRET_HEADER: usize = 12;

/// The settings from which an [`HttpModel`] is built.
pub(crate) struct Setup {
    pub id: String,
    /// The provider's own name for the model.
    pub name: String,
    pub base_url: Url,
    pub format: Format,
    pub provider: ProviderConfig,
    pub model: ModelConfig,
    /// Whether the key goes in `Authorization`, whatever the format's own header is.
    pub is_token: bool,
    pub key_source: Source,
    pub url_source: Source,
}

impl HttpModel {
    pub fn new(setup: Setup, client: Client) -> Result<Self, ConfigError> {
        let Setup {
            id,
            name,
            base_url,
            format,
            provider,
            model,
            is_token,
            key_source,
            url_source,
        } = setup;
        let key = provider.api_key.unwrap_or_default();
        let info = ModelInfo {
            id: id.clone(),
            context: model.context,
            images: model.images.unwrap_or(true),
            key_id: xxhash_rust::xxh3::xxh3_64(
                format!("{} {key}", base_url.as_str().trim_end_matches('/')).as_bytes(),
            ),
            max_concurrent: model.max_concurrent.map(NonZero::get),
            key_max_concurrent: provider.max_concurrent.map(NonZero::get),
        };
        if !base_url.username().is_empty() || base_url.password().is_some() {
            let cure = url_source.advice(|place| text!("model-cure-remove-login", place));
            return Err(ConfigError(text!("model-login-in-url", model = id, cure)));
        }
        let dialect = Dialect::new(id.clone(), name, format, model, &base_url);
        let mut url = base_url;
        url.set_path(&dialect.wire.path(url.path().trim_end_matches('/')));
        let mut headers =
            BTreeMap::from([("content-type".to_owned(), "application/json".to_owned())]);
        let own_headers = dialect.wire.headers(if is_token { "" } else { &key });
        headers.extend(
            own_headers
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value)),
        );
        if is_token {
            headers.insert("authorization".into(), format!("Bearer {key}"));
        }
        headers.extend(
            provider
                .headers
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.clone())),
        );
        let headers = header_map(&headers).ok_or_else(|| {
            let cure = key_source.advice(|place| text!("model-cure-check", place));
            ConfigError(text!("model-bad-header", model = id, cure))
        })?;
        let seconds = |value: Option<f64>, default| match value.unwrap_or(default) {
            value if value > 0.0 && value <= 86_400.0 => Ok(Duration::from_secs_f64(value)),
            value => Err(ConfigError(text!(
                "model-bad-timeout",
                model = id,
                seconds = value.to_string()
            ))),
        };
        let silence = seconds(provider.silence_timeout_s, DEFAULT_SILENCE_S)?;
        let stall = seconds(
            provider.stall_timeout_s,
            DEFAULT_STALL_S.max(silence.as_secs_f64()),
        )?;
        let explainer = Explainer {
            id,
            url: format!("{}{}", url.origin().ascii_serialization(), url.path()),
            secrets: provider
                .headers
                .into_values()
                .filter(|value| value.len() >= SHORTEST_SECRET_HEADER)
                .chain([key])
                .collect(),
            key_source,
            url_source,
            codes: provider.errors,
        };
        Ok(Self {
            info,
            dialect,
            explainer,
            client,
            url,
            headers,
            timeouts: Timeouts { silence, stall },
        })
    }
}

fn header_map(headers: &BTreeMap<String, String>) -> Option<HeaderMap> {
    let header = |(name, value): (&String, &String)| {
        let mut value = HeaderValue::from_str(value).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::from_bytes(name.as_bytes()).ok()?, value))
    };
    headers.iter().map(header).collect()
}
