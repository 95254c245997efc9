//! Small tests on text, which the searches for reasoning and for calls share.

/// Whether text begins with some markup, as far as that can be told from what has arrived.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Begins {
    No,
    Maybe,
    Yes,
}

pub(super) fn begins(text: &str, markup: &str) -> Begins {
    if text.starts_with(markup) {
        Begins::Yes
    } else if markup.starts_with(text) {
        Begins::Maybe
    } else {
        Begins::No
    }
}

/// Whether what follows `before` is inside a fenced block or a span of code.
pub(super) fn is_in_code(before: &str) -> bool {
    let is_fence = |line: &&str| {
        ["```", "~~~"]
            .iter()
            .any(|fence| line.trim_start().starts_with(fence))
    };
    before.lines().filter(is_fence).count() % 2 == 1
        || last_line(before).matches('`').count() % 2 == 1
}

pub(super) fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}
