//! The `[providers.NAME]` tables of `config.toml`, in which the presets are written too.

use std::{collections::BTreeMap, fmt, num::NonZero};

use depute_core::message::{Thinking, Usage};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{ErrorKind, Quirk};

/// Fields of a JSON object.
pub(crate) type Fields = Map<String, Value>;

/// A wire format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// OpenAI Chat Completions, which most servers speak.
    #[default]
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Messages,
}

/// A provider, or changes to the preset of the same name.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderConfig {
    /// The wire format; Chat Completions if unset.
    pub format: Option<Format>,
    /// In a preset, the format for another host that turns out not to speak `format`.
    pub format_elsewhere: Option<Format>,
    /// The URL under which the format's path lies.
    pub base_url: Option<String>,
    /// An environment variable that overrides `base_url`.
    pub base_url_env: Option<String>,
    /// The key.
    pub api_key: Option<String>,
    /// An environment variable that overrides `api_key`.
    pub api_key_env: Option<String>,
    /// An environment variable that is read if there is no key. Its value is sent as a bearer token.
    pub token_env: Option<String>,
    /// Whether calls go ahead without a key although `api_key_env` is named.
    pub key_optional: Option<bool>,
    /// The model to use when none is chosen.
    pub default_model: Option<String>,
    /// Headers added to every request.
    pub headers: BTreeMap<String, String>,
    /// A cap on calls in flight on this key.
    pub max_concurrent: Option<NonZero<usize>>,
    /// Seconds without a byte after which an attempt is given up.
    pub silence_timeout_s: Option<f64>,
    /// Seconds with nothing but keep-alives after which an attempt is given up.
    pub stall_timeout_s: Option<f64>,
    /// What this provider's own error codes mean.
    pub errors: BTreeMap<String, ErrorKind>,
    /// Settings by model name. A name that ends in `*` covers all that start so, and the longer match wins.
    pub models: BTreeMap<String, ModelConfig>,
}

impl fmt::Debug for ProviderConfig {
    /// Leaves out everything that may hold a secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProviderConfig")
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}

impl ProviderConfig {
    /// These settings, with `base` filling the gaps. Models are layered by [`Self::model`] instead.
    pub(crate) fn with_defaults(&self, base: &Self) -> Self {
        let top = self.clone();
        let base = base.clone();
        Self {
            format: top.format.or(base.format),
            format_elsewhere: top.format_elsewhere.or(base.format_elsewhere),
            base_url: top.base_url.or(base.base_url),
            base_url_env: top.base_url_env.or(base.base_url_env),
            api_key: top.api_key.or(base.api_key),
            api_key_env: top.api_key_env.or(base.api_key_env),
            token_env: top.token_env.or(base.token_env),
            key_optional: top.key_optional.or(base.key_optional),
            default_model: top.default_model.or(base.default_model),
            headers: base.headers.into_iter().chain(top.headers).collect(),
            max_concurrent: top.max_concurrent.or(base.max_concurrent),
            silence_timeout_s: top.silence_timeout_s.or(base.silence_timeout_s),
            stall_timeout_s: top.stall_timeout_s.or(base.stall_timeout_s),
            errors: base.errors.into_iter().chain(top.errors).collect(),
            models: BTreeMap::new(),
        }
    }

    /// `base`, overridden by every entry that matches `name`. The most specific entry wins.
    pub(crate) fn model(&self, name: &str, base: ModelConfig) -> ModelConfig {
        let mut patterns: Vec<_> = (self.models.iter())
            .filter(|(pattern, _)| {
                pattern
                    .strip_suffix('*')
                    .is_some_and(|start| name.starts_with(start))
            })
            .collect();
        patterns.sort_by_key(|(pattern, _)| pattern.len());
        let layers = patterns
            .into_iter()
            .map(|(_, layer)| layer)
            .chain(self.models.get(name));
        layers.fold(base, |base, layer| layer.clone().with_defaults(base))
    }
}

