//! A user's settings as they are in force, and the model that they lead to.

use std::sync::Arc;

use depute_core::settings::{Settings, capped};
use depute_models::AnyModel;
use depute_text::Text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{config::Config, gateway::Lane};

const DEFAULT_CONTEXT: u64 = 128_000;

/// A user's own model, which their calls use in place of the shared one.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PersonalModel {
    /// As `provider/model`.
    pub model: String,
    /// Where to reach it, if not at the provider's usual address.
    pub base_url: Option<String>,
    /// Their key. It is encrypted at rest, and never given back.
    pub api_key: String,
}

/// A personal model without its key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PersonalModelInfo {
    /// As `provider/model`.
    pub model: String,
    /// Where it is reached, if not at the provider's usual address.
    pub base_url: Option<String>,
}

pub(crate) struct Profile {
    pub settings: Settings,
    pub personal: Option<Personal>,
    /// They also hold for a setting that is unset, and so follows something else.
    ceilings: Map<String, Value>,
    daily_tokens: Option<u64>,
}

#[derive(Clone)]
pub(crate) struct Personal {
    pub info: PersonalModelInfo,
    pub(super) sealed: String,
    /// One that cannot be used still stands, so that nothing falls back to the shared key.
    pub(super) model: Result<AnyModel, Text>,
}

/// The model that an agent calls now, and on what terms.
pub(crate) struct Choice {
    pub model: AnyModel,
    pub lane: Lane,
    pub profile: Arc<Profile>,
}

impl Profile {
    /// The settings that the user has `chosen`, within the operator's defaults and limits.
    pub(super) fn new(
        config: &Config,
        chosen: &Map<String, Value>,
        personal: Option<Personal>,
    ) -> Self {
        Self {
            settings: Settings::resolve(chosen, &config.defaults, &config.ceilings),
            personal,
            ceilings: config.ceilings.clone(),
            daily_tokens: config.daily_tokens,
        }
    }

    /// Whether the user's tokens are summed up by day.
    pub fn counts_tokens(&self) -> bool {
        self.daily_tokens.is_some() && self.personal.is_none()
    }

    /// What decides which model and key the user's calls go to.
    pub(super) fn model_choice(&self) -> (Option<&str>, Option<&str>) {
        (
            self.personal
                .as_ref()
                .map(|personal| personal.sealed.as_str()),
            self.settings.model.as_deref(),
        )
    }

    /// Sub-agents that one parent runs at once; 0 is no limit.
    pub fn slots(&self) -> usize {
        let Settings {
            llm_max_concurrent: shared,
            llm_max_concurrent_personal: personal,
            ..
        } = self.settings;
        let slots = self
            .settings
            .subagent_max_concurrent
            .unwrap_or(if self.personal.is_some() {
                personal
            } else {
                shared
            });
        capped("subagent_max_concurrent", slots as u64, &self.ceilings) as usize
    }
}

impl Choice {
    /// The tokens that the user may spend on this model in a day, if there is a limit.
    pub fn daily_allowance(&self) -> Option<u64> {
        self.profile
            .daily_tokens
            .filter(|tokens| *tokens != 0 && self.profile.personal.is_none())
    }

    /// Tokens in one request.
    pub fn max_context(&self) -> u64 {
        let chosen = self
            .profile
            .settings
            .max_context
            .filter(|tokens| *tokens != 0);
        capped(
            "max_context",
            chosen
                .or(self.model.info().context)
                .unwrap_or(DEFAULT_CONTEXT),
            &self.profile.ceilings,
        )
    }

    /// The bytes of text that fill one `part`th of the context.
    pub fn allowance(&self, part: usize) -> usize {
        self.max_context() as usize * depute_core::text::BYTES_PER_TOKEN / part
    }
}
