//! The numbers of a Word document's lists and headings. The file holds only the rules, and people cite clauses by the result.

use std::collections::HashMap;

use roxmltree::Node;

use super::package::{attribute, children, find, value};

const LEVELS: usize = 9;

#[derive(Clone, Default)]
struct Level {
    start: u32,
    format: String,
    /// Such as `%1.%2`.
    pattern: String,
    /// Whether every number in the pattern is written in digits.
    is_legal: bool,
}

struct List {
    /// Lists with the same definition count on from each other.
    definition: String,
    levels: [Level; LEVELS],
    /// The levels that start afresh when the list first uses them.
    restarts: [bool; LEVELS],
}

#[derive(Default)]
pub struct Numbering {
    lists: HashMap<String, List>,
    counts: HashMap<String, [Option<u32>; LEVELS]>,
}

impl Numbering {
    pub fn new(top: Node) -> Self {
        let definitions: HashMap<_, _> = children(top, "abstractNum")
            .map(|node| (attribute(node, "abstractNumId"), node))
            .collect();
        let list = |node: Node| {
            let id = value(node, &["abstractNumId"])?;
            let mut list = List {
                definition: id.to_owned(),
                levels: Default::default(),
                restarts: Default::default(),
            };
            for rule in
                children(*definitions.get(&Some(id))?, "lvl").chain(children(node, "lvlOverride"))
            {
                list.apply(rule);
            }
            Some((attribute(node, "numId")?.to_owned(), list))
        };
        Self {
            lists: children(top, "num").filter_map(list).collect(),
            counts: HashMap::new(),
        }
    }

    /// The label of a list's next item at this depth.
    pub fn next(&mut self, list: &str, depth: usize) -> Option<String> {
        let list = self.lists.get_mut(list)?;
        let level = list.levels.get(depth)?;
        let counts = self.counts.entry(list.definition.clone()).or_default();
        let goes_on = !std::mem::take(&mut list.restarts[depth]);
        counts[depth] = Some(
            counts[depth]
                .filter(|_| goes_on)
                .map_or(level.start, |count| count.saturating_add(1)),
        );
        counts[depth + 1..].fill(None);
        if level.format == "bullet" {
            return Some("-".to_owned());
        }
        let mut label = level.pattern.clone();
        for (index, outer) in list.levels[..=depth].iter().enumerate() {
            let format = if level.is_legal {
                "decimal"
            } else {
                &outer.format
            };
            label = label.replace(
                &format!("%{}", index + 1),
                &spell(*counts[index].get_or_insert(outer.start), format),
            );
        }
        Some(label).filter(|label| !label.is_empty())
    }
}

impl List {
    fn apply(&mut self, rule: Node) -> Option<()> {
        let depth: usize = attribute(rule, "ilvl")?.parse().ok()?;
        let level = self.levels.get_mut(depth)?;
        let node = find(rule, &["lvl"]).unwrap_or(rule);
        if let Some(pattern) = value(node, &["lvlText"]) {
            *level = Level {
                start: value(node, &["start"])
                    .and_then(|start| start.parse().ok())
                    .unwrap_or(0),
                format: value(node, &["numFmt"]).unwrap_or_default().to_owned(),
                pattern: pattern.to_owned(),
                is_legal: find(node, &["isLgl"]).is_some(),
            };
        }
        level.start = value(rule, &["startOverride"])?.parse().ok()?;
        self.restarts[depth] = true;
        Some(())
    }
}

fn spell(number: u32, format: &str) -> String {
    let nth = |signs: &str| signs.chars().nth(number as usize - 1).map(String::from);
    let spelled = match format {
        "none" => Some(String::new()),
        _ if number == 0 => None,
        "lowerLetter" | "upperLetter" => nth("abcdefghijklmnopqrstuvwxyz"),
        "lowerRoman" | "upperRoman" => roman(number),
        "decimalZero" => Some(format!("{number:02}")),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => nth("①②③④⑤⑥⑦⑧⑨⑩"),
        "ideographTraditional" => nth("甲乙丙丁戊己庚辛壬癸"),
        _ if format.contains("Counting") => chinese(number),
        _ => None,
    };
    let spelled = spelled.unwrap_or_else(|| number.to_string());
    if format.starts_with("upper") {
        spelled.to_uppercase()
    } else {
        spelled
    }
}

fn roman(number: u32) -> Option<String> {
    let tens =
        ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"].get(number as usize / 10)?;
    let ones = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"][number as usize % 10];
    Some(format!("{tens}{ones}"))
}

fn chinese(number: u32) -> Option<String> {
    const DIGITS: [&str; 10] = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];
    let ones = DIGITS[number as usize % 10];
    Some(match number as usize / 10 {
        0 => ones.to_owned(),
        1 => format!("十{ones}"),
        tens => format!("{}十{ones}", DIGITS.get(tens)?),
    })
}