/// What is known of a model, and what its requests need.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    /// Tokens in one request.
    pub context: Option<u64>,
    /// The output limit to ask for.
    pub max_output: Option<u64>,
    /// Whether it takes images. If unset they are sent, and left out once it refuses them.
    pub images: Option<bool>,
    /// What it costs.
    pub price: Option<Price>,
    /// A cap on calls in flight to this model.
    pub max_concurrent: Option<NonZero<usize>>,
    /// Fields added to every request.
    pub body: Fields,
    /// Fields added for each thinking mode, in place of the format's usual switch.
    pub thinking: Option<ThinkingFields>,
    /// Whether it can be told which tool to call.
    pub force_tool: Option<bool>,
    /// Chat: a reasoning field that every assistant message must have, even if empty.
    pub required_reasoning: Option<String>,
    /// Chat: the `extra_content` for calls that this model did not sign.
    pub unsigned_call: Option<Value>,
    /// Messages: whether its thinking is bound to all that came before it.
    pub binds_thinking: Option<bool>,
    /// Whether its server drops what does not fit without an error, so that its token counts must be checked.
    pub cuts_prompts: Option<bool>,
    /// How it differs from the plain format, beyond what its name implies.
    pub quirks: Vec<Quirk>,
}

impl ModelConfig {
    fn with_defaults(self, mut base: Self) -> Self {
        merge(&mut base.body, self.body);
        Self {
            context: self.context.or(base.context),
            max_output: self.max_output.or(base.max_output),
            images: self.images.or(base.images),
            price: self.price.or(base.price),
            max_concurrent: self.max_concurrent.or(base.max_concurrent),
            body: base.body,
            thinking: self
                .thinking
                .into_iter()
                .chain(base.thinking)
                .reduce(ThinkingFields::with_defaults),
            force_tool: self.force_tool.or(base.force_tool),
            required_reasoning: self.required_reasoning.or(base.required_reasoning),
            unsigned_call: self.unsigned_call.or(base.unsigned_call),
            binds_thinking: self.binds_thinking.or(base.binds_thinking),
            cuts_prompts: self.cuts_prompts.or(base.cuts_prompts),
            quirks: [self.quirks, base.quirks].concat(),
        }
    }

    /// Keeps only the settings that apply in every wire format.
    pub(crate) fn format_independent(self) -> Self {
        let Self {
            context,
            images,
            price,
            cuts_prompts,
            quirks,
            ..
        } = self;
        Self {
            context,
            images,
            price,
            cuts_prompts,
            quirks,
            ..Self::default()
        }
    }
}

/// Request fields for each thinking mode. `on` goes with `low`, `medium` and `high`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThinkingFields {
    auto: Option<Fields>,
    off: Option<Fields>,
    on: Option<Fields>,
    low: Option<Fields>,
    medium: Option<Fields>,
    high: Option<Fields>,
}

impl ThinkingFields {
    fn with_defaults(self, base: Self) -> Self {
        Self {
            auto: self.auto.or(base.auto),
            off: self.off.or(base.off),
            on: self.on.or(base.on),
            low: self.low.or(base.low),
            medium: self.medium.or(base.medium),
            high: self.high.or(base.high),
        }
    }

    pub(crate) fn of(&self, mode: Thinking) -> Fields {
        let layers = match mode {
            Thinking::Auto => [&self.auto, &None],
            Thinking::Off => [&self.off, &None],
            Thinking::Low => [&self.on, &self.low],
            Thinking::Medium => [&self.on, &self.medium],
            Thinking::High => [&self.on, &self.high],
        };
        let mut fields = Fields::new();
        layers
            .into_iter()
            .flatten()
            .for_each(|layer| merge(&mut fields, layer.clone()));
        fields
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Input that was neither read from the cache nor written to it.
    pub input: f64,
    /// Output.
    pub output: f64,
    /// Input read from the cache; as `input` if unset.
    pub cached: Option<f64>,
    /// Input written to the cache; as `input` if unset.
    pub cache_write: Option<f64>,
    /// The price of a request that has more input tokens than that price's `above`.
    pub long: Option<Box<Price>>,
    /// In a `long` price, where it begins.
    #[serde(default)]
    pub above: u64,
}

impl Price {
    pub(crate) fn nanodollars(&self, usage: &Usage) -> u64 {
        if let Some(long) = self.long.as_ref().filter(|long| usage.input > long.above) {
            return long.nanodollars(usage);
        }
        let fresh = usage
            .input
            .saturating_sub(usage.cached)
            .saturating_sub(usage.cache_written);
        let microdollars = fresh as f64 * self.input
            + usage.cached as f64 * self.cached.unwrap_or(self.input)
            + usage.cache_written as f64 * self.cache_write.unwrap_or(self.input)
            + usage.output as f64 * self.output;
        (microdollars * 1000.0).round() as u64
    }
}

/// Overrides the fields of `base` with those of `top`. Nested objects are merged in the same way.
pub(crate) fn merge(base: &mut Fields, top: Fields) {
    for (key, value) in top {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(inner)), Value::Object(more)) => merge(inner, more),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
