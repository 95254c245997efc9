//! One conversation with a lead: commands in, events out.

mod changes;
mod message;
mod send;
mod typed;

use depute_core::{
    command::{Command, Review, Steer},
    event::{Changes, Ending, Event},
    id::RunId,
    state::State,
};
use depute_store::{Pending, SessionRow};
use depute_text::{Text, text};
use serde::{Deserialize, Serialize};

pub use self::message::{MAX_ATTACHMENTS, MAX_MESSAGE_BYTES, Message};
use super::feed::{Projection, Reader};
use crate::{
    Detail, Error, Feed, Overview, Result, Runtime, SessionSummary, User,
    engine::supervisor::is_set_aside,
    services::stages,
    support::{clock, files::private_folder, threads::blocking},
};

const MAX_SESSION_NAME_CHARS: usize = 128;

/// A user's conversation with a lead, and all its sub-agents. Cheap to clone.
#[derive(Clone)]
pub struct Session {
    pub(crate) user: User,
    pub(crate) name: String,
}

/// Proof that a command is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Receipt {
    /// The id that its `user_said` or `command_ended` event carries.
    pub command: String,
    /// All that it leads to comes after this position of the journal.
    pub position: u64,
}

/// How a session came to rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Outcome {
    /// The lead's last word: its latest reply, unless that only narrated tool calls. It is empty if there is none.
    pub answer: String,
    /// All that the lead said since the command, narration included.
    pub replies: Vec<String>,
    /// How its work ended.
    pub ending: Ending,
    /// How many goals are still open.
    pub open_goals: usize,
}

impl Runtime {
    /// A new session of the [local](Runtime::local) user, for work that needs none of the program's files. Its workspace
    /// is an empty folder of its own.
    pub fn new_session(&self) -> Result<Session> {
        let folder = self.usual_workspaces().join(depute_store::random_id());
        Ok(self.local(private_folder(folder)?)?.new_session())
    }
}

impl User {
    /// A session by name. Its first message creates it.
    pub fn session(&self, name: &str) -> Result<Session> {
        if name.trim().is_empty()
            || name.chars().count() > MAX_SESSION_NAME_CHARS
            || name.contains(char::is_control)
        {
            return Err(Error::Invalid(text!(
                "session-bad-name",
                most = MAX_SESSION_NAME_CHARS
            )));
        }
        Ok(Session {
            user: self.clone(),
            name: name.to_owned(),
        })
    }

    /// A session with a name of its own.
    pub fn new_session(&self) -> Session {
        let name = format!(
            "{}-{}",
            jiff::ZonedDateTime::now().strftime("%m%d"),
            &depute_store::random_id()[..8]
        );
        Session {
            user: self.clone(),
            name,
        }
    }
}

impl Session {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whose it is.
    pub fn user(&self) -> &User {
        &self.user
    }

    /// Whether it has had a message.
    pub async fn exists(&self) -> Result<bool> {
        Ok(self.find().await?.is_some())
    }

    /// What a list shows of it, once it has had a message.
    pub async fn summary(&self) -> Result<Option<SessionSummary>> {
        Ok(self.find().await?.map(Into::into))
    }

    /// The position of the last entry that its journal has stored.
    pub async fn position(&self) -> Result<u64> {
        Ok(self.row().await?.position)
    }

    /// Sends a message, waits until all the work that it leads to is at rest, and returns the lead's replies.
    pub async fn ask(&self, message: impl Into<Message>) -> Result<Vec<String>> {
        Ok(self.work_on(message.into()).await?.replies)
    }

    /// Sends a message, and waits for an outcome that is not a failure.
    async fn work_on(&self, message: Message) -> Result<Outcome> {
        let outcome = self.wait(&self.send(message).await?).await?;
        match outcome.ending {
            Ending::Done => Ok(outcome),
            Ending::Cancelled => Err(Error::Failed(text!("session-cancelled"))),
            Ending::Failed { error } => Err(Error::Failed(error)),
        }
    }

    /// Carries on work that was interrupted or that failed. Cancelled work stays cancelled.
    pub async fn resume(&self) -> Result<Receipt> {
        self.submit(&Command::Resume).await
    }

    /// Stops the whole tree. Goals and stages stay.
    pub async fn cancel(&self) -> Result<Receipt> {
        self.submit(&Command::Cancel).await
    }

    /// Accepts, sends back or drops the work on a goal, as the lead can.
    pub async fn review(&self, review: Review) -> Result<Text> {
        self.answer(&self.submit(&Command::Review(review)).await?)
            .await
    }

    /// Sends words to the sub-agent that works on a goal.
    pub async fn steer(&self, goal: &str, message: &str) -> Result<Text> {
        self.answer(
            &self
                .submit(&Command::Steer(Steer {
                    goal: goal.into(),
                    message: message.into(),
                }))
                .await?,
        )
        .await
    }

