//! What a session's updates put on the screen.

use console::{Style, Term};
use depute::{
    Text,
    core::settings::Language,
    tr,
    view::{ItemKind, Layout, Speech, Spending, View, ViewChange, ViewUpdate},
};

use super::{
    markdown,
    terminal::{Frame, Terminal},
};
use crate::{
    output,
    progress::{Alerts, news, tree},
};

const MAX_DRAFT_ROWS: usize = 8;

pub struct Screen<'a> {
    pub terminal: &'a Terminal,
    pub language: Language,
    /// It is set as soon as a message is sent, before the view can say so.
    pub is_working: bool,
    alerts: Alerts,
    speech: Speech,
    /// Whole lines of the lead's reply, whose block may yet go on.
    draft: String,
    /// Whether a run has ended since the last rest, so that the next one is news.
    has_run: bool,
    /// What the session had spent before the chat began.
    spent_before: Spending,
}

fn width() -> usize {
    usize::from(Term::stdout().size().1).saturating_sub(1)
}

impl<'a> Screen<'a> {
    pub fn new(terminal: &'a Terminal, language: Language) -> Self {
        Self {
            terminal,
            language,
            is_working: false,
            alerts: Alerts::default(),
            speech: Speech::new(Layout::Lines),
            draft: String::new(),
            has_run: false,
            spent_before: Spending::default(),
        }
    }

    pub fn markdown(&self, text: &str) {
        if !text.trim().is_empty() {
            self.terminal.print(
                markdown::render(text, width())
                    .into_iter()
                    .chain([String::new()]),
            );
        }
    }

    pub fn note(&self, text: &str) {
        self.plain(text, &Style::new().dim());
    }

    pub fn error(&self, text: &Text) {
        self.plain(&text.translate(self.language), &Style::new().red());
    }

    fn plain(&self, text: &str, style: &Style) {
        self.terminal.print(
            markdown::wrap(&output::escape_controls(text), width())
                .iter()
                .map(|line| style.apply_to(line).to_string()),
        );
    }

    /// Shows where the conversation was left.
    pub fn recap(&mut self, view: &View) {
        self.spent_before = view.status.spending;
        let lead = view.lead();
        self.note(&format!("› {}", lead.title));
        if let Some(run) = &lead.run {
            self.markdown(&run.answer);
        }
    }

    /// Shows an update that `view` already reflects.
    pub fn show(&mut self, view: &View, update: &ViewUpdate) {
        self.is_working |= view.status.working;
        for change in &update.changes {
            if self.speech.take(change) {
                let rest = std::mem::take(&mut self.draft) + &self.speech.say_whole_lines();
                self.markdown(&rest);
            }
            for line in news::lines(view, change, self.language) {
                self.note(&line);
            }
            if let ViewChange::Item { item, .. } = change {
                match item.kind {
                    ItemKind::Ended { .. } => self.has_run = true,
                    ItemKind::Rested { open_goals, .. } => self.rest(open_goals),
                    _ => {}
                }
            }
        }
        for alert in self.alerts.of(view, update) {
            self.error(&alert);
        }
    }

    fn rest(&mut self, open_goals: usize) {
        self.is_working = false;
        if std::mem::take(&mut self.has_run) && open_goals > 0 {
            self.note(&tr!(
                self.language,
                "terminal-chat-goals-open",
                count = open_goals
            ));
        }
    }

    /// Prints the reply's finished blocks, and draws the rest of it and the agents at work.
    pub fn draw(&mut self, view: &View) {
        let lines = self.speech.say_whole_lines();
        if !lines.is_empty() {
            self.draft += &lines;
            let finished: String = self
                .draft
                .drain(..markdown::finished(&self.draft))
                .collect();
            self.markdown(&finished);
        }
        let (rows, columns) = Term::stdout().size();
        let mut above =
            markdown::render(&format!("{}{}", self.draft, self.speech.unsaid()), width());
        above.drain(
            ..above
                .len()
                .saturating_sub(MAX_DRAFT_ROWS.min(usize::from(rows / 3))),
        );
        let mut below = tree::rows(view, usize::from(rows / 3), columns, self.language);
        if below.is_empty() {
            let totals = tree::totals(view, &self.spent_before, self.language);
            below.push(tree::fit(&totals, columns));
        }
        self.terminal.draw(Frame {
            above,
            below,
            is_working: self.is_working,
        });
    }
}
