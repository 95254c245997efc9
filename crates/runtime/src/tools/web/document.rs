//! Documents that `web_fetch` is sent.

use depute_documents::{Format, text_of};
use reqwest::Url;

use crate::tools::ToolResult;

/// Papers and reports are larger than pages.
const MAX_BYTES: usize = 32 << 20;

/// How much may be downloaded, if the Content-Type or the address promises a document.
pub fn download_limit(kind: &str, url: &Url) -> Option<usize> {
    let is_named = Format::by_name(url.path()).is_some() && !kind.contains("html");
    (is_named || kind.starts_with("application/pdf") || kind.contains("officedocument"))
        .then_some(MAX_BYTES)
}

/// `None` for anything else, such as the page that a site shows about a notebook.
pub fn readable(body: &[u8], url: &Url) -> Option<ToolResult<String>> {
    let format = Format::of(url.path(), body)?;
    match text_of(format, body) {
        Ok(text) => Some(Ok(text.to_string())),
        Err(_) if format == Format::Notebook => None,
        Err(why) => Some(Err(format!(
            "This is a {format} whose text cannot be read: {why}."
        ))),
    }
}
