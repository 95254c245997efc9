//! The prompt. One thread owns the terminal: it edits the line, prints above it and asks for approvals.

use std::{
    borrow::Cow,
    io::{self, Write},
    path::Path,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::JoinHandle,
    time::Duration,
};

use depute::{CustomCommand, core::settings::Language, slash};
use reedline::{
    ColumnarMenu, DefaultCompleter, EditCommand, Emacs, ExternalOutput, FileBackedHistory, KeyCode,
    KeyModifiers, MenuBuilder, Prompt, PromptEditMode, PromptHistorySearch, Reedline,
    ReedlineEvent, ReedlineMenu, RepaintSignal, Signal, SimpleMatchHighlighter, StatusLine,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::paste::{PasteEditMode, Pastes};
use crate::consent::{Answer, Approval};

const HISTORY_ENTRIES: usize = 1_000;
const POLL: Duration = Duration::from_millis(40);
const MENU: &str = "commands";
const EXIT: [&str; 2] = ["/exit", "/quit"];

pub enum Input {
    Line(String),
    StalePaste,
    Interrupt,
}

/// What is drawn around the line, and again whenever it changes.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Frame {
    pub above: Vec<String>,
    pub below: Vec<String>,
    /// While work is under way, Ctrl-C stops it and leaves the typed line as it is.
    pub is_working: bool,
}

/// What the chat shares with the thread that runs the line editor.
#[derive(Default)]
struct State {
    frame: Frame,
    /// How many rows were last painted above the line.
    rows_above: usize,
    unprinted: Vec<String>,
    approvals: Vec<(Approval, Language)>,
    is_closing: bool,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Terminal {
    shared: Shared,
    wake: Arc<AtomicBool>,
    repaint: RepaintSignal,
    thread: JoinHandle<io::Result<()>>,
}

impl Terminal {
    /// The inputs end when the person leaves.
    pub fn open(
        history: &Path,
        custom: &[CustomCommand],
    ) -> io::Result<(Self, UnboundedReceiver<Input>)> {
        let shared = Shared::default();
        let pastes = Pastes::default();
        let wake = Arc::<AtomicBool>::default();
        let mut editor =
            editor(&shared, pastes.clone(), history, custom)?.with_break_signal(wake.clone());
        let repaint = editor.repaint_signal();
        let (sender, inputs) = unbounded_channel();
        let for_thread = shared.clone();
        let thread = std::thread::spawn(move || read_lines(editor, &for_thread, &pastes, &sender));
        Ok((
            Self {
                shared,
                wake,
                repaint,
                thread,
            },
            inputs,
        ))
    }

    /// The lines must have no control characters, except for their styles.
    pub fn print(&self, lines: impl IntoIterator<Item = String>) {
        self.shared.lock().unprinted.extend(lines);
    }

    pub fn draw(&self, frame: Frame) {
        if std::mem::replace(&mut self.shared.lock().frame, frame.clone()) != frame {
            self.repaint.request_repaint();
        }
    }

    pub fn ask(&self, approval: Approval, language: Language) {
        self.shared.lock().approvals.push((approval, language));
        self.wake.store(true, SeqCst);
    }

    /// Leaves the terminal as it was found.
    pub fn close(self) -> io::Result<()> {
        self.shared.lock().is_closing = true;
        self.wake.store(true, SeqCst);
        self.thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn editor(
    shared: &Shared,
    pastes: Pastes,
    history: &Path,
    custom: &[CustomCommand],
) -> io::Result<Reedline> {
    let mut keys = reedline::default_emacs_keybindings();
    let complete = ReedlineEvent::UntilFound(vec![
        ReedlineEvent::Menu(MENU.into()),
        ReedlineEvent::MenuNext,
    ]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
    keys.add_binding(
        KeyModifiers::ALT,
        KeyCode::Enter,
        ReedlineEvent::Edit(vec![EditCommand::InsertNewline]),
    );
    keys.add_binding(
        KeyModifiers::CONTROL,
        KeyCode::Char('c'),
        ReedlineEvent::ExecuteHostCommand(String::new()),
    );
    let mut commands =
        DefaultCompleter::with_inclusions(&['/', '-', '_', ':', '.']).set_min_word_len(1);
    commands.insert(
        slash::COMMANDS
            .iter()
            .map(|spec| format!("/{}", spec.name))
            .chain(custom.iter().map(|command| format!("/{}", command.name)))
            .chain([EXIT[0].into()])
            .collect(),
    );
    let history =
        FileBackedHistory::with_file(HISTORY_ENTRIES, history.into()).map_err(io::Error::other)?;
    Ok(Reedline::create()
        .use_bracketed_paste(true)
        .with_ansi_colors(console::colors_enabled())
        .with_highlighter(Box::new(SimpleMatchHighlighter::default()))
        .with_edit_mode(Box::new(PasteEditMode(Emacs::new(keys), pastes)))
        .with_history(Box::new(history))
        .with_completer(Box::new(commands))
        .with_quick_completions(true)
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(
            ColumnarMenu::default().with_name(MENU).with_marker("› "),
        )))
        // What stays on screen of a line that was sent has no frame.
        .with_transient_prompt(Box::new(Shared::default()))
        .with_status_line(Box::new(shared.clone()))
        .with_external_printer(shared.clone())
        .with_poll_interval(POLL))
}

fn read_lines(
    mut editor: Reedline,
    shared: &Shared,
    pastes: &Pastes,
    inputs: &UnboundedSender<Input>,
) -> io::Result<()> {
    let send = |input| drop(inputs.send(input));
    loop {
        match editor.read_line(shared)? {
            Signal::Success(line) if EXIT.contains(&line.trim()) => return Ok(()),
            Signal::Success(line) => {
                send(pastes.expand(&line).map_or(Input::StalePaste, Input::Line));
                // A history that cannot be saved is no reason to stop talking.
                let _ = editor.sync_history();
            }
            Signal::HostCommand(_)
                if shared.lock().frame.is_working
                    || editor.current_buffer_contents().is_empty() =>
            {
                send(Input::Interrupt);
            }
            Signal::HostCommand(_) => editor.run_edit_commands(&[EditCommand::Clear]),
            Signal::ExternalBreak(_) => {
                write!(
                    io::stderr(),
                    "{}\r\x1b[J",
                    "\x1b[A".repeat(shared.lock().rows_above)
                )?;
                let lines = shared.clone().drain()?;
                let approvals = std::mem::take(&mut shared.lock().approvals);
                lines
                    .iter()
                    .try_for_each(|line| writeln!(io::stderr(), "{line}"))?;
                if shared.lock().is_closing {
                    return Ok(());
                }
                for (approval, language) in approvals {
                    if approval.ask(language) == Answer::Stop {
                        send(Input::Interrupt);
                    }
                }
            }
            _ => return Ok(()),
        }
    }
}

impl ExternalOutput for Shared {
    fn drain(&mut self) -> io::Result<Vec<String>> {
        Ok(std::mem::take(&mut self.lock().unprinted))
    }
}

impl StatusLine for Shared {
    fn status(&mut self, _: &str, _: usize, _: u16, _: bool) -> String {
        self.lock().frame.below.join("\n")
    }
}

impl Prompt for Shared {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        let mut desk = self.lock();
        desk.rows_above = desk.frame.above.len();
        desk.frame
            .above
            .iter()
            .map(|line| format!("{line}\n"))
            .collect()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "› ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!("({}) › ", search.term).into()
    }

    fn get_prompt_color(&self) -> reedline::Color {
        reedline::Color::Default
    }
}
