//! The users who have been active in this process, kept up to date with what the store holds of them.

use std::{collections::HashMap, sync::Arc};

use depute_store::Store;
use depute_text::text;
use parking_lot::Mutex;
use serde_json::Map;

use super::{
    gateway::Gateway,
    models::Models,
    profile::{Personal, PersonalModel, PersonalModelInfo, Profile},
    secrets::Secrets,
    tenant::Tenant,
};
use crate::{Config, Result, support::clock};

/// The kind of record that holds settings, and the keys among them of the user's id and sealed personal model.
pub const SETTING: &str = "setting";
pub const ID: &str = "id";
pub const PERSONAL_MODEL: &str = "personal_model";

pub struct Tenants {
    pub models: Arc<Models>,
    pub gateway: Gateway,
    pub secrets: Secrets,
    config: Arc<Config>,
    store: Store,
    commands_per_user: usize,
    by_name: Mutex<HashMap<String, Arc<Tenant>>>,
}

impl Tenants {
    pub fn new(
        config: Arc<Config>,
        store: Store,
        models: Models,
        commands_per_user: usize,
    ) -> Self {
        Self {
            models: Arc::new(models),
            gateway: Gateway::default(),
            secrets: Secrets::new(&config.home),
            config,
            store,
            commands_per_user,
            by_name: Mutex::default(),
        }
    }

    /// A user's tenant, with their settings as stored now.
    pub async fn get(&self, name: &str) -> Result<Arc<Tenant>> {
        loop {
            let tenant = self
                .by_name
                .lock()
                .entry(name.to_owned())
                .or_insert_with(|| Arc::new(self.create(name)))
                .clone();
            if self.reload(&tenant).await? {
                return Ok(tenant);
            }
            // Under a key that is nobody's name, a removed user's figures stay in the totals and pass to no namesake.
            let mut tenants = self.by_name.lock();
            if tenants
                .get(name)
                .is_some_and(|kept| Arc::ptr_eq(kept, &tenant))
            {
                tenants.remove(name);
                tenants.insert(format!("/{}", depute_store::random_id()), tenant);
            }
        }
    }

    pub fn all(&self) -> Vec<Arc<Tenant>> {
        self.by_name.lock().values().cloned().collect()
    }

    fn create(&self, name: &str) -> Tenant {
        let profile = Profile::new(&self.config, &Map::new(), None);
        Tenant::new(
            name,
            &self.gateway,
            self.models.clone(),
            profile,
            self.commands_per_user,
        )
    }

    /// Returns false, and changes nothing, if the tenant's user has been removed.
    async fn reload(&self, tenant: &Tenant) -> Result<bool> {
        let _turn = tenant.reloading.lock().await;
        let mut records = self.store.records(&tenant.name, SETTING).await?;
        let id = records
            .extract_if(.., |record| record.key == ID)
            .next()
            .map(|record| record.value)
            .unwrap_or_default();
        if *tenant.id.get_or_init(|| id.clone()) != id {
            return Ok(false);
        }
        let mut chosen = Map::new();
        let mut personal = None;
        for record in records {
            if record.key == PERSONAL_MODEL {
                let known = tenant.profile().personal.clone();
                let unchanged =
                    known.filter(|known| known.sealed == record.value && known.model.is_ok());
                personal =
                    Some(unchanged.unwrap_or_else(|| self.unseal(&tenant.name, record.value)));
            } else if let Ok(value) = serde_json::from_str(&record.value) {
                chosen.insert(record.key, value);
            }
        }
        if self.config.daily_tokens.is_some() {
            let day = clock::today();
            let stored = self.store.tokens_used(&tenant.name, &day).await?;
            tenant.count_tokens(&day, stored.saturating_sub(tenant.count_tokens(&day, 0)));
        }
        tenant.set_profile(Profile::new(&self.config, &chosen, personal));
        Ok(true)
    }

    fn unseal(&self, user: &str, sealed: String) -> Personal {
        let opened = self
            .secrets
            .open(user, &sealed)
            .and_then(|json| serde_json::from_slice::<PersonalModel>(&json).ok());
        let Some(own) = opened else {
            return Personal {
                info: PersonalModelInfo::default(),
                sealed,
                model: Err(text!("model-personal-undecryptable")),
            };
        };
        Personal {
            model: self.models.connect(&own),
            info: PersonalModelInfo {
                model: own.model,
                base_url: own.base_url,
            },
            sealed,
        }
    }
}
