//! Finds lines by their content.

use std::io::{self, Read};

use globset::GlobSet;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkMatch};
use ignore::types::{Types, TypesBuilder};
use unicode_normalization::UnicodeNormalization;

use super::{
    document::Documents,
    found::Found,
    search::{Scope, any_of, within},
};
use crate::{
    Error, Result, View,
    disk::{Kind, Node, names},
    encoding::{self, HEAD_BYTES, is_binary},
    error::Doing,
    workspace::Target,
};

const DEFAULT_MATCHES: usize = 200;
const MAX_CONTEXT_LINES: usize = 100;
const MAX_LINE_BYTES: usize = 256 << 20;
/// How much is read of a file before it is known not to be binary.
const FIRST_BYTES: u64 = 64 << 10;
/// How much of a long line is shown, around the match.
const EXCERPT_BYTES: usize = 400;

/// What to search for, and what to show of it. A bare pattern converts into one.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// A regular expression.
    pub pattern: String,
    /// Whether letters match in either case.
    pub ignore_case: bool,
    /// Whether a match may span lines.
    pub multiline: bool,
    /// Globs for the files to search, between spaces or commas. One that starts with `!` leaves files out.
    pub glob: Option<String>,
    /// One of ripgrep's file types, such as `rust`.
    pub file_type: Option<String>,
    /// Whether ignore files are disregarded.
    pub include_ignored: bool,
    /// How many lines to show before each match.
    pub before: usize,
    /// How many after it.
    pub after: usize,
    /// What to show.
    pub report: Report,
    /// How many matches, or files, to pass over first.
    pub skip: usize,
    /// The most of them to show: 200 by default.
    pub limit: Option<usize>,
}

impl From<&str> for Query {
    fn from(pattern: &str) -> Self {
        Self {
            pattern: pattern.to_owned(),
            ..Self::default()
        }
    }
}

/// What a search shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Report {
    /// Each matching line as `path:line:text`, and each line around it as `path-line-text`.
    #[default]
    Lines,
    /// The path of each file that has a match.
    Files,
    /// `path:count` for each such file.
    Counts,
}

impl View {
    /// Searches a file, or those under a folder.
    pub fn grep(&self, query: impl Into<Query>, path: Option<&str>) -> Result<String> {
        let query = &query.into();
        let mut grep = Grep::new(query)?;
        let start = self.resolve_existing(path.unwrap_or(""))?;
        let Target::Folder(_) = start.target else {
            // A file that is asked for by name is searched whatever it holds, as a log with a stray NUL should be.
            grep.search_file(&start.path, start.existing_file()?, true)
                .doing("read", &start.path)?;
            return Ok(grep.finish(None));
        };
        let filter = Filter::new(query, &start.path)?;
        let scope = Scope {
            start: &start.path,
            includes_ignored: query.include_ignored,
            misses: &|path, kind| kind == Kind::Folder || filter.admits(path),
        };
        let mut has_files = false;
        let ignored = self.search(&scope, &mut |folder, path, kind| {
            if kind == Kind::File
                && filter.admits(path)
                && let Some(node) = folder.node(names::split(path).1)?
            {
                has_files = true;
                grep.search_file(path, &node, false)?;
            }
            Ok(grep.found.flow())
        })?;
        let is_filtered = query.glob.is_some() || query.file_type.is_some();
        let unfit =
            (is_filtered && !has_files).then(|| "[No file has that glob or type.]".to_owned());
        Ok(grep.finish(unfit.into_iter().chain(ignored)))
    }
}

/// Like [`View::grep`], in a text that has no path.
pub fn grep_text(text: &str, query: impl Into<Query>) -> Result<String> {
    let query = &query.into();
    let mut grep = Grep::new(query)?;
    grep.search("", Content::Whole(text.as_bytes()))
        .doing("search", "the text")?;
    Ok(grep.finish(None))
}

/// Which of a folder's files are searched.
struct Filter<'a> {
    start: &'a str,
    wanted: GlobSet,
    unwanted: GlobSet,
    types: Option<Types>,
}

impl<'a> Filter<'a> {
    fn new(query: &Query, start: &'a str) -> Result<Self> {
        let mut braces = 0;
        let is_gap = |c: char| {
            braces += i32::from(c == '{') - i32::from(c == '}');
            braces == 0 && (c == ',' || c.is_whitespace())
        };
        let globs = query.glob.as_deref().unwrap_or_default().split(is_gap);
        let (unwanted, wanted): (Vec<_>, Vec<_>) = globs
            .filter(|glob| !glob.is_empty())
            .partition(|glob| glob.starts_with('!'));
        // A glob that names a folder stands for all that is in it.
        let widen = |glob: &str| {
            let glob = glob.trim_start_matches('!').trim_end_matches('/');
            let glob = match glob.contains('/') {
                true => glob.trim_start_matches("./").to_owned(),
                false => format!("**/{glob}"),
            };
            [format!("{glob}/**"), glob]
        };
        let of_type = |name: &String| {
            TypesBuilder::new()
                .add_defaults()
                .select(name)
                .build()
                .map_err(|_| {
                    Error::Invalid(
                        format!("There is no file type {name}; give a glob such as *.{name}.")
                            .into(),
                    )
                })
        };
        Ok(Self {
            start,
            wanted: any_of(wanted.into_iter().flat_map(widen), false)?,
            unwanted: any_of(unwanted.into_iter().flat_map(widen), false)?,
            types: query.file_type.as_ref().map(of_type).transpose()?,
        })
    }

