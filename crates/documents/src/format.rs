//! Tells which kind of document a file is.

use std::fmt;

use memchr::memmem;

/// How much of a file's start [`Format::may_be`] needs.
pub const SNIFFED_BYTES: usize = 1_024;

const ZIP: &[u8] = b"PK\x03\x04";
/// How far from its end a zip file's list of names is looked for.
const DIRECTORY_BYTES: usize = 256 << 10;

/// A kind of document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// PDF.
    Pdf,
    /// docx.
    Word,
    /// xlsx, and also xls, xlsb and ods.
    Spreadsheet,
    /// pptx.
    Slides,
    /// A Jupyter notebook.
    Notebook,
}

impl Format {
    /// Whether a file that begins with `start` is worth loading for [`Self::of`].
    pub fn may_be(name: &str, start: &[u8]) -> bool {
        start.starts_with(ZIP) || Self::of(name, start).is_some()
    }

    /// Content counts for more than the name: an upload may have no extension, and a "report.xls" may be HTML.
    pub fn of(name: &str, bytes: &[u8]) -> Option<Self> {
        let named = Self::by_name(name);
        let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
        let has_header = |at| at == 0 || named == Some(Self::Pdf);
        if memmem::find(start, b"%PDF-").is_some_and(has_header) {
            return Some(Self::Pdf);
        }
        let named = named.filter(|_| !bytes.is_empty());
        if named == Some(Self::Notebook) {
            return named;
        }
        if start.starts_with(ZIP) {
            return Self::by_parts(bytes).or(named);
        }
        let is_utf_16 = matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        named.filter(|_| start.contains(&0) && !is_utf_16)
    }

    /// What the extension says.
    pub fn by_name(name: &str) -> Option<Self> {
        Some(
            match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
                "pdf" => Self::Pdf,
                "docx" | "docm" | "dotx" | "doc" | "wps" => Self::Word,
                "xlsx" | "xlsm" | "xltx" | "xlsb" | "xls" | "ods" => Self::Spreadsheet,
                "pptx" | "pptm" | "ppsx" | "potx" | "ppt" => Self::Slides,
                "ipynb" => Self::Notebook,
                _ => return None,
            },
        )
    }

    fn by_parts(zip: &[u8]) -> Option<Self> {
        let end = &zip[zip.len().saturating_sub(DIRECTORY_BYTES)..];
        // The list's last entries are the outer file's own, should another be stored inside it uncompressed.
        memmem::rfind_iter(end, b"PK\x01\x02").find_map(|entry| {
            let offset = u32::from_le_bytes(*end.get(entry + 42..)?.first_chunk()?) as usize;
            let length = u16::from_le_bytes(*end.get(entry + 28..)?.first_chunk()?) as usize;
            let name = end.get(entry + 46..)?.get(..length)?;
            let is_own = zip.get(offset.checked_add(30)?..)?.starts_with(name);
            match name {
                b"word/document.xml" if is_own => Some(Self::Word),
                b"xl/workbook.xml" | b"xl/workbook.bin" if is_own => Some(Self::Spreadsheet),
                b"ppt/presentation.xml" if is_own => Some(Self::Slides),
                _ => None,
            }
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pdf => "PDF",
            Self::Word => "Word document",
            Self::Spreadsheet => "spreadsheet",
            Self::Slides => "presentation",
            Self::Notebook => "notebook",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_was_exported_under_a_documents_name_is_text() {
        assert_eq!(Format::of("export.xls", b"\xFF\xFEa\0\t\0b\0"), None);
        assert_eq!(Format::of("export.xls", b"a,b"), None);
        assert_eq!(
            Format::of("old.XLS", b"\xD0\xCF\0"),
            Some(Format::Spreadsheet)
        );
    }
}
