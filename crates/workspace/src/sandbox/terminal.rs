//! What a terminal would show of a command's output.
//!
//! A full emulator would wrap long lines and turn tabs into spaces, so that text which a command prints could not be
//! quoted in an edit. This screen has no edges.

use std::borrow::Cow;

use vte::{Params, Parser, Perform};

use crate::encoding;

/// The most spaces that a move of the cursor adds to a line, so that short output cannot fill the memory.
const MAX_GAP: usize = 16;

/// The text of `output`, without colour codes, and with only the last frame of whatever was redrawn.
pub(super) fn render(output: &[u8]) -> String {
    let text = decode(output);
    if memchr::memchr3(b'\x1b', b'\r', b'\x08', text.as_bytes()).is_none() {
        return text.into_owned();
    }
    let mut screen = Screen {
        lines: vec![Vec::new()],
        ..Screen::default()
    };
    for line in text.split_inclusive('\n') {
        // Each line has its own parser, or a sequence that is never closed would swallow all the rest.
        let bare = line.strip_suffix('\n');
        Parser::new().advance(&mut screen, bare.unwrap_or(line).as_bytes());
        if bare.is_some() {
            screen.next_line();
        }
    }
    while screen.lines.len() > screen.row + 1
        && screen.lines.pop_if(|line| line.is_empty()).is_some()
    {}
    let lines: Vec<String> = screen.lines.into_iter().map(String::from_iter).collect();
    lines.join("\n")
}

/// Several programs may have written to the stream, so one that does not write UTF-8 spoils only its own lines.
fn decode(output: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(output) {
        return text.into();
    }
    if encoding::utf_16(output).is_some() {
        return encoding::decode(output, None);
    }
    let lines = || output.split_inclusive(|&byte| byte == b'\n');
    let others: Vec<_> = lines()
        .filter(|line| str::from_utf8(line).is_err())
        .collect();
    let legacy = encoding::detect_from_start(&others.concat());
    let decode = |line| str::from_utf8(line).map_or_else(|_| legacy.decode(line).0, Cow::from);
    lines().map(decode).collect::<String>().into()
}

#[derive(Default)]
struct Screen {
    lines: Vec<Vec<char>>,
    row: usize,
    column: usize,
    saved: (usize, usize),
}

impl Screen {
    fn next_line(&mut self) {
        if self.row + 1 == self.lines.len() {
            self.lines.push(Vec::new());
        }
        self.go_to(self.row + 1, 0);
    }

    fn go_to(&mut self, row: usize, column: usize) {
        self.row = row.min(self.lines.len() - 1);
        self.column = column;
    }

    fn restore(&mut self) {
        self.go_to(self.saved.0, self.saved.1);
    }
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        let line = &mut self.lines[self.row];
        self.column = self.column.min(line.len() + MAX_GAP);
        if line.len() <= self.column {
            line.resize(self.column + 1, ' ');
        }
        line[self.column] = c;
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.column = 0,
            b'\x08' => self.column = self.column.saturating_sub(1),
            b'\t' | b'\0' => self.print(byte.into()),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: char) {
        let first = params
            .iter()
            .next()
            .map_or(0, |param| usize::from(param[0]));
        let count = first.max(1);
        let Self { row, column, .. } = *self;
        match (action, first) {
            _ if !intermediates.is_empty() => {}
            ('A', _) => self.go_to(row.saturating_sub(count), column),
            ('B', _) => self.go_to(row + count, column),
            ('C', _) => self.go_to(row, column + count),
            ('D', _) => self.go_to(row, column.saturating_sub(count)),
            ('E', _) => self.go_to(row + count, 0),
            ('F', _) => self.go_to(row.saturating_sub(count), 0),
            ('G', _) => self.go_to(row, count - 1),
            ('K', 0) => self.lines[row].truncate(column),
            ('K', 1) if column + 1 < self.lines[row].len() => self.lines[row][..=column].fill(' '),
            ('K', _) => self.lines[row].clear(),
            ('J', 0) => {
                self.lines.truncate(row + 1);
                self.lines[row].truncate(column);
            }
            // A program that starts a new screen goes on below the old one, which may hold an error.
            ('H', _) if !self.lines[row].is_empty() => {
                self.row = self.lines.len() - 1;
                self.next_line();
            }
            ('s', _) => self.saved = (row, column),
            ('u', _) => self.restore(),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        match (intermediates, byte) {
            ([], b'7') => self.saved = (self.row, self.column),
            ([], b'8') => self.restore(),
            ([], b'M') => self.go_to(self.row.saturating_sub(1), self.column),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn only_what_a_terminal_would_show_is_left() {
        let cases: [(&[u8], &str); 10] = [
            (b"\x1b[1;31merror\x1b[0m:\tbad\r\n", "error:\tbad\n"),
            (b"  1%\r 50%\r100%\ndone", "100%\ndone"),
            (b"downloading\r\x1b[Kok\n", "ok\n"),
            (
                b"a 0%\nb 0%\n\x1b[2A\x1b[2Ka done\n\x1b[2Kb done\n",
                "a done\nb done\n",
            ),
            (b"kept\nx\ny\n\x1b[2F\x1b[Jend\n", "kept\nend\n"),
            (
                b"|\x08/\x08ok \x1b]8;;http://a\x07link\x1b]8;;\x07",
                "ok link",
            ),
            (b"\x1b]never closed\nerror\n", "\nerror\n"),
            (b"error\x1b[2J\x1b[Hagain", "error\nagain"),
            (b"caf\xc3\xa9\ncaf\xe9 cr\xe8me\n", "café\ncafé crème\n"),
            (b"\xe4\xb8\xad\xe6\x96", "中\u{fffd}"),
        ];
        for (output, shown) in cases {
            assert_eq!(render(output), shown, "{}", output.escape_ascii());
        }
    }

    #[test]
    fn no_bytes_make_it_panic_or_grow_without_bound() {
        let parts: Vec<_> = "\x1b[ \x1b 9999 2 1 A B C D G K J H s u 7 8 \r \n \x08 x 汉"
            .split(' ')
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let output: String = (0..60)
                .map(|_| parts[random.usize(..parts.len())])
                .collect();
            assert!(render(output.as_bytes()).len() <= 8 * output.len());
        }
    }
}
