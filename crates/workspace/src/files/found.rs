//! The lines of a search's result, up to a limit.

use std::ops::ControlFlow;

use super::page::PAGE_BYTES;

pub(super) struct Found {
    text: String,
    count: usize,
    limit: usize,
    overflowed: bool,
}

impl Found {
    pub fn new(limit: usize) -> Self {
        Self {
            text: String::new(),
            count: 0,
            limit,
            overflowed: false,
        }
    }

    /// Adds a line that counts towards the limit.
    pub fn push(&mut self, line: &str) {
        self.overflowed |= self.is_full();
        self.push_aside(line);
        self.count += usize::from(!self.overflowed);
    }

    /// Adds a line that does not.
    pub fn push_aside(&mut self, line: &str) {
        self.overflowed |= self.text.len() + line.len() > PAGE_BYTES;
        if !self.overflowed {
            self.text.extend([line, "\n"]);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.count == self.limit
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.overflowed {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// The lines, which are of `noun`, and then the `notes` on what was not searched.
    pub fn finish(self, noun: &str, notes: impl IntoIterator<Item = String>) -> String {
        let Self {
            mut text, count, ..
        } = self;
        if self.overflowed {
            return format!(
                "{text}[The first {count} {noun}, and there are more; narrow the pattern or path.]"
            );
        }
        if text.is_empty() {
            text = format!("No {noun}.");
        }
        for note in notes {
            if !text.ends_with('\n') {
                text.push('\n');
            }
            text += &note;
        }
        text
    }
}
