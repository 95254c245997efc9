//! What is known of providers and their models without any configuration.

use std::{collections::BTreeMap, sync::LazyLock};

use reqwest::Url;
use serde::Deserialize;

use crate::{Format, ModelConfig, ProviderConfig, litellm};

#[derive(Deserialize)]
pub(crate) struct Presets {
    /// The order in which a default model is looked for.
    pub preferred: Vec<String>,
    based_on: BTreeMap<String, String>,
    openrouter_prefixes: BTreeMap<String, String>,
    pub providers: BTreeMap<String, ProviderConfig>,
}

pub(crate) static PRESETS: LazyLock<Presets> = LazyLock::new(|| {
    let mut presets: Presets =
        toml::from_str(include_str!("presets.toml")).expect("the presets are valid");
    for (name, base) in &presets.based_on {
        let own = &presets.providers[name];
        // A key must never go to the other provider's address.
        let whole = ProviderConfig {
            base_url: own.base_url.clone(),
            ..own.with_defaults(&presets.providers[base])
        };
        presets.providers.insert(name.clone(), whole);
    }
    presets
});

/// The provider whose models `provider` serves.
fn maker(provider: &str) -> &str {
    PRESETS
        .based_on
        .get(provider)
        .map_or(provider, String::as_str)
}

/// The preset that holds the settings of `provider`'s models.
pub(crate) fn models_of(provider: &str) -> Option<&'static ProviderConfig> {
    PRESETS.providers.get(maker(provider))
}

/// Whether `url` is at the provider's own host, or at a regional one under it.
pub(crate) fn is_official_host(provider: &str, url: &Url) -> bool {
    let home = PRESETS
        .providers
        .get(provider)
        .and_then(|preset| Url::parse(preset.base_url.as_ref()?).ok());
    (home.as_ref().and_then(Url::host_str).zip(url.host_str())).is_some_and(|(home, host)| {
        host.strip_suffix(home)
            .is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
    })
}

/// The settings of a model that is spoken to in `format`.
pub(crate) fn model(provider: &str, name: &str, format: Format) -> ModelConfig {
    let Some(preset) = models_of(provider) else {
        return ModelConfig::default();
    };
    let mut model = preset.model(name, ModelConfig::default());
    if format != preset.format.unwrap_or_default() {
        model = model.format_independent();
    }
    let listed = litellm::find(provider, name);
    // The same model has the same context everywhere, but not the same price.
    let at_maker = match provider {
        "openrouter" => openrouter_context(name),
        _ if provider != maker(provider) => context(maker(provider), name),
        _ => None,
    };
    model.context = smaller(
        smaller(model.context, at_maker),
        listed.as_ref().map(|listed| listed.context),
    );
    model.price = listed.and_then(|listed| listed.price);
    model
}

/// LiteLLM lists few of OpenRouter's models, so they are looked up under their makers.
fn openrouter_context(name: &str) -> Option<u64> {
    // `~` marks an alias, and a variant such as `:nitro` follows the name.
    let (prefix, name) = name
        .trim_start_matches('~')
        .split(':')
        .next()?
        .split_once('/')?;
    let maker = PRESETS.openrouter_prefixes.get(prefix)?;
    match maker.as_str() {
        "anthropic" => context(maker, &name.replace('.', "-")),
        "minimax" => context(
            maker,
            &name
                .replace("minimax-m", "MiniMax-M")
                .replace("-flash", "-Flash"),
        ),
        _ => context(maker, name),
    }
}

fn context(provider: &str, name: &str) -> Option<u64> {
    let preset =
        models_of(provider).and_then(|preset| preset.model(name, ModelConfig::default()).context);
    smaller(
        preset,
        litellm::find(provider, name).map(|listed| listed.context),
    )
}

/// The smaller limit wins: for some models LiteLLM gives the whole window, of which a request may use only a part.
fn smaller(preset: Option<u64>, listed: Option<u64>) -> Option<u64> {
    preset.into_iter().chain(listed).min()
}
