//! Following one session, and sending what its chat should see.

use depute::{
    Detail, Error, Result, Session,
    core::{
        settings::Language,
        text::{head, shorten},
    },
    slash::Section,
    text, told_to_member, tr,
    view::{Item, ItemKind, Notice, View, ViewChange, ViewUpdate},
};
use serde_json::json;
use tokio::{
    io::AsyncReadExt,
    time::{Instant, sleep_until},
};

use super::{
    progress::ProgressUpdater,
    route::{Asker, OpenRoute, Progress},
    stream::Streamer,
};
use crate::{
    cards::{self, CardOwners},
    platform::{Api, markdown},
};

const MAX_NOTICE_BYTES: usize = 10_000;

pub struct Sender<'a> {
    api: &'a Api,
    session: Session,
    route: OpenRoute,
    streamer: Streamer<'a>,
    progress: ProgressUpdater<'a>,
}

impl<'a> Sender<'a> {
    pub fn new(
        api: &'a Api,
        card_owners: &'a CardOwners,
        session: Session,
        route: OpenRoute,
    ) -> Self {
        Self {
            streamer: Streamer::new(api),
            progress: ProgressUpdater::new(api, card_owners, &route),
            api,
            session,
            route,
        }
    }

    /// Returns after the session's next rest.
    pub async fn run(mut self) -> Result<()> {
        // The progress card shows all the sub-agents since the session woke, so the view must start there.
        let cursor = self.route.state.cursor;
        let woke = self.route.state.progress.since;
        let start = woke.map_or(cursor, |(seq, _)| cursor.min(seq - 1));
        let mut feed = self.session.follow(start, Detail::Everything).await?;
        while feed.view().position < cursor {
            feed.recv().await?;
        }
        loop {
            tokio::select! {
                biased;
                () = sleep_until_due(self.streamer.due) => {
                    self.streamer.show_draft(&mut self.route, &feed.view().draft).await?;
                }
                () = sleep_until_due(self.progress.due) => {
                    self.progress.update(&self.session, &mut self.route, feed.view(), None).await?;
                }
                update = feed.recv() => {
                    let update = update?;
                    if let Some(seq) = update.seq() {
                        self.route.state.progress.since.get_or_insert((seq, update.view.at));
                    }
                    self.handle(feed.view(), &update.view).await?;
                    if update.view.said().any(|item| matches!(item, ItemKind::Rested { .. })) {
                        return Ok(());
                    }
                }
            }
        }
    }

    async fn handle(&mut self, view: &View, update: &ViewUpdate) -> Result<()> {
        let mut moves_cursor = false;
        for change in &update.changes {
            match change {
                ViewChange::Text { .. } => self.streamer.schedule(),
                ViewChange::Item { agent, item } if agent.is_lead() => {
                    moves_cursor |= self.send_item(view, item).await?;
                }
                ViewChange::Agent { agent } if agent.id.is_lead() => {}
                ViewChange::Agent { .. } | ViewChange::Goal { .. } => {
                    self.progress.schedule(&self.route)
                }
                _ => {}
            }
        }
        if moves_cursor {
            // The cursor moves first: once the stream is closed, sending this reply again would show it twice.
            let stream = self.route.state.stream.take();
            self.route.state.cursor = update.position;
            self.route.save().await?;
            let reply = update.said().find_map(|item| match item {
                ItemKind::Reply { text, .. } => Some(&**text),
                _ => None,
            });
            self.streamer.close(stream, reply.unwrap_or_default()).await;
        }
        Ok(())
    }

    /// Sends what an item of the conversation means for the chat. Returns whether the cursor must pass it, so that a
    /// restart does not send it again.
    async fn send_item(&mut self, view: &View, item: &Item) -> Result<bool> {
        let dedup_key = self.route.dedup_key(item.seq);
        match &item.kind {
            ItemKind::Message {
                reply_to: Some(reply_to),
                ..
            } => {
                let route = &mut self.route.state;
                if let Ok(asker) = serde_json::from_str::<Asker>(reply_to)
                    && asker.address.chat == route.chat.id
                {
                    route.asker = asker;
                }
                Ok(false)
            }
            ItemKind::Reply { text, .. }
                if !text.is_empty() || self.streamer.has_draft(&self.route) =>
            {
                self.send_reply(text, &dedup_key).await?;
                Ok(true)
            }
            ItemKind::File { path, download } => {
                if let Err(error) = self.send_file(download, &dedup_key).await {
                    let language = self.language().await?;
                    let notice = tr!(
                        language,
                        "feishu-file-not-sent",
                        path,
                        cause = told_to_member(error.text())
                    );
                    self.send_text(&dedup_key, &notice).await;
                }
                Ok(true)
            }
            ItemKind::LeftOut {
                by,
                paths,
                is_in_answer: false,
            } => {
                let notice = Section::just_left_out(by, paths, self.language().await?).to_string();
                self.send_text(&dedup_key, &shorten(&notice, MAX_NOTICE_BYTES, None))
                    .await;
                Ok(false)
            }
            ItemKind::Notice { notice } => {
                self.send_notice(notice, &dedup_key).await?;
                Ok(matches!(notice, Notice::Failed { .. }))
            }
            ItemKind::Rested { ending, .. } => {
                self.progress
                    .update(&self.session, &mut self.route, view, Some(ending))
                    .await?;
                self.route.state.progress = Progress::default();
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    async fn send_reply(&mut self, text: &str, dedup_key: &str) -> Result<()> {
        let parts = markdown::split(text);
        let is_first_shown = self
            .streamer
            .show_whole(&mut self.route, parts.first())
            .await;
        let rest = &parts[usize::from(is_first_shown)..];
        let language = self.language().await?;
        cards::send_parts(self.api, self.route.address(), dedup_key, rest, language).await;
        Ok(())
    }

    async fn send_notice(&self, notice: &Notice, dedup_key: &str) -> Result<()> {
        let language = self.language().await?;
        let cause = notice.text().translate(language);
        let cause = head(&cause, MAX_NOTICE_BYTES);
        let text = match notice {
            Notice::Failed { .. } => tr!(language, "feishu-work-failed", cause),
            Notice::Outage { .. } | Notice::Withdrawn { .. } => cause.to_owned(),
        };
        self.send_text(&format!("{dedup_key} notice"), &text).await;
        Ok(())
    }

    async fn send_file(&self, path: &str, dedup_key: &str) -> Result<()> {
        let (file, path) = self.session.user().open_file(path).await?;
        let mut file = tokio::fs::File::from_std(file).take(Api::MAX_UPLOAD_BYTES + 1);
        let mut content = Vec::new();
        let read = file.read_to_end(&mut content).await;
        let size = read.map_err(|error| Error::Failed(error.to_string().into()))?;
        if !(1..=Api::MAX_UPLOAD_BYTES).contains(&(size as u64)) {
            return Err(Error::TooLarge(text!("feishu-file-size")));
        }
        let name = path.rsplit('/').next().unwrap_or(&path);
        let file = json!({ "file_key": self.api.upload(name, &content).await? });
        self.api
            .send(self.route.address(), dedup_key, "file", &file)
            .await?;
        Ok(())
    }

    /// A failure is only logged, since there is no other way left to tell the chat.
    async fn send_text(&self, dedup_key: &str, text: &str) {
        let _ = self
            .api
            .send_text(self.route.address(), dedup_key, text)
            .await;
    }

    async fn language(&self) -> Result<Language> {
        Ok(self.session.user().settings().await?.language)
    }
}

async fn sleep_until_due(due: Option<Instant>) {
    match due {
        Some(due) => sleep_until(due).await,
        None => std::future::pending().await,
    }
}
