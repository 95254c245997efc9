//! Asking the person at the terminal to allow something that the sandbox would not.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use crossterm::{
    event::{self, Event, KeyCode, KeyEvent, KeyModifiers},
    terminal,
};
use depute::{Builder, Runtime, core::settings::Language, tr};
use tokio::sync::{mpsc, oneshot};

use crate::output;

/// Keys count only after the keyboard has been idle for this long, so that text typed ahead cannot answer the question.
const TYPING_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// No, by Ctrl-C.
    Stop,
}

/// A lead's request to run one command outside the sandbox. Dropping it declines.
pub struct Approval {
    command: String,
    reply: oneshot::Sender<bool>,
}

pub type Approvals = mpsc::UnboundedReceiver<Approval>;

pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// A builder whose leads may ask, if there is a terminal to ask on.
pub fn builder() -> (Builder, Approvals) {
    let (sender, approvals) = mpsc::unbounded_channel();
    let approve = move |depute::Approval { command, .. }| {
        let (reply, answer) = oneshot::channel();
        let _ = sender.send(Approval { command, reply });
        async { answer.await.unwrap_or(false) }
    };
    let mut builder = Runtime::builder().with_everything();
    if is_possible() {
        builder = builder.approver(approve);
    }
    (builder, approvals)
}

impl Approval {
    /// Blocks until it is answered, or the lead no longer wants it.
    pub fn ask(self, language: Language) -> Answer {
        let heading = tr!(language, "cli-consent-command");
        let answer = ask(&heading, &self.command, language, || self.reply.is_closed());
        let _ = self.reply.send(answer == Answer::Yes);
        answer
    }
}

/// Shows all of `subject`, and waits for `yes` or `no`.
pub fn ask(
    heading: &str,
    subject: &str,
    language: Language,
    is_withdrawn: impl Fn() -> bool,
) -> Answer {
    let (rows, columns) = console::Term::stderr().size();
    // Every row starts with the bar, so that no part of the subject can pass for depute's own words.
    let visible =
        output::escape_controls(&subject.replace('\r', "␍").replace('\t', "␉")).into_owned();
    let width = usize::from(columns).saturating_sub(2).max(2);
    let pieces = |line| {
        textwrap::core::Word::from(line)
            .break_apart(width)
            .map(|piece| piece.word)
            .collect::<Vec<_>>()
    };
    let shown: Vec<_> = visible
        .split('\n')
        .flat_map(|line| {
            if line.trim().is_empty() {
                vec![""]
            } else {
                pieces(line)
            }
        })
        .collect();
    output::note(heading);
    shown
        .iter()
        .for_each(|row| output::note(&format!("│ {row}")));
    if shown.len() + 4 > usize::from(rows) {
        output::note(&tr!(language, "cli-consent-scroll", rows = shown.len()));
    }
    let question = tr!(language, "cli-consent-question");
    let answer = terminal::enable_raw_mode().and_then(|()| read_answer(&question, is_withdrawn));
    let _ = terminal::disable_raw_mode();
    output::note("");
    answer.unwrap_or(Answer::No)
}

fn read_answer(question: &str, is_withdrawn: impl Fn() -> bool) -> io::Result<Answer> {
    let mut typed = String::new();
    let mut takes_keys = false;
    while !is_withdrawn() {
        if takes_keys {
            write!(io::stderr(), "\r\x1b[K{question}{typed}")?;
        }
        if !event::poll(TYPING_PAUSE)? {
            takes_keys = true;
            continue;
        }
        let Event::Key(KeyEvent {
            code, modifiers, ..
        }) = event::read()?
        else {
            continue;
        };
        match code {
            KeyCode::Char('c') if modifiers == KeyModifiers::CONTROL => return Ok(Answer::Stop),
            _ if !takes_keys => {}
            KeyCode::Esc => break,
            KeyCode::Char('d') if modifiers == KeyModifiers::CONTROL => break,
            KeyCode::Char(c) if typed.len() < 4 => typed.push(if c.is_ascii_alphabetic() {
                c.to_ascii_lowercase()
            } else {
                '?'
            }),
            KeyCode::Backspace => drop(typed.pop()),
            KeyCode::Enter => match std::mem::take(&mut typed).as_str() {
                "yes" => return Ok(Answer::Yes),
                "n" | "no" => break,
                _ => {}
            },
            _ => {}
        }
    }
    Ok(Answer::No)
}
