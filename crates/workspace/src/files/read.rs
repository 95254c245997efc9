//! Reads files and lists folders.

use std::{
    fs::File,
    io::{self, BufReader},
    ops::Range,
};

use xxhash_rust::xxh3::xxh3_64;

use super::{
    document::Document,
    known::Seen,
    page::{MAX_FILE_BYTES, Page, numbered},
};
use crate::{
    Result, View,
    disk::{Kind, Node, Tree, names},
    encoding::{self, BYTE_ORDER_MARK, Decoded, HEAD_BYTES, is_binary},
    error::Doing,
    workspace::Target,
};

/// What [`View::read`] found.
#[derive(Clone, Debug)]
pub struct Read {
    /// A page of text, a folder's listing, or a sentence about an image or binary file.
    pub text: String,
    /// An image file's bytes.
    pub image: Option<Vec<u8>>,
    /// To be remembered for the agent.
    pub seen: Option<Seen>,
    /// The numbers of the file's lines with which `text` begins.
    lines: Range<usize>,
    is_partial: bool,
}

impl Read {
    fn new(page: Page, image: Option<Vec<u8>>, seen: Option<Seen>) -> Self {
        Self {
            text: page.text,
            image,
            seen,
            lines: page.lines,
            is_partial: page.has_more,
        }
    }

    /// Whether it stops short of the file's end, so that the agent may still have missed a change to it.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The text, with `12|` before line 12 of a text file.
    pub fn numbered(&self) -> String {
        numbered(&self.text, self.lines.clone())
    }
}

const MAX_IMAGE_BYTES: u64 = 256 << 20;

impl View {
    /// Reads a [`page`](crate::page) of a text file or of a folder's listing, or an image.
    pub fn read(&self, path: &str, offset: Option<usize>, limit: Option<usize>) -> Result<Read> {
        let read = self.peek(path, offset, limit)?;
        if let Some((stage, seen)) = self
            .stage
            .as_ref()
            .zip(read.seen.as_ref())
            .filter(|_| !read.is_partial())
        {
            stage.remember(&seen.path, seen.hash);
        }
        Ok(read)
    }

    /// Like [`Self::read`], for anyone but this view's own agent. It is no proof that the agent has seen the file.
    pub fn peek(&self, path: &str, offset: Option<usize>, limit: Option<usize>) -> Result<Read> {
        let resolved = self.resolve_existing(path)?;
        if let Target::Folder(tree) = &resolved.target {
            let listing = self.listing(&resolved.path, tree).doing("list", path)?;
            return Ok(Read::new(
                Page::of(&listing, offset, limit).unnumbered(),
                None,
                None,
            ));
        }
        let node = resolved.existing_file()?;
        if let Some(Document { text, hash, .. }) = Document::of(node, path).doing("read", path)? {
            let path = resolved.path;
            let seen = hash.map(|hash| Seen { path, hash });
            return Ok(Read::new(
                Page::of(&text, offset, limit).unnumbered(),
                None,
                seen,
            ));
        }
        let Some(bytes) = node.bytes(MAX_FILE_BYTES).doing("read", path)? else {
            return page_huge(node, path, offset, limit).doing("read", path);
        };

        let seen = Seen {
            path: resolved.path,
            hash: xxh3_64(&bytes),
        };
        let len = bytes.len();
        let mut image = None;
        let page = if let Some(media_type) = image_type(&bytes) {
            image = Some(bytes);
            Page::of_note(format!("[{path} is an image: {media_type}, {len} bytes.]"))
        } else if is_binary(&bytes) {
            binary_note(path, len as u64)
        } else if bytes.is_empty() {
            Page::of_note(format!("[{path} is empty.]"))
        } else {
            page_file(&bytes, offset, limit)
        };
        Ok(Read::new(page, image, Some(seen)))
    }

    /// Opens a regular file, and gives its path from the root with symlinks resolved.
    pub fn open(&self, path: &str) -> Result<(File, String)> {
        let resolved = self.resolve(path)?;
        Ok((
            resolved.existing_file()?.open().doing("open", path)?,
            resolved.path,
        ))
    }

    fn listing(&self, path: &str, tree: &Tree) -> io::Result<String> {
        let entries = tree
            .list()?
            .into_iter()
            .filter(|(name, _)| !self.workspace.hides(&names::join(path, name)));
        let text: String = entries
            .map(|(name, kind)| name + if kind == Kind::Folder { "/\n" } else { "\n" })
            .collect();
        Ok(if text.is_empty() {
            "[The folder is empty.]".to_owned()
        } else {
            text
        })
    }
}

fn page_file(bytes: &[u8], offset: Option<usize>, limit: Option<usize>) -> Page {
    let file = Decoded::new(bytes);
    let mut page = Page::of(file.text.trim_start_matches(BYTE_ORDER_MARK), offset, limit);
    if file.is_malformed && page.text.contains(char::REPLACEMENT_CHARACTER) {
        page.add_note("[\u{fffd} stands for bytes that are no character.]");
    }
    if file.is_legacy() {
        let name = file.encoding.name();
        page.add_note(&format!(
            "[The file is not UTF-8. It was read as {name}, which edit and write keep.]"
        ));
    }
    page
}

fn page_huge(
    node: &Node,
    path: &str,
    offset: Option<usize>,
    limit: Option<usize>,
) -> io::Result<Read> {
    let mut file = node.open()?;
    let mut start = Vec::new();
    encoding::read_head(&mut file, &mut start, HEAD_BYTES)?;
    let len = node.meta.len;
    let mut image = None;
    let page = match image_type(&start) {
        Some(media_type) => {
            image = node.bytes(MAX_IMAGE_BYTES)?;
            let too_large = if image.is_none() {
                " It is too large to be shown."
            } else {
                ""
            };
            Page::of_note(format!(
                "[{path} is an image: {media_type}, {len} bytes.{too_large}]"
            ))
        }
        None if is_binary(&start) => binary_note(path, len),
        None => {
            let text = BufReader::with_capacity(1 << 16, encoding::stream(&start, file));
            Page::of_stream(text, None, offset, limit)?
        }
    };
    Ok(Read::new(page, image, None))
}

fn binary_note(path: &str, len: u64) -> Page {
    Page::of_note(format!(
        "[{path} is a binary file of {len} bytes and is not shown; inspect it with a command.]"
    ))
}

fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if is_binary(bytes) => Some("image/gif"),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some("image/webp"),
        _ => None,
    }
}