    /// Models write a glob from the root as often as from the folder that they search.
    fn admits(&self, path: &str) -> bool {
        let is_in = |set: &GlobSet| {
            !set.is_empty() && (set.is_match(within(self.start, path)) || set.is_match(path))
        };
        (self.wanted.is_empty() || is_in(&self.wanted))
            && !is_in(&self.unwanted)
            && self
                .types
                .as_ref()
                .is_none_or(|types| types.matched(path, false).is_whitelist())
    }
}

/// UTF-8 to be searched.
enum Content<'a> {
    Whole(&'a [u8]),
    Stream(&'a mut dyn Read),
}

struct Grep<'a> {
    query: &'a Query,
    matcher: RegexMatcher,
    searcher: Searcher,
    found: Found,
    /// How many matches or files are still to be passed over.
    skip: usize,
    binary_files: usize,
    documents: Documents,
    /// Serves for one file after another.
    head: Vec<u8>,
}

impl<'a> Grep<'a> {
    fn new(query: &'a Query) -> Result<Self> {
        let mut matcher = RegexMatcherBuilder::new();
        matcher
            .multi_line(true)
            .crlf(true)
            .case_insensitive(query.ignore_case);
        if query.multiline {
            matcher.line_terminator(None).dot_matches_new_line(true);
        }
        let matcher = matcher
            .build(&in_either_form(&query.pattern))
            .map_err(|error| {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default();
                let cause = cause.trim_start_matches("error: ");
                let fix = match cause {
                    _ if cause.contains("is not allowed") => "set multiline to match across lines",
                    _ if cause.contains("not supported") => "do without that",
                    _ => "escape a literal with \\",
                };
                Error::Invalid(
                    format!(
                        "The pattern is not a regular expression of ripgrep's ({cause}); {fix}."
                    )
                    .into(),
                )
            })?;
        let context = |lines: usize| match query.report {
            Report::Lines => lines.min(MAX_CONTEXT_LINES),
            _ => 0,
        };
        let searcher = SearcherBuilder::new()
            .line_terminator(grep_matcher::LineTerminator::crlf())
            .multi_line(query.multiline)
            .before_context(context(query.before))
            .after_context(context(query.after))
            .bom_sniffing(false)
            .heap_limit(Some(MAX_LINE_BYTES))
            .build();
        Ok(Self {
            query,
            matcher,
            searcher,
            found: Found::new(
                query
                    .limit
                    .filter(|&limit| limit > 0)
                    .unwrap_or(DEFAULT_MATCHES),
            ),
            skip: query.skip,
            binary_files: 0,
            documents: Documents::new(query.glob.is_some()),
            head: Vec::new(),
        })
    }

    fn search_file(&mut self, path: &str, node: &Node, is_named: bool) -> io::Result<()> {
        if let Some(text) = self.documents.text(node, path, is_named)? {
            return self.search(path, Content::Whole(text.as_bytes())).map(drop);
        }
        let mut file = node.open()?;
        let mut head = std::mem::take(&mut self.head);
        head.clear();
        let is_short = encoding::read_head(&mut file, &mut head, FIRST_BYTES)?;
        if is_binary(&head) && !is_named {
            self.binary_files += 1;
        } else if is_short || encoding::read_head(&mut file, &mut head, HEAD_BYTES)? {
            let text = encoding::decode(&head, None);
            let matches = self.search(path, Content::Whole(text.as_bytes()))?;
            // A stray byte makes UTF-8 pass for a legacy encoding, which must not hide the words that it holds.
            if matches == 0 && text.len() > head.len() && !self.query.pattern.is_ascii() {
                self.search(path, Content::Whole(&head))?;
            }
        } else {
            self.search(path, Content::Stream(&mut encoding::stream(&head, file)))?;
        }
        self.head = head;
        Ok(())
    }

