//! From the bytes of a document to Markdown. Only a child process runs this.

mod numbering;
mod package;
mod pdf;
mod slides;
mod spreadsheet;
mod table;
mod word;

use memchr::memmem;

use self::package::COMPOUND_FILE;
use crate::{Format, Unreadable, outcome::ENCRYPTED};

pub fn parse(format: Format, bytes: Vec<u8>) -> Result<String, Unreadable> {
    let is_compound = bytes.starts_with(COMPOUND_FILE);
    let stream: Vec<u8> = "EncryptedPackage"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    if is_compound && memmem::find(&bytes, &stream).is_some() {
        return Err(ENCRYPTED.into());
    }
    let text = match format {
        Format::Pdf => pdf::parse(bytes)?,
        Format::Spreadsheet => spreadsheet::parse(&bytes)?,
        Format::Word if is_compound => return Err(legacy("doc")),
        Format::Slides if is_compound => return Err(legacy("ppt")),
        Format::Word => word::parse(&bytes)?,
        Format::Slides => slides::parse(&bytes)?,
        Format::Notebook => crate::notebook::render(&bytes)?,
    };
    Ok(match text.trim_end() {
        "" => "[It holds no text.]\n".to_owned(),
        text => format!("{text}\n"),
    })
}

fn legacy(extension: &str) -> Unreadable {
    Unreadable(format!(
        "it has the legacy .{extension} format; ask for a .{extension}x or a PDF, or run `soffice --headless --convert-to {extension}x` if LibreOffice is installed"
    ))
}
