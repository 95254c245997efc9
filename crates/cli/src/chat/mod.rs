//! `chat`: a conversation whose prompt stays usable while agents work.

mod markdown;
mod paste;
mod screen;
mod terminal;

use std::{collections::VecDeque, io::IsTerminal};

use depute::{
    Activity, Detail, Error, Feed, Result, Session, Update,
    slash::{self, Invocation, Kind, Outcome},
    text, tr,
    view::View,
};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc::UnboundedReceiver,
    task::JoinSet,
};

use self::{
    screen::Screen,
    terminal::{Input, Terminal},
};
use crate::{
    agent_runtime::runtime_for_agents,
    args::ChatArguments,
    consent::{self, Approvals},
    exit::Exit,
    output,
    progress::FRAME,
    run,
};

const HISTORY_FILE: &str = "chat-history";

pub async fn chat(arguments: ChatArguments) -> Result<Exit> {
    if !consent::is_possible() || !std::io::stdout().is_terminal() {
        return Err(Error::Invalid(text!("cli-chat-needs-terminal")));
    }
    let (builder, approvals) = consent::builder();
    let runtime =
        runtime_for_agents(builder, &arguments.sandbox, arguments.session.as_deref()).await?;
    let mut session = runtime.local(".")?.new_session();
    if let Some(name) = &arguments.session {
        let folder = session
            .user()
            .session(name)?
            .summary()
            .await?
            .map_or(".".into(), |known| known.folder);
        session = runtime.local(folder)?.session(name)?;
    }
    run::check_set_up(session.user()).await?;
    let language = session.user().settings().await?.language;
    let history = runtime.config().home.join(HISTORY_FILE);
    let (terminal, inputs) =
        Terminal::open(&history, &session.commands().await?).map_err(unusable)?;
    let screen = Screen::new(&terminal, language);
    let mut chat = Chat {
        session,
        screen,
        feed: None,
        waiting: VecDeque::new(),
        executing: JoinSet::new(),
        answers: JoinSet::new(),
    };
    let ended = chat.converse(inputs, approvals).await;
    let session = chat.session;
    let language = chat.screen.language;
    runtime.shutdown().await;
    let closed = terminal.close();
    if let Some(summary) = session.summary().await? {
        let name = output::quoted(session.name());
        if summary.state == Activity::Working {
            output::note(&tr!(language, "terminal-chat-paused", name));
        }
        output::note(&tr!(language, "terminal-chat-how-to-go-on", name));
    }
    ended.and(closed.map_err(unusable)).map(|()| Exit::Done)
}

fn unusable(error: std::io::Error) -> Error {
    Error::Unavailable(text!("cli-chat-unusable-terminal", cause = error))
}

struct Chat<'a> {
    session: Session,
    screen: Screen<'a>,
    /// None before the session's first message.
    feed: Option<Feed>,
    /// Lines are taken in order, so these wait for the slash command before them.
    waiting: VecDeque<String>,
    executing: JoinSet<Result<Outcome>>,
    /// The answers to accepts that wait for a check, which hold up no line.
    answers: JoinSet<Result<String>>,
}

