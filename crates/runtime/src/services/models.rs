//! Which shared models there are, and who may choose them.

use std::collections::BTreeMap;

use depute_models::{AnyModel, Catalog};
use depute_text::{Text, text};

use crate::{Config, PersonalModel};

pub(crate) struct Models {
    pub catalog: Catalog,
    embedded: Vec<AnyModel>,
    default: Option<String>,
    aliases: BTreeMap<String, String>,
    /// What a server's users may choose: model ids, and `provider/` for all of a provider's.
    allowed: Option<Vec<String>>,
    allows_private_urls: bool,
}

impl Models {
    pub fn new(config: &Config, embedded: Vec<AnyModel>, is_restricted: bool) -> Self {
        let catalog = Catalog::new(config.providers.clone(), config.env.clone());
        let default = embedded.first().map(|model| model.info().id.clone());
        let default = default
            .or_else(|| config.model.clone())
            .or_else(|| catalog.default_model());
        let providers = default
            .iter()
            .filter_map(|id| id.split('/').next())
            .chain(config.providers.keys().map(String::as_str));
        let mut allowed = config
            .models
            .clone()
            .unwrap_or_else(|| providers.map(|name| format!("{name}/")).collect());
        allowed.extend(default.iter().chain(config.aliases.values()).cloned());
        allowed.extend(
            config
                .defaults
                .get("model")
                .and_then(|id| id.as_str())
                .map(str::to_owned),
        );
        Self {
            catalog,
            embedded,
            default,
            aliases: config.aliases.clone(),
            allowed: is_restricted.then_some(allowed),
            allows_private_urls: config.allow_private_urls,
        }
    }

    /// The model with this id, or the operator's.
    pub fn get(&self, id: Option<&str>) -> Result<AnyModel, Text> {
        let id = id.or(self.default.as_deref()).ok_or(text!("model-none"))?;
        if let Some(model) = self.embedded.iter().find(|model| model.info().id == id) {
            return Ok(model.clone());
        }
        let covers =
            |allowed: &String| allowed == id || (allowed.ends_with('/') && id.starts_with(allowed));
        if self
            .allowed
            .as_ref()
            .is_some_and(|allowed| !allowed.iter().any(covers))
        {
            return Err(text!(
                "model-not-offered",
                model = id,
                models = self.choices().join(", ")
            ));
        }
        self.catalog.model(id).map_err(|error| error.0)
    }

    /// Whether users may choose only among the models that the operator offers.
    pub fn is_restricted(&self) -> bool {
        self.allowed.is_some()
    }

    /// A client for a user's own model.
    pub fn connect(&self, own: &PersonalModel) -> Result<AnyModel, Text> {
        let base_url = own.base_url.as_deref();
        self.catalog
            .personal(&own.model, base_url, &own.api_key, self.allows_private_urls)
            .map_err(|error| error.0)
    }

    /// The id that a role's `model` stands for. An alias with nothing configured stands for the parent's.
    pub fn of_role<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let is_id = name.contains('/') || self.embedded.iter().any(|model| model.info().id == name);
        self.aliases
            .get(name)
            .map(String::as_str)
            .or(is_id.then_some(name))
    }

    /// The models for a front end to offer, the operator's first.
    pub fn choices(&self) -> Vec<String> {
        let of_default = self
            .default
            .iter()
            .filter_map(|id| id.split_once('/'))
            .map(|(provider, _)| format!("{provider}/"));
        let allowed = self.allowed.clone().unwrap_or_else(|| of_default.collect());
        let expand = |entry: String| match entry.strip_suffix('/') {
            Some(provider) => self.catalog.known_models(provider),
            None => vec![entry],
        };
        let mut choices: Vec<String> = self.default.iter().cloned().collect();
        for id in allowed.into_iter().flat_map(expand) {
            if !choices.contains(&id) {
                choices.push(id);
            }
        }
        choices
    }
}