    /// Gives the number of matches that it saw.
    fn search(&mut self, path: &str, content: Content) -> io::Result<usize> {
        let mut sink = FileSink {
            path,
            query: self.query,
            matcher: &self.matcher,
            found: &mut self.found,
            skip: &mut self.skip,
            matches: 0,
            last_shown: None,
        };
        let searched = match content {
            Content::Whole(text) => self.searcher.search_slice(&self.matcher, text, &mut sink),
            Content::Stream(text) => self.searcher.search_reader(&self.matcher, text, &mut sink),
        };
        let matches = sink.matches;
        match self.query.report {
            Report::Lines => {}
            _ if matches == 0 => {}
            _ if self.skip > 0 => self.skip -= 1,
            Report::Files if path.is_empty() => self.found.push("The text has a match."),
            Report::Files => self.found.push(path),
            Report::Counts => self.found.push(&format!("{}{matches}", label(path, ':'))),
        }
        match searched {
            // The searcher's own errors, such as a line past its limit, concern this file alone.
            Err(error) if error.raw_os_error().is_none() => self
                .found
                .push_aside(&format!("[{path} was cut short: {error}]")),
            searched => searched?,
        }
        Ok(matches)
    }

    fn finish(self, notes: impl IntoIterator<Item = String>) -> String {
        let binary = (self.found.is_empty() && self.binary_files > 0).then(|| {
            format!(
                "[Left out as binary: {} of the files. Give one as path to search it.]",
                self.binary_files
            )
        });
        let escaped_bar = (self.found.is_empty() && self.query.pattern.contains(r"\|"))
            .then(|| r"[Here \| is a literal bar. Write a|b for either.]".to_owned());
        self.found.finish(
            "matches",
            notes
                .into_iter()
                .chain(self.documents.notes())
                .chain(binary)
                .chain(escaped_bar),
        )
    }
}

/// Takes the matches in one file.
struct FileSink<'a> {
    path: &'a str,
    query: &'a Query,
    matcher: &'a RegexMatcher,
    found: &'a mut Found,
    skip: &'a mut usize,
    matches: usize,
    last_shown: Option<u64>,
}

impl FileSink<'_> {
    /// Formats a line, after a rule if it does not follow on from the last.
    fn begin_line(&mut self, number: u64, mark: char, line: &[u8], at: usize) -> String {
        let has_context = self.query.before > 0 || self.query.after > 0;
        let follows_on = self.last_shown.replace(number) == Some(number - 1);
        if has_context && !follows_on && !self.found.is_empty() && !self.found.is_full() {
            self.found.push_aside("--");
        }
        format!(
            "{}{number}{mark}{}",
            label(self.path, mark),
            excerpt(line, at)
        )
    }
}

impl Sink for FileSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, place: &SinkMatch) -> io::Result<bool> {
        self.matches += 1;
        match self.query.report {
            Report::Files => return Ok(false),
            Report::Counts => {}
            Report::Lines if *self.skip > 0 => *self.skip -= 1,
            Report::Lines => {
                for (number, line) in (place.line_number().unwrap_or(1)..).zip(place.lines()) {
                    let found = self.matcher.find(line).ok().flatten();
                    let line =
                        self.begin_line(number, ':', line, found.map_or(0, |found| found.start()));
                    self.found.push(&line);
                }
            }
        }
        Ok(self.found.flow().is_continue())
    }

    fn context(&mut self, _: &Searcher, place: &SinkContext) -> io::Result<bool> {
        let is_of_shown_match = match place.kind() {
            SinkContextKind::Before => *self.skip == 0 && !self.found.is_full(),
            _ => self.last_shown.is_some(),
        };
        if is_of_shown_match {
            let line = self.begin_line(place.line_number().unwrap_or(1), '-', place.bytes(), 0);
            self.found.push_aside(&line);
        }
        Ok(self.found.flow().is_continue())
    }
}

/// Lets `é` match an `e` with a separate accent too, as in text from a Mac. A class in brackets could not hold that choice.
fn in_either_form(pattern: &str) -> String {
    if pattern.is_ascii() || pattern.contains('[') {
        return pattern.to_owned();
    }
    let either = |c: char| match c.nfd().collect::<String>() {
        parts if c.is_alphabetic() && !parts.starts_with(c) => format!("(?:{c}|{parts})"),
        _ => c.to_string(),
    };
    pattern.chars().map(either).collect()
}

fn label(path: &str, mark: char) -> String {
    if path.is_empty() {
        String::new()
    } else {
        format!("{path}{mark}")
    }
}

fn excerpt(line: &[u8], at: usize) -> String {
    let line = line.trim_ascii_end();
    let boundary =
        |near: usize| (near..line.len()).find(|&at| line[at] & 0xC0 != 0x80 || at == near + 3);
    let start = if line.len() > EXCERPT_BYTES {
        boundary(at.saturating_sub(EXCERPT_BYTES / 4)).unwrap_or(0)
    } else {
        0
    };
    let end = boundary(start + EXCERPT_BYTES).unwrap_or(line.len());
    let ellipsis = |cut: bool| if cut { "…" } else { "" };
    format!(
        "{}{}{}",
        ellipsis(start > 0),
        String::from_utf8_lossy(&line[start..end]),
        ellipsis(end < line.len())
    )
}
