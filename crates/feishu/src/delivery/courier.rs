//! Following one session's journal, and sending what its people should see.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use depute::{
    Detail, Error, Notice, Notices, Result, Session, Update,
    core::{
        event::{Entry, Event},
        id::AgentId,
        settings::Language,
        text,
    },
    slash::Merges,
};
use serde_json::json;
use tokio::{
    io::AsyncReadExt,
    time::{Instant, sleep_until},
};

use super::{Asker, Route, progress::doing};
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
    /// The reply that the lead is writing.
    pub(super) draft: String,
    /// Set when the draft cannot stream, so that it waits until it is whole.
    pub(super) is_draft_held: bool,
    /// What each sub-agent last did.
    pub(super) doings: HashMap<AgentId, String>,
    pub(super) merges: Merges,
    notices: Notices,
    /// The sub-agents whose finished work was checked again, which puts them on the progress card.
    pub(super) rechecked: HashSet<AgentId>,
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
            draft: String::new(),
            is_draft_held: false,
            doings: HashMap::new(),
            merges: Merges::default(),
            notices: Notices::default(),
            rechecked: HashSet::new(),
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
        let mut feed = self
            .session
            .follow(self.route.cursor, Detail::Everything)
            .await?;
        loop {
            tokio::select! {
                biased;
                () = when(self.stream_due) => {
                    self.stream_due = None;
                    self.stream_draft().await?;
                }
                () = when(self.progress_due) => {
                    let is_shown = self.show_progress(None).await?;
                    self.progress_due = (!is_shown).then(|| Instant::now() + PROGRESS_GAP);
                }
                update = feed.next() => match update? {
                    Update::Text { text, offset, .. } => {
                        self.draft.truncate(offset);
                        self.draft += &text;
                        self.stream_due.get_or_insert(Instant::now() + STREAM_DELAY);
                    }
                    Update::Entry(entry) => {
                        self.take(&entry).await?;
                        if matches!(entry.event, Event::Rested { .. }) {
                            return Ok(());
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    async fn take(&mut self, entry: &Entry) -> Result<()> {
        let Entry {
            seq,
            at,
            agent,
            event,
        } = entry;
        let occasion = self.occasion(*seq);
        if let Some(left_out) = self.merges.take(entry) {
            let news = left_out.section(self.language().await?).to_string();
            self.tell(&occasion, &text::shorten(&news, MAX_CAUSE_BYTES, None))
                .await;
        }
        self.route.progress.since.get_or_insert((*seq, *at));
        if !agent.is_lead()
            || matches!(
                event,
                Event::GoalSet { .. }
                    | Event::GoalClosed { .. }
                    | Event::GoalReopened { .. }
                    | Event::Recommended { .. }
            )
        {
            let wait = if self.route.progress.is_begun {
                PROGRESS_GAP
            } else {
                PROGRESS_DELAY
            };
            self.progress_due.get_or_insert(Instant::now() + wait);
        }
        if let Some(notice) = self.notices.take(entry) {
            let language = self.language().await?;
            let mut text = text::head(&notice.text(language), MAX_CAUSE_BYTES).to_owned();
            if matches!(notice, Notice::Failed { .. }) {
                let hint = language.say("/resume tries again.", "发送 /resume 可重试。");
                text = format!(
                    "{}{text}\n{hint}",
                    language.say("The work failed. ", "工作失败。")
                );
            }
            self.tell(&format!("{occasion} notice"), &text).await;
        }
        let mut summary = String::new();
        match event {
            Event::UserSaid { message, .. } => {
                let asker = message
                    .reply_to
                    .as_deref()
                    .and_then(|asker| serde_json::from_str::<Asker>(asker).ok());
                if let Some(asker) = asker.filter(|asker| asker.address.chat == self.route.chat.id)
                {
                    self.route.asker = asker;
                }
                return Ok(());
            }
            Event::RecheckStarted { .. } => {
                self.rechecked.insert(agent.clone());
                return Ok(());
            }
            Event::Replied { reply, .. } if !agent.is_lead() => {
                self.doings.insert(agent.clone(), doing(reply));
                return Ok(());
            }
            Event::Replied { reply, .. }
                if !(reply.text.is_empty()
                    && self.draft.is_empty()
                    && self.route.stream.is_none()) =>
            {
                let parts = markdown::split(&reply.text);
                let streamed = usize::from(self.finish_stream(parts.first()).await);
                self.bot
                    .api
                    .send_parts(
                        self.address(),
                        &occasion,
                        &parts[streamed..],
                        self.language().await?,
                    )
                    .await;
                summary.clone_from(&reply.text);
            }
            Event::FileSent { path, copy } => {
                self.send_file(path, copy.as_ref().unwrap_or(path), &occasion)
                    .await?
            }
            // The cursor passes a failure, so that a restart does not tell it again.
            _ if entry.failure().is_some() => {}
            Event::Rested { ending, .. } => {
                self.show_progress(Some(ending)).await?;
                self.route.progress = Default::default();
            }
            _ => return Ok(()),
        }
        // The cursor moves first: once the stream is closed, sending this reply again would show it twice.
        let stream = self.route.stream.take();
        self.route.cursor = *seq;
        self.stream_due = None;
        self.is_draft_held = false;
        self.draft.clear();
        self.save().await?;
        if let Some(stream) = stream {
            stream.close(&self.bot.api, &summary).await;
        }
        Ok(())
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
