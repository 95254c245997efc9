//! Showing a session's work: the lead's words on standard output, and progress on standard error.

mod alerts;
pub mod news;
pub mod tree;

use std::{io::IsTerminal, sync::Arc, time::Duration};

use depute::{
    Text, Update,
    core::settings::Language,
    tr,
    view::{AgentView, ItemKind, Layout, Speech, Spending, View, ViewChange},
};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

pub use self::alerts::Alerts;
use crate::{
    Exit,
    consent::{Answer, Approval},
    output,
};

/// How often text is passed on and the tree is drawn.
pub const FRAME: Duration = Duration::from_millis(60);
const MAX_TREE_ROWS: usize = 14;

pub struct Printer {
    json: bool,
    language: Language,
    /// What the session had spent before the command.
    spent_before: Spending,
    alerts: Alerts,
    speech: Speech,
    /// The part of a terminal that is drawn again for each frame.
    live: Option<ProgressBar>,
    /// Whether standard output shares that terminal, so that an unfinished line must wait in it.
    shares_terminal: bool,
    /// Whether standard output is a file, which gets only whole replies and so nothing of one that breaks off.
    is_saved: bool,
    /// The lead's last reply from before, while it is to be printed if no other comes.
    unprinted_reply: Option<Arc<str>>,
}

impl Printer {
    /// Starts from the view as it was before the command.
    pub fn new(view: &View, json: bool, language: Language) -> Self {
        let target = ProgressDrawTarget::stderr();
        let live = (!json && !target.is_hidden()).then(|| {
            let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
            ProgressBar::with_draw_target(None, target).with_style(style)
        });
        let shares_terminal = live.is_some() && std::io::stdout().is_terminal();
        let is_saved = std::fs::metadata("/dev/stdout").is_ok_and(|output| output.is_file());
        // The notice of an outage is given once, and an earlier process may have had it.
        let is_waiting_for_model = |agent: &&AgentView| agent.is_model_down;
        if let Some(agent) = view.agents.values().find(is_waiting_for_model) {
            let doing = tr!(language, "terminal-doing-outage");
            output::note(&format!("{} {doing}", agent.id));
        }
        Self {
            json,
            language,
            spent_before: view.status.spending,
            alerts: Alerts::default(),
            speech: Speech::new(Layout::Lines),
            live,
            shares_terminal,
            is_saved,
            unprinted_reply: None,
        }
    }

    /// A process can die between journaling a reply and printing it.
    pub fn repeat_last_reply_if_silent(&mut self, view: &View) {
        self.unprinted_reply = view.lead().run.as_ref().map(|run| run.answer.clone());
    }

    /// Shows an update that `view` already reflects.
    pub fn show(&mut self, view: &View, update: &Update) {
        if self.json {
            output::json(&update.event());
        } else {
            for change in &update.view.changes {
                self.show_change(view, change);
            }
        }
        for alert in self.alerts.of(view, &update.view) {
            let line = format!("depute: {}", alert.translate(self.language));
            self.above(|| output::note(&line));
        }
    }

    fn show_change(&mut self, view: &View, change: &ViewChange) {
        let is_held = self.is_saved && matches!(change, ViewChange::Text { .. });
        if !is_held && self.speech.take(change) {
            self.speak();
        }
        if matches!(change.said(), Some(ItemKind::Reply { text, .. }) if !text.trim().is_empty()) {
            self.unprinted_reply = None;
        }
        for line in news::lines(view, change, self.language) {
            self.above(|| output::note(&line));
        }
    }

    /// Prints what came of the command.
    pub fn answer(&self, text: &Text, refused: bool) {
        let text = text.translate(self.language);
        self.above(|| {
            if refused {
                output::note(&format!("depute: {text}"))
            } else {
                output::line(&text)
            }
        });
    }

    pub fn draw(&mut self, view: &View) {
        self.speak();
        let Some(live) = &self.live else { return };
        let (rows, columns) = console::Term::stderr().size();
        let height = MAX_TREE_ROWS.min(usize::from(rows / 2));
        let tree = tree::rows(view, height, columns, self.language);
        let unfinished = self.speech.unsaid();
        let unfinished =
            (!unfinished.is_empty()).then(|| output::escape_controls(unfinished).into_owned());
        live.set_message(
            unfinished
                .into_iter()
                .chain(tree)
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }

    fn speak(&mut self) {
        let words = match self.shares_terminal {
            true => self.speech.say_whole_lines(),
            false => self.speech.say(),
        };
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
    pub fn conclude(mut self, view: &View, session: &str, exit: Exit) {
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
        let language = self.language;
        let totals = tree::totals(view, &self.spent_before, language);
        output::note(&tr!(language, "terminal-session-and-totals", name, totals));
        match exit {
            Exit::Failed => output::note(&tr!(language, "terminal-how-to-retry", name)),
            Exit::Interrupted => output::note(&tr!(language, "terminal-how-to-go-on", name)),
            Exit::GoalsOpen => {
                let count = view.open_goals().len();
                output::note(&tr!(language, "terminal-goals-open", count, name));
            }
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
