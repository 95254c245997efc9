//! Markdown from a model or a user, made harmless and cut to the size of a card.

use std::{fmt::Write, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

/// A card may have 30 KB. The rest is for the card around the text.
const PART_BYTES: usize = 26_000;
const PART_TABLES: usize = 3;

/// Text that can mention nobody, for where entities are not read: code and text messages. Nothing else in it changes,
/// so that code can be copied.
pub fn without_mentions(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_mention = piece.split_at_checked(2).is_some_and(|(name, rest)| {
            name.eq_ignore_ascii_case("at")
                && rest.starts_with(|c: char| c == '/' || c.is_whitespace())
        });
        safe.extend([if is_mention { "<\u{200b}" } else { "<" }, piece]);
    }
    safe
}

/// Markdown for a card, with no tag and no image. Mentions in code are disabled too, in case Feishu does not
/// read it as code.
pub fn escaped(markdown: &str) -> String {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let mut safe = String::new();
    let mut done = 0;
    for (_, code) in events(markdown).filter(|(event, _)| is_code(event)) {
        if code.start >= done {
            escape_prose(&markdown[done..code.start], &mut safe);
            safe += &without_mentions(&markdown[code.clone()]);
            done = code.end;
        }
    }
    escape_prose(&markdown[done..], &mut safe);
    safe
}

fn escape_prose(prose: &str, safe: &mut String) {
    let mut chars = prose.chars().peekable();
    while let Some(c) = chars.next() {
        // Feishu knows entities, and not backslashes.
        let quoted = chars.next_if(|next| c == '\\' && next.is_ascii_punctuation());
        if quoted.is_some() || c == '<' || (c == '!' && chars.peek() == Some(&'[')) {
            let _ = write!(safe, "&#{};", u32::from(quoted.unwrap_or(c)));
        } else {
            safe.push(c);
        }
    }
}

fn events(markdown: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter()
}

/// The most bytes that text can take in a request, escaped and then written as JSON inside JSON.
fn encoded_size(text: &str) -> usize {
    let size = |c: char| match c {
        '<' | '!' | '\\' => 5,
        '"' | '\n' | '\r' | '\t' => 4,
        '\0'..='\x1f' => 7,
        _ => c.len_utf8(),
    };
    text.chars().map(size).sum()
}

/// A table or fenced code, with the lines that reopen and close it if it is cut in two.
struct Block<'a> {
    range: Range<usize>,
    is_table: bool,
    opening: &'a str,
    closing: &'a str,
}

fn blocks(markdown: &str) -> impl Iterator<Item = Block<'_>> {
    events(markdown).filter_map(|(event, range)| {
        let is_table = match event {
            Event::Start(Tag::Table(_)) => true,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => false,
            _ => return None,
        };
        let text = &markdown[range.clone()];
        let opening = &text[..text
            .split_inclusive('\n')
            .take(1 + usize::from(is_table))
            .map(str::len)
            .sum()];
        let fence = opening
            .split(|c| c != '`' && c != '~')
            .next()
            .filter(|_| !is_table)
            .unwrap_or_default();
        let (opening, closing) = if encoded_size(opening) < PART_BYTES / 8 {
            (opening, fence)
        } else {
            ("", "")
        };
        Some(Block {
            range,
            is_table,
            opening,
            closing,
        })
    })
}

/// Lines, with any that is too long for a card cut between characters.
fn lines(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.split_inclusive('\n').flat_map(|mut line| {
        std::iter::from_fn(move || {
            let piece;
            (piece, line) = line.split_at(line.floor_char_boundary(PART_BYTES / 10));
            Some(piece).filter(|piece| !piece.is_empty())
        })
    })
}

