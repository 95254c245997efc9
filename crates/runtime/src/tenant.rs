//! What all of one user's sessions share: settings, limits and their own model.

use std::{
    collections::BTreeMap,
    pin::pin,
    sync::{Arc, OnceLock},
};

use depute_core::{
    run::Status,
    settings::{Settings, capped},
};
use depute_models::AnyModel;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::{Notify, Semaphore};

use crate::{Result, clock, gateway::Lane, runtime::Shared};

/// The kind of record that holds settings, and the keys among them of the user's id and sealed personal model.
pub(crate) const SETTING: &str = "setting";
pub(crate) const ID: &str = "id";
pub(crate) const PERSONAL_MODEL: &str = "personal_model";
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

pub(crate) struct Tenant {
    pub name: String,
    pub shared_lane: Lane,
    pub personal_lane: Lane,
    /// Their share of the commands that may run at once.
    pub commands: Semaphore,
    pub ended_runs: Mutex<BTreeMap<Status, u64>>,
    /// The [`User::id`](crate::User::id) that it first loaded.
    id: OnceLock<String>,
    profile: Mutex<Arc<Profile>>,
    model_changed: Notify,
    /// Reloads take turns, so that an older read cannot overwrite a newer.
    reloading: tokio::sync::Mutex<()>,
    tokens_today: Mutex<(String, u64)>,
}

pub(crate) struct Profile {
    pub settings: Settings,
    pub personal: Option<Personal>,
    /// They also hold for a setting that is unset, and so follows something else.
    ceilings: Map<String, Value>,
}

#[derive(Clone)]
pub(crate) struct Personal {
    pub info: PersonalModelInfo,
    sealed: String,
    /// One that cannot be used still stands, so that nothing falls back to the shared key.
    model: Result<AnyModel, String>,
}

/// The model that an agent calls now, and on what terms.
pub(crate) struct Choice {
    pub model: AnyModel,
    pub lane: Lane,
    pub profile: Arc<Profile>,
}

