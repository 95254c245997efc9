//! Which session a chat client's history belongs to.
//!
//! A session is filed, in its user's notes, under the [`Mark`] of the history that it has had. A request takes it out,
//! and files it again under the longer history. So an edited or regenerated history finds none and starts its own, and
//! conversations that have gone alike so far take one each.
//!
//! A client may add to a question for one request only, as Open WebUI does with an attached document. So a session is
//! also listed under its history without the last question, and found there if that question has only lost lines.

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

/// Sessions kept under one mark.
const MAX_ALIKE: usize = 16;

pub struct Threads {
    /// Tells this process's requests from those that an earlier one left unanswered.
    process: String,
    filing: tokio::sync::Mutex<()>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Filed {
    session: String,
    instructions: String,
    receipt: Receipt,
    process: String,
    /// For an entry that only points to the session, the mark that it is filed under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    points_to: Option<Mark>,
}

/// A message that a session is answering.
pub struct Turn {
    pub session: Session,
    filed: Filed,
    before: Option<Mark>,
    asked: Mark,
    may_shrink: bool,
}

impl Turn {
    pub fn receipt(&self) -> &Receipt {
        &self.filed.receipt
    }
}

impl Default for Threads {
    fn default() -> Self {
        Self {
            process: depute::new_token(),
            filing: Default::default(),
        }
    }
}

impl Threads {
    /// Sends the new part of a history to its session, unless a restart cut this very request short.
    pub async fn begin(&self, user: &User, mut history: History) -> Result<Turn> {
        history.recall(user).await?;
        let instructions = history.instructions_mark();
        let cut_short = |filed: &Filed| {
            (filed.process != self.process).then_some(filed.instructions == instructions)
        };
        let (session, receipt) = match self.take(user, &history.asked, cut_short).await? {
            Some(filed) => (user.session(&filed.session)?, filed.receipt),
            None => self.send(user, &history).await?,
        };
        let filed = Filed {
            session: session.name().into(),
            instructions,
            receipt,
            process: self.process.clone(),
            points_to: None,
        };
        self.file(user, &history.asked, filed.clone()).await?;
        Ok(Turn {
            session,
            filed,
            may_shrink: history.may_shrink(),
            before: history.before,
            asked: history.asked,
        })
    }

    /// Files a session under the history that its client has now, having been sent `answer`.
    pub async fn end(
        &self,
        turn: &Turn,
        answer: Option<&str>,
        unanswered: Option<Unanswered>,
    ) -> Result<()> {
        self.file_again(turn, answer).await?;
        Unanswered::note(turn.session.user(), &turn.asked, unanswered).await
    }

    async fn file_again(&self, turn: &Turn, answer: Option<&str>) -> Result<()> {
        let user = turn.session.user();
        self.take(user, &turn.asked, |filed| {
            (filed.session == turn.filed.session).then_some(true)
        })
        .await?;
        let Some(answer) = answer else {
            return match &turn.before {
                Some(mark) => self.file(user, mark, turn.filed.clone()).await,
                None => Ok(()),
            };
        };
        let mark = turn.asked.then_answer(answer);
        self.file(user, &mark, turn.filed.clone()).await?;
        if turn.may_shrink {
            let place = turn
                .before
                .clone()
                .unwrap_or_default()
                .then_any_question(answer);
            self.file(
                user,
                &place,
                Filed {
                    points_to: Some(mark),
                    ..turn.filed.clone()
                },
            )
            .await?;
        }
        Ok(())
    }

    async fn send(&self, user: &User, history: &History) -> Result<(Session, Receipt)> {
        if let Some((mark, answered)) = history.before.as_ref().zip(history.answered.as_ref())
            && let Some(filed) = self.take_earlier(user, history, mark, answered).await?
        {
            let sent = deliver(
                user.session(&filed.session)?,
                history,
                Some(&filed.instructions),
            )
            .await;
            if sent.is_err() {
                self.file(user, mark, filed).await?;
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
    ) -> Result<Option<Filed>> {
        let instructions = history.instructions_mark();
        let fits = |filed: &Filed| Some(filed.instructions == instructions);
        let mut found = self.take(user, mark, fits).await?;
        if let (None, Some(mark)) = (&found, history.before_unanswered()) {
            found = self.take(user, mark, fits).await?;
        }
        let mut pointers = self
            .edit(user, &answered.place, |alike| alike.clone())
            .await?;
        while found.is_none()
            && let Some(Filed {
                session,
                receipt,
                points_to: Some(mark),
                ..
            }) = pointers.pop()
        {
            let asked = question(&user.session(&session)?, &receipt).await?;
            if asked.is_some_and(|asked| has_all_lines(&asked, &answered.question)) {
                found = self
                    .take(user, &mark, |filed| {
                        (filed.session == session).then_some(true)
                    })
                    .await?;
            }
        }
        if let Some(found) = &found {
            self.edit(user, &answered.place, |alike| {
                alike.retain(|pointer| pointer.session != found.session)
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
        fits: impl Fn(&Filed) -> Option<bool>,
    ) -> Result<Option<Filed>> {
        let best = |alike: &mut Vec<Filed>| {
            let (_, at) = alike
                .iter()
                .enumerate()
                .filter_map(|(at, filed)| Some((fits(filed)?, at)))
                .max()?;
            Some(alike.remove(at))
        };
        match self.edit(user, mark, best).await? {
            Some(filed) if user.session(&filed.session)?.exists().await? => Ok(Some(filed)),
            _ => Ok(None),
        }
    }

    async fn file(&self, user: &User, mark: &Mark, filed: Filed) -> Result<()> {
        let add = |alike: &mut Vec<Filed>| {
            alike.push(filed);
            alike.drain(..alike.len().saturating_sub(MAX_ALIKE));
        };
        self.edit(user, mark, add).await
    }

    async fn edit<T>(
        &self,
        user: &User,
        mark: &Mark,
        edit: impl FnOnce(&mut Vec<Filed>) -> T,
    ) -> Result<T> {
        let _turn = self.filing.lock().await;
        let key = format!("chat:{}", mark.as_str());
        let before = user.note(&key).await?;
        let mut alike = before
            .as_ref()
            .and_then(|note| serde_json::from_str(note).ok())
            .unwrap_or_default();
        let outcome = edit(&mut alike);
        let after = (!alike.is_empty()).then(|| serde_json::json!(alike).to_string());
        if after != before {
            user.set_note(&key, after).await?;
        }
        Ok(outcome)
    }
}

async fn deliver(
    session: Session,
    history: &History,
    told: Option<&str>,
) -> Result<(Session, Receipt)> {
    let receipt = session
        .send(history.message(session.user(), told).await?)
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
