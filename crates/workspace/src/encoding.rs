//! The one place where bytes become text, and text becomes the bytes of a file again.

use std::{
    borrow::Cow,
    io::{self, Cursor, Read},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GB18030, GBK, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much the detector is shown, from the first byte that is not ASCII. It reads only a few megabytes a second.
const SAMPLE_BYTES: usize = 64 << 10;
/// With fewer bytes outside ASCII than this, the detector has little to go on.
const FEW_BYTES: usize = 12;
/// How much of a file is read before the rest is streamed.
pub(crate) const HEAD_BYTES: u64 = 8 << 20;
pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of `bytes`, without a byte order mark. Such a mark names the encoding; without one it is the one that is
/// `declared`, or else the one that `chardetng` finds.
pub fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Cow<'a, str> {
    declared.unwrap_or_else(|| detect(bytes)).decode(bytes).0
}

pub(crate) fn detect(bytes: &[u8]) -> &'static Encoding {
    detect_in(bytes, true)
}

/// For the start of a text, which may end inside a character.
pub(crate) fn detect_from_start(bytes: &[u8]) -> &'static Encoding {
    detect_in(bytes, false)
}

fn detect_in(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // The detector would say the same, far more slowly.
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    detector(bytes, is_whole).guess(None, Utf8Detection::Allow)
}

fn detector(bytes: &[u8], is_whole: bool) -> EncodingDetector {
    let end = Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // An export may be cut off inside a character, which must not outweigh all the text before it.
    let has_ended = is_whole && end >= bytes.len() && is_short(bytes);
    detector.feed(&bytes[..end.min(bytes.len())], has_ended);
    detector
}

fn is_short(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .filter(|byte| !byte.is_ascii())
        .nth(FEW_BYTES)
        .is_none()
}

/// The text of a file that is too long to hold, of which `head` has been read.
pub(crate) fn stream(head: &[u8], rest: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .encoding(Some(detect_from_start(head)))
        .strip_bom(true)
        .build(Cursor::new(head).chain(rest))
}

/// Reads on until `head` holds `bytes`, and tells whether the file ended before that.
pub(crate) fn read_head(file: &mut impl Read, head: &mut Vec<u8>, bytes: u64) -> io::Result<bool> {
    file.take(bytes - head.len() as u64).read_to_end(head)?;
    Ok((head.len() as u64) < bytes)
}

/// Git's test, a NUL near the start, but by characters in UTF-16.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(8000)];
    match utf_16(bytes) {
        Some(_) => start.as_chunks().0.contains(&[0, 0]),
        None => memchr::memchr(0, start).is_some(),
    }
}

/// UTF-16 is the only encoding here in which a line does not end at the byte `\n`.
pub(crate) fn utf_16(bytes: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_bom(bytes)
        .map(|(encoding, _)| encoding)
        .filter(|&encoding| encoding != UTF_8)
}

/// A file's text, and the way back to its bytes.
pub(crate) struct Decoded<'a> {
    /// With the byte order mark, if there is one.
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    /// Whether `text` has U+FFFD in place of bytes that are no character.
    pub is_malformed: bool,
}

impl<'a> Decoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut encoding = detect(bytes);
        let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
        // The two are read alike, and so are one to the detector, but only GB18030 can write every character.
        if encoding == GBK && GBK.encode(&text).0 != bytes {
            encoding = GB18030;
        }
        Self {
            text,
            encoding,
            is_malformed,
        }
    }

    /// Whether its encoding was detected, and so may be wrong.
    pub fn is_legacy(&self) -> bool {
        self.encoding.output_encoding() != UTF_8
    }

    /// Whether so few `bytes` would have been taken for Chinese, had the detector been told to expect that.
    pub fn may_be_chinese_instead(&self, bytes: &[u8]) -> bool {
        self.is_legacy()
            && ![GBK, GB18030].contains(&self.encoding)
            && is_short(bytes)
            && detector(bytes, true).guess(Some(b"cn"), Utf8Detection::Allow) == GBK
    }

    /// Whether its text gives back the `bytes` that it came from.
    pub fn round_trips(&self, bytes: &[u8]) -> bool {
        self.encode(&self.text).is_ok_and(|again| again == bytes)
    }

    /// `text` in this encoding, or the first character that would not be read back.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>, char> {
        let units = text.encode_utf16();
        if self.encoding == UTF_16LE {
            return Ok(units.flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(units.flat_map(u16::to_be_bytes).collect());
        }
        let bytes = self.encoding.encode(text).0;
        let again = self.encoding.decode_without_bom_handling(&bytes).0;
        if again == text {
            return Ok(bytes.into_owned());
        }
        let lost = text.chars().zip(again.chars()).find(|(a, b)| a != b);
        Err(lost.map_or(char::REPLACEMENT_CHARACTER, |(lost, _)| lost))
    }
}
