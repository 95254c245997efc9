//! Following one session's journal, and sending what its people should see.

use std::time::Duration;

use depute::{
    Detail, Error, Result, Session,
    core::{settings::Language, text},
    slash::Section,
    view::{Item, ItemKind, Notice, View, ViewChange, ViewUpdate},
};
use serde_json::json;
use tokio::{
    io::AsyncReadExt,
    time::{Instant, sleep_until},
};

use super::{Asker, Route};
use crate::{
    bot::Bot,
    markdown,
    platform::{Address, Api},
};

/// A reply that is done sooner than this goes out whole, in one call.
const STREAM_DELAY: Duration = Duration::from_millis(600);
const PROGRESS_DELAY: Duration = Duration::from_millis(700);
const PROGRESS_GAP: Duration = Duration::from_secs(3);
const MAX_CAUSE_BYTES: usize = 10_000;

pub struct Courier<'a> {
    pub(super) bot: &'a Bot,
    pub(super) session: Session,
    pub(super) route: Route,
    key: &'a str,
    /// The route as the ledger has it.
    stored: String,
    /// Set when the draft cannot stream, so that it waits until it is whole.
    pub(super) is_draft_held: bool,
    /// What the progress card was last made from.
    pub(super) shown: String,
    stream_due: Option<Instant>,
    progress_due: Option<Instant>,
}

impl<'a> Courier<'a> {
    pub(super) fn new(
        bot: &'a Bot,
        key: &'a str,
        session: Session,
        route: Route,
        stored: String,
    ) -> Self {
        Self {
            progress_due: route
                .progress
                .is_begun
                .then(|| Instant::now() + PROGRESS_DELAY),
            stream_due: None,
            is_draft_held: false,
            shown: String::new(),
            bot,
            key,
            session,
            route,
            stored,
        }
    }

    /// Returns after the session's next rest.
    pub async fn run(mut self) -> Result<()> {
        // The progress card shows all the sub-agents since the session woke, so the view must start there.
        let start = self
            .route
            .progress
            .since
            .map_or(u64::MAX, |(seq, _)| seq - 1);
        let sent_up_to = self.route.cursor;
        let mut feed = self
            .session
            .follow(start.min(sent_up_to), Detail::Everything)
            .await?;
        while feed.view().position < sent_up_to {
            feed.recv().await?;
        }
        loop {
            tokio::select! {
                biased;
                () = when(self.stream_due) => {
                    self.stream_due = None;
                    self.stream_draft(&feed.view().draft).await?;
                }
                () = when(self.progress_due) => {
                    let is_shown = self.show_progress(feed.view(), None).await?;
                    self.progress_due = (!is_shown).then(|| Instant::now() + PROGRESS_GAP);
                }
                update = feed.recv() => {
                    let update = update?;
                    if let Some(seq) = update.seq() {
                        self.route.progress.since.get_or_insert((seq, update.view.at));
                    }
                    self.take(feed.view(), &update.view).await?;
                    if update.view.said().any(|item| matches!(item, ItemKind::Rested { .. })) {
                        return Ok(());
                    }
                }
            }
        }
    }

    async fn take(&mut self, view: &View, update: &ViewUpdate) -> Result<()> {
        let mut is_sent = false;
        for change in &update.changes {
            match change {
                ViewChange::Text { .. } => {
                    self.stream_due.get_or_insert(Instant::now() + STREAM_DELAY);
                }
                ViewChange::Item { agent, item } if agent.is_lead() => {
                    is_sent |= self.send_item(view, item).await?;
                }
                ViewChange::Agent { agent } if agent.id.is_lead() => {}
                ViewChange::Agent { .. } | ViewChange::Goal { .. } => {
                    let wait = match self.route.progress.is_begun {
                        true => PROGRESS_GAP,
                        false => PROGRESS_DELAY,
                    };
                    self.progress_due.get_or_insert(Instant::now() + wait);
                }
                _ => {}
            }
        }
        if !is_sent {
            return Ok(());
        }
        // The cursor moves first: once the stream is closed, sending this reply again would show it twice.
        let stream = self.route.stream.take();
        self.route.cursor = update.position;
        self.stream_due = None;
        self.is_draft_held = false;
        self.save().await?;
        if let Some(stream) = stream {
            let reply = update.said().find_map(|item| match item {
                ItemKind::Reply { text, .. } => Some(&**text),
                _ => None,
            });
            stream.close(&self.bot.api, reply.unwrap_or_default()).await;
        }
        Ok(())
    }

