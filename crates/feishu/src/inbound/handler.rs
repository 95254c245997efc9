//! Dealing with one message. After a crash all of it is done again, except that a command never runs twice.

use std::sync::Arc;

use depute::{
    Error, Message, Result, Runtime, Session, User,
    core::settings::Language,
    slash::{self, Invocation, Kind, Outcome, Seen},
    text, told_to_member, tr,
};

use super::{
    attachments::Fetcher,
    content::{Content, mentioned},
    languages::in_every_language,
    message::{IncomingMessage, StoredMessage},
};
use crate::{
    cards::{self, CardOwner, CardOwners, Tab},
    delivery::{Answers, Asker, Outbox},
    platform::{Api, markdown, uuid},
    records::{People, Table},
};

/// How the name of a chat's or a thread's session starts.
pub const SESSION_PREFIX: &str = "feishu-";

pub struct MessageHandler {
    runtime: Runtime,
    api: Arc<Api>,
    people: Arc<People>,
    outbox: Arc<Outbox>,
    answers: Arc<Answers>,
    card_owners: CardOwners,
    /// How often each chat or thread has started a new session.
    restarts: Table<u64>,
}

impl MessageHandler {
    pub fn new(
        runtime: &Runtime,
        api: Arc<Api>,
        people: Arc<People>,
        outbox: Arc<Outbox>,
        answers: Arc<Answers>,
    ) -> Self {
        Self {
            runtime: runtime.clone(),
            api,
            people,
            outbox,
            answers,
            card_owners: CardOwners::open(runtime),
            restarts: Table::open(runtime, "restarts"),
        }
    }

    /// An error means that the message must be tried again later.
    pub(super) async fn handle(&self, stored: &mut StoredMessage<'_>) -> Result<()> {
        let message = &stored.message;
        let bot_id = match message.mentions.is_empty() {
            true => "",
            false => self.api.bot_id().await?,
        };
        let content = Content::read(&message.kind, &message.content, &message.mentions, bot_id);
        let is_for_bot = !message.chat.is_group
            || message
                .mentions
                .iter()
                .any(|mention| mentioned(mention) == bot_id);
        let sender = &message.sender;
        if !self.people.is_allowed(sender, message.is_outsider).await? {
            if is_for_bot {
                let refusal = in_every_language(&text!("feishu-no-access", id = sender), "\n");
                self.send_text(message, &refusal).await;
            }
            return Ok(());
        }
        let user = self
            .people
            .find_or_add_user(&message.chat, sender, &content.text)
            .await?;
        if !is_for_bot {
            return self.overhear(message, &user, &content.text).await;
        }
        let language = user.settings().await?.language;
        let session = self.session(message, &user).await?;
        let invocation = slash::recognize(&session, &content.text).await?;
        let outcome = match invocation.filter(|_| content.files.is_empty()) {
            Some(invocation) => {
                self.handle_command(stored, &user, language, &invocation)
                    .await
            }
            None => self.give_to_lead(message, &user, language, content).await,
        };
        match outcome {
            Ok(()) | Err(Error::Unavailable(_)) => outcome,
            Err(error) => {
                self.send_text(
                    &stored.message,
                    &told_to_member(error.text()).translate(language),
                )
                .await;
                Ok(())
            }
        }
    }

    /// Keeps what a group says among itself, so that the lead can search it.
    async fn overhear(&self, message: &IncomingMessage, user: &User, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let speaker = self.people.name_of(&message.chat, &message.sender).await?;
        let session = self.session(message, user).await?;
        user.overhear(session.name(), &speaker, text).await
    }

    async fn give_to_lead(
        &self,
        message: &IncomingMessage,
        user: &User,
        language: Language,
        Content { mut text, files }: Content,
    ) -> Result<()> {
        let session = self.session(message, user).await?;
        let mut fetcher = Fetcher {
            api: &self.api,
            user,
            language,
            message,
            paths: Vec::new(),
        };
        // Every message of a thread has the thread's first as its parent, which the lead needs to see only once.
        if let Some(parent) = &message.parent
            && (message.thread.is_none() || !session.exists().await?)
        {
            let quote = fetcher.quote(parent).await?;
            // A project's command is known by the start of the message.
            text = match text.starts_with(['/', '／']) {
                true => format!("{text}\n{quote}"),
                false => quote + &text,
            };
        }
        if message.kind == "merge_forward" {
            text += &fetcher.quote(&message.id).await?;
        }
        fetcher.files(&message.id, &files).await?;
        if text.is_empty() && fetcher.paths.is_empty() {
            return Err(Error::Invalid(text!("feishu-unreadable-message")));
        }
        let speaker = match message.chat.is_group {
            true => Some(self.people.name_of(&message.chat, &message.sender).await?),
            false => None,
        };
        let asker = asker(message);
        let for_lead = Message {
            text,
            attachments: fetcher.paths,
            speaker,
            reply_to: Some(serde_json::json!(asker).to_string()),
            idempotency_key: Some(message.id.clone()),
        };
        self.outbox
            .submit(&session, &message.chat, asker, for_lead)
            .await
    }

