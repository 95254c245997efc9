//! Which session a chat client's history belongs to.
//!
//! A session is stored, in its user's notes, under the [`Mark`] of the history that it has had. A request removes that
//! entry, and stores it again under the longer history. So an edited or regenerated history finds no session and starts
//! its own, and conversations that have been the same so far get one session each.
//!
//! A client may add to a question for one request only, as Open WebUI does with an attached document. So a second entry
//! points to the session from its history without the last question. It is followed if that question has only lost lines.

mod attachments;
mod history;
mod mark;
mod unanswered;

use depute::{Detail, Receipt, Session, User, view::ItemKind};
use serde::{Deserialize, Serialize};

use self::{history::Answered, mark::Mark};
pub use self::{
    history::{ChatMessage, History},
    unanswered::Unanswered,
};
use crate::error::Result;

const MAX_THREADS_PER_MARK: usize = 16;

pub struct Threads {
    /// Tells this process's requests from those that an earlier one left unanswered.
    process: String,
    notes_lock: tokio::sync::Mutex<()>,
}

/// An entry under a mark: a session, and the last message that it was sent.
#[derive(Clone, Serialize, Deserialize)]
struct Thread {
    session: String,
    instructions: String,
    receipt: Receipt,
    process: String,
    /// For an entry that only points to the session, the mark that it is stored under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    points_to: Option<Mark>,
}

/// A message that a session is answering.
pub struct Turn {
    pub session: Session,
    thread: Thread,
    before: Option<Mark>,
    asked: Mark,
    may_shrink: bool,
}

impl Turn {
    pub fn receipt(&self) -> &Receipt {
        &self.thread.receipt
    }
}

impl Default for Threads {
    fn default() -> Self {
        Self {
            process: depute::new_token(),
            notes_lock: Default::default(),
        }
    }
}

impl Threads {
    /// Sends the new part of a history to its session. If a restart interrupted this same request, it is not sent again.
    pub async fn begin(&self, user: &User, mut history: History) -> Result<Turn> {
        history.load_unanswered(user).await?;
        let instructions = history.instructions_mark();
        let was_interrupted = |thread: &Thread| {
            (thread.process != self.process).then_some(thread.instructions == instructions)
        };
        let (session, receipt) = match self.take(user, &history.asked, was_interrupted).await? {
            Some(thread) => (user.session(&thread.session)?, thread.receipt),
            None => self.send(user, &history).await?,
        };
        let thread = Thread {
            session: session.name().into(),
            instructions,
            receipt,
            process: self.process.clone(),
            points_to: None,
        };
        self.store(user, &history.asked, thread.clone()).await?;
        Ok(Turn {
            session,
            thread,
            may_shrink: history.may_shrink(),
            before: history.before,
            asked: history.asked,
        })
    }

    /// Stores a session under the history that its client has now, having been sent `answer`.
    pub async fn end(
        &self,
        turn: &Turn,
        answer: Option<&str>,
        unanswered: Option<Unanswered>,
    ) -> Result<()> {
        self.store_again(turn, answer).await?;
        Unanswered::note(turn.session.user(), &turn.asked, unanswered).await
    }

    async fn store_again(&self, turn: &Turn, answer: Option<&str>) -> Result<()> {
        let user = turn.session.user();
        self.take(user, &turn.asked, |thread| {
            (thread.session == turn.thread.session).then_some(true)
        })
        .await?;
        let Some(answer) = answer else {
            return match &turn.before {
                Some(mark) => self.store(user, mark, turn.thread.clone()).await,
                None => Ok(()),
            };
        };
        let mark = turn.asked.then_answer(answer);
        self.store(user, &mark, turn.thread.clone()).await?;
        if turn.may_shrink {
            let pointer_mark = turn
                .before
                .clone()
                .unwrap_or_default()
                .then_any_question(answer);
            self.store(
                user,
                &pointer_mark,
                Thread {
                    points_to: Some(mark),
                    ..turn.thread.clone()
                },
            )
            .await?;
        }
        Ok(())
    }

    async fn send(&self, user: &User, history: &History) -> Result<(Session, Receipt)> {
        if let Some((mark, answered)) = history.before.as_ref().zip(history.answered.as_ref())
            && let Some(thread) = self.take_earlier(user, history, mark, answered).await?
        {
            let sent = deliver(
                user.session(&thread.session)?,
                history,
                Some(&thread.instructions),
            )
            .await;
            if sent.is_err() {
                self.store(user, mark, thread).await?;
            }
            return sent;
        }
        deliver(user.new_session(), history, None).await
    }

