//! `@path` in an instruction file, and where it may lead.

use std::path::{Path, PathBuf};

use depute_text::text;
use pulldown_cmark::{Event, Parser, Tag};

use crate::{
    context::{location::Location, problem::Findings, sources::Folders},
    support::files::without_dots,
};

/// The most mentions in one file that are looked up.
const MAX_MENTIONS: usize = 1_000;

#[derive(Default)]
pub struct Importer {
    home: Option<PathBuf>,
    workspace: PathBuf,
    /// The folders that agents can read: the project first.
    readable: Vec<Location>,
    /// The folders of the user's own instructions.
    personal: Vec<Location>,
}

impl Importer {
    pub fn new(folders: &Folders, readable: &[PathBuf]) -> Self {
        let top = folders.project.first();
        let added = readable.iter().filter_map(|folder| {
            let bounds = top?.bounds.as_ref()?.open_beside(folder).ok()?;
            Some(Location {
                path: bounds.root().to_owned(),
                label: folder.to_string_lossy().into_owned(),
                bounds: Some(bounds),
            })
        });
        let personal = [
            &folders.data,
            &folders.personal.claude,
            &folders.personal.codex,
        ];
        Self {
            home: folders.personal.home.as_ref().map(|home| home.path.clone()),
            workspace: folders
                .project
                .last()
                .map(|last| last.path.clone())
                .unwrap_or_default(),
            readable: top.cloned().into_iter().chain(added).collect(),
            personal: personal.into_iter().flatten().cloned().collect(),
        }
    }

    /// The files that `file`, which holds `text`, imports.
    pub fn imports(&self, file: &Location, text: &str, findings: &mut Findings) -> Vec<Location> {
        let mut imported = Vec::new();
        for mention in mentions(text).into_iter().take(MAX_MENTIONS) {
            let path = match mention.strip_prefix("~/") {
                Some(inner) => self.home.as_deref().unwrap_or(Path::new("/")).join(inner),
                None => file.parent().path.join(mention),
            };
            // Most other mentions are of people, packages or decorators.
            let is_surely_path =
                mention.starts_with(['.', '/', '~']) || is_markdown(Path::new(mention));
            let line = || {
                let start = text.substr_range(mention).map_or(0, |range| range.start);
                text[..start].matches('\n').count() + 1
            };
            match self.locate(file, &without_dots(&path)) {
                Some(found) if found.exists() && !found.path.is_dir() => imported.push(found),
                Some(_) if is_surely_path => {
                    findings
                        .notes
                        .push(file.problem(line(), text!("project-import-missing", mention)));
                }
                None if is_surely_path => {
                    findings
                        .problems
                        .push(file.problem(line(), text!("project-import-outside", mention)));
                }
                _ => {}
            }
        }
        imported
    }

    /// A project's file may import what agents can read. The user's own may also import the Markdown beside it.
    fn locate(&self, importer: &Location, path: &Path) -> Option<Location> {
        let is_personal = importer.bounds.is_none() && is_markdown(path);
        let mut folders = self
            .personal
            .iter()
            .filter(|_| is_personal)
            .chain(&self.readable);
        let mut found = folders.find_map(|folder| {
            Some(folder.join(path.strip_prefix(&folder.path).ok()?.to_str()?))
        })?;
        if let (Ok(inner), Some(_)) = (path.strip_prefix(&self.workspace), &found.bounds) {
            found.label = inner.to_string_lossy().into_owned();
        }
        Some(found)
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("md"))
}

/// What follows each `@` that starts a word, outside code and comments.
fn mentions(text: &str) -> Vec<&str> {
    if !text.contains('@') {
        return Vec::new();
    }
    let is_literal = |event: &Event| match event {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::InlineHtml(html) | Event::Html(html) => html.trim_start().starts_with("<!--"),
        _ => false,
    };
    let events = Parser::new(text).into_offset_iter();
    let literals: Vec<_> = events
        .filter(|(event, _)| is_literal(event))
        .map(|(_, range)| range)
        .collect();
    let is_in_literal = |at: usize| {
        let next = literals.partition_point(|range| range.end <= at);
        literals.get(next).is_some_and(|range| range.contains(&at))
    };
    let starts_word = |at: usize| {
        !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || "@._-/\\".contains(c))
    };
    let ends_path = |c: char| c.is_whitespace() || "@#`\"<>()[]，。；：！？、（）".contains(c);
    text.match_indices('@')
        .filter(|(at, _)| starts_word(*at) && !is_in_literal(*at))
        .filter_map(|(at, _)| text[at + 1..].split(ends_path).next())
        .map(|path| path.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '\'']))
        .filter(|path| !path.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn only_a_word_outside_code_is_a_mention() {
        let text = "See @a.md, (@../b.md#part) and **@c**.\n详见@文档/说明.md。 ann@example.com `@d.md`\n\n```\n@e.md\n```\n<!-- @f.md -->";
        assert_eq!(mentions(text), ["a.md", "../b.md", "c", "文档/说明.md"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_mention_follows_an_at_sign(text in "[@`a文。.\\n <!>-]{0,40}") {
            for mention in mentions(&text) {
                let start = text.substr_range(mention).unwrap().start;
                prop_assert!(text[..start].ends_with('@'));
            }
        }
    }
}
