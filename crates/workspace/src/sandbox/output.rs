//! What a command printed, and how it ended.

use std::{
    collections::VecDeque,
    fmt,
    io::{self, ErrorKind, Read},
    os::unix::process::ExitStatusExt,
    process::ExitStatus,
};

use super::terminal;

/// How much is kept at each end of long output.
const KEPT_BYTES: usize = 1 << 20;
const FLOOD_BYTES: usize = 256 << 20;

/// What a command did.
#[derive(Clone, Debug)]
pub struct Output {
    /// Standard output and error together, as a terminal would show them. Of more than 2 MiB, the first and the last MiB.
    pub text: String,
    /// How it ended.
    pub exit: Exit,
    /// How the sandbox may have hindered it.
    pub hint: Option<String>,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// By itself. A shell reports a program killed by signal `n` as 128 + `n`.
    Code(i32),
    /// A signal killed the shell itself.
    Signal(i32),
    /// It was stopped at its timeout.
    TimedOut,
    /// It was stopped after printing 256 MiB.
    Flooded,
}

impl Exit {
    /// Whether it ended by itself, with code 0.
    pub fn success(&self) -> bool {
        *self == Self::Code(0)
    }

    pub(super) fn of(status: ExitStatus) -> Self {
        status.code().map_or_else(
            || Self::Signal(status.signal().unwrap_or_default()),
            Self::Code,
        )
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out and was stopped"),
            Self::Flooded => write!(f, "printed over {} MiB and was stopped", FLOOD_BYTES >> 20),
        }
    }
}

/// The two ends of a stream.
#[derive(Default)]
pub(super) struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

impl Capture {
    /// Reads once. `None` if nothing is waiting, and 0 at the end.
    pub fn read_from(&mut self, pipe: &mut impl Read) -> io::Result<Option<usize>> {
        let mut buffer = [0; 64 * 1024];
        let count = match pipe.read(&mut buffer) {
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                return Ok(None);
            }
            read => read?,
        };
        let (head, tail) = buffer[..count].split_at(count.min(KEPT_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail
            .drain(..self.tail.len().saturating_sub(KEPT_BYTES));
        self.total += count;
        Ok(Some(count))
    }

    pub fn is_flooded(&self) -> bool {
        self.total > FLOOD_BYTES
    }

    pub fn into_text(self) -> String {
        let mut bytes = self.head;
        let mut tail = Vec::from(self.tail);
        if self.total > 2 * KEPT_BYTES {
            let continues = |byte: &&u8| **byte & 0xC0 == 0x80;
            if bytes.last().is_some_and(|byte| !byte.is_ascii()) {
                bytes.truncate(
                    bytes.len() - 1 - bytes.iter().rev().take(3).take_while(continues).count(),
                );
            }
            tail.drain(..tail.iter().take(3).take_while(continues).count());
            bytes.extend(
                format!(
                    "\n[{} bytes are left out here.]\n",
                    self.total - bytes.len() - tail.len()
                )
                .bytes(),
            );
        }
        bytes.extend(tail);
        terminal::render(&bytes)
    }
}
