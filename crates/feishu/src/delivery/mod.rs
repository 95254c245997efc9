//! Replies on their way out. The journal is the outbox, and a session's route says how much of it has been sent.

mod answers;
mod courier;
mod progress;
mod stream;

use std::sync::Arc;

use depute::{Activity, Error, Message, Result, Session};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::answers::{Awaited, send_answer};
use self::{courier::Courier, progress::Progress, stream::Stream};
use crate::{
    bot::{Bot, read_stored},
    duty::Duty,
    people::{Chat, found},
    platform::Address,
};

/// Who asked, and where. It travels with a message, as its `reply_to`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Asker {
    pub person: String,
    pub address: Address,
}

#[derive(Clone, Serialize, Deserialize)]
struct Route {
    chat: Chat,
    /// The latest as of the cursor.
    asker: Asker,
    /// When the session began, which tells it from a deleted namesake.
    created_at: u64,
    /// The position of the journal up to which all has been sent.
    cursor: u64,
    stream: Option<Stream>,
    progress: Progress,
}

/// A user's name has no slash.
pub fn route_key(user: &str, session: &str) -> String {
    format!("{user}/{session}")
}

/// Gives a message to a session, whose replies from then on go to the chat.
pub async fn send(
    bot: &Arc<Bot>,
    session: &Session,
    chat: &Chat,
    asker: Asker,
    message: Message,
) -> Result<()> {
    let key = route_key(session.user().name(), session.name());
    if bot.routes.get(&key).await?.is_none() {
        let (created_at, cursor) = match session.summary().await? {
            Some(summary) => (summary.created_at, session.position().await?),
            None => (0, 0),
        };
        let route = Route {
            chat: chat.clone(),
            asker,
            created_at,
            cursor,
            stream: None,
            progress: Progress::default(),
        };
        bot.routes
            .swap(&key, None, Some(&json!(route).to_string()))
            .await?;
    }
    match session.send(message).await {
        // An earlier attempt got through, with a quotation or a name that has changed since.
        Ok(_) | Err(Error::Refused(_)) => {}
        Err(error) => return Err(error),
    }
    follow(bot, session);
    Ok(())
}

/// Has all that a session does from now on sent to its chat.
pub fn follow(bot: &Arc<Bot>, session: &Session) {
    // The node that owns the session starts on it first, and is the only one that can stream.
    let bot = bot.clone();
    let duty = Duty::Deliver(route_key(session.user().name(), session.name()));
    tokio::spawn(async move {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        duty.start(&bot);
    });
}

pub async fn is_due(bot: &Bot, key: &str) -> Result<bool> {
    Ok(courier_for(bot, key).await?.is_some())
}

/// Sends all that is new in a session, until it is at rest.
pub async fn deliver(bot: &Bot, key: &str) -> Result<()> {
    let Some(courier) = courier_for(bot, key).await? else {
        return Ok(());
    };
    found(courier.run().await).map(drop)
}

/// None unless the session has something to send, or soon may.
async fn courier_for<'a>(bot: &'a Bot, key: &'a str) -> Result<Option<Courier<'a>>> {
    let (Some(stored), Some((name, session))) = (bot.routes.get(key).await?, key.split_once('/'))
    else {
        return Ok(None);
    };
    let mut route: Route = read_stored(&stored)?;
    let Some(user) = bot
        .tenant(&route.chat, &route.asker.person)
        .await?
        .filter(|user| user.name() == name)
    else {
        // The user is gone, or the person is no longer linked to them.
        return bot
            .routes
            .swap(key, Some(&stored), None)
            .await
            .map(|_| None);
    };
    let session = user.session(session)?;
    let Some(summary) = session.summary().await? else {
        return Ok(None);
    };
    if route.created_at != summary.created_at {
        route = Route {
            created_at: summary.created_at,
            cursor: 0,
            stream: None,
            progress: Progress::default(),
            ..route
        };
    }
    let is_working = summary.state == Activity::Working && !summary.set_aside;
    let is_due = is_working
        || found(session.position().await)?.is_some_and(|position| position > route.cursor);
    Ok(is_due.then(|| Courier::new(bot, key, session, route, stored)))
}
