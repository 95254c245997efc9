//! From a session's feed to the one answer that a chat client gets.

use depute::{
    Detail, Error, Notice, Notices, Update, User,
    core::{
        event::{Ending, Event},
        message::Usage,
    },
    slash::{Merges, escaped},
};
use tokio::sync::{mpsc, oneshot};

use super::{history::History, threads::Turn, unanswered::Unanswered};
use crate::{
    App,
    error::{Failure, Result},
    links,
};

const SLACK: usize = 64;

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
    let (pieces, receiver) = mpsc::channel(SLACK);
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
    let mut answer = Answer::default();
    let outcome = tokio::select! {
        outcome = follow(app, turn, pieces, client, &mut answer) => Some(outcome),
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

async fn follow(
    app: &App,
    turn: &Turn,
    pieces: &mpsc::Sender<Piece>,
    client: &Client,
    answer: &mut Answer,
) -> Result<Usage> {
    let receipt = turn.receipt();
    let mut feed = turn
        .session
        .follow(receipt.position, Detail::Everything)
        .await?;
    let mut heard = false;
    let mut has_replied = false;
    let mut total = Usage::default();
    let mut merges = Merges::default();
    let mut left_out = Vec::new();
    let mut notices = Notices::default();
    let mut held = Vec::new();
    let language = async || {
        turn.session
            .user()
            .settings()
            .await
            .map(|settings| settings.language)
    };
    loop {
        let update = feed.next().await?;
        if let Update::Entry(entry) = &update {
            left_out.extend(merges.take(entry));
            if heard && entry.agent.is_lead() {
                // Only a run that has had no reply yet can have been refused for its question.
                has_replied |= matches!(entry.event, Event::Replied { .. });
                answer.is_refused = !has_replied
                    && (answer.is_refused || matches!(entry.event, Event::Withdrawn { .. }));
            }
            total += entry.event.usage().filter(|_| heard).unwrap_or_default();
            match notices.take(entry).filter(|_| heard) {
                // Only a client that reads along sees the wait, and it is no news once the answer is there.
                Some(outage @ Notice::Outage { .. }) if client.live => {
                    let news = answer.add_paragraph(&escaped(&outage.text(language().await?)));
                    let _ = pieces.send(Piece::Text(news)).await;
                }
                Some(Notice::Outage { .. }) | None => {}
                Some(notice) => held.push(notice),
            }
        }
        let news = match update {
            Update::Text { text, offset, .. } if heard && client.live => {
                answer.write(offset, &text)
            }
            Update::Entry(entry) => match &entry.event {
                Event::UserSaid { command, .. } if *command == receipt.command => {
                    heard = true;
                    continue;
                }
                Event::Replied { reply, .. } if heard && entry.agent.is_lead() => {
                    answer.finish_reply(&reply.text)
                }
                Event::FileSent { path, .. } if heard => {
                    let name = escaped(
                        &path
                            .rsplit('/')
                            .next()
                            .unwrap_or_default()
                            .replace(char::is_control, " "),
                    );
                    let link = links::path(app, &turn.session, entry.seq).await?;
                    answer.finish_reply(&format!("[{name}]({}{link})", client.base_url))
                }
                Event::Rested { ending, .. } if heard => {
                    // These come last, where they cannot break into a reply.
                    for notice in &left_out {
                        let notice = notice.section(language().await?).to_markdown();
                        let _ = pieces.send(Piece::Text(answer.finish_reply(&notice))).await;
                    }
                    // A failure that still stands is the answer's error.
                    for notice in held.iter().filter(|_| *ending == Ending::Done) {
                        let notice = escaped(&notice.text(language().await?));
                        let _ = pieces.send(Piece::Text(answer.finish_reply(&notice))).await;
                    }
                    return match ending {
                        Ending::Done => Ok(total),
                        Ending::Cancelled => {
                            Err(Error::Failed("The work was cancelled.".into()).into())
                        }
                        Ending::Failed { error } => Err(Error::Failed(error.clone()).into()),
                    };
                }
                _ => continue,
            },
            _ => continue,
        };
        if !news.is_empty() {
            let _ = pieces.send(Piece::Text(news)).await;
        }
    }
}

/// The lead's replies as paragraphs of one text, from which nothing can be taken back.
#[derive(Default)]
struct Answer {
    sent: String,
    /// How much of that is the reply being written.
    shown: usize,
    /// Whether the provider refused the question itself.
    is_refused: bool,
}

impl Answer {
    /// Takes more of a reply, and returns what to send. A retry adds nothing while it repeats the attempt before, and
    /// starts a new paragraph if it says something else.
    fn write(&mut self, offset: usize, text: &str) -> String {
        let shown = &self.sent[self.sent.len() - self.shown..];
        let (agreed, ahead) = shown.split_at(offset.min(shown.len()));
        let mut news = match text.strip_prefix(ahead) {
            Some(rest) => rest.to_owned(),
            None if ahead.starts_with(text) => String::new(),
            None => {
                self.shown = 0;
                format!("{agreed}{text}")
            }
        };
        let opens_paragraph = self.shown == 0 && !news.is_empty() && !self.sent.is_empty();
        self.shown += news.len();
        if opens_paragraph {
            news.insert_str(0, "\n\n");
        }
        self.sent += &news;
        news
    }

    /// Adds words that are no part of the reply being written, which then starts over.
    fn add_paragraph(&mut self, text: &str) -> String {
        self.shown = 0;
        self.finish_reply(text)
    }

    fn finish_reply(&mut self, text: &str) -> String {
        let news = if text.trim().is_empty() {
            String::new()
        } else {
            self.write(0, text)
        };
        self.shown = 0;
        news
    }
}

#[cfg(test)]
mod tests {
    use super::Answer;

    #[test]
    fn a_retry_repeats_nothing_and_loses_nothing() {
        let mut answer = Answer::default();
        let sent = [
            answer.write(0, "你好, wor"),
            answer.write(0, "你"),
            answer.write(3, "好, world"),
            answer.finish_reply("你好, world."),
            answer.write(0, "It is red"),
            answer.write(0, "It is "),
            answer.write(6, "blue"),
            answer.finish_reply("It is blue."),
            answer.finish_reply(""),
        ];
        assert_eq!(sent.concat(), "你好, world.\n\nIt is red\n\nIt is blue.");
        assert_eq!(sent.concat(), answer.sent);
    }
}