    /// Stores any command.
    pub async fn submit(&self, command: &Command) -> Result<Receipt> {
        if let Command::Steer(Steer { message: words, .. })
        | Command::Review(Review {
            reason: Some(words),
            ..
        }) = command
            && words.len() > MAX_MESSAGE_BYTES
        {
            return Err(Error::TooLarge(text!(
                "goal-words-too-long",
                bytes = MAX_MESSAGE_BYTES
            )));
        }
        self.enqueue(self.row().await?, None, command, "").await
    }

    /// Waits for a command other than a message to be carried out, and returns what came of it.
    pub async fn answer(&self, receipt: &Receipt) -> Result<Text> {
        let mut reader = self.read_after(receipt).await?;
        loop {
            if let Event::CommandEnded {
                command,
                text,
                refused,
            } = &reader.next_entry().await?.event
                && *command == receipt.command
            {
                return match refused {
                    true if *text == text!("change-disk-full") => {
                        Err(Error::Unavailable(text.clone()))
                    }
                    true => Err(Error::Refused(text.clone())),
                    false => Ok(text.clone()),
                };
            }
        }
    }

    /// Waits until the session is at rest after a command.
    pub async fn wait(&self, receipt: &Receipt) -> Result<Outcome> {
        let mut reader = self.read_after(receipt).await?;
        let mut replies = Vec::new();
        let mut is_answered = false;
        loop {
            match &reader.next_entry().await?.event {
                Event::UserSaid { command, .. } if *command == receipt.command => replies.clear(),
                Event::Replied { reply, .. } if !reply.text.trim().is_empty() => {
                    replies.push(reply.text.clone());
                    is_answered = reply.calls.is_empty();
                }
                Event::Rested { ending, open_goals } => {
                    let answer = replies.last().filter(|_| is_answered);
                    return Ok(Outcome {
                        answer: answer.cloned().unwrap_or_default(),
                        replies,
                        ending: ending.clone(),
                        open_goals: *open_goals,
                    });
                }
                _ => {}
            }
        }
    }

    /// The view as of `position` (0 is the start), then every update after it, stored or live.
    ///
    /// The view has only the present: no history, and perhaps none of the goals and sub-agents that were done with by then.
    pub async fn follow(&self, position: u64, detail: Detail) -> Result<Feed> {
        let row = self.row_with(position).await?;
        let journals = self.user.runtime.engine.journals();
        let projection = Projection::at(journals, &row, position).await?;
        let reader = self.reader(row, projection.position(), Detail::Everything);
        Ok(Feed::new(reader, projection, position, detail))
    }

    /// The view as it is now with all that has happened, then every update after it.
    pub async fn follow_with_history(&self) -> Result<Feed> {
        let row = self.row().await?;
        let journals = self.user.runtime.engine.journals();
        let projection = Projection::with_history(journals, &row).await?;
        let reader = self.reader(row, projection.position(), Detail::Everything);
        Ok(Feed::new(reader, projection, 0, Detail::Everything))
    }

    /// The goal document, as the lead reads it.
    pub async fn goal_document(&self) -> Result<String> {
        self.inspect(State::goal_document).await
    }

    /// How many agents its loaded state holds. It is for tests, since the state itself is private.
    #[doc(hidden)]
    pub async fn agents_in_memory(&self) -> Result<usize> {
        self.inspect(|state| state.agents().count()).await
    }

    /// Its runs, goals and usage.
    pub async fn overview(&self) -> Result<Overview> {
        let row = self.row().await?;
        let look = |state: &State| (Overview::new(row.clone().into(), state), state.runs_ever);
        let (mut overview, count) = self.inspect_row(&row, look).await?;
        let journals = self.user.runtime.engine.journals();
        overview.runs = journals.all_runs(&row, overview.runs, count).await?;
        Ok(overview)
    }

    /// The whole diff of the latest work on a goal, and the run that it belongs to.
    pub async fn diff(&self, goal: &str) -> Result<(RunId, Changes)> {
        let row = self.row().await?;
        let opened = self.user.runtime.workspaces().open(&row.folder)?;
        let find = |state: &State| {
            let work = state.goal(goal).map_err(Error::NotFound)?.work.as_ref();
            let work = work.ok_or_else(|| Error::NotFound(text!("goal-not-delegated")))?;
            if state.live_run(&work.agent).is_some() {
                // A review names a run, so all that a run's diff shows must be final.
                return Err(Error::Refused(text!(
                    "goal-diff-not-ready",
                    agent = work.agent
                )));
            }
            Ok((
                state.run_of(work).clone(),
                stages::view(&opened.workspace, &row.id, state, &work.agent),
            ))
        };
        let (run, view) = self.inspect_row(&row, find).await??;
        if run.is_being_rechecked && row.working {
            // The check holds the stage, perhaps for minutes.
            return match run.changes.files.iter().all(|file| file.patch.is_some()) {
                true => Ok((run.run_id, run.changes)),
                false => Err(Error::Refused(text!("goal-being-rechecked"))),
            };
        }
        let shown = run.changes.fingerprint;
        let diff = blocking(move || {
            view.map(|view| view.diff_as_shown(Some(&shown)))
                .transpose()
        })
        .await?;
        Ok((
            run.run_id,
            stages::to_changes(diff.unwrap_or_default(), usize::MAX),
        ))
    }

