//! From a model's name to a client for it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::OnceLock,
};

use depute_text::text;
use parking_lot::Mutex;
use reqwest::{Client, ClientBuilder, Url, redirect};

use crate::{
    AnyModel, ConfigError, Format, ProviderConfig,
    http::{Fallback, HttpModel, Setup},
    net::{self, Guard},
    presets::{self, PRESETS},
    refusal::Source,
};

/// Users may choose model names, so the cache of them is bounded.
const MAX_CACHED: usize = 1024;

/// The providers on offer: the presets, the operator's changes to them, and the environment over both.
pub struct Catalog {
    overrides: BTreeMap<String, ProviderConfig>,
    env: HashMap<String, String>,
    models: Mutex<HashMap<String, AnyModel>>,
    /// For addresses that users chose, which must be public.
    guarded_client: OnceLock<Client>,
    loopback_client: OnceLock<Client>,
    default_client: OnceLock<Client>,
}

impl Catalog {
    /// Does no work until a model is asked for.
    pub fn new(overrides: BTreeMap<String, ProviderConfig>, env: HashMap<String, String>) -> Self {
        Self {
            overrides,
            env,
            models: Mutex::default(),
            guarded_client: OnceLock::new(),
            loopback_client: OnceLock::new(),
            default_client: OnceLock::new(),
        }
    }

    /// The model named `provider/model`, on the operator's key.
    pub fn model(&self, id: &str) -> Result<AnyModel, ConfigError> {
        if let Some(model) = self.models.lock().get(id) {
            return Ok(model.clone());
        }
        let (provider, _) = split(id)?;
        let mut config = self.provider(provider).ok_or_else(|| {
            ConfigError(text!(
                "model-unknown-provider",
                provider,
                providers = list(self.names())
            ))
        })?;
        let token = self.token(&config);
        let is_token = token.is_some();
        config.api_key = config.api_key.or(token);
        let key_source = match if is_token {
            &config.token_env
        } else {
            &config.api_key_env
        } {
            Some(variable) => variable.as_str().into(),
            None => text!("model-key-in-config", provider),
        };
        if config.api_key.is_none()
            && config.api_key_env.is_some()
            && config.key_optional != Some(true)
        {
            return Err(ConfigError(text!(
                "model-no-key",
                model = id,
                place = key_source
            )));
        }
        let url_source = match &config.base_url_env {
            Some(variable)
                if self.variable(Some(variable)).is_some()
                    || !self.overrides.contains_key(provider) =>
            {
                variable.as_str().into()
            }
            _ => text!("model-url-in-config", provider),
        };
        let access = Access {
            config,
            is_token,
            key_source: Source::Operator(key_source),
            url_source: Source::Operator(url_source),
        };
        let base_url = parse_base_url(id, &access)?;
        let client = self.client(&base_url, false);
        let model = build(id, access, self.overrides.get(provider), base_url, client)?;
        let mut models = self.models.lock();
        if models.len() >= MAX_CACHED {
            models.clear();
        }
        models.insert(id.to_owned(), model.clone());
        Ok(model)
    }

    /// A user's own model. It uses none of the operator's keys or settings, and its URL must pass the address [`Guard`].
    pub fn personal(
        &self,
        id: &str,
        base_url: Option<&str>,
        api_key: &str,
        allow_private: bool,
    ) -> Result<AnyModel, ConfigError> {
        let (provider, _) = split(id)?;
        let preset = PRESETS.providers.get(provider).ok_or_else(|| {
            ConfigError(text!(
                "model-unknown-personal-provider",
                provider,
                providers = list(PRESETS.providers.keys())
            ))
        })?;
        let own = ProviderConfig {
            base_url: base_url.and_then(non_empty),
            api_key: non_empty(api_key),
            ..ProviderConfig::default()
        };
        let access = Access {
            config: own.with_defaults(preset),
            is_token: false,
            key_source: Source::User(text!("model-personal-key")),
            url_source: Source::User(text!("model-personal-url")),
        };
        let base_url = parse_base_url(id, &access)?;
        Guard::new(allow_private)
            .check(&base_url)
            .map_err(|refused| ConfigError(refused.text()))?;
        let client = self.client(&base_url, !allow_private);
        build(id, access, None, base_url, client)
    }

    /// The default model of the first provider that has a key, the operator's own providers first.
    pub fn default_model(&self) -> Option<String> {
        self.overrides
            .keys()
            .chain(&PRESETS.preferred)
            .find_map(|name| {
                let config = self.provider(name)?;
                let has_key = config.api_key.is_some()
                    || self.token(&config).is_some()
                    || config.api_key_env.is_none();
                let usable =
                    has_key && (config.base_url.is_some() || self.overrides.contains_key(name));
                Some(format!(
                    "{name}/{}",
                    config.default_model.filter(|_| usable)?
                ))
            })
    }

    /// Every environment variable from which a key is read, the best known first.
    pub fn key_variables(&self) -> Vec<String> {
        let presets = PRESETS
            .preferred
            .iter()
            .filter_map(|name| PRESETS.providers.get(name));
        let mut seen = BTreeSet::new();
        (presets
            .chain(PRESETS.providers.values())
            .chain(self.overrides.values()))
        .flat_map(|config| config.api_key_env.iter().chain(&config.token_env).cloned())
        .filter(|variable| seen.insert(variable.clone()))
        .collect()
    }

    /// The models of `provider` that are listed by name, each as `provider/model`. Others work too.
    pub fn known_models(&self, provider: &str) -> Vec<String> {
        let layers = [presets::models_of(provider), self.overrides.get(provider)];
        let names = layers
            .into_iter()
            .flatten()
            .flat_map(|config| config.models.keys().chain(&config.default_model));
        let names: BTreeSet<_> = names.filter(|name| !name.ends_with('*')).collect();
        names
            .into_iter()
            .map(|name| format!("{provider}/{name}"))
            .collect()
    }