/// Markdown in parts that each fit a card once [`escaped`]. A table or code is cut only if no card could hold it.
pub fn split(markdown: &str) -> Vec<String> {
    let mut blocks = blocks(markdown).peekable();
    let mut parts = Vec::new();
    let mut part = String::new();
    let mut offset = 0;
    let mut part_size = 0;
    let mut tables = 0;
    for line in lines(markdown) {
        while blocks.next_if(|block| block.range.end <= offset).is_some() {}
        let block = blocks
            .peek()
            .filter(|block| block.range.start < offset + line.len());
        let starting = block.filter(|block| block.range.start >= offset);
        let whole = starting
            .map(|block| encoded_size(&markdown[block.range.clone()]))
            .filter(|whole| *whole < PART_BYTES);
        let starts_table = starting.is_some_and(|block| block.is_table);
        if part_size + encoded_size(line).max(whole.unwrap_or(0)) > PART_BYTES
            || (starts_table && tables == PART_TABLES)
        {
            let cut = block.filter(|_| starting.is_none());
            if let Some(block) = cut.filter(|block| !block.closing.is_empty()) {
                part.extend([if part.ends_with('\n') { "" } else { "\n" }, block.closing]);
            }
            parts.push(std::mem::replace(
                &mut part,
                cut.map_or("", |block| block.opening).to_owned(),
            ));
            part_size = encoded_size(&part);
            tables = usize::from(cut.is_some_and(|block| block.is_table));
        }
        part += line;
        offset += line.len();
        part_size += encoded_size(line);
        tables += usize::from(starts_table);
    }
    parts.push(part);
    parts.retain(|part| !part.trim().is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn tags_and_images_become_text_and_code_stays_code() {
        assert_eq!(
            escaped("<at id=all></at> ![x](y) a\\_b"),
            "&#60;at id=all>&#60;/at> &#33;[x](y) a&#95;b"
        );
        let code =
            "`Vec<Person>` `Box<At>`\n```rust\nvec![a < at ];\n<a href=x><link rel=y>\n```\n";
        assert_eq!(escaped(code), code);
        assert_eq!(escaped("`<AT id=all>`"), "`<\u{200b}AT id=all>`");
    }

    #[test]
    fn each_part_of_long_code_or_a_long_table_stands_alone() {
        for (opening, row, closing) in [
            ("````rust\n", "let a = 1;\n", "````"),
            ("|a|b|\n|-|-|\n", "|一|二|\n", "|\n"),
        ] {
            let parts = split(&format!(
                "{opening}{}{}",
                row.repeat(6000),
                closing.trim_start_matches(['|', '\n'])
            ));
            assert!(
                parts.len() > 2
                    && parts
                        .iter()
                        .all(|part| part.starts_with(opening) && part.ends_with(closing))
            );
            assert_eq!(parts.concat().matches(row).count(), 6000);
        }
    }

    fn markdown(longest_run: usize) -> impl Strategy<Value = String> {
        let pieces = vec![
            "\n",
            "\n\n",
            "```",
            "\n```\n",
            "~~~",
            "`",
            "<at id=all>",
            "<",
            "at ",
            "\\",
            "![",
            "\"",
            "\u{1}",
            "字",
            "> ",
            "- ",
            "    ",
            "\r\n",
            "|",
            "\n\n|h|\n|-|\n",
            "|字|\n",
        ];
        let run = (
            prop::sample::select(pieces),
            prop_oneof![6 => Just(1), 1 => 1..longest_run],
        );
        prop::collection::vec(run, 0..40).prop_map(|runs| {
            runs.iter()
                .map(|(text, count)| text.repeat(*count))
                .collect()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_can_mention(text in markdown(3)) {
            prop_assert!(!escaped(&text).contains("<at ") && !without_mentions(&text).contains("<at "));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..crate::seeded() })]

        #[test]
        fn every_part_fits_and_nothing_is_lost(text in markdown(4000)) {
            let parts = split(&text);
            for part in &parts {
                prop_assert!(json!(json!(escaped(part)).to_string()).to_string().len() < 29_500);
            }
            let joined = parts.concat();
            let mut sent = joined.chars();
            prop_assert!(text.chars().filter(|c| !c.is_whitespace()).all(|c| sent.any(|other| other == c)));
        }
    }
}
