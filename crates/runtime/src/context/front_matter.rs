//! Markdown with YAML front matter, as people really write it.

use depute_text::{Text, text};
use serde_json::{Map, Value};

/// A line, counted from 1, and what is wrong there.
pub type Fault = (usize, Text);

/// The keys whose values are prose, with colons, hashes and brackets that YAML would misread.
const PROSE_KEYS: [&str; 3] = ["description", "argument-hint", "when_to_use"];
/// These start the lines of the examples that descriptions run on with.
const EXAMPLE_LABELS: [&str; 6] = [
    "user",
    "assistant",
    "context",
    "example",
    "examples",
    "commentary",
];
/// The keys that keep tools from an agent, here or in other programs, without case or punctuation.
const RESTRICTING_KEYS: [&str; 11] = [
    "tools",
    "allowedtools",
    "allowtools",
    "disallowedtools",
    "deniedtools",
    "excludetools",
    "permissionmode",
    "permission",
    "readonly",
    "lead",
    "工具",
];

pub struct Document<'a> {
    text: &'a str,
    pub has_front_matter: bool,
    pub fields: Map<String, Value>,
    pub body: String,
}

pub fn parse(text: &str) -> Result<Document<'_>, Fault> {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let lines: Vec<&str> = text.lines().collect();
    let first = lines.iter().position(|line| !line.trim().is_empty());
    let Some(first) = first.filter(|first| is_fence(&lines[*first])) else {
        return Ok(Document {
            text,
            has_front_matter: false,
            fields: Map::new(),
            body: lines.join("\n").trim().to_owned(),
        });
    };
    let length = lines[first + 1..].iter().position(is_fence);
    let end = first + 1 + length.ok_or((first + 1, text!("project-front-matter-open")))?;
    let yaml = quote_prose(&lines[first + 1..end]).join("\n");
    let fields: Option<_> = serde_saphyr::from_str(&yaml).map_err(|error| {
        let line = first + 1 + error.location().map_or(1, |place| place.line() as usize);
        let cause = error.without_snippet().to_string();
        let cause = cause.split(" at line").next().unwrap_or_default();
        (line, text!("project-bad-yaml", cause))
    })?;
    Ok(Document {
        text,
        has_front_matter: true,
        fields: fields.unwrap_or_default(),
        body: lines[end + 1..].join("\n").trim().to_owned(),
    })
}

