//! PDF. A page holds only marks at positions, so lines and tables are worked out from where they are.

mod grid;
mod layout;
mod marks;

use std::{
    fmt::Write,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

use hayro_interpret::{
    InterpreterCache,
    hayro_syntax::{LoadPdfError, Pdf},
};

use self::marks::Marks;
use crate::{
    Unreadable,
    limits::{MAX_TEXT_BYTES, TIME},
    outcome::ENCRYPTED,
};

/// A page that is mostly a picture and has no more letters than this has at most a stamp or a number as text.
const STAMP_GLYPHS: usize = 40;

pub fn parse(bytes: Vec<u8>) -> Result<String, Unreadable> {
    // It stops in time to hand over the pages that it has.
    let deadline = Instant::now() + TIME * 3 / 4;
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => ENCRYPTED.into(),
        LoadPdfError::Invalid => Unreadable::damaged("its pages cannot be found"),
    })?;
    let cache = InterpreterCache::new();
    let count = pdf.pages().len();
    let mut text = String::new();
    let (mut has_text, mut has_pictures, mut has_garble) = (false, false, false);
    for (index, page) in pdf.pages().iter().enumerate() {
        if Instant::now() > deadline {
            let _ = writeln!(
                text,
                "[Time ran out, so the pages after {index} of {count} are not shown.]"
            );
            return Ok(text);
        }
        let _ = writeln!(text, "## Page {} of {count}\n", index + 1);
        let Ok(marks) = catch_unwind(AssertUnwindSafe(|| Marks::of(page, &cache))) else {
            text += "[This page is damaged.]\n\n";
            continue;
        };
        let unknown = marks
            .glyphs
            .iter()
            .filter(|glyph| glyph.is_unknown())
            .count();
        let letters = marks
            .glyphs
            .iter()
            .filter(|glyph| !glyph.is_space())
            .count();
        if unknown * 2 > letters {
            text += "[This page's fonts do not say which letters they draw, so it needs OCR.]\n\n";
            has_garble = true;
            continue;
        }
        if letters == 0 && marks.has_drawing || letters <= STAMP_GLYPHS && marks.is_mostly_image() {
            text += "[This page is a scan or a picture. Any words in that need OCR.]\n\n";
            has_pictures = true;
        }
        has_text |= letters > 0;
        text += &layout::page(marks);
        if text.len() > MAX_TEXT_BYTES {
            break;
        }
    }
    match () {
        () if has_text => Ok(text),
        () if has_garble => {
            Err("its fonts do not say which letters they draw, so it needs OCR".into())
        }
        () if has_pictures => {
            Err("it is a scan: its pages are pictures with no text, so it needs OCR".into())
        }
        () => Err("its pages are blank, or it is damaged".into()),
    }
}
