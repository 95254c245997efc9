//! Shortening and quoting text, always between characters.

use std::borrow::Cow;

/// Bytes counted as one token. It is about right for Chinese, and cautious for English and code.
pub const BYTES_PER_TOKEN: usize = 3;

/// Fills the gap in a text whose whole can be read at a handle.
pub(crate) const CUT_MARK: &str =
    "[… {bytes} bytes cut from line {line}; read or grep the path {handle} for all of it …]";

/// The start of `text`, at most `bytes` long.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The first line of `text`, at most `chars` long, with an ellipsis if the line goes on.
pub fn headline(text: &str, chars: usize) -> String {
    let line = text.trim_start().lines().next().unwrap_or_default();
    match line.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// `text` in about `bytes`, keeping its head and tail. The mark in the gap names the `handle` that has the rest.
pub fn shorten<'a>(text: &'a str, bytes: usize, handle: Option<&str>) -> Cow<'a, str> {
    match handle {
        Some(handle) => shorten_with(text, bytes, CUT_MARK, handle),
        None => shorten_with(text, bytes, "[… {bytes} bytes cut …]", ""),
    }
}

/// The same, with a `mark` in which `{bytes}`, `{line}` and `{handle}` are filled in. The fold calls this, so where it
/// cuts is part of the stored format.
pub(crate) fn shorten_with<'a>(
    text: &'a str,
    bytes: usize,
    mark: &str,
    handle: &str,
) -> Cow<'a, str> {
    const MARK_BYTES: usize = 110;
    if text.len() <= bytes.max(MARK_BYTES) {
        return text.into();
    }
    let kept = bytes.saturating_sub(MARK_BYTES);
    let start = head(text, kept * 2 / 3);
    let end = &text[text.ceil_char_boundary(text.len() - kept / 3)..];
    let mark = mark
        .replace(
            "{bytes}",
            &(text.len() - start.len() - end.len()).to_string(),
        )
        .replace("{line}", &(start.matches('\n').count() + 1).to_string())
        .replace("{handle}", handle);
    format!("{start}\n{mark}\n{end}").into()
}

/// The largest size to which the longer of `sizes` must be cut for all to fit in `total`.
pub fn fair_share(sizes: impl IntoIterator<Item = usize>, total: usize) -> usize {
    let mut sizes: Vec<usize> = sizes.into_iter().collect();
    sizes.sort_unstable();
    let mut left = total;
    for (taken, size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - taken);
        if *size > share {
            return share;
        }
        left -= size;
    }
    total
}

/// `text` in a Markdown fence that nothing inside it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.strip_suffix('\n').unwrap_or(text)
    )
}

/// The words of the innermost error, which says most about what went wrong.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chinese_is_cut_between_characters_at_every_size() {
        let text = "待办事项🙂".repeat(60);
        for bytes in 110..text.len() {
            let short = shorten(&text, bytes, Some("output:123456"));
            assert!(short.len() <= bytes, "{} > {bytes}", short.len());
            assert!(short.contains("output:123456"));
        }
        assert_eq!(shorten(&text, text.len(), None), text);
        assert_eq!(headline("\n你好世界\n再见", 2), "你好…");
    }

    #[test]
    fn short_results_leave_their_share_to_long_ones() {
        assert_eq!(fair_share([10, 500, 900], 410), 200);
        assert_eq!(fair_share([10, 20], 410), 410);
    }

    #[test]
    fn a_fence_outlasts_those_inside_it() {
        assert_eq!(fenced("", "a ```` b\n"), "`````\na ```` b\n`````");
    }
}
