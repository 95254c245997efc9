//! Markdown for a terminal. The only control sequences in the result are its own styles.

use console::{Style, measure_text_width, style};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use textwrap::{WordSeparator, WordSplitter, core::Word};

use crate::output;

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// The length of the finished blocks at the start of a text that is still growing. Later text cannot change them.
pub fn finished(markdown: &str) -> usize {
    let mut depth = 0_usize;
    let mut last_block = 0;
    for (event, range) in Parser::new_ext(markdown, OPTIONS).into_offset_iter() {
        if depth == 0 {
            last_block = range.start;
        }
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
    }
    markdown[..last_block].rfind('\n').map_or(0, |end| end + 1)
}

pub fn render(markdown: &str, width: usize) -> Vec<String> {
    let mut page = Page {
        width,
        ..Page::default()
    };
    Parser::new_ext(&output::escape_controls(markdown), OPTIONS).for_each(|event| page.take(event));
    page.flush();
    page.lines
}

/// Breaks text that has no control characters at spaces, and between Chinese characters.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
        let is_wide = |c: char| c >= '\u{2e80}';
        let may_break = move |before: char, after: char| {
            (before == ' ' || is_wide(before) || is_wide(after))
                && !" ，。、；：！？）》」”,.;:!?)".contains(after)
                && !"（《「“(".contains(before)
        };
        let pairs = line.chars().zip(line.char_indices().skip(1));
        let ends = pairs
            .filter(move |(before, (_, after))| may_break(*before, *after))
            .map(|(_, (at, _))| at);
        let mut start = 0;
        Box::new(
            ends.chain([line.len()])
                .map(move |end| Word::from(&line[std::mem::replace(&mut start, end)..end])),
        )
    }
    let options = textwrap::Options::new(width.max(8)).word_separator(WordSeparator::Custom(words));
    textwrap::wrap(text, options.word_splitter(WordSplitter::NoHyphenation))
        .into_iter()
        .map(Into::into)
        .collect()
}

#[derive(Default)]
struct Page {
    width: usize,
    lines: Vec<String>,
    /// The paragraph, cell or code so far.
    text: String,
    styles: Vec<Style>,
    /// What starts the next line, for each open item or quote.
    margins: Vec<String>,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<u64>>,
    /// The address of each open link, and where its text starts.
    links: Vec<(String, usize)>,
    code_language: Option<String>,
    table: Vec<Vec<String>>,
}

