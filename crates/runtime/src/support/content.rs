//! Reading and naming the content of files and prompts.

use depute_text::{Text, text};

/// A short name for some content. It tells versions apart, but does not resist a forger.
pub fn fingerprint(content: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(content.as_ref()))
}

/// A text file's content, in whichever encoding it has, or why it has none.
pub fn decode(bytes: &[u8]) -> Result<String, Text> {
    let text = depute_workspace::decode(bytes, None);
    match text.contains('\0') {
        true => Err(text!("config-nul-byte")),
        false => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}