impl Profile {
    /// What decides which model and key the user's calls go to.
    fn model_choice(&self) -> (Option<&str>, Option<&str>) {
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
    pub fn daily_allowance(&self, shared: &Shared) -> Option<u64> {
        shared
            .config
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

impl Shared {
    /// A user's tenant, with their settings as stored now.
    pub async fn tenant(&self, name: &str) -> Result<Arc<Tenant>> {
        loop {
            let tenant = self
                .tenants
                .lock()
                .entry(name.to_owned())
                .or_insert_with(|| Arc::new(Tenant::new(self, name)))
                .clone();
            if tenant.reload(self).await? {
                return Ok(tenant);
            }
            // Under a key that is nobody's name, a removed user's figures stay in the totals and pass to no namesake.
            let mut tenants = self.tenants.lock();
            if tenants
                .get(name)
                .is_some_and(|kept| Arc::ptr_eq(kept, &tenant))
            {
                tenants.remove(name);
                tenants.insert(format!("/{}", depute_store::random_id()), tenant);
            }
        }
    }
}

impl Tenant {
    fn new(shared: &Shared, name: &str) -> Self {
        let settings = Settings::resolve(
            &Map::new(),
            &shared.config.defaults,
            &shared.config.ceilings,
        );
        Self {
            name: name.to_owned(),
            shared_lane: shared.gateway.lane(false),
            personal_lane: shared.gateway.lane(true),
            commands: Semaphore::new(
                shared
                    .config
                    .sandbox
                    .commands_at_once(shared.serving)
                    .1
                    .min(Semaphore::MAX_PERMITS),
            ),
            ended_runs: Mutex::default(),
            id: OnceLock::new(),
            profile: Mutex::new(Arc::new(Profile {
                settings,
                personal: None,
                ceilings: shared.config.ceilings.clone(),
            })),
            model_changed: Notify::new(),
            reloading: tokio::sync::Mutex::default(),
            tokens_today: Mutex::default(),
        }
    }

    pub fn account(&self) -> String {
        crate::accounts::account(&self.name, self.id.get().map_or("", String::as_str))
    }

    pub fn profile(&self) -> Arc<Profile> {
        self.profile.lock().clone()
    }

    /// The personal model if there is one, else the shared model that a role names, else the user's choice of those.
    pub fn choose(&self, shared: &Shared, role_model: Option<&str>) -> Result<Choice, String> {
        let profile = self.profile();
        let (model, lane) = match &profile.personal {
            Some(personal) => (personal.model.clone()?, &self.personal_lane),
            None => (
                shared
                    .models
                    .get(role_model.or(profile.settings.model.as_deref()))?,
                &self.shared_lane,
            ),
        };
        Ok(Choice {
            model,
            lane: lane.clone(),
            profile,
        })
    }

    /// Returns once the user has chosen another model than in `profile`, or has set or removed their own key.
    pub async fn until_model_changes(&self, profile: &Profile) {
        loop {
            let changed = pin!(self.model_changed.notified());
            if self.profile.lock().model_choice() != profile.model_choice() {
                return;
            }
            changed.await;
        }
    }

    /// Counts tokens against today's allowance, and returns the day's total.
    pub fn count_tokens(&self, day: &str, tokens: u64) -> u64 {
        let mut today = self.tokens_today.lock();
        if today.0 != day {
            *today = (day.to_owned(), 0);
        }
        today.1 = today.1.saturating_add(tokens);
        today.1
    }

    /// Returns false, and changes nothing, if its user has been removed.
    async fn reload(&self, shared: &Shared) -> Result<bool> {
        let _turn = self.reloading.lock().await;
        let mut chosen = Map::new();
        let mut personal = None;
        let before = self.profile();
        let mut records = shared.store.records(&self.name, SETTING).await?;
        let id = records
            .extract_if(.., |record| record.key == ID)
            .next()
            .map(|record| record.value)
            .unwrap_or_default();
        if *self.id.get_or_init(|| id.clone()) != id {
            return Ok(false);
        }
        for record in records {
            if record.key == PERSONAL_MODEL {
                let unchanged = before
                    .personal
                    .clone()
                    .filter(|known| known.sealed == record.value && known.model.is_ok());
                personal = Some(unchanged.unwrap_or_else(|| self.unseal(shared, record.value)));
            } else if let Ok(value) = serde_json::from_str(&record.value) {
                chosen.insert(record.key, value);
            }
        }
        if shared.config.daily_tokens.is_some() {
            let day = clock::today();
            let stored = shared.store.tokens_used(&self.name, &day).await?;
            self.count_tokens(&day, stored.saturating_sub(self.count_tokens(&day, 0)));
        }
        let settings = Settings::resolve(&chosen, &shared.config.defaults, &shared.config.ceilings);
        self.shared_lane.resize(settings.llm_max_concurrent);
        self.personal_lane
            .resize(settings.llm_max_concurrent_personal);
        let after = Arc::new(Profile {
            settings,
            personal,
            ceilings: shared.config.ceilings.clone(),
        });
        *self.profile.lock() = after.clone();
        if after.model_choice() != before.model_choice() {
            self.model_changed.notify_waiters();
        }
        if after.slots() != before.slots() {
            shared.owners.nudge_all_of(&self.name);
        }
        Ok(true)
    }

    fn unseal(&self, shared: &Shared, sealed: String) -> Personal {
        let opened = shared
            .secrets
            .open(&self.name, &sealed)
            .and_then(|json| serde_json::from_slice::<PersonalModel>(&json).ok());
        let Some(own) = opened else {
            let model =
                Err("Your personal model cannot be decrypted; set it again, or delete it.".into());
            return Personal {
                info: PersonalModelInfo::default(),
                sealed,
                model,
            };
        };
        let model = own.connect(shared);
        Personal {
            info: PersonalModelInfo {
                model: own.model,
                base_url: own.base_url,
            },
            sealed,
            model,
        }
    }
}

impl PersonalModel {
    pub(crate) fn connect(&self, shared: &Shared) -> Result<AnyModel, String> {
        let allow_private = shared.config.allow_private_urls;
        let model = shared.models.catalog.personal(
            &self.model,
            self.base_url.as_deref(),
            &self.api_key,
            allow_private,
        );
        model.map_err(|error| error.to_string())
    }
}
