//! Giving sessions messages, and finding the sessions that have something to send.

use std::{sync::Arc, time::Duration};

use depute::{Activity, Error, Message, Result, Runtime, Session};
use serde_json::json;

use super::{
    route::{Asker, OpenRoute, Route, route_key},
    sender::Sender,
};
use crate::{
    cards::CardOwners,
    platform::Api,
    records::{Chat, Job, JobQueue, People, Table, if_found, parse_record},
};

/// Only the node that owns a session can stream its replies, so that node gets this long to claim the delivery first.
const OWNERS_HEAD_START: Duration = Duration::from_secs(1);

pub struct Outbox {
    api: Arc<Api>,
    people: Arc<People>,
    jobs: JobQueue,
    card_owners: CardOwners,
    routes: Table<Route>,
}

impl Outbox {
    pub fn new(runtime: &Runtime, api: Arc<Api>, people: Arc<People>, jobs: JobQueue) -> Self {
        Self {
            api,
            people,
            jobs,
            card_owners: CardOwners::open(runtime),
            routes: Table::open(runtime, "routes"),
        }
    }

    /// Gives a message to a session, whose replies from then on go to the chat.
    pub async fn submit(
        &self,
        session: &Session,
        chat: &Chat,
        asker: Asker,
        message: Message,
    ) -> Result<()> {
        let key = route_key(session.user().name(), session.name());
        let routes = &self.routes.ledger;
        if routes.get(&key).await?.is_none() {
            let (created_at, cursor) = match session.summary().await? {
                Some(summary) => (summary.created_at, session.position().await?),
                None => (0, 0),
            };
            let route = json!(Route::new(chat.clone(), asker, created_at, cursor));
            routes.swap(&key, None, Some(&route.to_string())).await?;
        }
        match session.send(message).await {
            // It is refused if an earlier attempt got through, with a quotation or a name that has changed since.
            Ok(_) | Err(Error::Refused(_)) => {}
            Err(error) => return Err(error),
        }
        self.follow(session);
        Ok(())
    }

    /// Has all that a session does from now on sent to its chat.
    pub fn follow(&self, session: &Session) {
        let jobs = self.jobs.clone();
        let job = Job::Deliver(route_key(session.user().name(), session.name()));
        tokio::spawn(async move {
            tokio::time::sleep(OWNERS_HEAD_START).await;
            jobs.push(job);
        });
    }

    /// The keys of all routes.
    pub async fn keys(&self) -> Result<Vec<String>> {
        let routes = self.routes.ledger.list("").await?;
        Ok(routes.into_iter().map(|(key, _)| key).collect())
    }

    pub async fn is_due(&self, key: &str) -> Result<bool> {
        Ok(self.open_if_due(key).await?.is_some())
    }

    /// Sends all that is new in a session, until it is at rest.
    pub async fn deliver(&self, key: &str) -> Result<()> {
        let Some((session, route)) = self.open_if_due(key).await? else {
            return Ok(());
        };
        let sender = Sender::new(&self.api, &self.card_owners, session, route);
        if_found(sender.run().await).map(drop)
    }

    /// A route and its session, if that has something to send or is at work.
    async fn open_if_due(&self, key: &str) -> Result<Option<(Session, OpenRoute)>> {
        let routes = &self.routes.ledger;
        let (Some(stored), Some((name, session))) = (routes.get(key).await?, key.split_once('/'))
        else {
            return Ok(None);
        };
        let mut state: Route = parse_record(&stored)?;
        let user = self
            .people
            .user_for(&state.chat, &state.asker.person)
            .await?;
        let Some(user) = user.filter(|user| user.name() == name) else {
            // The user is gone, or the person is no longer linked to them.
            routes.swap(key, Some(&stored), None).await?;
            return Ok(None);
        };
        let session = user.session(session)?;
        let Some(summary) = session.summary().await? else {
            return Ok(None);
        };
        if state.created_at != summary.created_at {
            state = Route::new(state.chat, state.asker, summary.created_at, 0);
        }
        let is_working = summary.state == Activity::Working && !summary.set_aside;
        let is_due = is_working || if_found(session.position().await)? > Some(state.cursor);
        let route = OpenRoute {
            state,
            table: self.routes.clone(),
            key: key.to_owned(),
            stored,
        };
        Ok(is_due.then_some((session, route)))
    }
}
