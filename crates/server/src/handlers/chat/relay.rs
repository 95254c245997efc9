//! From a session's feed to the one answer that a chat client gets.

use depute::{
    Detail, Error, User,
    core::{event::Ending, message::Usage, settings::Language},
    slash::{Section, escaped},
    text,
    view::{Item, ItemKind, Layout, Notice, Speech, ViewChange},
};
use tokio::sync::{mpsc, oneshot};

use crate::{
    app::App,
    error::{Failure, Result},
    handlers::links,
    threads::{History, Turn, Unanswered},
};

const MAX_WAITING_PIECES: usize = 64;

/// A piece of an answer.
pub enum Piece {
    Text(String),
    /// The last piece, with the tokens of the whole tree.
    End(Result<Usage>),
}

/// Who an answer is for.
pub struct Client {
    /// Whether it takes a reply while that is being written.
    pub live: bool,
    /// Where its links lead.
    pub base_url: String,
}

/// Sends a history's new message, and returns its session's name and the answer as it comes. Dropping the receiver is
/// the client's Stop button, and cancels the work.
pub async fn start(
    app: App,
    user: User,
    history: History,
    client: Client,
) -> Result<(String, mpsc::Receiver<Piece>)> {
    let (begun, session) = oneshot::channel();
    let (pieces, receiver) = mpsc::channel(MAX_WAITING_PIECES);
    tokio::spawn(async move {
        match app.threads.begin(&user, history).await {
            Ok(turn) => {
                let _ = begun.send(Ok(turn.session.name().to_owned()));
                relay(&app, &turn, &pieces, &client).await;
            }
            Err(failure) => drop(begun.send(Err(failure))),
        }
    });
    Ok((session.await.map_err(|_| Failure::internal())??, receiver))
}

async fn relay(app: &App, turn: &Turn, pieces: &mpsc::Sender<Piece>, client: &Client) {
    let mut answer = Answer::new(app, turn, client);
    let outcome = tokio::select! {
        outcome = answer.follow(pieces) => Some(outcome),
        () = pieces.closed() => None,
    };
    let done = matches!(outcome, Some(Ok(_)));
    // Work that a shutdown interrupts goes on at the next start, where the same request finds it.
    if done || !app.stopping.is_cancelled() {
        if outcome.is_none() {
            // The client's next message can come before the work has stopped. It is queued behind this.
            let _ = turn.session.cancel().await;
        }
        let received = done || (client.live && !answer.sent.is_empty());
        let unanswered = (!done).then_some(if answer.is_refused {
            Unanswered::Refused
        } else {
            Unanswered::Stopped
        });
        if let Err(failure) = app
            .threads
            .end(turn, received.then_some(&answer.sent), unanswered)
            .await
        {
            tracing::warn!(?failure, "a chat's next message will start a new session");
        }
    }
    if let Some(outcome) = outcome {
        let _ = pieces.send(Piece::End(outcome)).await;
    }
}

/// The lead's replies to one message, as paragraphs of one text from which nothing can be taken back.
struct Answer<'a> {
    app: &'a App,
    turn: &'a Turn,
    client: &'a Client,
    speech: Speech,
    sent: String,
    /// These paragraphs come last, where they cannot break into a reply.
    left_out: Vec<String>,
    notices: Vec<String>,
    has_replied: bool,
    /// Whether the provider refused the question itself.
    is_refused: bool,
}

impl<'a> Answer<'a> {
    fn new(app: &'a App, turn: &'a Turn, client: &'a Client) -> Self {
        Self {
            app,
            turn,
            client,
            speech: Speech::new(Layout::Paragraphs),
            sent: String::new(),
            left_out: Vec::new(),
            notices: Vec::new(),
            has_replied: false,
            is_refused: false,
        }
    }

    /// Sends the answer as it comes, and returns what the whole tree spent on it.
    async fn follow(&mut self, pieces: &mpsc::Sender<Piece>) -> Result<Usage> {
        let receipt = self.turn.receipt();
        let session = &self.turn.session;
        let mut feed = session.follow(receipt.position, Detail::Everything).await?;
        // What comes before the message belongs to an earlier one.
        let is_the_message = |item: &ItemKind| matches!(item, ItemKind::Message { command, .. } if *command == receipt.command);
        while !feed.recv().await?.view.said().any(is_the_message) {}
        let spent_before = feed.view().status.spending;
        let ending = loop {
            let mut ending = None;
            for change in &feed.recv().await?.view.changes {
                ending = self.take(change).await?.or(ending);
            }
            let words = self.speech.say();
            if !words.is_empty() {
                self.sent += &words;
                let _ = pieces.send(Piece::Text(words)).await;
            }
            if let Some(ending) = ending {
                break ending;
            }
        };
        match ending {
            Ending::Done => Ok(feed.view().status.spending.since(&spent_before).usage),
            Ending::Cancelled => Err(Error::Failed(text!("session-cancelled")).into()),
            Ending::Failed { error } => Err(Error::Failed(error).into()),
        }
    }

    /// Returns how the work ended, once it is at rest.
    async fn take(&mut self, change: &ViewChange) -> Result<Option<Ending>> {
        if self.client.live || !matches!(change, ViewChange::Text { .. }) {
            self.speech.take(change);
        }
        match change {
            ViewChange::Item { agent, item } if agent.is_lead() => self.take_item(item).await,
            _ => Ok(None),
        }
    }

    async fn take_item(&mut self, item: &Item) -> Result<Option<Ending>> {
        match &item.kind {
            ItemKind::Reply { .. } => {
                self.has_replied = true;
                self.is_refused = false;
            }
            ItemKind::File { path, .. } => {
                let name = path.rsplit('/').next().unwrap_or_default();
                let name = escaped(&name.replace(char::is_control, " "));
                let link = links::path(self.app, &self.turn.session, item.seq).await?;
                let link = format!("[{name}]({}{link})", self.client.base_url);
                self.speech.interject(&link);
            }
            ItemKind::LeftOut {
                by,
                paths,
                is_in_answer: false,
            } => {
                let section = Section::just_left_out(by, paths, self.language().await?);
                self.left_out.push(section.to_markdown());
            }
            ItemKind::Notice { notice } => self.take_notice(notice).await?,
            ItemKind::Rested { ending, .. } => {
                // A failure that still stands is the answer's error.
                let notices = self.notices.iter().filter(|_| *ending == Ending::Done);
                for paragraph in self.left_out.iter().chain(notices) {
                    self.speech.interject(paragraph);
                }
                return Ok(Some(ending.clone()));
            }
            _ => {}
        }
        Ok(None)
    }

    async fn take_notice(&mut self, notice: &Notice) -> Result<()> {
        // Only a run that has had no reply yet can have been refused for its question.
        self.is_refused |= !self.has_replied
            && matches!(notice, Notice::Withdrawn { agent, .. } if agent.is_lead());
        let text = escaped(&notice.text().translate(self.language().await?));
        match notice {
            // Only a client that reads along sees the wait, and it is no news once the answer is there.
            Notice::Outage { .. } if self.client.live => self.speech.interject(&text),
            Notice::Outage { .. } => {}
            Notice::Failed { .. } | Notice::Withdrawn { .. } => self.notices.push(text),
        }
        Ok(())
    }

    async fn language(&self) -> Result<Language> {
        Ok(self.turn.session.user().settings().await?.language)
    }
}
