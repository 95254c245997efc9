//! The text of PDF files, office documents and notebooks, for depute's agents.
//!
//! Notebooks are JSON, and are read in this process. Every other format is parsed in a child process, so that a hostile
//! or damaged file costs only its own read. The child is the running program itself: see `init`. Everything here blocks.

mod cache;
mod child;
mod format;
mod limits;
pub mod notebook;
mod outcome;
#[cfg(feature = "parsers")]
mod parsers;
#[cfg(feature = "parsers")]
mod serve;

use std::sync::Arc;

pub use format::{Format, SNIFFED_BYTES};
pub use limits::{BATCH_TIME, MAX_DOCUMENT_BYTES};
pub use outcome::Unreadable;
#[cfg(feature = "parsers")]
pub use serve::init;

/// A document as Markdown. The latest results are kept for a few minutes, so each further page is cheap.
pub fn text_of(format: Format, bytes: &[u8]) -> Result<Arc<str>, Unreadable> {
    match format {
        Format::Notebook => notebook::render(bytes).map(Arc::from),
        _ => child::convert(format, bytes),
    }
}

/// The texts of two versions of a document, fit to be compared line by line. A version that is absent is empty.
pub fn texts_to_compare(format: Format, versions: [&[u8]; 2]) -> Result<[String; 2], Unreadable> {
    let [old, new] = versions.map(|bytes| match bytes {
        [] => Ok(String::new()),
        _ => text_of(format, bytes).map(|text| text.to_string()),
    });
    let texts = [old?, new?];
    let [old_lines, new_lines] = texts.each_ref().map(|text| text.lines().count());
    // One new row renumbers all that follow it, and they would all count as changed.
    if format == Format::Spreadsheet && old_lines != new_lines && old_lines.min(new_lines) > 0 {
        return Ok(texts.map(|text| text.split_inclusive('\n').map(without_row_number).collect()));
    }
    Ok(texts)
}

fn without_row_number(line: &str) -> &str {
    line.strip_prefix('|')
        .and_then(|row| Some(&row[row.find('|')?..]))
        .unwrap_or(line)
}
