//! Answers that take as long as a check. They are waited for apart from the chat's messages, and outlast a restart.

use std::sync::Arc;

use depute::{Error, Receipt, Result, Runtime, Session, slash, told_to_member};
use serde::{Deserialize, Serialize};

use super::route::Asker;
use crate::{
    cards,
    platform::{Api, markdown},
    records::{Chat, Job, JobQueue, People, Table},
};

/// A command whose answer someone waits for.
#[derive(Serialize, Deserialize)]
struct Awaited {
    chat: Chat,
    asker: Asker,
    user: String,
    session: String,
    receipt: Receipt,
}

pub struct Answers {
    api: Arc<Api>,
    people: Arc<People>,
    jobs: JobQueue,
    /// By the command's id.
    awaited: Table<Awaited>,
}

impl Answers {
    pub fn new(runtime: &Runtime, api: Arc<Api>, people: Arc<People>, jobs: JobQueue) -> Self {
        Self {
            api,
            people,
            jobs,
            awaited: Table::open(runtime, "awaited"),
        }
    }

    /// Has a command's answer sent when it comes.
    pub async fn expect(
        &self,
        session: &Session,
        chat: &Chat,
        asker: Asker,
        receipt: Receipt,
    ) -> Result<()> {
        let command = receipt.command.clone();
        let awaited = Awaited {
            chat: chat.clone(),
            asker,
            user: session.user().name().into(),
            session: session.name().into(),
            receipt,
        };
        self.awaited.put(&command, &awaited).await?;
        self.jobs.push(Job::Answer(command));
        Ok(())
    }

    /// The ids of the commands whose answers are yet to be sent.
    pub async fn commands(&self) -> Result<Vec<String>> {
        let awaited = self.awaited.ledger.list("").await?;
        Ok(awaited.into_iter().map(|(command, _)| command).collect())
    }

    pub async fn is_due(&self, command: &str) -> Result<bool> {
        Ok(self.awaited.get(command).await?.is_some())
    }

    /// Waits for a command's answer, and sends it.
    pub async fn send(&self, command: &str) -> Result<()> {
        let Some(awaited) = self.awaited.get(command).await? else {
            return Ok(());
        };
        let Asker { person, address } = &awaited.asker;
        let user = self.people.user_for(&awaited.chat, person).await?;
        // The user may be gone, or the person no longer linked to them.
        if let Some(user) = user.filter(|user| user.name() == awaited.user) {
            let answer = slash::answer(&user.session(&awaited.session)?, &awaited.receipt).await;
            let language = user.settings().await?.language;
            let answer = match answer {
                Err(error @ Error::Unavailable(_)) => return Err(error),
                Err(refusal) => slash::escaped(&told_to_member(refusal.text()).translate(language)),
                Ok(answer) => answer,
            };
            let parts = markdown::split(&answer);
            cards::send_parts(&self.api, address, command, &parts, language).await;
        }
        self.awaited.remove(command).await
    }
}