impl Chat<'_> {
    async fn converse(
        &mut self,
        mut inputs: UnboundedReceiver<Input>,
        mut approvals: Approvals,
    ) -> Result<()> {
        let mut interrupts = signal(SignalKind::interrupt()).map_err(unusable)?;
        let mut terminations = signal(SignalKind::terminate()).map_err(unusable)?;
        let mut frames = tokio::time::interval(FRAME);
        self.greet().await?;
        loop {
            tokio::select! {
                biased;
                _ = terminations.recv() => return Ok(()),
                _ = interrupts.recv() => self.interrupt(),
                Some(Ok(outcome)) = self.executing.join_next() => {
                    self.conclude(outcome).await.unwrap_or_else(|error| self.screen.error(error.text()));
                }
                Some(Ok(answer)) = self.answers.join_next() => match answer {
                    Ok(text) => self.screen.markdown(&text),
                    Err(error) => self.screen.error(error.text()),
                },
                Some(line) = async { self.waiting.pop_front() }, if self.executing.is_empty() => {
                    self.take(line).await.unwrap_or_else(|error| self.screen.error(error.text()));
                }
                input = inputs.recv() => match input {
                    Some(Input::Line(line)) => self.waiting.push_back(line),
                    Some(Input::StalePaste) => self.screen.error(&text!("terminal-stale-paste")),
                    Some(Input::Interrupt) => self.interrupt(),
                    None => return Ok(()),
                },
                update = next(&mut self.feed) => self.show(&update?),
                Some(approval) = approvals.recv() => {
                    self.draw();
                    self.screen.terminal.ask(approval, self.screen.language);
                }
                _ = frames.tick() => self.draw(),
            }
        }
    }

    fn show(&mut self, update: &Update) {
        if let Some(feed) = &self.feed {
            self.screen.show(feed.view(), &update.view);
        }
    }

    fn draw(&mut self) {
        match &self.feed {
            Some(feed) => self.screen.draw(feed.view()),
            None => self.screen.draw(&View::default()),
        }
    }

    /// Says where the chat is. A session that exists is shown as it was left, and its interrupted work goes on.
    async fn greet(&mut self) -> Result<()> {
        let session = &self.session;
        let user = session.user();
        let model = user
            .model()
            .await
            .map_or_else(|_| String::new(), |model| format!(" · {model}"));
        let language = self.screen.language;
        let heading = tr!(language, "terminal-chat-session", name = session.name());
        self.screen.note(&(heading + &model));
        self.screen.note(&user.workspace().display().to_string());
        self.screen.note(&tr!(language, "terminal-chat-keys"));
        let Some(summary) = session.summary().await? else {
            return Ok(());
        };
        let position = session.position().await?;
        let feed = session.follow(position, Detail::Everything).await?;
        self.screen.recap(feed.view());
        self.feed = Some(feed);
        if summary.state == Activity::Working {
            self.screen.is_working = true;
            session.resume().await?;
        }
        Ok(())
    }

    async fn take(&mut self, line: String) -> Result<()> {
        if let Some(invocation) = slash::recognize(&self.session, &line).await? {
            self.execute(invocation);
        } else if !line.trim().is_empty() {
            let receipt = self.session.send(line).await?;
            self.screen.is_working = true;
            if self.feed.is_none() {
                self.feed = Some(
                    self.session
                        .follow(receipt.position, Detail::Everything)
                        .await?,
                );
            }
        }
        Ok(())
    }

    fn execute(&mut self, invocation: Invocation) {
        let session = self.session.clone();
        self.executing
            .spawn(async move { slash::execute(&session, depute::LOCAL_USER, &invocation).await });
    }

    async fn conclude(&mut self, outcome: Result<Outcome>) -> Result<()> {
        self.screen.language = self.session.user().settings().await?.language;
        match outcome? {
            Outcome::Markdown(text) => self.screen.markdown(&text),
            Outcome::Diff(text, seen) => {
                self.screen.markdown(&text);
                // An /accept or /undo that was typed before the files appeared is no judgement of them.
                self.waiting.retain(|line| {
                    !slash::parse(line)
                        .and_then(|typed| typed.kind)
                        .is_some_and(Kind::shows_first)
                });
                seen.record().await?;
            }
            Outcome::Later(text, receipt) => {
                self.screen.markdown(&text);
                let session = self.session.clone();
                self.answers
                    .spawn(async move { slash::answer(&session, &receipt).await });
            }
            Outcome::New => {
                self.session = self.session.user().new_session();
                self.feed = None;
                self.screen = Screen::new(self.screen.terminal, self.screen.language);
                self.greet().await?;
            }
        }
        Ok(())
    }

    fn interrupt(&mut self) {
        self.waiting.clear();
        if self.screen.is_working {
            self.execute(Invocation {
                kind: Some(Kind::Cancel),
                arguments: String::new(),
            });
        } else {
            self.screen
                .note(&tr!(self.screen.language, "terminal-chat-idle"));
        }
    }
}

async fn next(feed: &mut Option<Feed>) -> Result<Update> {
    match feed {
        Some(feed) => feed.recv().await,
        None => std::future::pending().await,
    }
}
