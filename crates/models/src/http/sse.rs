//! Server-sent events, split without allocating for each one.
//!
//! Every format repeats an event's name inside its data, so only the data is passed on. Some llama.cpp servers report
//! a failure on a non-standard `error:` line, which a general parser would skip.

use depute_text::text;

use crate::{ErrorKind, refusal::Failure};

const MAX_EVENT: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct SseParser {
    /// The start of a line whose end has not arrived.
    partial: Vec<u8>,
    /// The current event's data lines, each followed by a line feed.
    data: Vec<u8>,
    after_cr: bool,
}

type Sink<'a> = dyn FnMut(&str) -> Result<(), Failure> + 'a;

impl SseParser {
    /// Passes on the data of each event that `bytes` completes.
    pub fn feed(&mut self, mut bytes: &[u8], sink: &mut Sink<'_>) -> Result<(), Failure> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let ends_crlf = self.after_cr && end == 0 && bytes[0] == b'\n';
            self.after_cr = bytes[end] == b'\r';
            if !self.partial.is_empty() {
                let mut line = std::mem::take(&mut self.partial);
                line.extend_from_slice(&bytes[..end]);
                self.line(&line, sink)?;
            } else if !ends_crlf {
                self.line(&bytes[..end], sink)?;
            }
            bytes = &bytes[end + 1..];
        }
        self.after_cr &= bytes.is_empty();
        self.partial.extend_from_slice(bytes);
        if self.partial.len() + self.data.len() > MAX_EVENT {
            return Err(Failure::observed(
                ErrorKind::Invalid,
                text!("model-did-oversize-event"),
            ));
        }
        Ok(())
    }

    /// Passes on a last event that lacks its blank line.
    pub fn finish(&mut self, sink: &mut Sink<'_>) -> Result<(), Failure> {
        self.feed(b"\n\n\n", sink)
    }

    fn line(&mut self, line: &[u8], sink: &mut Sink<'_>) -> Result<(), Failure> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if let Some(error) = line.strip_prefix(b"error:") {
            return Err(Failure::reported(&String::from_utf8_lossy(error)));
        } else if line.is_empty() {
            match self.data.trim_ascii() {
                [] => {}
                data => match str::from_utf8(data) {
                    Ok(text) => sink(text)?,
                    Err(_) => sink(&String::from_utf8_lossy(data))?,
                },
            }
            self.data.clear();
        }
        Ok(())
    }
}
