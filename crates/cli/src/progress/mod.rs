//! Showing a session's work: the lead's words on standard output, and progress on standard error.

mod board;
mod speech;

use std::{io::IsTerminal, time::Duration};

use depute::{
    Notices, Update,
    core::{
        event::{Entry, Event},
        settings::Language,
    },
};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

pub use self::{board::Board, speech::Speech};
use crate::{
    Exit,
    consent::{Answer, Approval},
    output,
};

/// How often text is passed on and the tree is drawn.
pub const FRAME: Duration = Duration::from_millis(60);
const MAX_TREE_ROWS: usize = 14;

/// A row of the tree, dim and no wider than the terminal.
pub fn fit(row: &str, columns: u16) -> String {
    let row = console::truncate_str(
        &output::inert(row),
        usize::from(columns).saturating_sub(1),
        "…",
    )
    .into_owned();
    console::style(row).for_stderr().dim().to_string()
}

pub struct Printer {
    json: bool,
    language: Language,
    board: Board,
    notices: Notices,
    speech: Speech,
    /// The part of a terminal that is drawn again for each frame.
    live: Option<ProgressBar>,
    /// Whether standard output shares that terminal, so that an unfinished line must wait in it.
    shares_terminal: bool,
    /// Whether standard output is a file, which gets only whole replies and so nothing of one that breaks off.
    is_saved: bool,
    last_trouble: String,
    /// The lead's last reply from before, while it is to be printed if no other comes.
    unprinted_reply: Option<String>,
}

impl Printer {
    pub fn new(json: bool, language: Language) -> Self {
        let target = ProgressDrawTarget::stderr();
        let live = (!json && !target.is_hidden()).then(|| {
            let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
            ProgressBar::with_draw_target(None, target).with_style(style)
        });
        let shares_terminal = live.is_some() && std::io::stdout().is_terminal();
        let is_saved = std::fs::metadata("/dev/stdout").is_ok_and(|output| output.is_file());
        let board = Board::new(language);
        let speech = Speech::default();
        Self {
            json,
            language,
            board,
            notices: Notices::default(),
            speech,
            live,
            shares_terminal,
            is_saved,
            last_trouble: String::new(),
            unprinted_reply: None,
        }
    }

    /// A process can die between journaling a reply and printing it.
    pub fn repeat_last_reply_if_silent(&mut self) {
        self.unprinted_reply = Some(String::new());
    }

    /// Takes in an entry from before the command, without showing it.
    pub fn recall(&mut self, entry: &Entry) {
        self.board.recall(entry);
        match (&mut self.unprinted_reply, &entry.event) {
            (Some(unprinted_reply), Event::Replied { reply, .. }) if entry.agent.is_lead() => {
                unprinted_reply.clone_from(&reply.text)
            }
            (Some(unprinted_reply), Event::UserSaid { .. }) => unprinted_reply.clear(),
            _ => {}
        }
    }

    pub fn show(&mut self, update: &Update) {
        let news = self.board.take(update);
        let notice = if let Update::Entry(entry) = update {
            self.notices.take(entry)
        } else {
            None
        };
        let notice = notice.map(|notice| format!("depute: {}", notice.text(self.language)));
        if self.json {
            notice.iter().for_each(|line| output::note(line));
            return output::json(update);
        }
        let is_held = matches!(update, Update::Text { .. }) && self.is_saved;
        if !is_held && self.speech.take(update) {
            self.unprinted_reply = None;
            self.speak();
        }
        let trouble = match update {
            Update::Trouble { error } => {
                (std::mem::replace(&mut self.last_trouble, error.to_string()) != **error)
                    .then(|| error.translate(self.language))
            }
            _ => None,
        };
        for line in news.into_iter().chain(trouble).chain(notice) {
            self.above(|| output::note(&line));
        }
    }

    /// Prints what came of the command.
    pub fn answer(&self, text: &depute::Text, refused: bool) {
        let text = text.translate(self.language);
        self.above(|| {
            if refused {
                output::note(&format!("depute: {text}"))
            } else {
                output::line(&text)
            }
        });
    }

    pub fn is_anyone_working(&self) -> bool {
        self.board.is_anyone_working()
    }

    /// Whether any run has ended or called a model since the command.
    pub fn saw_work(&self) -> bool {
        self.board.ended_runs > 0
    }

    pub fn draw(&mut self) {
        self.speak();
        let Some(live) = &self.live else { return };
        let (rows, columns) = console::Term::stderr().size();
        let tree = self
            .board
            .tree(MAX_TREE_ROWS.min(usize::from(rows / 2)), columns);
        let unfinished = self.speech.unsaid();
        let unfinished = (!unfinished.is_empty()).then(|| output::inert(unfinished).into_owned());
        live.set_message(
            unfinished
                .into_iter()
                .chain(tree.iter().map(|row| fit(row, columns)))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }

    fn speak(&mut self) {
        let words = self.speech.say(self.shares_terminal);
        if !words.is_empty() {
            if let Some(live) = &self.live {
                live.set_message("");
            }
            self.above(|| output::text(&words));
        }
    }

    /// Holds the display until the person has answered.
    pub fn ask(&self, approval: Approval) -> Answer {
        tokio::task::block_in_place(|| self.above(|| approval.ask(self.language)))
    }

    fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.live {
            Some(live) => live.suspend(print),
            None => print(),
        }
    }

    /// Says how the work ended, what it cost and how to go on.
    pub fn conclude(mut self, session: &str, exit: Exit, open_goals: usize) {
        if let Some(live) = self.live.take() {
            live.finish_and_clear();
        }
        let is_wanted = !self.json && !matches!(exit, Exit::Failed);
        if let Some(reply) = self
            .unprinted_reply
            .take()
            .filter(|reply| is_wanted && !reply.trim().is_empty())
        {
            output::line(reply.trim_end());
        }
        let name = output::quoted(session);
        output::note(&format!(
            "{} {name} · {}",
            self.language.say("session", "会话"),
            self.board.totals()
        ));
        match exit {
            Exit::Failed => {
                output::note(&format!(
                    "{}depute resume {name}",
                    self.language.say("To try again: ", "重试：")
                ));
            }
            Exit::Interrupted => output::note(&format!(
                "{}depute run --session {name} \"…\"",
                self.language.say("Stopped. To go on: ", "已停止。继续：")
            )),
            Exit::GoalsOpen => output::note(&format!(
                "{}{open_goals} · depute goals {name} · depute diff {name} GOAL",
                self.language.say("Goals still open: ", "未完成的目标：")
            )),
            Exit::Done | Exit::Usage => {}
        }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        if let Some(live) = &self.live {
            live.finish_and_clear();
        }
    }
}
