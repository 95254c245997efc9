//! `run`, `resume`, `review`, `undo` and `redo`: give a session a command, and follow it until it is at rest.

use std::{
    io::{IsTerminal, Read},
    time::Duration,
};

use depute::{
    Detail, Error, FileProblem, MAX_MESSAGE_BYTES, Message, Receipt, Result, Session, User,
    core::{
        change::Direction,
        command::{Command, Review, Verdict},
        event::Ending,
        settings::Language,
    },
    slash, text, tr,
    view::{ItemKind, ViewChange},
};
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    time::Instant,
};

use crate::{
    agent_runtime::runtime_for_agents,
    args::{ReverseArguments, ReviewArguments, RunArguments, SandboxFlags, VerdictArgument},
    consent::{self, Answer, Approvals},
    exit::Exit,
    output,
    progress::{FRAME, Printer},
};

/// How long a command waits for a full disk or a lost database to be fixed.
const TROUBLE_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn run(arguments: RunArguments) -> Result<Exit> {
    let text = request(&arguments.text)?;
    let (user, approvals) = start(&arguments.sandbox, arguments.session.as_deref()).await?;
    let session = arguments
        .session
        .map_or_else(|| Ok(user.new_session()), |name| user.session(&name))?;
    check_set_up(&user).await?;
    let before = session.summary().await?;
    if let Some(before) = before
        .as_ref()
        .filter(|before| *user.workspace() != *before.folder)
    {
        let language = user.settings().await?.language;
        output::note(&tr!(language, "cli-other-folder", folder = before.folder));
    }
    let watch = Watch::new(&session, arguments.json)
        .await?
        .asking(approvals);
    let receipt = session
        .send(Message {
            text,
            attachments: arguments.attach,
            ..Message::default()
        })
        .await?;
    watch.until_rest(&receipt).await
}

pub async fn resume(name: &str, json: bool, sandbox: &SandboxFlags) -> Result<Exit> {
    let (user, approvals) = start(sandbox, Some(name)).await?;
    let session = user.session(name)?;
    let watch = Watch {
        repeats_last_reply: true,
        ..Watch::new(&session, json).await?.asking(approvals)
    };
    watch.until_rest(&session.resume().await?).await
}

pub async fn review(arguments: ReviewArguments) -> Result<Exit> {
    let (user, approvals) = start(&arguments.sandbox, Some(&arguments.name)).await?;
    let session = user.session(&arguments.name)?;
    let verdict = match arguments.verdict {
        VerdictArgument::Accept => Verdict::Accept,
        VerdictArgument::SendBack => Verdict::SendBack,
        VerdictArgument::Drop => Verdict::Drop,
    };
    let review = Review {
        goal: arguments.goal,
        verdict,
        reason: arguments.reason,
        run_id: arguments.run.map(Into::into),
    };
    order(&session, &Command::Review(review), approvals).await
}

pub async fn reverse(direction: Direction, arguments: ReverseArguments) -> Result<Exit> {
    let (user, approvals) = start(&arguments.sandbox, Some(&arguments.name)).await?;
    let session = user.session(&arguments.name)?;
    let change = match &arguments.change {
        Some(given) => Some(slash::change_id(&session, given).await?),
        None => None,
    };
    let command = match direction {
        Direction::Undo => Command::Undo { change },
        Direction::Redo => Command::Redo { change },
    };
    order(&session, &command, approvals).await
}

/// Prints a command's answer when it comes, and sees through the work that it leads to.
async fn order(session: &Session, command: &Command, approvals: Approvals) -> Result<Exit> {
    let watch = Watch {
        prints_answer: true,
        ..Watch::new(session, false).await?.asking(approvals)
    };
    Ok(
        match watch.until_rest(&session.submit(command).await?).await? {
            Exit::GoalsOpen => Exit::Done,
            exit => exit,
        },
    )
}

async fn start(flags: &SandboxFlags, session: Option<&str>) -> Result<(User, Approvals)> {
    let (builder, approvals) = consent::builder();
    Ok((
        runtime_for_agents(builder, flags, session)
            .await?
            .local(".")?,
        approvals,
    ))
}

/// Reports broken project files, and fails at once if no model can be called.
pub async fn check_set_up(user: &User) -> Result<()> {
    const MAX_PROBLEMS_SHOWN: usize = 5;
    let roles = user.roles().await?;
    let first = roles
        .problems
        .iter()
        .take(MAX_PROBLEMS_SHOWN)
        .map(FileProblem::text);
    let count = roles.problems.len().saturating_sub(MAX_PROBLEMS_SHOWN);
    for problem in first.chain((count > 0).then(|| text!("cli-more-problems", count))) {
        let language = user.settings().await?.language;
        output::note(&format!("depute: {}", problem.translate(language)));
    }
    if roles.leads().all(|lead| lead.model.is_none()) {
        user.model().await.map(drop)
    } else {
        Ok(())
    }
}