impl Page {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, self.style())
            }
            Event::Code(code) => self.write(&code, self.style().cyan()),
            Event::SoftBreak | Event::HardBreak => self.text.push('\n'),
            Event::Rule => {
                self.begin_block();
                self.emit(&style("───").dim().to_string());
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().cloned().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        // An entity such as `&#27;` becomes a control character only when it is parsed.
        self.text += &style
            .apply_to(output::escape_controls(text).replace('\t', "    "))
            .to_string();
    }

    fn open(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.begin_block(),
            Tag::Heading { .. } => {
                self.begin_block();
                self.styles.push(Style::new().bold().underlined());
            }
            Tag::CodeBlock(kind) => {
                self.begin_block();
                self.code_language = Some(if let CodeBlockKind::Fenced(language) = kind {
                    language.into_string()
                } else {
                    String::new()
                });
            }
            Tag::BlockQuote(_) => {
                self.begin_block();
                self.margins.push("│ ".into());
            }
            Tag::List(first) => {
                self.begin_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                self.margins
                    .push(number.map_or("• ".into(), |number| format!("{number}. ")));
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::Strong => self.styles.push(self.style().bold()),
            Tag::Emphasis => self.styles.push(self.style().italic()),
            Tag::Strikethrough => self.styles.push(self.style().strikethrough()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.text.len()));
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock | TagEnd::CodeBlock => self.flush(),
            TagEnd::Heading(_) | TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => {
                self.styles.pop();
            }
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.flush();
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.text);
                self.table
                    .last_mut()
                    .into_iter()
                    .for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.lay_table(),
            TagEnd::Link | TagEnd::Image => {
                if let Some((address, _)) = self
                    .links
                    .pop()
                    .filter(|(address, start)| self.text[*start..] != *address)
                {
                    self.write(&format!(" ({address})"), Style::new().dim());
                }
            }
            _ => {}
        }
    }

    fn begin_block(&mut self) {
        self.flush();
        if self.lists.is_empty() && self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    fn room(&self) -> usize {
        self.width
            .saturating_sub(measure_text_width(&self.margins.concat()))
    }

    fn flush(&mut self) {
        let text = std::mem::take(&mut self.text);
        match self.code_language.take() {
            // Left for the terminal to wrap, so that it can be copied.
            Some(language) => text.lines().for_each(|line| {
                self.emit(&code_style(&language, line).apply_to(line).to_string())
            }),
            None if text.is_empty() => {}
            None => wrap(text.trim_end(), self.room())
                .iter()
                .for_each(|line| self.emit(line)),
        }
    }

    /// A table that is too wide becomes a list of its rows.
    fn lay_table(&mut self) {
        let mut rows = std::mem::take(&mut self.table);
        rows.iter_mut()
            .take(1)
            .flatten()
            .for_each(|cell| *cell = style(&cell).bold().to_string());
        let table = output::table(&rows);
        if rows.len() == 1
            || table
                .lines()
                .all(|line| measure_text_width(line) <= self.room())
        {
            return table.lines().for_each(|line| self.emit(line));
        }
        for row in &rows[1..] {
            self.margins.push("• ".into());
            self.text = rows[0]
                .iter()
                .zip(row)
                .map(|(heading, cell)| format!("{heading}: {cell}\n"))
                .collect();
            self.flush();
            self.margins.pop();
        }
    }

    fn emit(&mut self, line: &str) {
        self.lines.push(self.margins.concat() + line);
        for margin in self
            .margins
            .iter_mut()
            .filter(|margin| !margin.starts_with('│'))
        {
            *margin = " ".repeat(measure_text_width(margin));
        }
    }
}

fn code_style(language: &str, line: &str) -> Style {
    match (language, line.chars().next()) {
        ("diff", Some('+')) => Style::new().green(),
        ("diff", Some('-')) => Style::new().red(),
        ("diff", Some(' ')) => Style::new(),
        _ => Style::new().cyan(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(markdown: &str, width: usize) -> String {
        console::strip_ansi_codes(&render(markdown, width).join("\n")).into_owned()
    }

    #[test]
    fn lists_hang_and_chinese_wraps_by_its_width() {
        let markdown =
            "# 标题\n\n1. 改了 `a_b` 这个函数，很快。\n   - 2 * 3 * 4\n2. [docs](http://x.test)";
        let expected = "标题\n\n1. 改了 a_b 这个函\n   数，很快。\n   • 2 * 3 * 4\n2. docs\n   (http://x.test)";
        assert_eq!(plain(markdown, 18), expected);
    }

    #[test]
    fn a_table_too_wide_becomes_a_list() {
        let markdown = "| 名称 | price |\n|-|-|\n| 龙井茶 | 12 |";
        assert_eq!(plain(markdown, 13), "名称    price\n龙井茶  12");
        assert_eq!(plain(markdown, 12), "• 名称: 龙井\n  茶\n  price: 12");
    }

    #[test]
    fn no_control_character_gets_through_even_as_an_entity() {
        assert_eq!(
            plain("\x1b[2J &#27;[2J [a](&#27;c)", 80),
            "␛[2J ␛[2J a (␛c)"
        );
    }

    #[test]
    fn an_open_fence_is_not_finished() {
        assert_eq!(finished("Look:\n\n```\na\n\nb\n"), "Look:\n\n".len());
    }
}
