//! Dealing with one message. All of it can be done again after a crash, except a command, which never is.

use std::sync::Arc;

use depute::{
    Error, Message, Result, Session, User,
    core::{settings::Language, text},
    slash::{self, Invocation, Kind, Outcome, Seen},
};

use super::{
    IncomingMessage, SESSION_PREFIX,
    content::{Attachment, Content, mentioned},
};
use crate::{bot::Bot, cards, delivery, markdown};

const MAX_QUOTE_BYTES: usize = 60_000;

struct Turn<'a> {
    bot: &'a Arc<Bot>,
    /// The message's key and value in the inbox.
    key: &'a str,
    stored: &'a str,
    incoming: &'a IncomingMessage,
    user: User,
    language: Language,
}

/// An error means that the message must be tried again later.
pub async fn take(
    bot: &Arc<Bot>,
    key: &str,
    stored: &str,
    incoming: &IncomingMessage,
) -> Result<()> {
    let own_id = if incoming.mentions.is_empty() {
        ""
    } else {
        bot.api.own_id().await?
    };
    let content = Content::read(
        &incoming.kind,
        &incoming.content,
        &incoming.mentions,
        own_id,
    );
    let is_addressed = !incoming.chat.is_group
        || incoming
            .mentions
            .iter()
            .any(|mention| mentioned(mention) == own_id);
    if !bot.admits(&incoming.sender, incoming.is_outsider).await? {
        if is_addressed {
            let id = &incoming.sender;
            let refusal = format!(
                "You have no access to this bot. Ask its operator to allow {id}.\n你没有使用权限，请联系管理员添加 {id}。"
            );
            let _ = bot
                .api
                .send_text(&incoming.address(), &incoming.id, &refusal)
                .await;
        }
        return Ok(());
    }
    let user = bot
        .welcome(&incoming.chat, &incoming.sender, &content.text)
        .await?;
    let turn = Turn {
        bot,
        key,
        stored,
        incoming,
        language: user.settings().await?.language,
        user,
    };
    if !is_addressed {
        return turn.overhear(&content.text).await;
    }
    let outcome = match slash::parse(&content.text).filter(|_| content.files.is_empty()) {
        Some(invocation) => turn.command(&invocation).await,
        None => turn.pass_on(content).await,
    };
    match outcome {
        Ok(()) | Err(Error::Unavailable(_)) => outcome,
        Err(error) => {
            let cause = error.text().translate(turn.language);
            let _ = bot
                .api
                .send_text(&incoming.address(), &incoming.id, &cause)
                .await;
            Ok(())
        }
    }
}

