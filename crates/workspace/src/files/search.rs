//! Finds files by name and by content.

use std::{io, ops::ControlFlow};

use globset::GlobBuilder;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};

use super::{
    document::Documents,
    text::{MAX_FILE_BYTES, PAGE_BYTES},
};
use crate::{
    Error, Result, View,
    disk::{Kind, names},
    error::Doing,
    workspace::{
        Target,
        ignores::{self, Ignores},
    },
};

const MAX_MATCHES: usize = 200;
const MAX_PATHS: usize = 500;
/// How much of a long line is shown, around the match.
const EXCERPT_BYTES: usize = 400;

impl View {
    /// Lines that match a regular expression, as `path:line:text`, in a file or under a folder.
    pub fn grep(&self, pattern: &str, path: Option<&str>) -> Result<String> {
        let mut grep = Grep::new(pattern)?;
        let start = self.resolve(path.unwrap_or(""))?;
        let mut documents = Documents::new(false);
        if let Target::Folder(_) = start.target {
            self.search(&start.path, &mut |folder, path, kind| {
                if let (Kind::File, Some(node)) = (kind, folder.node(names::split(path).1)?) {
                    match documents.text(&node, path, false)? {
                        Some(text) => grep.search(path, text.as_bytes())?,
                        None => grep.search(path, node.open()?)?,
                    }
                }
                Ok(grep.found.flow())
            })?;
        } else {
            // A file that is asked for by name is searched whatever it holds, as a log with a stray NUL should be.
            grep.searcher.set_binary_detection(BinaryDetection::none());
            let node = start.existing_file()?;
            documents
                .text(node, &start.path, true)
                .and_then(|text| match text {
                    Some(text) => grep.search(&start.path, text.as_bytes()),
                    None => grep.search(&start.path, node.open()?),
                })
                .doing("read", &start.path)?;
        }
        Ok([vec![grep.found.finish("matches")], documents.notes()]
            .concat()
            .join("\n"))
    }

    /// Files whose path from the folder `path` matches a glob. A pattern without `/` matches names at any depth.
    pub fn glob(&self, pattern: &str, path: Option<&str>) -> Result<String> {
        // The names before the first wildcard are a path like any other: absolute, through symlinks, or ignored.
        let wildcard = pattern
            .find(['*', '?', '[', '{', '\\'])
            .unwrap_or(pattern.len());
        let (folder, rest) = match pattern[..wildcard].rfind('/') {
            Some(slash) => (&pattern[..=slash], pattern[slash + 1..].to_owned()),
            None if pattern.contains('/') => ("", pattern.to_owned()),
            None => ("", format!("**/{pattern}")),
        };
        let glob = GlobBuilder::new(if rest.is_empty() { "**" } else { &rest })
            .literal_separator(true)
            .build();
        let bad = |error: globset::Error| {
            Error::Invalid(format!("The pattern is not a glob: {}.", error.kind()).into())
        };
        let matcher = globset::GlobSet::new([glob.map_err(bad)?]).map_err(bad)?;

        let base = self.resolve(path.unwrap_or(""))?;
        let start = match base.target {
            Target::Folder(_) if folder.starts_with('/') => self.resolve(folder)?.path,
            Target::Folder(_) => self.resolve(&names::join(&base.path, folder))?.path,
            Target::Missing => return Err(Error::NotFound(base.path)),
            _ => {
                return Err(Error::Invalid(
                    format!("{} is not a folder; give one, or no path.", base.path).into(),
                ));
            }
        };
        let mut found = Found::new(MAX_PATHS);
        self.search(&start, &mut |_, path, _| {
            if matcher.is_match(path[start.len()..].trim_start_matches('/')) {
                found.push(path);
            }
            Ok(found.flow())
        })?;
        Ok(found.finish("files"))
    }

    /// Walks the folder at `start`. If it is itself ignored, the agent asked for it by name, so the outer rules do not apply.
    fn search(&self, start: &str, visit: &mut ignores::Visitor) -> Result<()> {
        let mut walk = || {
            let mut path = String::new();
            let mut tree = self.tree()?;
            let mut rules = Ignores::outer(&self.workspace, ignores::FOR_SEARCH);
            for name in names::components(start) {
                rules = rules.inside(&path, &tree);
                path = names::join(&path, name);
                if rules.ignores(&tree, &path, true) {
                    rules = Ignores::none(&self.workspace, ignores::FOR_SEARCH);
                }
                tree = tree.enter(name)?;
            }
            ignores::walk(&self.workspace, (start, &tree), &rules, visit).map(drop)
        };
        walk().doing("search", self.workspace.root().join(start))
    }
}

/// Lines of `text` that match a regular expression, as `line:text`, within the limits of [`View::grep`].
pub fn grep_text(text: &str, pattern: &str) -> Result<String> {
    let mut grep = Grep::new(pattern)?;
    grep.searcher.set_binary_detection(BinaryDetection::none());
    grep.search("", text.as_bytes())
        .doing("search", "the text")?;
    Ok(grep.found.finish("matches"))
}

struct Grep {
    matcher: RegexMatcher,
    searcher: Searcher,
    found: Found,
}

impl Grep {
    fn new(pattern: &str) -> Result<Self> {
        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .crlf(true)
            .build(pattern)
            .map_err(|error| {
                let error = error.to_string();
                let cause = error
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ");
                Error::Invalid(format!(
                    "The pattern is not a one-line regular expression ({cause}); escape with \\."
                ).into())
            })?;
        let searcher = SearcherBuilder::new()
            .line_terminator(grep_matcher::LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_FILE_BYTES as usize))
            .build();
        Ok(Self {
            matcher,
            searcher,
            found: Found::new(MAX_MATCHES),
        })
    }

    fn search(&mut self, path: &str, content: impl io::Read) -> io::Result<()> {
        let Self {
            matcher,
            searcher,
            found,
        } = self;
        let colon = if path.is_empty() { "" } else { ":" };
        let sink = sinks::Bytes(|number, line| {
            let at = matcher
                .find(line)
                .ok()
                .flatten()
                .map_or(0, |place| place.start());
            found.push(&format!("{path}{colon}{number}:{}", excerpt(line, at)));
            Ok(found.flow().is_continue())
        });
        match searcher.search_reader(&*matcher, content, sink) {
            // The searcher's own errors, such as a line past its limit, concern this file alone.
            Err(error) if error.raw_os_error().is_none() => {
                found.push(&format!("[{path} was cut short: {error}]"))
            }
            searched => searched?,
        }
        Ok(())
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

/// Lines of output, up to a limit.
struct Found {
    text: String,
    count: usize,
    limit: usize,
    overflowed: bool,
}

impl Found {
    fn new(limit: usize) -> Self {
        Self {
            text: String::new(),
            count: 0,
            limit,
            overflowed: false,
        }
    }

    fn push(&mut self, line: &str) {
        self.overflowed = self.count == self.limit || self.text.len() + line.len() > PAGE_BYTES;
        if !self.overflowed {
            self.text.extend([line, "\n"]);
            self.count += 1;
        }
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.overflowed {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn finish(self, noun: &str) -> String {
        match self.count {
            0 => format!("No {noun}."),
            count if self.overflowed => format!(
                "{}[The first {count} {noun}; narrow the pattern or path.]",
                self.text
            ),
            _ => self.text,
        }
    }
}