    /// Stops its work, and removes its journal, history, stages and sent files, and the originals that undo would use.
    pub async fn delete(&self) -> Result<()> {
        let runtime = &self.user.runtime;
        let row = self.row().await?;
        if row.working && !is_set_aside(&row) {
            // A session that cannot come to rest must still be deletable.
            let stopped = async { self.wait(&self.cancel().await?).await };
            let _ = tokio::time::timeout(std::time::Duration::from_secs(10), stopped).await;
        }
        let merges = self.merge_ids(&row).await;
        let remove_stages = || async {
            runtime
                .workspaces()
                .forget_changes(&row, merges.clone())
                .await?;
            runtime.workspaces().remove_stages(&row, &row.id).await?;
            runtime
                .engine
                .resources
                .toolkit
                .sent_files
                .remove_all(&row)
                .await
        };
        // First, so that a crash leaves no stage without a session; and again, for any that its owner made meanwhile.
        remove_stages().await?;
        runtime.store().delete_session(&row.id).await?;
        runtime.engine.journals().recent.take(&row.id);
        runtime.engine.journals().hub.interrupt(&row.id);
        remove_stages().await
    }

    /// To wait for an outcome takes no view, which would cost something for each model call.
    async fn read_after(&self, receipt: &Receipt) -> Result<Reader> {
        let row = self.row_with(receipt.position).await?;
        Ok(self.reader(row, receipt.position, Detail::Replies))
    }

    fn reader(&self, row: SessionRow, position: u64, detail: Detail) -> Reader {
        Reader::new(self.user.runtime.engine.clone(), row.id, position, detail)
    }

    /// Its row, if its journal has come as far as `position`.
    async fn row_with(&self, position: u64) -> Result<SessionRow> {
        let row = self.row().await?;
        // An overview's position may be ahead of the store's.
        let tree = self.user.runtime.engine.owners.tree(&row.id);
        let live = tree.map_or(0, |tree| tree.read(|state| state.position));
        if position > row.position.max(live) && position > self.row().await?.position {
            return Err(Error::Invalid(text!("session-no-entry", position)));
        }
        Ok(row)
    }

    /// Looks at the session's state as it is now.
    pub(crate) async fn inspect<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T> {
        self.inspect_row(&self.row().await?, look).await
    }

    async fn inspect_row<T>(&self, row: &SessionRow, look: impl FnOnce(&State) -> T) -> Result<T> {
        let runtime = &self.user.runtime;
        if let Some(tree) = runtime.engine.owners.tree(&row.id).filter(|_| row.working) {
            return Ok(tree.read(look));
        }
        let state = runtime.engine.journals().load(row).await?;
        let seen = look(&state);
        runtime.engine.journals().recent.put(&row.id, state);
        Ok(seen)
    }

    async fn find(&self) -> Result<Option<SessionRow>> {
        Ok(self
            .user
            .runtime
            .store()
            .session(&self.user.name, &self.name)
            .await?)
    }

    async fn row(&self) -> Result<SessionRow> {
        self.find().await?.ok_or_else(|| self.missing())
    }

    fn missing(&self) -> Error {
        Error::NotFound(text!("session-missing", name = self.name))
    }

    async fn enqueue(
        &self,
        row: SessionRow,
        id: Option<String>,
        command: &Command,
        digest: &str,
    ) -> Result<Receipt> {
        let runtime = &self.user.runtime;
        let id = id.unwrap_or_else(depute_store::random_id);
        let pending = Pending {
            id: id.clone(),
            body: serde_json::json!(command).to_string(),
        };
        // In a task of its own, so that a caller who hangs up cannot leave a stored command unattended.
        let runtime = runtime.clone();
        let first_digest = digest.to_owned();
        let store_and_attend = async move {
            let enqueued = runtime
                .store()
                .enqueue(&row.id, pending, &first_digest, clock::now())
                .await;
            runtime.engine.attend(&row);
            enqueued
        };
        let enqueued = tokio::spawn(store_and_attend)
            .await
            .map_err(|error| Error::Unavailable(error.to_string().into()))??;
        let enqueued = enqueued.ok_or_else(|| self.missing())?;
        if enqueued.digest != digest {
            return Err(Error::Refused(text!("session-key-reused")));
        }
        Ok(Receipt {
            command: id,
            position: enqueued.position,
        })
    }
}
