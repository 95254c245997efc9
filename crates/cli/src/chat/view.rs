//! What a session's updates put on the screen.

use console::{Style, Term};
use depute::{
    Notices, Update,
    core::{
        event::{Entry, Event},
        settings::Language,
        text::headline,
    },
};

use super::{
    markdown,
    terminal::{Frame, Terminal},
};
use crate::{
    output,
    progress::{self, Board, Speech},
};

const MAX_DRAFT_ROWS: usize = 8;

pub struct View<'a> {
    pub terminal: &'a Terminal,
    pub board: Board,
    pub is_working: bool,
    notices: Notices,
    speech: Speech,
    /// Whole lines of the lead's reply, whose block may yet go on.
    draft: String,
    /// Whether a run has ended since the last rest, so that the next one is news.
    has_run: bool,
    last_trouble: String,
    /// The last message and reply from before the chat began.
    recap: [String; 2],
}

fn width() -> usize {
    usize::from(Term::stdout().size().1).saturating_sub(1)
}

impl<'a> View<'a> {
    pub fn new(terminal: &'a Terminal, language: Language) -> Self {
        let (notices, speech, draft, last_trouble, recap) = Default::default();
        let board = Board::new(language);
        Self {
            terminal,
            board,
            is_working: false,
            notices,
            speech,
            draft,
            has_run: false,
            last_trouble,
            recap,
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

    pub fn error(&self, text: &depute::Text) {
        self.plain(&text.translate(self.board.language), &Style::new().red());
    }

    fn plain(&self, text: &str, style: &Style) {
        self.terminal.print(
            markdown::wrap(&output::inert(text), width())
                .iter()
                .map(|line| style.apply_to(line).to_string()),
        );
    }

    /// Takes in an entry from before the chat began.
    pub fn recall(&mut self, entry: &Entry) {
        self.board.recall(entry);
        match &entry.event {
            Event::UserSaid { message, .. } => {
                self.recap = [headline(&message.content.text, 200), String::new()]
            }
            Event::Replied { reply, .. } if entry.agent.is_lead() => {
                self.recap[1].clone_from(&reply.text)
            }
            _ => {}
        }
    }

    /// Shows where the conversation was left.
    pub fn recap(&mut self) {
        let [message, reply] = std::mem::take(&mut self.recap);
        self.note(&format!("› {message}"));
        self.markdown(&reply);
    }

    pub fn show(&mut self, update: &Update) {
        self.speech.take(update);
        let event = if let Update::Entry(entry) = update {
            Some((entry.agent.is_lead(), &entry.event))
        } else {
            None
        };
        if let Some((
            true,
            Event::Replied { .. } | Event::Retrying { .. } | Event::RunEnded { .. },
        )) = event
        {
            let rest = std::mem::take(&mut self.draft) + &self.speech.say(true);
            self.markdown(&rest);
        }
        self.board
            .take(update)
            .iter()
            .for_each(|news| self.note(news));
        if let Update::Entry(entry) = update
            && let Some(notice) = self.notices.take(entry)
        {
            self.plain(&notice.text(self.board.language), &Style::new().red());
        }
        match (update, event) {
            (Update::Trouble { error }, _) if **error != self.last_trouble => {
                self.error(error);
                self.last_trouble = error.to_string();
            }
            (
                _,
                Some((
                    _,
                    Event::UserSaid { .. }
                    | Event::RunStarted { .. }
                    | Event::RecheckStarted { .. },
                )),
            ) => self.is_working = true,
            (_, Some((_, Event::RunEnded { .. }))) => self.has_run = true,
            (_, Some((_, Event::Rested { open_goals, .. }))) => self.rest(*open_goals),
            _ => {}
        }
    }

    fn rest(&mut self, open_goals: usize) {
        self.is_working = false;
        if !std::mem::take(&mut self.has_run) {
            return;
        }
        if open_goals > 0 {
            self.note(&format!(
                "{}{open_goals} · /goals · /diff",
                self.board
                    .language
                    .say("Goals still open: ", "未完成的目标：")
            ));
        }
    }

    /// Prints the reply's finished blocks, and draws the rest of it and the agents at work.
    pub fn draw(&mut self) {
        let lines = self.speech.say(true);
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
        let mut below = self.board.tree(usize::from(rows / 3), columns);
        if below.is_empty() {
            below.push(self.board.totals());
        }
        let below = below
            .iter()
            .map(|row| progress::fit(row, columns))
            .collect();
        self.terminal.draw(Frame {
            above,
            below,
            is_working: self.is_working,
        });
    }
}