    fn names(&self) -> BTreeSet<&String> {
        PRESETS
            .providers
            .keys()
            .chain(self.overrides.keys())
            .collect()
    }

    fn provider(&self, name: &str) -> Option<ProviderConfig> {
        let mut config = match (self.overrides.get(name), PRESETS.providers.get(name)) {
            (Some(top), Some(preset)) => top.with_defaults(preset),
            (top, preset) => top.or(preset)?.clone(),
        };
        config.base_url = self
            .variable(config.base_url_env.as_ref())
            .or(config.base_url);
        config.api_key = self
            .variable(config.api_key_env.as_ref())
            .or(config.api_key.as_deref().and_then(non_empty));
        Some(config)
    }

    /// The bearer token that is used when there is no key.
    fn token(&self, config: &ProviderConfig) -> Option<String> {
        self.variable(config.token_env.as_ref())
            .filter(|_| config.api_key.is_none())
    }

    fn variable(&self, name: Option<&String>) -> Option<String> {
        non_empty(self.env.get(name?)?)
    }

    /// Each call in flight has a connection of its own. Under HTTP/2 they would all share one, and those past the
    /// server's limit on streams would wait unseen, using up their time.
    fn client(&self, base_url: &Url, guarded: bool) -> Client {
        // A redirect would carry the key to a host that nobody chose.
        let build = |builder: ClientBuilder| {
            builder
                .redirect(redirect::Policy::none())
                .build()
                .expect("the client's settings are fixed and valid")
        };
        let host = base_url
            .host_str()
            .unwrap_or_default()
            .trim_matches(['[', ']']);
        let is_loopback = host == "localhost"
            || host
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        match (guarded, is_loopback) {
            (true, _) => self
                .guarded_client
                .get_or_init(|| build(Guard::new(false).guard(net::http1_client()))),
            // A proxy would connect to its own loopback address, not to this machine's.
            (false, true) => self
                .loopback_client
                .get_or_init(|| build(net::http1_client().no_proxy())),
            (false, false) => self
                .default_client
                .get_or_init(|| build(net::http1_client())),
        }
        .clone()
    }
}

/// A provider's settings, and where its key and base URL came from.
struct Access {
    config: ProviderConfig,
    is_token: bool,
    key_source: Source,
    url_source: Source,
}

fn parse_base_url(id: &str, access: &Access) -> Result<Url, ConfigError> {
    let url = access
        .config
        .base_url
        .as_deref()
        .and_then(|url| Url::parse(url).ok());
    let mut url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            let cure = access
                .url_source
                .advice(|place| text!("model-cure-set-url", place));
            ConfigError(text!("model-bad-url", model = id, cure))
        })?;
    // Azure's portal gives a resource's address without the path of its API.
    if is_azure(id, &url) && matches!(url.path().trim_end_matches('/'), "" | "/openai") {
        url.set_path("/openai/v1");
    }
    Ok(url)
}

fn is_azure(id: &str, url: &Url) -> bool {
    let domains = [
        ".openai.azure.com",
        ".cognitiveservices.azure.com",
        ".services.ai.azure.com",
    ];
    id.starts_with("azure/")
        || url
            .host_str()
            .is_some_and(|host| domains.iter().any(|domain| host.ends_with(domain)))
}

/// Chooses the format and the model's own settings, and builds the model.
fn build(
    id: &str,
    access: Access,
    operator: Option<&ProviderConfig>,
    base_url: Url,
    client: Client,
) -> Result<AnyModel, ConfigError> {
    let Access {
        config: provider,
        is_token,
        key_source,
        url_source,
    } = access;
    let (provider_name, name) = split(id)?;
    let in_format = |format: Format| {
        let mut model = presets::model(provider_name, name, format);
        if let Some(operator) = operator {
            model = operator.model(name, model);
        }
        let setup = Setup {
            id: id.to_owned(),
            name: name.to_owned(),
            base_url: base_url.clone(),
            format,
            provider: provider.clone(),
            model,
            is_token,
            key_source: key_source.clone(),
            url_source: url_source.clone(),
        };
        HttpModel::new(setup, client.clone())
    };
    let usual = in_format(provider.format.unwrap_or_default())?;
    let is_fixed = operator.is_some_and(|operator| operator.format.is_some());
    match provider
        .format_elsewhere
        .filter(|_| !is_fixed && !presets::is_official_host(provider_name, &base_url))
    {
        None => Ok(AnyModel::new(usual)),
        Some(other) => {
            let starts_with_usual = is_azure(id, &base_url) || is_recent_gpt(name);
            Ok(AnyModel::new(Fallback::new(
                usual,
                in_format(other)?,
                starts_with_usual,
            )))
        }
    }
}

/// Whether it is GPT-5 or later, under any gateway's prefix. Most of those reason with tools only in Responses.
fn is_recent_gpt(name: &str) -> bool {
    let version = name
        .rsplit(['/', ':'])
        .next()
        .and_then(|name| name.strip_prefix("gpt-"));
    version.is_some_and(|version| version.starts_with(['5', '6', '7', '8', '9']))
}

fn split(id: &str) -> Result<(&str, &str), ConfigError> {
    let plain = id.len() <= 256 && !id.contains(|c: char| c.is_control() || c.is_whitespace());
    id.split_once('/')
        .filter(|(provider, name)| plain && !provider.is_empty() && !name.is_empty())
        .ok_or_else(|| {
            let shown: String = id.chars().take(80).collect();
            ConfigError(text!("model-bad-name", name = shown))
        })
}

fn non_empty(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names
        .into_iter()
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ")
}