    async fn handle_command(
        &self,
        stored: &mut StoredMessage<'_>,
        user: &User,
        language: Language,
        invocation: &Invocation,
    ) -> Result<()> {
        if invocation.kind == Some(Kind::Settings) {
            let message = &stored.message;
            let may_configure = self
                .people
                .may_configure(&message.chat, &message.sender)
                .await?;
            let is_change = !invocation.arguments.is_empty();
            if is_change && !may_configure {
                return Err(Error::Refused(text!("feishu-owner-only")));
            }
            if !is_change && may_configure && self.send_settings_card(message, user).await? {
                return Ok(());
            }
        }
        let (answer, seen) = match stored.message.answer.clone() {
            Some(answer) => (answer, None),
            None => {
                // This is the answer if the process dies before the true one is stored.
                stored
                    .save_answer(&tr!(language, "feishu-command-interrupted"))
                    .await?;
                let (answer, seen) = match self
                    .execute(&stored.message, user, language, invocation)
                    .await
                {
                    Ok(answered) => answered,
                    Err(error @ Error::Unavailable(_)) => return Err(error),
                    Err(refusal) => (
                        slash::escaped(&told_to_member(refusal.text()).translate(language)),
                        None,
                    ),
                };
                stored.save_answer(&answer).await?;
                (answer, seen)
            }
        };
        let message = &stored.message;
        let parts = markdown::split(&answer);
        let is_whole =
            cards::send_parts(&self.api, &message.address(), &message.id, &parts, language).await;
        if let Some(seen) = seen.filter(|_| is_whole) {
            seen.record().await?;
        }
        Ok(())
    }

    /// Returns a command's answer, and for a diff, what to record once the person has been shown all of it.
    async fn execute(
        &self,
        message: &IncomingMessage,
        user: &User,
        language: Language,
        invocation: &Invocation,
    ) -> Result<(String, Option<Seen>)> {
        let session = self.session(message, user).await?;
        let outcome = slash::execute(&session, &message.sender, invocation).await;
        // A send-back starts work, and so can an accept, even one that is refused.
        self.outbox.follow(&session);
        Ok(match outcome? {
            Outcome::Markdown(answer) => (answer, None),
            Outcome::Diff(diff, seen) => (diff, Some(seen)),
            Outcome::Later(news, receipt) => {
                self.answers
                    .expect(&session, &message.chat, asker(message), receipt)
                    .await?;
                (news, None)
            }
            Outcome::New => {
                let restarts = self.restarts(message).await? + 1;
                self.restarts.put(conversation(message), &restarts).await?;
                (tr!(language, "feishu-new-session"), None)
            }
        })
    }

    /// Returns whether Feishu took it.
    async fn send_settings_card(&self, message: &IncomingMessage, user: &User) -> Result<bool> {
        let owner = CardOwner {
            person: message.sender.clone(),
            chat: message.chat.clone(),
            session: None,
        };
        let id = uuid(&message.id);
        self.card_owners.put(&id, &owner).await?;
        let card = cards::settings(&self.runtime, user, &owner, &id, Tab::General).await?;
        let dedup_key = format!("{} settings", message.id);
        let sent = self
            .api
            .send(&message.address(), &dedup_key, "interactive", &card)
            .await;
        Ok(sent.is_ok())
    }

    async fn send_text(&self, message: &IncomingMessage, text: &str) {
        let _ = self
            .api
            .send_text(&message.address(), &message.id, text)
            .await;
    }

    async fn session(&self, message: &IncomingMessage, user: &User) -> Result<Session> {
        let name = format!("{SESSION_PREFIX}{}", conversation(message));
        match self.restarts(message).await? {
            0 => user.session(&name),
            restarts => user.session(&format!("{name}.{}", restarts + 1)),
        }
    }

    async fn restarts(&self, message: &IncomingMessage) -> Result<u64> {
        Ok(self.restarts.get(conversation(message)).await?.unwrap_or(0))
    }
}

/// Each thread has a session of its own, and so has the rest of its chat.
fn conversation(message: &IncomingMessage) -> &str {
    message.thread.as_ref().unwrap_or(&message.chat.id)
}

fn asker(message: &IncomingMessage) -> Asker {
    Asker {
        person: message.sender.clone(),
        address: message.address(),
    }
}
