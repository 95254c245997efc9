//! pptx: each slide's title, text, tables, charts and notes.

use std::fmt::Write;

use roxmltree::Node;

use super::{
    package::{
        Package, Relation, attribute, children, find, name, named, no_main_part, placeholder,
        reference, target, words,
    },
    table,
};
use crate::Unreadable;

pub fn parse(bytes: &[u8]) -> Result<String, Unreadable> {
    let package = Package::open(bytes)?;
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let text = package.with_part(&main, |top| {
        let slides =
            named(top, "sldId").filter_map(|slide| target(&relations, reference(slide, "id")?));
        slides
            .enumerate()
            .map(|(index, part)| slide(&package, part, index + 1))
            .collect()
    });
    text?.ok_or_else(no_main_part)
}

fn slide(package: &Package, part: &str, number: usize) -> Result<String, Unreadable> {
    let relations = package.relations(part)?;
    let slide = package.with_part(part, |top| {
        let title =
            named(top, "sp").find(|shape| matches!(role(*shape), Some("title" | "ctrTitle")));
        let hidden = if attribute(top, "show") == Some("0") {
            " (hidden)"
        } else {
            ""
        };
        let mut text = format!("## Slide {number}{hidden}");
        if let Some(title) = title.map(paragraphs).filter(|title| !title.is_empty()) {
            let _ = write!(text, ": {}", title.trim().replace('\n', " "));
        }
        text += "\n\n";
        write_shapes(&mut text, top, title, package, &relations);
        Ok(text)
    });
    let mut text =
        slide?.ok_or_else(|| Unreadable::damaged(format_args!("slide {number} is missing")))?;
    for notes in relations
        .iter()
        .filter(|relation| relation.kind == "notesSlide")
    {
        let notes = package.with_part(&notes.target, |top| {
            Ok(named(top, "sp")
                .filter(|shape| role(*shape) == Some("body"))
                .map(paragraphs)
                .collect::<String>())
        });
        if let Some(notes) = notes?.filter(|notes| !notes.is_empty()) {
            let _ = writeln!(text, "Notes: {notes}");
        }
    }
    Ok(text)
}

fn write_shapes(
    text: &mut String,
    parent: Node,
    title: Option<Node>,
    package: &Package,
    relations: &[Relation],
) {
    for node in parent.children() {
        match name(node) {
            "sp" if Some(node) == title || role(node) == Some("sldNum") => {}
            "sp" => match paragraphs(node).as_str() {
                "" => {}
                lines => text.extend([lines, "\n"]),
            },
            "tbl" => {
                let cells = |row| children(row, "tc").map(paragraphs).collect();
                *text += &table::markdown(&children(node, "tr").map(cells).collect::<Vec<_>>());
            }
            "pic" => {
                let description =
                    find(node, &["nvPicPr", "cNvPr"]).and_then(|about| attribute(about, "descr"));
                text.extend([
                    &placeholder("Image", description.unwrap_or_default()),
                    "\n\n",
                ]);
            }
            "chart" | "relIds" => text.extend(package.graphic(node, relations)),
            // It repeats its sibling, for older programs.
            "Fallback" => {}
            _ => write_shapes(text, node, title, package, relations),
        }
    }
}

/// Which of the layout's placeholders a shape fills.
fn role<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    attribute(find(shape, &["nvSpPr", "nvPr", "ph"])?, "type")
}

fn paragraphs(shape: Node) -> String {
    let line = |paragraph: Node| {
        let level = find(paragraph, &["pPr"])
            .and_then(|format| attribute(format, "lvl")?.parse::<u8>().ok());
        let words = words(paragraph);
        (!words.trim().is_empty())
            .then(|| format!("{}{words}\n", "  ".repeat(level.unwrap_or(0).into())))
    };
    named(shape, "p").filter_map(line).collect()
}
