//! Fetching what comes with a message: its files, and the messages that it quotes or forwards.

use depute::{
    Error, Result, User,
    core::{settings::Language, text::shorten},
    tr,
};

use super::{
    content::{Attachment, Content},
    message::IncomingMessage,
};
use crate::platform::Api;

const MAX_QUOTE_BYTES: usize = 60_000;

pub struct Fetcher<'a> {
    pub api: &'a Api,
    pub user: &'a User,
    pub language: Language,
    pub message: &'a IncomingMessage,
    /// Where in the workspace the files that have been fetched are.
    pub paths: Vec<String>,
}

impl Fetcher<'_> {
    /// Fetches the message with this id and its files, and returns it as a Markdown quotation.
    pub async fn quote(&mut self, id: &str) -> Result<String> {
        let items = self.api.message(id).await.unwrap_or_default();
        // The bot can read all its chats, and nothing of another may come into this one unless a person forwards it.
        let is_in_this_chat = items
            .iter()
            .any(|item| item["message_id"] == id && item["chat_id"] == *self.message.chat.id);
        let Content { text, files } = match is_in_this_chat {
            true => Content::read_back(&items),
            false => Content::default(),
        };
        let is_fetched = match self.files(id, &files).await {
            Err(error @ Error::Unavailable(_)) => return Err(error),
            fetched => fetched.is_ok() && !files.is_empty(),
        };
        let text = match text.as_str() {
            "" if is_fetched => "[the attached file]",
            "" => "[a quoted message that cannot be read]",
            text => text,
        };
        let lines: String = shorten(text, MAX_QUOTE_BYTES, None)
            .lines()
            .map(|line| format!("> {line}\n"))
            .collect();
        Ok(lines + "\n")
    }

    /// Puts the files of the message with this id into the workspace, in a folder of their own.
    pub async fn files(&mut self, id: &str, files: &[Attachment]) -> Result<()> {
        for (Attachment { key, name }, number) in files.iter().zip(1..) {
            let kind = if name.is_some() { "file" } else { "image" };
            let bytes = self.api.download(id, key, kind).await?;
            let name = match name {
                Some(name) if files.len() == 1 => name.clone(),
                Some(name) => format!("{number}-{name}"),
                None => format!("image-{number}.{}", image_extension(&bytes)),
            };
            let path = format!("uploads/{}/{name}", &depute::sha256(id)[..12]);
            let stored = self.user.put_file(&path, bytes).await;
            if let Err(Error::Unavailable(_)) = stored {
                self.report_delay().await;
            }
            self.paths.push(stored?);
        }
        Ok(())
    }

    /// Each later attempt sends this too, and Feishu drops those repeats.
    async fn report_delay(&self) {
        let notice = tr!(self.language, "feishu-file-delayed");
        let dedup_key = format!("{} delay", self.message.id);
        let _ = self
            .api
            .send_text(&self.message.address(), &dedup_key, &notice)
            .await;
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
