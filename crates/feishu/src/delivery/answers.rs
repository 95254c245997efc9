//! Answers that take as long as a check. They are waited for apart from the chat's messages, and outlast a restart.

use std::sync::Arc;

use depute::{Error, Receipt, Result, Session, slash};
use serde::{Deserialize, Serialize};

use super::Asker;
use crate::{bot::Bot, duty::Duty, markdown, people::Chat};

/// A command whose answer someone is owed.
#[derive(Serialize, Deserialize)]
pub struct Awaited {
    chat: Chat,
    asker: Asker,
    user: String,
    session: String,
    receipt: Receipt,
}

impl Awaited {
    pub fn new(session: &Session, chat: &Chat, asker: Asker, receipt: Receipt) -> Self {
        Self {
            chat: chat.clone(),
            asker,
            user: session.user().name().into(),
            session: session.name().into(),
            receipt,
        }
    }

    /// Has the answer sent when it comes.
    pub async fn register(&self, bot: &Arc<Bot>) -> Result<()> {
        bot.awaited.put(&self.receipt.command, self).await?;
        Duty::Answer(self.receipt.command.clone()).start(bot);
        Ok(())
    }
}

/// Waits for a command's answer, and sends it.
pub async fn send_answer(bot: &Bot, command: &str) -> Result<()> {
    let Some(Awaited {
        chat,
        asker,
        user,
        session,
        receipt,
    }) = bot.awaited.get(command).await?
    else {
        return Ok(());
    };
    // The user may be gone, or the person no longer linked to them.
    if let Some(user) = bot
        .tenant(&chat, &asker.person)
        .await?
        .filter(|found| found.name() == user)
    {
        let answer = slash::answer(&user.session(&session)?, &receipt).await;
        let language = user.settings().await?.language;
        let answer = match answer {
            Err(error @ Error::Unavailable(_)) => return Err(error),
            Err(refusal) => slash::escaped(&refusal.text().translate(language)),
            Ok(answer) => answer,
        };
        bot.api
            .send_parts(&asker.address, command, &markdown::split(&answer), language)
            .await;
    }
    bot.awaited.remove(command).await
}
