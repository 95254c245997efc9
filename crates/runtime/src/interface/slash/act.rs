//! Carrying a command out.

use std::time::Duration;

use depute_core::{
    change::{Change, Direction},
    command::{Command, Review, Steer, Verdict},
    id::RunId,
    run::Run,
    settings::{Field, Language, Settings},
};
use depute_text::{text, tr};

use super::{
    COMMANDS, Invocation, Kind, change_id, first_word, numbered_changes,
    show::{self, escaped},
};
use crate::{
    Activity, Error, GoalOverview, Overview, Receipt, Result, Session, User, services::secrets,
};

/// How long an accept may hold up the commands that follow it.
const ACCEPT_WAIT: Duration = Duration::from_secs(1);

/// What a front end does next.
#[must_use]
pub enum Outcome {
    /// Show this Markdown.
    Markdown(String),
    /// Show this Markdown whole, and only then [`record`](Seen::record) that it was seen.
    Diff(String, Seen),
    /// Show this Markdown and take other commands, and show the command's [`answer`] when it comes.
    Later(String, Receipt),
    /// Go on in a new session.
    New,
}

/// That one person has seen a run's diff, which lets them accept it, or what an undo or redo would reverse.
#[must_use]
pub struct Seen {
    user: User,
    key: String,
    value: String,
}

impl Seen {
    fn diff(session: &Session, person: &str, run: &RunId) -> Self {
        Self::new(session, person, run.as_str(), String::new())
    }

    /// Each replaces the person's last, so that only what they were shown most recently can be reversed.
    fn reversal(session: &Session, person: &str, change: &Change) -> Self {
        let state = serde_json::json!([change.change_id, change.undone, change.record]);
        Self::new(session, person, "reversal", state.to_string())
    }

    fn new(session: &Session, person: &str, subject: &str, value: String) -> Self {
        let key =
            secrets::sha256(&serde_json::json!([session.name(), person, subject]).to_string());
        Self {
            user: session.user().clone(),
            key: format!("seen:{key}"),
            value,
        }
    }

    /// Stores it.
    pub async fn record(self) -> Result<()> {
        self.user.set_note(&self.key, Some(self.value)).await
    }

    async fn is_recorded(&self) -> Result<bool> {
        Ok(self.user.note(&self.key).await?.as_ref() == Some(&self.value))
    }

    async fn forget(self) -> Result<()> {
        self.user.set_note(&self.key, None).await
    }
}

/// Carries out a command for `person`, who is any name that tells the session's people apart. An error's text is not
/// Markdown.
pub async fn execute(session: &Session, person: &str, invocation: &Invocation) -> Result<Outcome> {
    let language = session.user().settings().await?.language;
    let overview = if session.exists().await? {
        Some(session.overview().await?)
    } else {
        None
    };
    let request = Request {
        session,
        person,
        language,
        overview,
        arguments: &invocation.arguments,
    };
    let unknown = || Error::Invalid(text!("slash-unknown"));
    request.run(invocation.kind.ok_or_else(unknown)?).await
}

/// Waits for what came of a command, and returns it as Markdown. Errors are as for [`execute`].
pub async fn answer(session: &Session, receipt: &Receipt) -> Result<String> {
    match session.answer(receipt).await {
        Ok(answer) => Ok(escaped(
            &answer.translate(session.user().settings().await?.language),
        )),
        // The command has ended, so a front end must not try it again as it does after an outage.
        Err(Error::Unavailable(cause)) if cause == text!("change-disk-full") => {
            Err(Error::Refused(cause))
        }
        Err(error) => Err(error),
    }
}

/// Changes one setting to a value as a person types it.
pub async fn change_setting(user: &User, key: &str, value: &str) -> Result<Settings> {
    let value = Field::find(key).map_err(Error::Invalid)?.parse(value);
    user.change_settings([(key.to_owned(), value)].into_iter().collect())
        .await
}

fn review(goal: &GoalOverview, verdict: Verdict, reason: &str) -> Command {
    let reason = (!reason.is_empty()).then(|| reason.to_owned());
    Command::Review(Review {
        goal: goal.goal_id.to_string(),
        verdict,
        reason,
        run_id: goal.run_id.clone(),
    })
}

struct Request<'a> {
    session: &'a Session,
    person: &'a str,
    language: Language,
    /// None before the session's first message.
    overview: Option<Overview>,
    arguments: &'a str,
}

