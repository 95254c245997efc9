//! Puts a page's letters together as lines, paragraphs and tables.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    grid::{self, Grid},
    marks::{Glyph, Marks},
};
use crate::parsers::table;

// These distances are in font sizes.
const WORD_GAP: f64 = 0.15;
const COLUMN_GAP: f64 = 1.1;
const LINE_STEP: f64 = 0.6;
const PARAGRAPH_STEP: f64 = 1.9;
/// Rows that are further apart are not of one table.
const ROW_STEP: f64 = 3.5;
/// A line of a column of text is longer, and a field of a form is not.
const LONG_LINE: f64 = 10.0;
/// With more short lines side by side, a page is an index or a list in columns.
const MAX_FORM_FIELDS: usize = 30;
/// How many letters back a line is checked for being drawn twice, which makes it bold.
const ECHO_GLYPHS: usize = 200;

type Cells<'a> = BTreeMap<(usize, usize), Vec<&'a Glyph>>;

enum Block<'a> {
    Text(Vec<&'a Glyph>),
    /// The index of a grid.
    Table(usize),
}

/// Words with no wide gap between them.
struct Phrase {
    text: String,
    start: f64,
    end: f64,
}

struct Line<'a> {
    /// Its largest letter, which is not a superscript.
    anchor: &'a Glyph,
    phrases: Vec<Phrase>,
}

pub fn page(marks: Marks) -> String {
    let mut grids = grid::find(marks.rules);
    let glyphs = in_reading_order(&marks.glyphs);
    let (tables, blocks) = loop {
        let (tables, blocks) = divide(&glyphs, &grids);
        let mut are_frames = tables.iter().map(is_frame);
        grids.retain(|_| are_frames.next() == Some(false));
        if grids.len() == tables.len() {
            break (tables, blocks);
        }
    };
    let show = |block: &Block| match block {
        Block::Text(glyphs) => paragraphs(&lines(glyphs)),
        Block::Table(index) => ruled_table(&tables[*index]),
    };
    blocks.iter().map(show).collect()
}

/// Whether the lines only frame the parts of a form, as they do if one cell holds a whole table.
fn is_frame(cells: &Cells) -> bool {
    cells.values().any(|glyphs| {
        let lines = lines(glyphs);
        (0..lines.len())
            .any(|first| aligned_rows(&lines[first..]).is_some_and(|rows| rows.len() > 3))
    })
}

/// The letters in each grid's cells, and the order of the grids and the text between them.
fn divide<'a>(glyphs: &[&'a Glyph], grids: &[Grid]) -> (Vec<Cells<'a>>, Vec<Block<'a>>) {
    let mut tables: Vec<Cells> = grids.iter().map(|_| Cells::new()).collect();
    let mut blocks = Vec::new();
    for &glyph in glyphs {
        let place = grids
            .iter()
            .enumerate()
            .find_map(|(index, grid)| Some((index, grid.cell(glyph.center())?)));
        match (place, blocks.last_mut()) {
            (Some((index, cell)), _) => {
                if tables[index].is_empty() {
                    blocks.push(Block::Table(index));
                }
                tables[index].entry(cell).or_default().push(glyph);
            }
            (None, Some(Block::Text(glyphs))) => glyphs.push(glyph),
            (None, _) => blocks.push(Block::Text(vec![glyph])),
        }
    }
    (tables, blocks)
}

fn ruled_table(cells: &Cells) -> String {
    let mut cells: BTreeMap<_, _> = cells
        .iter()
        .map(|(place, glyphs)| (*place, lines(glyphs)))
        .collect();
    cells.retain(|_, lines| !lines.is_empty());
    let rows: BTreeSet<usize> = cells.keys().map(|place| place.0).collect();
    let columns: BTreeSet<usize> = cells.keys().map(|place| place.1).collect();
    if rows.len() < 2 || columns.len() < 2 {
        return cells.values().map(|lines| paragraphs(lines)).collect();
    }
    let cell = |row, column| {
        let lines = cells.get(&(row, column)).into_iter().flatten();
        lines.map(|line| line.text() + "\n").collect()
    };
    let row = |&row| columns.iter().map(|&column| cell(row, column)).collect();
    table::markdown(&rows.iter().map(row).collect::<Vec<_>>())
}

