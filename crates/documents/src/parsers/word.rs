//! docx: the body, and then the headers, footers, notes and comments.

use std::{collections::HashMap, fmt::Write};

use roxmltree::Node;

use super::{
    numbering::Numbering,
    package::{
        Package, Relation, attribute, children, find, name, no_main_part, placeholder, reference,
        target, value,
    },
    table,
};
use crate::Unreadable;

/// Word's own limit.
const MAX_COLUMNS: usize = 63;
/// Styles may be based on each other in a circle.
const MAX_STYLE_DEPTH: usize = 16;

/// What a paragraph is, from its own properties or its style's.
#[derive(Clone, Default)]
struct Style {
    parent: Option<String>,
    /// From 0 for a top heading. 9 is body text.
    outline: Option<usize>,
    list: Option<String>,
    depth: Option<usize>,
}

impl Style {
    fn of(node: Node) -> Self {
        let number = |path| value(node, path)?.parse().ok();
        let by_name = || match value(node, &["name"])?.to_lowercase().as_str() {
            "title" => Some(0),
            name => name
                .strip_prefix("heading ")?
                .parse::<usize>()
                .ok()?
                .checked_sub(1),
        };
        Self {
            parent: value(node, &["pPr", "pStyle"])
                .or(value(node, &["basedOn"]))
                .map(String::from),
            outline: number(&["pPr", "outlineLvl"]).or_else(by_name),
            list: value(node, &["pPr", "numPr", "numId"]).map(String::from),
            depth: number(&["pPr", "numPr", "ilvl"]),
        }
    }
}

struct Reader<'a> {
    package: &'a Package<'a>,
    /// Those of the part that is being read.
    relations: Vec<Relation>,
    styles: HashMap<String, Style>,
    numbering: Numbering,
}

pub fn parse(bytes: &[u8]) -> Result<String, Unreadable> {
    let package = Package::open(bytes)?;
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let parts = |kind: &'static str| {
        relations
            .iter()
            .filter(move |relation| relation.kind == kind)
            .map(|relation| &relation.target)
    };
    let mut reader = Reader {
        package: &package,
        relations: package.relations(&main)?,
        styles: HashMap::new(),
        numbering: Numbering::default(),
    };
    for part in parts("styles") {
        let style = |node: Node| Some((attribute(node, "styleId")?.to_owned(), Style::of(node)));
        reader.styles = package
            .with_part(part, |top| {
                Ok(children(top, "style").filter_map(style).collect())
            })?
            .unwrap_or_default();
    }
    for part in parts("numbering") {
        reader.numbering = package
            .with_part(part, |top| Ok(Numbering::new(top)))?
            .unwrap_or_default();
    }
    let mut text = package
        .with_part(&main, |top| Ok(reader.blocks(top)))?
        .ok_or_else(no_main_part)?;
    let mut margins = Vec::new();
    for part in ["header", "footer", "footnotes", "endnotes", "comments"]
        .into_iter()
        .flat_map(parts)
    {
        reader.relations = package.relations(part)?;
        let margin = package
            .with_part(part, |top| Ok(reader.margin(top)))?
            .unwrap_or_default();
        if !margins.contains(&margin) {
            text += &margin;
            margins.push(margin);
        }
    }
    Ok(text)
}

