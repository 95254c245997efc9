//! A long paste stands in the line as a short label, as a line taller than the window would overwrite the conversation.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reedline::{EditCommand, EditMode, Emacs, PromptEditMode, ReedlineEvent, ReedlineRawEvent};

const LABEL: &str = "⟦paste ";
const MAX_LINES: usize = 5;
const MAX_BYTES: usize = 400;

/// Each label, and the text that it stands for.
#[derive(Clone, Default)]
pub struct Pastes(Arc<Mutex<Vec<(String, String)>>>);

impl Pastes {
    fn all(&self) -> MutexGuard<'_, Vec<(String, String)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The whole message, or none if it has a label from an earlier chat's history.
    pub fn expand(&self, line: &str) -> Option<String> {
        let pastes = self.all();
        let mut pieces = line.split(LABEL);
        let start = pieces.next()?.to_owned();
        pieces.try_fold(start, |whole, piece| {
            pastes.iter().find_map(|(label, text)| {
                Some(format!("{whole}{text}{}", piece.strip_prefix(label)?))
            })
        })
    }
}

/// The usual Emacs keys, except that a long paste is stored and replaced by a label.
pub struct PasteEditMode(pub Emacs, pub Pastes);

impl EditMode for PasteEditMode {
    fn parse_event(&mut self, event: ReedlineRawEvent) -> ReedlineEvent {
        let mut event = self.0.parse_event(event);
        if let ReedlineEvent::Edit(edits) = &mut event
            && let [EditCommand::InsertString(text)] = &mut edits[..]
            && (text.len() > MAX_BYTES || text.lines().count() > MAX_LINES || text.contains(LABEL))
        {
            let label = format!("{}, {} B⟧", &depute::sha256(text)[..6], text.len());
            let pasted = std::mem::replace(text, format!("{LABEL}{label}"));
            self.1.all().push((label, pasted));
        }
        event
    }

    fn edit_mode(&self) -> PromptEditMode {
        self.0.edit_mode()
    }
}