    /// Takes the session that gave the last answer of a history.
    async fn take_earlier(
        &self,
        user: &User,
        history: &History,
        mark: &Mark,
        answered: &Answered,
    ) -> Result<Option<Thread>> {
        let instructions = history.instructions_mark();
        let fits = |thread: &Thread| Some(thread.instructions == instructions);
        let mut found = self.take(user, mark, fits).await?;
        if let (None, Some(mark)) = (&found, history.before_unanswered()) {
            found = self.take(user, mark, fits).await?;
        }
        let mut pointers = self
            .edit(user, &answered.pointer_mark, |threads| threads.clone())
            .await?;
        while found.is_none()
            && let Some(Thread {
                session,
                receipt,
                points_to: Some(mark),
                ..
            }) = pointers.pop()
        {
            let asked = question(&user.session(&session)?, &receipt).await?;
            if asked.is_some_and(|asked| has_all_lines(&asked, &answered.question)) {
                found = self
                    .take(user, &mark, |thread| {
                        (thread.session == session).then_some(true)
                    })
                    .await?;
            }
        }
        if let Some(found) = &found {
            self.edit(user, &answered.pointer_mark, |threads| {
                threads.retain(|pointer| pointer.session != found.session)
            })
            .await?;
        }
        Ok(found)
    }

    /// Removes the session that `fits` best, and returns it unless it has been deleted.
    async fn take(
        &self,
        user: &User,
        mark: &Mark,
        fits: impl Fn(&Thread) -> Option<bool>,
    ) -> Result<Option<Thread>> {
        let best = |threads: &mut Vec<Thread>| {
            let (_, at) = threads
                .iter()
                .enumerate()
                .filter_map(|(at, thread)| Some((fits(thread)?, at)))
                .max()?;
            Some(threads.remove(at))
        };
        match self.edit(user, mark, best).await? {
            Some(thread) if user.session(&thread.session)?.exists().await? => Ok(Some(thread)),
            _ => Ok(None),
        }
    }

    async fn store(&self, user: &User, mark: &Mark, thread: Thread) -> Result<()> {
        let add = |threads: &mut Vec<Thread>| {
            threads.push(thread);
            threads.drain(..threads.len().saturating_sub(MAX_THREADS_PER_MARK));
        };
        self.edit(user, mark, add).await
    }

    async fn edit<T>(
        &self,
        user: &User,
        mark: &Mark,
        edit: impl FnOnce(&mut Vec<Thread>) -> T,
    ) -> Result<T> {
        let _guard = self.notes_lock.lock().await;
        let key = format!("chat:{}", mark.as_str());
        let before = user.note(&key).await?;
        let mut threads = before
            .as_ref()
            .and_then(|note| serde_json::from_str(note).ok())
            .unwrap_or_default();
        let outcome = edit(&mut threads);
        let after = (!threads.is_empty()).then(|| serde_json::json!(threads).to_string());
        if after != before {
            user.set_note(&key, after).await?;
        }
        Ok(outcome)
    }
}

async fn deliver(
    session: Session,
    history: &History,
    known_instructions: Option<&str>,
) -> Result<(Session, Receipt)> {
    let receipt = session
        .send(history.message(session.user(), known_instructions).await?)
        .await?;
    Ok((session, receipt))
}

/// The text of the message that has this receipt, unless its session is gone.
async fn question(session: &Session, receipt: &Receipt) -> Result<Option<String>> {
    if !session.exists().await? {
        return Ok(None);
    }
    let end = session.position().await?;
    let mut feed = session.follow(receipt.position, Detail::Everything).await?;
    while feed.view().position < end {
        for item in feed.recv().await?.view.said() {
            if let ItemKind::Message { command, text, .. } = item
                && *command == receipt.command
            {
                return Ok(Some(text.to_string()));
            }
        }
    }
    Ok(None)
}

/// Whether `whole` has the lines of `part`, in their order.
fn has_all_lines(whole: &str, part: &str) -> bool {
    let mut lines = whole.lines().map(str::trim);
    part.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .all(|wanted| lines.any(|line| line == wanted))
}