fn request(words: &[String]) -> Result<String> {
    let stdin = || {
        let mut bytes = Vec::new();
        let read = std::io::stdin()
            .take(MAX_MESSAGE_BYTES as u64 + 1)
            .read_to_end(&mut bytes);
        match read
            .map_err(|error| error.to_string().into())
            .and_then(|_| depute::decode(&bytes))
        {
            _ if bytes.len() > MAX_MESSAGE_BYTES => {
                Err(text!("cli-input-too-large", bytes = MAX_MESSAGE_BYTES))
            }
            text => text,
        }
        .map_err(|cause| Error::Invalid(text!("cli-input-unreadable", cause)))
    };
    let text = match words {
        [] if std::io::stdin().is_terminal() => String::new(),
        [] => stdin()?,
        _ => {
            let words = words.iter().map(|word| {
                if word == "-" {
                    Ok(format!("\n{}\n", stdin()?))
                } else {
                    Ok(word.clone())
                }
            });
            words.collect::<Result<Vec<_>>>()?.join(" ")
        }
    };
    match text.trim() {
        "" => Err(Error::Invalid(text!("cli-no-request"))),
        text => Ok(text.to_owned()),
    }
}

/// Shows a session's work until it is at rest.
pub struct Watch<'a> {
    session: &'a Session,
    json: bool,
    language: Language,
    interrupts: Signal,
    approvals: Option<Approvals>,
    prints_answer: bool,
    repeats_last_reply: bool,
}

impl<'a> Watch<'a> {
    /// From here on, Ctrl-C cancels the work.
    pub async fn new(session: &'a Session, json: bool) -> Result<Self> {
        let interrupts = signal(SignalKind::interrupt())
            .map_err(|error| Error::Unavailable(error.to_string().into()))?;
        Ok(Self {
            session,
            json,
            language: session.user().settings().await?.language,
            interrupts,
            approvals: None,
            prints_answer: false,
            repeats_last_reply: false,
        })
    }

    fn asking(self, approvals: Approvals) -> Self {
        Self {
            approvals: Some(approvals),
            ..self
        }
    }

    /// Shows what happens after a command.
    pub async fn until_rest(mut self, receipt: &Receipt) -> Result<Exit> {
        let session = self.session;
        let mut feed = session.follow(receipt.position, Detail::Everything).await?;
        let mut printer = Printer::new(feed.view(), self.json, self.language);
        if self.repeats_last_reply {
            printer.repeat_last_reply_if_silent(feed.view());
        }
        let mut frames = tokio::time::interval_at(Instant::now() + FRAME, FRAME);
        let mut cancelled = false;
        let mut troubled_since = None;
        let mut has_run_ended = false;
        let mut was_rechecked = false;
        let mut was_refused = false;
        let ending = 'following: loop {
            let update = tokio::select! {
                biased;
                _ = frames.tick() => {
                    printer.draw(feed.view());
                    continue;
                }
                _ = self.interrupts.recv() => {
                    if std::mem::replace(&mut cancelled, true) {
                        return Ok(Exit::Interrupted);
                    }
                    session.cancel().await?;
                    continue;
                }
                update = feed.recv() => update?,
                Some(approval) = async { self.approvals.as_mut()?.recv().await } => {
                    if printer.ask(approval) == Answer::Stop {
                        cancelled = true;
                        session.cancel().await?;
                    }
                    continue;
                }
            };
            let view = feed.view();
            if let Some(error) = &view.status.trouble {
                if troubled_since.get_or_insert_with(Instant::now).elapsed() > TROUBLE_TIMEOUT {
                    let name = output::quoted(session.name());
                    return Err(Error::Unavailable(text!(
                        "terminal-trouble-timeout",
                        error,
                        name
                    )));
                }
            } else {
                troubled_since = None;
            }
            printer.show(view, &update);
            for change in &update.view.changes {
                let ViewChange::Item { item, .. } = change else {
                    continue;
                };
                match &item.kind {
                    ItemKind::Rested { ending, .. } => break 'following ending.clone(),
                    ItemKind::Ended { .. } => has_run_ended = true,
                    ItemKind::Rechecking => was_rechecked = true,
                    ItemKind::Cancelled => cancelled = true,
                    ItemKind::Answer {
                        command,
                        text,
                        refused,
                        ..
                    } if self.prints_answer && *command == receipt.command => {
                        printer.answer(text, *refused);
                        was_refused = *refused;
                        // Of all refusals, only a failed check starts work. Any other work is not this command's.
                        if was_refused && !was_rechecked && view.is_anyone_working() {
                            return Ok(Exit::Failed);
                        }
                    }
                    _ => {}
                }
            }
        };
        let exit = match &ending {
            _ if cancelled => Exit::Interrupted,
            Ending::Failed { .. } if has_run_ended => Exit::Failed,
            _ if !feed.view().open_goals().is_empty() => Exit::GoalsOpen,
            _ => Exit::Done,
        };
        printer.conclude(feed.view(), session.name(), exit);
        Ok(if was_refused && !cancelled {
            Exit::Failed
        } else {
            exit
        })
    }
}