impl Reader<'_> {
    /// A part that stands beside the body.
    fn margin(&mut self, top: Node) -> String {
        let mut text = String::new();
        let is_whole = matches!(name(top), "hdr" | "ftr");
        let items: Vec<_> = if is_whole {
            vec![top]
        } else {
            top.children().collect()
        };
        for item in items {
            let id = attribute(item, "id").unwrap_or_default();
            let label = match name(item) {
                "hdr" => "[Header]".to_owned(),
                "ftr" => "[Footer]".to_owned(),
                "comment" => format!(
                    "[^comment {id}]: ({})",
                    attribute(item, "author").unwrap_or_default()
                ),
                kind => format!("[^{kind} {id}]:"),
            };
            match self.blocks(item).trim() {
                "" => {}
                words => drop(writeln!(
                    text,
                    "{label}{}{words}\n",
                    if is_whole { '\n' } else { ' ' }
                )),
            }
        }
        text
    }

    fn blocks(&mut self, parent: Node) -> String {
        let block = |node: Node| match name(node) {
            "p" => self.paragraph(node),
            "tbl" => self.table(node),
            "altChunk" => "[Imported content is not shown.]\n\n".to_owned(),
            "Fallback" => String::new(),
            _ => self.blocks(node),
        };
        parent.children().map(block).collect()
    }

    fn paragraph(&mut self, node: Node) -> String {
        let mut style = Style::of(node);
        for _ in 0..MAX_STYLE_DEPTH {
            let Some(parent) = style.parent.as_ref().and_then(|id| self.styles.get(id)) else {
                break;
            };
            style = Style {
                parent: parent.parent.clone(),
                outline: style.outline.or(parent.outline),
                list: style.list.or_else(|| parent.list.clone()),
                depth: style.depth.or(parent.depth),
            };
        }
        let depth = style.depth.unwrap_or(0);
        let label = style
            .list
            .and_then(|list| self.numbering.next(&list, depth));
        let words = self.inline(node);
        let start = match style.outline {
            _ if words.trim().is_empty() => return String::new(),
            Some(level @ 0..9) => "#".repeat(level.min(5) + 1) + " ",
            _ if label.is_some() => "  ".repeat(depth),
            _ => String::new(),
        };
        let label = label.map(|label| label + " ").unwrap_or_default();
        format!("{start}{label}{}\n\n", words.trim())
    }

    fn inline(&mut self, parent: Node) -> String {
        let mut text = String::new();
        for node in parent.children() {
            match name(node) {
                "t" | "delText" => text += node.text().unwrap_or_default(),
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "r" => {
                    let (before, after) = marks_of_run(node);
                    text += &self.wrapped(before, node, after);
                }
                "sym" => text += &symbol(node),
                // Tracked changes are written in CriticMarkup.
                "ins" | "moveTo" => text += &self.wrapped("{++", node, "++}"),
                "del" | "moveFrom" => text += &self.wrapped("{--", node, "--}"),
                "hyperlink"
                    if let Some(url) =
                        reference(node, "id").and_then(|id| target(&self.relations, id)) =>
                {
                    text += &self.wrapped("[", node, &format!("]({url})"));
                }
                // Without these, a fraction or a power in an equation would read as one number.
                "num" => text += &self.wrapped("(", node, ")"),
                "den" => text += &self.wrapped("/(", node, ")"),
                "sup" => text += &self.wrapped("^(", node, ")"),
                "sub" => text += &self.wrapped("_(", node, ")"),
                kind @ ("footnoteReference" | "endnoteReference" | "commentReference") => {
                    let id = attribute(node, "id").unwrap_or_default();
                    let _ = write!(text, "[^{} {id}]", kind.trim_end_matches("Reference"));
                }
                "pic" | "imagedata" => {
                    let frame = node.ancestors().find_map(|above| find(above, &["docPr"]));
                    text += &placeholder(
                        "Image",
                        frame
                            .and_then(|frame| attribute(frame, "descr"))
                            .unwrap_or_default(),
                    );
                }
                "chart" | "relIds" => text.extend(self.package.graphic(node, &self.relations)),
                "txbxContent" => text.extend(["\n", self.blocks(node).trim_end(), "\n"]),
                // A fallback repeats its sibling, for older programs.
                "pPr" | "rPr" | "Fallback" => {}
                _ => text += &self.inline(node),
            }
        }
        text
    }

    fn wrapped(&mut self, before: &str, node: Node, after: &str) -> String {
        match self.inline(node).as_str() {
            "" => String::new(),
            words => format!("{before}{words}{after}"),
        }
    }

    /// A merged cell's text is in its first row and column.
    fn table(&mut self, table: Node) -> String {
        let count = |node, path| {
            value(node, path)
                .and_then(|count| count.parse().ok())
                .unwrap_or(0)
                .min(MAX_COLUMNS)
        };
        let mut rows = Vec::new();
        for row in within(table, "tr") {
            let mut cells = vec![String::new(); count(row, &["trPr", "gridBefore"])];
            for cell in within(row, "tc") {
                cells.push(self.blocks(cell));
                cells.extend((1..count(cell, &["tcPr", "gridSpan"])).map(|_| String::new()));
            }
            rows.push(cells);
        }
        table::markdown(&rows)
    }
}

/// The children with this name, also where a content control is wrapped around them.
fn within<'a, 'x>(parent: Node<'a, 'x>, wanted: &str) -> Vec<Node<'a, 'x>> {
    let found = |node| {
        if name(node) == wanted {
            vec![node]
        } else {
            within(node, wanted)
        }
    };
    parent.children().flat_map(found).collect()
}

/// What goes around a run whose formatting changes its meaning: 10² is not 102, and struck text does not count.
fn marks_of_run(run: Node) -> (&'static str, &'static str) {
    let is_on = |property| {
        let switch = find(run, &["rPr", property]);
        switch
            .is_some_and(|switch| !matches!(attribute(switch, "val"), Some("0" | "false" | "off")))
    };
    let has_words = find(run, &["t"]).is_some();
    match value(run, &["rPr", "vertAlign"]) {
        _ if !has_words => ("", ""),
        _ if is_on("vanish") => ("[hidden: ", "]"),
        _ if is_on("strike") || is_on("dstrike") => ("~~", "~~"),
        Some("superscript") => ("^(", ")"),
        Some("subscript") => ("_(", ")"),
        _ => ("", ""),
    }
}

/// A character of a symbol font. Forms use these for their tick boxes.
fn symbol(node: Node) -> String {
    let font = attribute(node, "font").unwrap_or_default();
    let code = attribute(node, "char").and_then(|code| u16::from_str_radix(code, 16).ok());
    match (font, code.unwrap_or_default() & 0xff) {
        ("Wingdings 2", 0x52) | ("Wingdings", 0xfe) => "☑".into(),
        ("Wingdings 2", 0x53 | 0x54) | ("Wingdings", 0xfd) => "☒".into(),
        ("Wingdings 2", 0xa3) | ("Wingdings", 0x6f | 0xa8) => "☐".into(),
        (_, code) => format!("[Symbol {code:02X} of {font}]"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_that_changes_the_meaning_is_marked() {
        for (properties, before) in [
            ("<vertAlign val='superscript'/>", "^("),
            ("<strike/>", "~~"),
            ("<strike val='0'/><b/>", ""),
            ("<vanish/>", "[hidden: "),
        ] {
            let xml = format!("<r><rPr>{properties}</rPr><t>2</t></r>");
            let run = roxmltree::Document::parse(&xml).unwrap();
            assert_eq!(marks_of_run(run.root_element()).0, before);
        }
        let tick = roxmltree::Document::parse("<sym font='Wingdings 2' char='F052'/>").unwrap();
        assert_eq!(symbol(tick.root_element()), "☑");
    }
}
