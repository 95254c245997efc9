//! What the file tools do with PDF files, office documents and notebooks.

use std::{
    io::{self, Read},
    time::Instant,
};

use depute_documents::{
    BATCH_TIME, Format, MAX_DOCUMENT_BYTES, SNIFFED_BYTES, Unreadable, notebook, text_of,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result, View, disk::Node, error::Doing};

/// How many unreadable documents a search names.
const MAX_NAMED: usize = 5;
const NOTEBOOK_HELP: &str = "# %% starts a cell, and #> marks its output. Use edit on this text: a new line # %% or # %% [markdown] adds a cell, and an emptied cell is deleted.";

/// A document as an agent reads it.
pub(super) struct Document {
    /// Its first line says what it is, or else why there is no more.
    pub text: String,
    /// That of the real bytes, unless they were too many to load.
    pub hash: Option<u64>,
    is_readable: bool,
}

impl Document {
    /// `None` for any other file, and for a notebook that is not valid, which can only be mended as JSON.
    pub fn of(node: &Node, path: &str) -> io::Result<Option<Self>> {
        let start = start_of(node.open()?)?;
        if !Format::may_be(path, &start) {
            return Ok(None);
        }
        let bytes = node.bytes(MAX_DOCUMENT_BYTES)?;
        let Some(format) = Format::of(path, bytes.as_ref().unwrap_or(&start)) else {
            return Ok(None);
        };
        let converted = bytes.as_ref().map_or_else(
            || Err(Unreadable::too_large()),
            |bytes| text_of(format, bytes),
        );
        let is_readable = converted.is_ok();
        let text = match (format, converted) {
            (Format::Notebook, Ok(text)) => {
                format!("[{path} is a notebook. {NOTEBOOK_HELP}]\n{text}")
            }
            (Format::Notebook, Err(_)) => return Ok(None),
            (_, Ok(text)) => format!("[{path} is a {format}, shown as Markdown.]\n{text}"),
            (_, Err(why)) => format!("[{path} is a {format} whose text cannot be read: {why}.]"),
        };
        let hash = bytes.as_deref().map(xxh3_64);
        Ok(Some(Self {
            text,
            hash,
            is_readable,
        }))
    }
}

/// The documents that one search comes across.
pub(super) struct Documents {
    /// Until when those in a folder are converted. Most searches are for code, and should not wait for a manual beside it.
    deadline: Option<Instant>,
    left_out: Vec<String>,
    unreadable: Vec<String>,
}

impl Documents {
    /// `are_picked` is whether a glob chose the files.
    pub fn new(are_picked: bool) -> Self {
        Self {
            deadline: are_picked.then(|| Instant::now() + BATCH_TIME),
            left_out: Vec::new(),
            unreadable: Vec::new(),
        }
    }

    /// What to search in place of a file's bytes, if it is a document. `is_named` is whether it is the search's path.
    pub fn text(&mut self, node: &Node, path: &str, is_named: bool) -> io::Result<Option<String>> {
        let has_time = || {
            self.deadline
                .is_some_and(|deadline| Instant::now() < deadline)
        };
        match Format::by_name(path) {
            None if !is_named => return Ok(None),
            Some(format) if !is_named && format != Format::Notebook && !has_time() => {
                let is_document = Format::may_be(path, &start_of(node.open()?)?);
                self.left_out.extend(is_document.then(|| path.to_owned()));
                return Ok(is_document.then(String::new));
            }
            _ => {}
        }
        Ok(
            Document::of(node, path)?.map(|document| match document.is_readable {
                // The first line is depute's own, and only keeps the numbers of the others.
                true => {
                    document.text[document.text.find("]\n").map_or(0, |end| end + 1)..].to_owned()
                }
                false => {
                    self.unreadable.push(document.text);
                    String::new()
                }
            }),
        )
    }

    /// Lines that say what was not searched.
    pub fn notes(self) -> Vec<String> {
        let more = self.unreadable.len().saturating_sub(MAX_NAMED);
        let mut notes: Vec<String> = self.unreadable.into_iter().take(MAX_NAMED).collect();
        notes.extend((more > 0).then(|| format!("[{more} more documents cannot be read.]")));
        notes.extend(self.left_out.first().map(|first| {
            let count = self.left_out.len();
            let fix = match self.deadline {
                Some(_) => "Time ran out; search again to go on",
                None => "Give one as path, or a glob such as *.pdf",
            };
            format!("[Documents not searched: {count}, such as {first}. {fix}.]")
        }));
        notes
    }
}

impl View {
    /// Whether the file may be a document, which takes a while to [read](Self::read).
    pub fn may_be_document(&self, path: &str) -> Result<bool> {
        let start = start_of(self.open(path)?.0).doing("read", path)?;
        Ok(Format::may_be(path, &start))
    }
}

fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(SNIFFED_BYTES);
    file.take(SNIFFED_BYTES as u64).read_to_end(&mut start)?;
    Ok(start)
}

/// The new content and the number of places, if the edit is one of a notebook's cells. Other documents refuse edits.
pub(super) fn edit(
    path: &str,
    content: &[u8],
    old: &str,
    new: &str,
    all: bool,
) -> Result<Option<(Vec<u8>, usize)>> {
    let refuse = |why: &str| Error::Invalid(format!("{path} was not edited: {why}.").into());
    match Format::of(path, content) {
        Some(Format::Notebook) => notebook::edit(content, old, new, all)
            .transpose()
            .map_err(refuse),
        Some(format) => Err(refuse(&format!(
            "it is a {format}, and read shows only its text; change it with a command"
        ))),
        None => Ok(None),
    }
}

/// Keeps an agent from replacing a document with the text that it was shown of it.
pub(super) fn check_rewrite(path: &str, before: &[u8], content: &[u8]) -> Result<()> {
    let advice = match Format::of(path, before) {
        Some(Format::Notebook) if !content.trim_ascii_start().starts_with(b"{") => {
            "a notebook is stored as JSON; write that, or change its cells with edit".to_owned()
        }
        Some(format) if Format::of(path, content).is_none() => {
            format!("it is a {format}, which plain text would destroy; change it with a command")
        }
        _ => return Ok(()),
    };
    Err(Error::Invalid(
        format!("{path} was not replaced: {advice}.").into(),
    ))
}