    /// Sends what an item of the conversation means for the chat. Returns whether the cursor must pass it, so that a
    /// restart does not send it again.
    async fn send_item(&mut self, view: &View, item: &Item) -> Result<bool> {
        let occasion = self.occasion(item.seq);
        match &item.kind {
            ItemKind::Message {
                reply_to: Some(reply_to),
                ..
            } => {
                let asker = serde_json::from_str::<Asker>(reply_to).ok();
                if let Some(asker) = asker.filter(|asker| asker.address.chat == self.route.chat.id)
                {
                    self.route.asker = asker;
                }
                Ok(false)
            }
            ItemKind::Reply { text, .. } => {
                let has_draft = self.stream_due.is_some() || self.is_draft_held;
                if text.is_empty() && !has_draft && self.route.stream.is_none() {
                    return Ok(false);
                }
                let parts = markdown::split(text);
                let streamed = usize::from(self.finish_stream(parts.first()).await);
                let language = self.language().await?;
                let api = &self.bot.api;
                api.send_parts(self.address(), &occasion, &parts[streamed..], language)
                    .await;
                Ok(true)
            }
            ItemKind::File { path, download } => {
                self.send_file(path, download, &occasion).await?;
                Ok(true)
            }
            ItemKind::LeftOut {
                by,
                paths,
                is_in_answer: false,
            } => {
                let section = Section::just_left_out(by, paths, self.language().await?);
                let news = section.to_string();
                self.tell(&occasion, &text::shorten(&news, MAX_CAUSE_BYTES, None))
                    .await;
                Ok(false)
            }
            ItemKind::Notice { notice } => {
                let language = self.language().await?;
                let cause = notice.text().translate(language);
                let cause = text::head(&cause, MAX_CAUSE_BYTES);
                let is_failure = matches!(notice, Notice::Failed { .. });
                let news = match is_failure {
                    true => depute::tr!(language, "feishu-work-failed", cause),
                    false => cause.to_owned(),
                };
                self.tell(&format!("{occasion} notice"), &news).await;
                Ok(is_failure)
            }
            ItemKind::Rested { ending, .. } => {
                self.show_progress(view, Some(ending)).await?;
                self.route.progress = Default::default();
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    async fn send_file(&self, path: &str, copy: &str, occasion: &str) -> Result<()> {
        let language = self.language().await?;
        let send = async {
            let (file, path) = self.session.user().open_file(copy).await?;
            let mut file = tokio::fs::File::from_std(file).take(Api::MAX_UPLOAD_BYTES + 1);
            let mut content = Vec::new();
            let size = file
                .read_to_end(&mut content)
                .await
                .map_err(|error| Error::Failed(error.to_string().into()))?;
            if !(1..=Api::MAX_UPLOAD_BYTES).contains(&(size as u64)) {
                let rule = language.say(
                    "Feishu takes files of 1 byte to 30 MB.",
                    "飞书只接受 1 字节到 30 MB 的文件。",
                );
                return Err(Error::TooLarge(rule.into()));
            }
            let key = self
                .bot
                .api
                .upload(path.rsplit('/').next().unwrap_or(&path), &content)
                .await?;
            Ok(self
                .bot
                .api
                .send(
                    self.address(),
                    occasion,
                    "file",
                    &json!({ "file_key": key }),
                )
                .await?)
        };
        if let Err(error) = send.await {
            let failed = language.say("A file cannot be sent: ", "文件无法发送：");
            let cause = error.text();
            self.tell(
                occasion,
                &format!("{failed}{path}. {}", cause.translate(language)),
            )
            .await;
        }
        Ok(())
    }

    /// If Feishu refuses this too, only the log can say so.
    async fn tell(&self, occasion: &str, text: &str) {
        let _ = self.bot.api.send_text(self.address(), occasion, text).await;
    }

    /// Fails if another node has moved the route on, which can happen after this one seemed dead.
    pub(super) async fn save(&mut self) -> Result<()> {
        let route = json!(self.route).to_string();
        if !self
            .bot
            .routes
            .swap(self.key, Some(&self.stored), Some(&route))
            .await?
        {
            return Err(Error::Refused(
                "Another node has taken over the session's replies.".into(),
            ));
        }
        self.stored = route;
        Ok(())
    }

    /// Names an entry among those of all sessions.
    pub(super) fn occasion(&self, seq: u64) -> String {
        format!("{} {} {seq}", self.key, self.route.created_at)
    }

    pub(super) fn address(&self) -> &Address {
        &self.route.asker.address
    }

    pub(super) async fn language(&self) -> Result<Language> {
        Ok(self.session.user().settings().await?.language)
    }
}

async fn when(due: Option<Instant>) {
    match due {
        Some(due) => sleep_until(due).await,
        None => std::future::pending().await,
    }
}
