//! The zip file of XML parts that an office document is.

use std::{
    cell::RefCell,
    io::{Cursor, Read},
};

use roxmltree::{Document, Node};
use zip::{ZipArchive, result::ZipError};

use super::table;
use crate::Unreadable;

/// The container of Office 97–2003, which newer versions use for encrypted files.
pub const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
const MAX_PART_BYTES: u64 = 256 << 20;

pub struct Package<'a>(RefCell<ZipArchive<Cursor<&'a [u8]>>>);

/// A link from one part to another, or to an address outside.
pub struct Relation {
    pub id: String,
    /// The last word of its type, such as `header`.
    pub kind: String,
    pub target: String,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let zip = ZipArchive::new(Cursor::new(bytes))
            .map_err(|_| Unreadable::damaged("it is not a whole zip file"))?;
        Ok(Self(RefCell::new(zip)))
    }

    /// Calls `read` with the top element of a part, if there is such a part.
    pub fn with_part<T>(
        &self,
        name: &str,
        read: impl FnOnce(Node) -> Result<T, Unreadable>,
    ) -> Result<Option<T>, Unreadable> {
        let mut bytes = Vec::new();
        match self.0.borrow_mut().by_name(name) {
            Ok(part) => part
                .take(MAX_PART_BYTES + 1)
                .read_to_end(&mut bytes)
                .map_err(Unreadable::damaged)?,
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(error) => return Err(Unreadable::damaged(error)),
        };
        if bytes.len() as u64 > MAX_PART_BYTES {
            return Err(Unreadable(format!(
                "it unpacks to over {} MiB",
                MAX_PART_BYTES >> 20
            )));
        }
        let xml = String::from_utf8_lossy(&bytes);
        let document = Document::parse(&xml)
            .map_err(|error| Unreadable::damaged(format_args!("{name}: {error}")))?;
        read(document.root_element()).map(Some)
    }

    /// The name of the part that the others hang from.
    pub fn main_part(&self) -> Result<String, Unreadable> {
        let main = self
            .relations("")?
            .into_iter()
            .find(|relation| relation.kind == "officeDocument");
        Ok(main.ok_or_else(no_main_part)?.target)
    }

    pub fn relations(&self, part: &str) -> Result<Vec<Relation>, Unreadable> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let relation = |node: Node| {
            let target = attribute(node, "Target")?;
            Some(Relation {
                id: attribute(node, "Id")?.to_owned(),
                kind: attribute(node, "Type")?.rsplit('/').next()?.to_owned(),
                target: match attribute(node, "TargetMode") {
                    Some("External") => target.to_owned(),
                    _ => join(folder, target),
                },
            })
        };
        let relations = self.with_part(&format!("{folder}_rels/{name}.rels"), |top| {
            Ok(top.children().filter_map(relation).collect())
        });
        Ok(relations?.unwrap_or_default())
    }

    /// What the chart or SmartArt diagram that `node` refers to says.
    pub fn graphic(&self, node: Node, relations: &[Relation]) -> Option<String> {
        let part = target(relations, reference(node, "id").or(reference(node, "dm"))?)?;
        let read = |top: Node| {
            Ok(match name(top) {
                "chartSpace" => chart(top),
                _ => format!(
                    "[Diagram: {}]\n\n",
                    named(top, "p")
                        .map(words)
                        .filter(|text| !text.is_empty())
                        .collect::<Vec<_>>()
                        .join("; ")
                ),
            })
        };
        self.with_part(part, read).ok()?
    }
}

pub fn no_main_part() -> Unreadable {
    Unreadable::damaged("its main part is missing")
}

/// A chart's title, and a row for each series from the numbers that it caches.
fn chart(top: Node) -> String {
    let values = |series: Node, names: &[&str]| -> Vec<String> {
        let lists = series
            .children()
            .filter(|list| names.contains(&name(*list)));
        let mut values = Vec::new();
        for value in lists.flat_map(|list| named(list, "v")) {
            // A point with no value is left out, so each says where it belongs.
            let index = value
                .parent()
                .and_then(|point| attribute(point, "idx")?.parse::<u16>().ok());
            values.resize(values.len().max(index.unwrap_or(0).into()), String::new());
            values.push(value.text().unwrap_or_default().to_owned());
        }
        values
    };
    let mut rows = Vec::new();
    for series in named(top, "ser") {
        if rows.is_empty() {
            rows.push([vec![String::new()], values(series, &["cat", "xVal"])].concat());
        }
        rows.push(
            [
                vec![values(series, &["tx"]).join(" ")],
                values(series, &["val", "yVal"]),
            ]
            .concat(),
        );
    }
    let title = find(top, &["chart", "title"])
        .map(words)
        .unwrap_or_default();
    format!(
        "{}\n\n{}",
        placeholder("Chart", &title),
        table::markdown(&rows)
    )
}

/// Stands for something that is not text.
pub fn placeholder(kind: &str, description: &str) -> String {
    match description
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .as_str()
    {
        "" => format!("[{kind}]"),
        description => format!("[{kind}: {description}]"),
    }
}

fn join(folder: &str, target: &str) -> String {
    let folder = if target.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in folder.split('/').chain(target.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

pub fn target<'a>(relations: &'a [Relation], id: &str) -> Option<&'a str> {
    relations
        .iter()
        .find(|relation| relation.id == id)
        .map(|relation| &*relation.target)
}

// Names are compared without their namespaces, which differ between the transitional and the strict form of the standard.

pub fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes()
        .find(|attribute| attribute.name() == name)
        .map(|attribute| attribute.value())
}

/// An attribute that holds the id of a [`Relation`].
pub fn reference<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes()
        .find(|attribute| attribute.name() == name && attribute.namespace().is_some())
        .map(|attribute| attribute.value())
}

/// Follows a path of names down from `node`.
pub fn find<'a, 'x>(node: Node<'a, 'x>, path: &[&str]) -> Option<Node<'a, 'x>> {
    path.iter()
        .try_fold(node, |node, step| children(node, step).next())
}

/// The `val` of the element at `path`.
pub fn value<'a>(node: Node<'a, '_>, path: &[&str]) -> Option<&'a str> {
    attribute(find(node, path)?, "val")
}

pub fn children<'a, 'x>(node: Node<'a, 'x>, wanted: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| name(*child) == wanted)
}

/// The descendants with this name.
pub fn named<'a, 'x>(node: Node<'a, 'x>, wanted: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants()
        .filter(move |child| name(*child) == wanted)
}

/// The text of a paragraph of a slide, chart or diagram.
pub fn words(node: Node) -> String {
    let piece = |node| match name(node) {
        "t" => Node::text(&node),
        "br" => Some("\n"),
        _ => None,
    };
    node.descendants().filter_map(piece).collect()
}