/// Columns are drawn one after the other, so their order is kept. Any other page is read from the top, because a form may
/// draw its values or its headings last.
fn in_reading_order(glyphs: &[Glyph]) -> Vec<&Glyph> {
    let drawn: Vec<&Glyph> = glyphs.iter().collect();
    let mut strokes = strokes(&drawn);
    let is_plain = strokes
        .iter()
        .filter(|(anchor, _)| !anchor.is_upright())
        .count()
        * 4
        < strokes.len();
    strokes.sort_by(|a, b| a.0.origin.y.total_cmp(&b.0.origin.y));
    let is_long = |(anchor, line): &(&Glyph, Vec<&Glyph>)| {
        line.iter().map(|glyph| glyph.width).sum::<f64>() > LONG_LINE * anchor.size
    };
    let side_by_side = || {
        strokes
            .array_windows()
            .filter(|[a, b]| step(a.0, b.0).abs() < LINE_STEP)
    };
    let has_columns = side_by_side()
        .filter(|[a, b]| is_long(a) && is_long(b))
        .count()
        > 2
        || side_by_side().count() > MAX_FORM_FIELDS;
    if has_columns || !is_plain {
        return drawn;
    }
    for row in strokes.chunk_by_mut(|a, b| step(a.0, b.0).abs() < LINE_STEP / 2.0) {
        row.sort_by(|a, b| a.1[0].origin.x.total_cmp(&b.1[0].origin.x));
    }
    strokes.into_iter().flat_map(|(_, line)| line).collect()
}

fn lines<'a>(glyphs: &[&'a Glyph]) -> Vec<Line<'a>> {
    strokes(glyphs)
        .into_iter()
        .map(|(anchor, glyphs)| Line::new(anchor, &glyphs))
        .collect()
}

/// The letters that follow each other on one line, with the largest of them.
fn strokes<'a>(glyphs: &[&'a Glyph]) -> Vec<(&'a Glyph, Vec<&'a Glyph>)> {
    let mut groups: Vec<(&Glyph, Vec<&Glyph>)> = Vec::new();
    for &glyph in glyphs {
        match groups.last_mut() {
            Some((anchor, line))
                if anchor.direction.dot(glyph.direction) > 0.95
                    && step(anchor, glyph).abs() < LINE_STEP =>
            {
                if !line
                    .iter()
                    .rev()
                    .take(ECHO_GLYPHS)
                    .any(|earlier| is_echo(earlier, glyph))
                {
                    line.push(glyph);
                }
                if glyph.size > anchor.size && glyph.size < anchor.size * 2.0 && !glyph.is_space() {
                    *anchor = glyph;
                }
            }
            _ if glyph.is_space() => {}
            _ => groups.push((glyph, vec![glyph])),
        }
    }
    groups
}

/// How far below the line of `from` the other is, in font sizes.
fn step(from: &Glyph, to: &Glyph) -> f64 {
    from.direction.cross(to.origin - from.origin) / from.size.max(to.size)
}

fn is_echo(earlier: &Glyph, glyph: &Glyph) -> bool {
    earlier.origin.distance_squared(glyph.origin) < (glyph.width * 0.2).powi(2)
        && earlier.text == glyph.text
}

/// Chinese and Japanese have no spaces, however widely a line is spread.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

