//! What all of one user's sessions share: settings, limits and their own model.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use depute_core::{run::Status, text};
use depute_text::Text;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use super::{
    gateway::{Gateway, Lane},
    models::Models,
    profile::{Choice, Profile},
};
use crate::support::{content::fingerprint, error::told_to_member};

/// The name of the terminal's user.
pub const LOCAL_USER: &str = "local";

/// `text` as this user is told it. The terminal's user is their own operator, and any other is a member of a team.
pub fn worded_for(user: &str, text: &Text) -> Text {
    match user {
        LOCAL_USER => text.clone(),
        _ => told_to_member(text),
    }
}

pub const MAX_NAME_CHARS: usize = 64;

pub(crate) struct Tenant {
    pub name: String,
    pub shared_lane: Lane,
    pub personal_lane: Lane,
    /// Their share of the commands that may run at once.
    pub commands: Semaphore,
    pub ended_runs: Mutex<BTreeMap<Status, u64>>,
    /// The [`User::id`](crate::User::id) that it first loaded.
    pub(super) id: OnceLock<String>,
    /// Reloads take turns, so that an older read cannot overwrite a newer.
    pub(super) reloading: tokio::sync::Mutex<()>,
    pub models: Arc<Models>,
    profile: watch::Sender<Arc<Profile>>,
    tokens_today: Mutex<(String, u64)>,
}

impl Tenant {
    /// A tenant whose settings are yet to be loaded.
    pub(super) fn new(
        name: &str,
        gateway: &Gateway,
        models: Arc<Models>,
        profile: Profile,
        commands_at_once: usize,
    ) -> Self {
        Self {
            name: name.to_owned(),
            shared_lane: gateway.lane(false),
            personal_lane: gateway.lane(true),
            commands: Semaphore::new(commands_at_once.min(Semaphore::MAX_PERMITS)),
            ended_runs: Mutex::default(),
            id: OnceLock::new(),
            reloading: tokio::sync::Mutex::default(),
            models,
            profile: watch::Sender::new(Arc::new(profile)),
            tokens_today: Mutex::default(),
        }
    }

    pub fn account(&self) -> String {
        account(&self.name, self.id.get().map_or("", String::as_str))
    }

    pub fn profile(&self) -> Arc<Profile> {
        self.profile.borrow().clone()
    }

    /// Hears when the user chooses another model, or another number of sub-agents at once.
    pub fn watch_profile(&self) -> watch::Receiver<Arc<Profile>> {
        self.profile.subscribe()
    }

    /// The personal model if there is one, else the shared model that a role names, else the user's choice of those.
    pub fn choose(&self, role_model: Option<&str>) -> Result<Choice, Text> {
        let profile = self.profile();
        let (model, lane) = match &profile.personal {
            Some(personal) => (personal.model.clone()?, &self.personal_lane),
            None => (
                self.models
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
        let differs = |now: &Arc<Profile>| now.model_choice() != profile.model_choice();
        // The wait fails only once the sender is gone, and `self` holds that.
        let _ = self.watch_profile().wait_for(differs).await;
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

    /// Puts new settings in force, also for the work under way.
    pub(super) fn set_profile(&self, profile: Profile) {
        self.shared_lane.resize(profile.settings.llm_max_concurrent);
        self.personal_lane
            .resize(profile.settings.llm_max_concurrent_personal);
        self.profile.send_if_modified(|current| {
            let matters = profile.model_choice() != current.model_choice()
                || profile.slots() != current.slots();
            *current = Arc::new(profile);
            matters
        });
    }
}

/// A name for a user that fits in a path, and that no earlier or later user of the same name has.
pub fn account(name: &str, id: &str) -> String {
    if name == LOCAL_USER {
        return name.into();
    }
    let suffix = fingerprint(format!("{name}/{id}"));
    format!("{}-{}", text::head(name, MAX_NAME_CHARS), &suffix[..12])
}