impl Turn<'_> {
    fn conversation(&self) -> &str {
        self.incoming
            .thread
            .as_ref()
            .unwrap_or(&self.incoming.chat.id)
    }

    fn asker(&self) -> delivery::Asker {
        delivery::Asker {
            person: self.incoming.sender.clone(),
            address: self.incoming.address(),
        }
    }

    async fn restarts(&self) -> Result<u64> {
        Ok(self
            .bot
            .restarts
            .get(self.conversation())
            .await?
            .unwrap_or(0))
    }

    async fn session(&self) -> Result<Session> {
        let name = format!("{SESSION_PREFIX}{}", self.conversation());
        match self.restarts().await? {
            0 => self.user.session(&name),
            restarts => self.user.session(&format!("{name}.{}", restarts + 1)),
        }
    }

    async fn overhear(&self, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let speaker = self
            .bot
            .name_of(&self.incoming.chat, &self.incoming.sender)
            .await?;
        self.user
            .overhear(self.session().await?.name(), &speaker, text)
            .await
    }

    /// Gives the message to the lead.
    async fn pass_on(&self, Content { mut text, files }: Content) -> Result<()> {
        let Self { bot, incoming, .. } = self;
        let session = self.session().await?;
        let mut attachments = Vec::new();
        // Every message of a thread has its first for a parent, which the lead needs to see only once.
        if let Some(parent) = &incoming.parent
            && (incoming.thread.is_none() || !session.exists().await?)
        {
            text = self.quote(parent, &mut attachments).await? + &text;
        }
        if incoming.kind == "merge_forward" {
            text += &self.quote(&incoming.id, &mut attachments).await?;
        }
        self.fetch(&incoming.id, &files, &mut attachments).await?;
        if text.is_empty() && attachments.is_empty() {
            return Err(Error::Invalid(
                self.language
                    .say(
                        "There is nothing here that I can read. Send text, an image or a file, or see /help.",
                        "这条消息没有我能读取的内容。请发送文字、图片或文件，或查看 /help。",
                    )
                    .into(),
            ));
        }
        let speaker = match incoming.chat.is_group {
            true => Some(bot.name_of(&incoming.chat, &incoming.sender).await?),
            false => None,
        };
        let asker = self.asker();
        let reply_to = Some(serde_json::json!(asker).to_string());
        let message = Message {
            text,
            attachments,
            speaker,
            reply_to,
            idempotency_key: Some(incoming.id.clone()),
        };
        delivery::send(bot, &session, &incoming.chat, asker, message).await
    }

    async fn quote(&self, id: &str, attachments: &mut Vec<String>) -> Result<String> {
        let items = self.bot.api.message(id).await.unwrap_or_default();
        // The bot can read all its chats, and nothing of another may come into this one unless a person forwards it.
        let is_here = items
            .iter()
            .any(|item| item["message_id"] == id && item["chat_id"] == *self.incoming.chat.id);
        let Content { text, files } = if is_here {
            Content::read_back(&items)
        } else {
            Content::default()
        };
        let is_fetched = match self.fetch(id, &files, attachments).await {
            Err(error @ Error::Unavailable(_)) => return Err(error),
            fetched => fetched.is_ok() && !files.is_empty(),
        };
        let text = match text.as_str() {
            "" if is_fetched => "[the attached file]",
            "" => "[a quoted message that cannot be read]",
            text => text,
        };
        let lines: String = text::shorten(text, MAX_QUOTE_BYTES, None)
            .lines()
            .map(|line| format!("> {line}\n"))
            .collect();
        Ok(lines + "\n")
    }

    /// Puts a message's files into the workspace, in a folder of their own.
    async fn fetch(
        &self,
        message: &str,
        files: &[Attachment],
        paths: &mut Vec<String>,
    ) -> Result<()> {
        for (Attachment { key, name }, number) in files.iter().zip(1..) {
            let bytes = self
                .bot
                .api
                .download(message, key, if name.is_some() { "file" } else { "image" })
                .await?;
            let name = match name {
                Some(name) if files.len() == 1 => name.clone(),
                Some(name) => format!("{number}-{name}"),
                None => format!("image-{number}.{}", image_extension(&bytes)),
            };
            let folder = &depute::sha256(message)[..12];
            let stored = self
                .user
                .put_file(&format!("uploads/{folder}/{name}"), bytes)
                .await;
            if let Err(Error::Unavailable(_)) = stored {
                self.tell_of_delay().await;
            }
            paths.push(stored?);
        }
        Ok(())
    }

    /// Feishu drops the repeats of this that later attempts send.
    async fn tell_of_delay(&self) {
        let news = self.language.say(
            "The file cannot be stored just now; the disk may be full. This message and those after it wait, and are \
             tried again.",
            "文件暂时无法保存，磁盘可能已满。这条消息和之后的消息会等待并自动重试。",
        );
        let _ = self
            .bot
            .api
            .send_text(
                &self.incoming.address(),
                &format!("{} delay", self.incoming.id),
                news,
            )
            .await;
    }

    async fn command(&self, invocation: &Invocation) -> Result<()> {
        let Self { bot, incoming, .. } = self;
        if invocation.kind == Some(Kind::Settings) {
            match (
                bot.may_configure(&incoming.chat, &incoming.sender).await?,
                invocation.arguments.is_empty(),
            ) {
                (true, true) if self.send_settings_card().await? => return Ok(()),
                (true, _) | (false, true) => {}
                (false, false) => {
                    return Err(Error::Refused(depute::text!("feishu-owner-only")));
                }
            }
        }
        let (answer, seen) = match &incoming.answer {
            Some(answer) => (answer.clone(), None),
            None => {
                let begun = self.answered(self.language.say(
                    "This command was interrupted, and may not have been carried out. Check, and repeat it if need be.",
                    "这条命令被中断，可能没有执行。请确认后再决定是否重发。",
                ));
                self.replace_letter(self.stored, &begun).await?;
                let (answer, seen) =
                    self.execute(invocation)
                        .await
                        .or_else(|error| match error {
                            Error::Unavailable(_) => Err(error),
                            refusal => Ok((
                                slash::escaped(&refusal.text().translate(self.language)),
                                None,
                            )),
                        })?;
                self.replace_letter(&begun, &self.answered(&answer)).await?;
                (answer, seen)
            }
        };
        let is_whole = bot
            .api
            .send_parts(
                &incoming.address(),
                &incoming.id,
                &markdown::split(&answer),
                self.language,
            )
            .await;
        if let Some(seen) = seen.filter(|_| is_whole) {
            seen.record().await?;
        }
        Ok(())
    }

    /// Returns whether Feishu took it.
    async fn send_settings_card(&self) -> Result<bool> {
        let Self {
            bot,
            incoming,
            user,
            ..
        } = self;
        let holder = cards::Holder {
            person: incoming.sender.clone(),
            chat: incoming.chat.clone(),
            session: None,
        };
        let (id, occasion) = (
            holder.register(bot, &incoming.id).await?,
            format!("{} settings", incoming.id),
        );
        let card = cards::settings(bot, user, &holder, &id, cards::Tab::General).await?;
        Ok(bot
            .api
            .send(&incoming.address(), &occasion, "interactive", &card)
            .await
            .is_ok())
    }

    /// The message as it is stored with this answer.
    fn answered(&self, answer: &str) -> String {
        serde_json::json!(IncomingMessage {
            answer: Some(answer.into()),
            ..self.incoming.clone()
        })
        .to_string()
    }

    /// Fails if another node has been at the message, which can happen after this one seemed dead.
    async fn replace_letter(&self, old: &str, new: &str) -> Result<()> {
        let is_replaced = self
            .bot
            .inbox
            .ledger
            .swap(self.key, Some(old), Some(new))
            .await?;
        is_replaced
            .then_some(())
            .ok_or_else(|| Error::Unavailable("Another node has taken over the chat.".into()))
    }

    async fn execute(&self, invocation: &Invocation) -> Result<(String, Option<Seen>)> {
        let session = self.session().await?;
        let outcome = slash::execute(&session, &self.incoming.sender, invocation).await;
        // A send-back starts work, and so can an accept, even one that is refused.
        delivery::follow(self.bot, &session);
        Ok(match outcome? {
            Outcome::Markdown(answer) => (answer, None),
            Outcome::Diff(diff, seen) => (diff, Some(seen)),
            Outcome::Later(news, receipt) => {
                delivery::Awaited::new(&session, &self.incoming.chat, self.asker(), receipt)
                    .register(self.bot)
                    .await?;
                (news, None)
            }
            Outcome::New => {
                self.bot
                    .restarts
                    .put(self.conversation(), &(self.restarts().await? + 1))
                    .await?;
                (
                    self.language
                        .say("This is a new session.", "已开始新会话。")
                        .into(),
                    None,
                )
            }
        })
    }
}

fn image_extension(bytes: &[u8]) -> &'static str {
    let kinds: [(&[u8], _); 4] = [
        (b"\x89PNG", "png"),
        (b"GIF8", "gif"),
        (b"RIFF", "webp"),
        (b"\xff\xd8", "jpg"),
    ];
    kinds
        .iter()
        .find(|(magic, _)| bytes.starts_with(magic))
        .map_or("bin", |(_, extension)| extension)
}