impl<'a> Line<'a> {
    fn new(anchor: &'a Glyph, glyphs: &[&Glyph]) -> Self {
        let mut phrases: Vec<Phrase> = Vec::new();
        let mut follows_space = false;
        for glyph in glyphs {
            if glyph.is_space() {
                follows_space = true;
                continue;
            }
            let start = anchor.direction.dot(glyph.origin.to_vec2());
            let end = start + glyph.width;
            let size = glyph.size.max(anchor.size);
            match phrases.last_mut() {
                Some(phrase)
                    if (phrase.start - size..phrase.end + COLUMN_GAP * size).contains(&start) =>
                {
                    let is_joined =
                        phrase.text.ends_with(is_unspaced) && glyph.text.starts_with(is_unspaced);
                    if follows_space || start - phrase.end > WORD_GAP * size && !is_joined {
                        phrase.text.push(' ');
                    }
                    phrase.text += &glyph.text;
                    phrase.end = phrase.end.max(end);
                }
                _ => phrases.push(Phrase {
                    text: glyph.text.clone(),
                    start,
                    end,
                }),
            }
            follows_space = false;
        }
        phrases.sort_by(|a, b| a.start.total_cmp(&b.start));
        Self { anchor, phrases }
    }

    fn text(&self) -> String {
        self.phrases
            .iter()
            .map(|phrase| &*phrase.text)
            .collect::<Vec<_>>()
            .join("  ")
    }
}

fn paragraphs(mut lines: &[Line]) -> String {
    let mut text = String::new();
    while let [line, rest @ ..] = lines {
        if let Some(rows) = aligned_rows(lines) {
            if !text.is_empty() && !text.ends_with("\n\n") {
                text.push('\n');
            }
            text += &table::markdown(&rows);
            lines = &lines[rows.len()..];
            continue;
        }
        let goes_on = rest
            .first()
            .is_some_and(|next| (0.0..PARAGRAPH_STEP).contains(&step(line.anchor, next.anchor)));
        text.extend([line.text().as_str(), if goes_on { "\n" } else { "\n\n" }]);
        lines = rest;
    }
    text
}

/// The table that the first lines make, if their gaps line up.
fn aligned_rows(lines: &[Line]) -> Option<Vec<Vec<String>>> {
    let mut columns = Vec::new();
    let mut count = 0usize;
    for line in lines {
        let is_next = count
            .checked_sub(1)
            .is_none_or(|last| (0.0..ROW_STEP).contains(&step(lines[last].anchor, line.anchor)));
        let merged = with_line(&columns, line);
        // A phrase that bridges two columns, or two phrases in one, show that this line is not a row.
        let fits = merged.len() >= columns.len().max(line.phrases.len());
        if line.phrases.len() < 2 || !line.anchor.is_upright() || !is_next || !fits {
            break;
        }
        columns = merged;
        count += 1;
    }
    // Bullets and the numbers of a list stand apart too.
    let is_list = columns.len() == 2
        && lines[..count].iter().all(|line| {
            line.phrases[0]
                .text
                .chars()
                .filter(|c| c.is_alphabetic())
                .count()
                < 2
                && line.phrases[0].text.len() < 4
        });
    if count < 2 || count + columns.len() < 5 || is_list {
        return None;
    }
    let row = |line: &Line| {
        let cell = |(start, end): &(f64, f64)| {
            let inside = line
                .phrases
                .iter()
                .filter(|phrase| (*start..=*end).contains(&phrase.start));
            inside
                .map(|phrase| &*phrase.text)
                .collect::<Vec<_>>()
                .join(" ")
        };
        columns.iter().map(cell).collect()
    };
    Some(lines[..count].iter().map(row).collect())
}

/// The stretches that `columns` or the line's phrases cover.
fn with_line(columns: &[(f64, f64)], line: &Line) -> Vec<(f64, f64)> {
    let mut spans = columns.to_vec();
    spans.extend(
        line.phrases
            .iter()
            .map(|phrase| (phrase.start, phrase.end.max(phrase.start))),
    );
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    spans.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        if overlaps {
            kept.1 = kept.1.max(next.1);
        }
        overlaps
    });
    spans
}
