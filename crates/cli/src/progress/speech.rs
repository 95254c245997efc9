//! The lead's words, passed on once each, whether they came as a stream, as an entry or both.

use depute::{Update, core::event::Event};

#[derive(Default)]
pub struct Speech {
    /// The present attempt at a reply.
    attempt: String,
    /// What has been passed on of it, or of an attempt that broke off. A retry that begins alike goes on from there.
    said: String,
    /// The ends of replies, which wait to be passed on.
    ready: String,
}

impl Speech {
    /// Returns whether a reply with words has just ended.
    pub fn take(&mut self, update: &Update) -> bool {
        match update {
            Update::Text {
                text, offset: 0, ..
            } => self.attempt.clone_from(text),
            Update::Text { text, .. } => self.attempt += text,
            Update::Entry(entry) if entry.agent.is_lead() => match &entry.event {
                Event::Replied { reply, .. } => return self.finish(&reply.text),
                Event::Retrying { .. } => self.attempt.clear(),
                Event::RunEnded { .. } => return self.finish(""),
                _ => {}
            },
            _ => {}
        }
        false
    }

    fn finish(&mut self, whole: &str) -> bool {
        let has_words = !whole.trim().is_empty();
        if !whole.starts_with(&self.said) {
            self.end_line();
        }
        if has_words {
            self.ready += &whole[self.said.len()..];
            whole.clone_into(&mut self.said);
        }
        self.end_line();
        self.attempt.clear();
        has_words
    }

    /// What was said cannot be taken back, so whatever does not go on from it starts on a line of its own.
    fn end_line(&mut self) {
        if std::mem::take(&mut self.said).ends_with(|last| last != '\n') {
            self.ready.push('\n');
        }
    }

    /// The words to print now; with `whole_lines`, only up to the last line end.
    pub fn say(&mut self, whole_lines: bool) -> String {
        if !self.attempt.starts_with(&self.said) && !self.said.starts_with(&self.attempt) {
            self.end_line();
        }
        let fresh = self.unsaid();
        let end = if whole_lines {
            fresh.rfind('\n').map_or(0, |end| end + 1)
        } else {
            fresh.trim_end_matches('\r').len()
        };
        let fresh = fresh[..end].to_owned();
        self.said += &fresh;
        std::mem::take(&mut self.ready) + &fresh
    }

    pub fn unsaid(&self) -> &str {
        self.attempt.strip_prefix(&self.said).unwrap_or_default()
    }
}
