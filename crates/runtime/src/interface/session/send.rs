//! Taking in a message: its attachments, and the session that it may create.

use std::path::Path;

use depute_core::{
    command::Command,
    event::UserMessage,
    message::{Content, Image},
    text,
};
use depute_store::SessionRow;
use depute_text::text;

use super::{MAX_MESSAGE_BYTES, Message, Receipt, Session};
use crate::{
    CustomCommand, Error, Result,
    context::commands::Commands,
    services::secrets,
    support::{clock, images, threads::blocking},
};

const MAX_BACKLOG: u64 = 100;
const MAX_SESSIONS_AT_WORK: usize = 500;

impl Session {
    /// Stores a message for the lead, creating the session if need be. One of its [commands](Self::commands) is expanded.
    pub async fn send(&self, message: impl Into<Message>) -> Result<Receipt> {
        let message = message.into();
        message.check()?;
        let Message {
            text,
            attachments,
            speaker,
            reply_to,
            idempotency_key,
        } = message;
        let existing = self.find().await?;
        self.check_room(existing.as_ref())?;
        let digest = secrets::sha256(&serde_json::json!([text, attachments]).to_string());
        let folder = existing
            .as_ref()
            .map_or(self.user.workspace.as_path(), |row| row.folder.as_ref());
        let Attached {
            paths: attachments,
            images,
            unseen,
        } = self.attach(folder, attachments).await?;
        let expansion = self
            .user
            .expand_command(folder, &text, MAX_MESSAGE_BYTES)
            .await?;
        let row = match existing {
            Some(row) => row,
            None => self.create(&text).await?,
        };
        let content = Content {
            text: text.into(),
            images,
        };
        let message = UserMessage {
            content,
            local_time: clock::local_time(clock::now()),
            attachments,
            unseen,
            speaker,
            reply_to,
            expansion,
        };
        self.enqueue(
            row,
            idempotency_key.map(|key| format!("key:{key}")),
            &Command::Message(message),
            &digest,
        )
        .await
    }

    /// The slash commands that the files of its workspace and its user define.
    pub async fn commands(&self) -> Result<Vec<CustomCommand>> {
        Ok(self.load_commands().await?.all().cloned().collect())
    }

    pub(crate) async fn load_commands(&self) -> Result<Commands> {
        match self.find().await? {
            Some(row) => self.user.commands_in(row.folder.as_ref()).await,
            None => self.user.commands_in(&self.user.workspace).await,
        }
    }

    fn check_room(&self, existing: Option<&SessionRow>) -> Result<()> {
        if existing.is_some_and(|row| row.backlog >= MAX_BACKLOG) {
            return Err(Error::Busy(text!("session-backlog", count = MAX_BACKLOG)));
        }
        let starts_work = existing.is_none_or(|row| !row.working);
        if starts_work
            && self.user.runtime.engine.owners.sessions_of(&self.user.name) >= MAX_SESSIONS_AT_WORK
        {
            return Err(Error::Busy(text!(
                "session-too-many-at-work",
                count = MAX_SESSIONS_AT_WORK
            )));
        }
        Ok(())
    }

    async fn create(&self, first_message: &str) -> Result<SessionRow> {
        let folder = self
            .user
            .workspace
            .to_str()
            .ok_or_else(|| Error::Invalid(text!("session-folder-not-utf8")))?;
        let title = text::headline(first_message, 80).replace(char::is_control, " ");
        self.user
            .runtime
            .store()
            .create_session(&self.user.name, &self.name, folder, &title, clock::now())
            .await?;
        self.row().await
    }

    /// Checks that each attachment is a file of the workspace, and loads those that are images.
    async fn attach(&self, folder: &Path, paths: Vec<String>) -> Result<Attached> {
        let view = self
            .user
            .runtime
            .workspaces()
            .open(folder)?
            .workspace
            .view();
        let mut attached = Attached::default();
        if paths.is_empty() {
            return Ok(attached);
        }
        blocking(move || {
            for path in paths {
                let (_, path) = view.open(&path)?;
                // A document is converted when an agent reads it, so that the sender does not wait for that.
                let image = match view.may_be_document(&path)? {
                    true => None,
                    false => view.read(&path, None, Some(1))?.image,
                };
                match image.map(|bytes| images::fit(&bytes)) {
                    Some(Ok(fitted)) => attached.images.push(fitted.image),
                    Some(Err(why)) => attached.unseen.push(format!("{path:?}: {why}")),
                    None => {}
                }
                attached.paths.push(path);
            }
            Ok(attached)
        })
        .await
    }
}

#[derive(Default)]
struct Attached {
    paths: Vec<String>,
    images: Vec<Image>,
    /// Why the model is not shown some images.
    unseen: Vec<String>,
}