impl Request<'_> {
    async fn run(&self, kind: Kind) -> Result<Outcome> {
        let session = self.session;
        let user = session.user();
        let language = self.language;
        if kind.arguments().is_none() && !self.arguments.is_empty() {
            return Err(self.misused(kind));
        }
        let is_working = self
            .overview
            .as_ref()
            .is_some_and(|overview| overview.summary.state == Activity::Working);
        let markdown = match kind {
            Kind::Help => show::help(&session.commands().await?, language),
            Kind::Goals => show::goals(self.goals(), language),
            Kind::Agents => show::agents(
                self.overview
                    .as_ref()
                    .map_or(&[], |overview| &overview.runs),
                language,
            ),
            Kind::Usage => {
                let usage = self
                    .overview
                    .as_ref()
                    .map(|overview| overview.usage)
                    .unwrap_or_default();
                show::usage(&usage, &user.figures().await?, language)
            }
            Kind::Settings => match first_word(self.arguments) {
                ("", _) => show::settings(&user.settings().await?, None),
                (_, "") => return Err(self.misused(kind)),
                (key, value) => show::settings(&change_setting(user, key, value).await?, Some(key)),
            },
            Kind::Diff => return self.diff(self.goal(kind)?.0).await,
            Kind::Accept => return self.accept(self.goal(kind)?.0).await,
            Kind::SendBack | Kind::Drop => {
                let (goal, reason) = self.goal(kind)?;
                let verdict = if kind == Kind::Drop {
                    Verdict::Drop
                } else {
                    Verdict::SendBack
                };
                self.order(review(goal, verdict, reason)).await?
            }
            Kind::Steer => {
                let (goal, words) = self.goal(kind)?;
                let steer = Steer {
                    goal: goal.goal_id.to_string(),
                    message: words.into(),
                };
                self.order(Command::Steer(steer)).await?
            }
            Kind::Cancel
            | Kind::Resume
            | Kind::Compact
            | Kind::Changes
            | Kind::Undo
            | Kind::Redo
                if self.overview.is_none() =>
            {
                tr!(self.language, "slash-empty-session")
            }
            Kind::Cancel => {
                let receipt = session.cancel().await?;
                session.wait(&receipt).await?;
                session.answer(&receipt).await?.translate(language)
            }
            Kind::Resume => self.order(Command::Resume).await?,
            Kind::Compact => self.order(Command::Compact).await?,
            Kind::Changes => match self.named_change().await? {
                Some(id) => show::change(&session.change(&id).await?, language),
                None => show::changes(&numbered_changes(session).await?, language),
            },
            Kind::Undo => return self.reverse(Direction::Undo).await,
            Kind::Redo => return self.reverse(Direction::Redo).await,
            Kind::New if is_working => {
                return Err(Error::Refused(text!("slash-new-while-working")));
            }
            Kind::New => return Ok(Outcome::New),
        };
        Ok(Outcome::Markdown(markdown))
    }

    async fn diff(&self, goal: &GoalOverview) -> Result<Outcome> {
        let (run, changes) = self.session.diff(goal.goal_id.as_str()).await?;
        let markdown = show::diff(goal, self.find_run(&run), &changes, self.language);
        Ok(Outcome::Diff(
            markdown,
            Seen::diff(self.session, self.person, &run),
        ))
    }

    async fn accept(&self, goal: &GoalOverview) -> Result<Outcome> {
        let run = match &goal.run_id {
            Some(run)
                if Seen::diff(self.session, self.person, run)
                    .is_recorded()
                    .await? =>
            {
                run
            }
            _ => return self.diff(goal).await,
        };
        let receipt = self
            .session
            .submit(&review(goal, Verdict::Accept, ""))
            .await?;
        let has_check = self
            .find_run(run)
            .is_some_and(|run| run.check_to_uphold().is_some());
        tokio::select! {
            answer = answer(self.session, &receipt) => answer.map(Outcome::Markdown),
            () = tokio::time::sleep(ACCEPT_WAIT), if has_check => {
                Ok(Outcome::Later(show::accept_under_way(goal, self.language), receipt.clone()))
            }
        }
    }

    async fn reverse(&self, direction: Direction) -> Result<Outcome> {
        let change = self
            .session
            .reversible(direction, self.named_change().await?.as_deref())
            .await?;
        let seen = Seen::reversal(self.session, self.person, &change);
        if !seen.is_recorded().await? {
            return Ok(Outcome::Diff(
                show::reversal(&change, direction, self.arguments, self.language),
                seen,
            ));
        }
        seen.forget().await?;
        let change = Some(change.change_id);
        let command = match direction {
            Direction::Undo => Command::Undo { change },
            Direction::Redo => Command::Redo { change },
        };
        self.order(command).await.map(Outcome::Markdown)
    }

    async fn named_change(&self) -> Result<Option<String>> {
        match self.arguments {
            "" => Ok(None),
            given => change_id(self.session, given).await.map(Some),
        }
    }

    async fn order(&self, command: Command) -> Result<String> {
        answer(self.session, &self.session.submit(&command).await?).await
    }

    fn find_run(&self, id: &RunId) -> Option<&Run> {
        self.overview
            .iter()
            .flat_map(|overview| &overview.runs)
            .find(|run| run.run_id == *id)
    }

    fn goals(&self) -> &[GoalOverview] {
        self.overview
            .as_ref()
            .map_or(&[], |overview| &overview.goals)
    }

    /// The goal that the arguments start with, whose name may have spaces, and the words after it.
    fn goal(&self, kind: Kind) -> Result<(&GoalOverview, &str)> {
        let after = |name: &str| {
            let rest = self.arguments.strip_prefix(name)?;
            (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
        };
        let named = self.goals().iter().filter_map(|goal| {
            Some((
                goal,
                after(goal.goal_id.as_str()).or(after(&goal.fields.name))?,
            ))
        });
        let takes_words = matches!(kind, Kind::SendBack | Kind::Steer);
        let (goal, words) = match (named.min_by_key(|(_, rest)| rest.len()), self.goals()) {
            (Some(found), _) => found,
            (None, []) => return Err(Error::Invalid(text!("slash-no-goals"))),
            (None, [only]) if takes_words || (self.arguments.is_empty() && kind != Kind::Drop) => {
                (only, self.arguments)
            }
            (None, goals) => {
                let names: Vec<_> = goals.iter().map(|goal| goal.fields.name.as_str()).collect();
                return Err(Error::Invalid(text!(
                    "slash-name-the-goal",
                    goals = names.join(", ")
                )));
            }
        };
        if words.is_empty() == takes_words {
            Err(self.misused(kind))
        } else {
            Ok((goal, words))
        }
    }

    fn misused(&self, kind: Kind) -> Error {
        let forms = COMMANDS
            .iter()
            .filter(|spec| spec.kind == kind)
            .map(|spec| show::form(spec, self.language));
        Error::Invalid(text!("slash-misused", form = forms.collect::<String>()))
    }
}
