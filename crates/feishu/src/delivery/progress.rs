//! Keeping the progress card up to date, from a session's waking to its rest.

use std::time::Duration;

use depute::{Result, Session, core::event::Ending, view::View};
use serde_json::Value;
use tokio::time::Instant;

use super::route::OpenRoute;
use crate::{
    cards::{CardOwner, CardOwners, ProgressCard},
    platform::{Api, retry_briefly, uuid},
};

/// Work that is done sooner than this gets no card.
const FIRST_DELAY: Duration = Duration::from_millis(700);
const UPDATE_INTERVAL: Duration = Duration::from_secs(3);

pub struct ProgressUpdater<'a> {
    api: &'a Api,
    card_owners: &'a CardOwners,
    /// When the card should next be brought up to date.
    pub due: Option<Instant>,
    shown: Option<ProgressCard>,
}

impl<'a> ProgressUpdater<'a> {
    /// A card that an earlier process began is brought up to date soon.
    pub fn new(api: &'a Api, card_owners: &'a CardOwners, route: &OpenRoute) -> Self {
        let is_begun = route.state.progress.is_begun;
        Self {
            api,
            card_owners,
            due: is_begun.then(|| Instant::now() + FIRST_DELAY),
            shown: None,
        }
    }

    /// Notes that something on the card may have changed.
    pub fn schedule(&mut self, route: &OpenRoute) {
        let delay = match route.state.progress.is_begun {
            true => UPDATE_INTERVAL,
            false => FIRST_DELAY,
        };
        self.due.get_or_insert(Instant::now() + delay);
    }

    /// Brings the card up to date, and schedules another attempt if Feishu cannot be reached.
    pub async fn update(
        &mut self,
        session: &Session,
        route: &mut OpenRoute,
        view: &View,
        ending: Option<&Ending>,
    ) -> Result<()> {
        self.due = None;
        let progress = &route.state.progress;
        let was_begun = progress.is_begun;
        let Some((first_seq, since)) = progress.since else {
            return Ok(());
        };
        if progress.is_refused || (ending.is_some() && !was_begun) {
            return Ok(());
        }
        let language = session.user().settings().await?.language;
        let content = ProgressCard::new(view, since, ending, language);
        let Some(content) = content.filter(|content| Some(content) != self.shown.as_ref()) else {
            return Ok(());
        };

        let dedup_key = format!("{} progress", route.dedup_key(first_seq));
        let id = uuid(&dedup_key);
        let card = content.draw(&id);
        if route.state.progress.message.is_none() {
            self.send(session, route, &dedup_key, &card).await?;
        }
        // If an earlier process began the card, Feishu may have dropped this one as a repeat.
        let outcome = match route.state.progress.message.as_ref().filter(|_| was_begun) {
            Some(message) if ending.is_some() => {
                retry_briefly(|| self.api.replace_card(message, &card)).await
            }
            Some(message) => self.api.replace_card(message, &card).await,
            None => Ok(()),
        };
        if ending.is_some() {
            self.card_owners.remove(&id).await?;
        }
        if outcome.is_err_and(|error| error.is_temporary()) {
            self.shown = None;
            self.schedule(route);
        } else {
            self.shown = Some(content);
        }
        Ok(())
    }

    async fn send(
        &self,
        session: &Session,
        route: &mut OpenRoute,
        dedup_key: &str,
        card: &Value,
    ) -> Result<()> {
        if !route.state.progress.is_begun {
            let owner = CardOwner {
                person: route.state.asker.person.clone(),
                chat: route.state.chat.clone(),
                session: Some(session.name().into()),
            };
            self.card_owners.put(&uuid(dedup_key), &owner).await?;
            route.state.progress.is_begun = true;
            route.save().await?;
        }
        let sent = self
            .api
            .send(route.address(), dedup_key, "interactive", card)
            .await;
        route.state.progress.is_refused = sent.is_err();
        route.state.progress.message = sent.ok();
        route.save().await
    }
}