impl Document<'_> {
    pub fn line_of(&self, key: &str) -> usize {
        let starts_with_key =
            |line: &str| line.trim_start_matches(['"', '\'', ' ']).starts_with(key);
        self.text.lines().position(starts_with_key).unwrap_or(0) + 1
    }

    /// A key's text, which is empty if the key is absent.
    pub fn text(&self, key: &str) -> Result<String, Text> {
        let value = self.fields.get(key).unwrap_or(&Value::Null);
        scalar(value).ok_or_else(|| text!("project-key-not-text", key))
    }

    /// A key's texts, whether it has one or a list.
    pub fn texts(&self, key: &str) -> Result<Vec<String>, Text> {
        let items = match self.fields.get(key) {
            Some(Value::Array(items)) => items.as_slice(),
            one => one.map_or(&[][..], std::slice::from_ref),
        };
        let texts: Option<Vec<_>> = items.iter().map(scalar).collect();
        texts.ok_or_else(|| text!("project-key-not-list", key))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, Text> {
        let Some(value) = self.fields.get(key) else {
            return Ok(None);
        };
        let flag = scalar(value).and_then(|word| word.to_lowercase().parse().ok());
        flag.map(Some)
            .ok_or_else(|| text!("project-key-not-flag", key))
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Null => Some(String::new()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The entries of a list in one line. No separator counts inside brackets, as in `Bash(git add:*)` or `*.{ts,tsx}`.
pub fn split_list(list: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let separates = move |c: char| {
        depth =
            (depth + usize::from("({".contains(c))).saturating_sub(usize::from(")}".contains(c)));
        depth == 0 && is_separator(c)
    };
    list.split(separates)
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// Whether `key` is, or is nearly, one that keeps tools from an agent. To ignore it could grant too much.
pub fn restricts_tools(key: &str) -> bool {
    let letters: String = key
        .chars()
        .filter(|c| c.is_alphanumeric())
        .take(40)
        .collect();
    let letters = letters.to_lowercase();
    RESTRICTING_KEYS.iter().any(|known| {
        let slips = known.chars().count() / 4;
        strsim::osa_distance(&letters, known) <= slips
    })
}

/// Quotes prose and patterns. Each line stays one line, so that errors name the right one.
fn quote_prose(lines: &[&str]) -> Vec<String> {
    let mut quoted: Vec<String> = lines.iter().map(|line| (*line).to_owned()).collect();
    let mut next = 0;
    while let Some(line) = lines.get(next) {
        let index = next;
        next += 1;
        if let Some(line) = quote_pattern(line) {
            quoted[index] = line;
        } else if let Some((key, value)) = line.split_once(':')
            && PROSE_KEYS.contains(&key)
        {
            next += continuation(value, &lines[next..]);
            if let Some(prose) = loose_prose(value, &lines[index + 1..next]) {
                quoted[index] = format!("{key}: {}", Value::from(prose));
                quoted[index + 1..next].fill(String::new());
            }
        }
    }
    quoted
}

/// To YAML, a value that starts with `*` is a reference. People mean all tools by it, or a pattern such as `**/*.py`.
fn quote_pattern(line: &str) -> Option<String> {
    let (start, value) = match line.trim_start().starts_with("- ") {
        true => line.split_at(line.find('-')? + 1),
        false => line.split_at(line.find(':')? + 1),
    };
    let value = value.trim();
    let in_brackets = value
        .strip_prefix('[')
        .and_then(|list| list.strip_suffix(']'));
    let value = in_brackets
        .filter(|list| !list.contains(['"', '\'']))
        .unwrap_or(value);
    let is_prose = PROSE_KEYS.contains(&start.trim_end_matches(':'));
    let has_pattern = value
        .split(',')
        .any(|entry| entry.trim_start().starts_with('*'));
    (has_pattern && !is_prose && !value.starts_with(['"', '\'', '[']))
        .then(|| format!("{start} {}", Value::from(value)))
}

/// A value and the lines that go on from it as one text, unless YAML reads them as they are meant.
fn loose_prose(value: &str, more: &[&str]) -> Option<String> {
    let value = value.trim();
    let is_block = value.len() <= 3 && value.starts_with(['|', '>']);
    let first = (!is_block).then_some(value);
    let parts: Vec<_> = first
        .into_iter()
        .chain(more.iter().map(|line| line.trim()))
        .collect();
    let prose = parts.join(" ").trim().to_owned();
    let is_well_formed = (is_block || prose.starts_with(['"', '\'']))
        && serde_saphyr::from_str::<Map<String, Value>>(&format!(
            "key: {value}\n{}",
            more.join("\n")
        ))
        .is_ok_and(|fields| fields.len() == 1);
    (!is_well_formed).then_some(prose)
}

/// How many of the `next` lines go on from a value: all up to one that may be a key, and any inside the `<example>`
/// blocks that Claude Code writes.
fn continuation(value: &str, next: &[&str]) -> usize {
    let opened = |text: &str| {
        text.matches("<example>").count() as isize - text.matches("</example>").count() as isize
    };
    let mut open = opened(value);
    // A block that is never closed must not swallow the keys after it.
    let last_closing = next.iter().rposition(|line| line.contains("</example>"));
    for (index, line) in next.iter().enumerate() {
        let is_in_example = open > 0 && last_closing.is_some_and(|last| index <= last);
        if !is_in_example && may_be_key(line) {
            return index;
        }
        open += opened(line);
    }
    next.len()
}

fn may_be_key(line: &str) -> bool {
    if line.starts_with([' ', '\t']) {
        return false;
    }
    let before_colon = line.split([':', '：', '=']).next().unwrap_or_default();
    let first_word = line.split_whitespace().next().unwrap_or_default();
    let name = before_colon.trim_end().trim_matches(['"', '\'']);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    // `context` is also a key of skills, with one of two values.
    let is_label =
        EXAMPLE_LABELS.contains(&name.to_lowercase().as_str()) && !line.starts_with("context:");
    line.starts_with('#')
        || (is_name && before_colon.len() < line.len() && !is_label)
        || restricts_tools(before_colon)
        || first_word.eq_ignore_ascii_case("tools")
        || first_word.eq_ignore_ascii_case("disallowedTools")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_pattern_needs_no_quotes() {
        for paths in [
            "**/*.py, a/*",
            "[**/*.py, a/*]",
            "\n  - **/*.py\n  - a/*",
            "['**/*.py', a/*]",
        ] {
            let text = format!("---\npaths: {paths}\n---\n");
            assert_eq!(
                parse(&text).unwrap().texts("paths").unwrap().join(", "),
                "**/*.py, a/*"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_description_hides_the_tools_that_follow_it(
            lines in prop::collection::vec("(user: |Context: |  |- |<example>|[\"'|>#文]){0,2}[a-c:# \"文]{0,8}", 1..5),
        ) {
            let text = format!("---\ndescription: {}\ntools: read\n---\nbody", lines.join("\n"));
            if let Ok(document) = parse(&text) {
                prop_assert_eq!(document.texts("tools").unwrap(), ["read"]);
                prop_assert_eq!(document.body, "body");
            }
        }
    }
}
