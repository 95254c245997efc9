//! The runtime's sentences in Chinese.
//!
//! Errors and answers are worded and journaled in English, because models read them too. `zh.json` maps those that
//! people commonly meet, and the web console reads the same file. A `{hole}` stands for any text, which is kept as it
//! is; only a `{cause}` is translated in its turn. The first entry that fits is used.

use std::sync::LazyLock;

use depute_core::settings::Language;
use serde_json::{Map, Value};

/// No sentence of the runtime's is longer, and it bounds how deep causes can nest.
const MAX_LINE_BYTES: usize = 3_000;

static CHINESE: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("zh.json")).expect("zh.json is an object"));

/// An error, or the answer to a command, in a person's language. A line with no translation stays in English, and a
/// provider's own words stay as they are.
pub fn translated(text: &str, language: Language) -> String {
    match language {
        Language::En => text.to_owned(),
        Language::Zh => text.split('\n').map(chinese).collect::<Vec<_>>().join("\n"),
    }
}

fn chinese(line: &str) -> String {
    let translate = |(english, template): (&String, &Value)| {
        let filled = fillings(english, line)?;
        let (start, holes) = parts(template.as_str()?);
        holes
            .into_iter()
            .try_fold(start.to_owned(), |whole, (name, after)| {
                let (_, text) = filled.iter().find(|(hole, _)| *hole == name)?;
                Some(
                    whole
                        + &if name == "cause" {
                            chinese(text)
                        } else {
                            (*text).to_owned()
                        }
                        + after,
                )
            })
    };
    (line.len() <= MAX_LINE_BYTES)
        .then(|| CHINESE.iter().find_map(translate))
        .flatten()
        .unwrap_or_else(|| line.into())
}

/// The text before a template's first hole, and each hole's name with the text after it.
fn parts(template: &str) -> (&str, Vec<(&str, &str)>) {
    let mut pieces = template.split('{');
    (
        pieces.next().unwrap_or_default(),
        pieces.filter_map(|piece| piece.split_once('}')).collect(),
    )
}

/// What `line` has in each of a template's holes, if it fits.
fn fillings<'a>(template: &'a str, line: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let (start, holes) = parts(template);
    let mut rest = line.strip_prefix(start)?;
    let mut filled = Vec::new();
    for (name, after) in &holes {
        let text;
        let is_last = filled.len() + 1 == holes.len();
        (text, rest) = if is_last {
            (rest.strip_suffix(after)?, "")
        } else {
            rest.split_once(after)?
        };
        filled.push((*name, text));
    }
    rest.is_empty().then_some(filled)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn sources(folder: &Path) -> String {
        let read = |path: std::path::PathBuf| match path.extension() {
            None if path.is_dir() => sources(&path),
            Some(extension) if extension == "rs" => std::fs::read_to_string(path).unwrap(),
            _ => String::new(),
        };
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| read(entry.unwrap().path()))
            .collect()
    }

    #[test]
    fn every_english_sentence_is_still_what_the_code_says() {
        let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let code = ["core", "models", "runtime", "workspace"]
            .map(|name| sources(&crates.join(name).join("src")));
        let code = code
            .concat()
            .split("\\\n")
            .map(str::trim_start)
            .collect::<String>();
        for english in CHINESE.keys() {
            let (start, holes) = parts(english);
            let texts = [start]
                .into_iter()
                .chain(holes.iter().map(|(_, after)| *after));
            // Shorter runs of words lie beside something that the code fills in.
            let clauses = texts
                .flat_map(|text| text.split(['.', ',', ';', ':', '(', ')']))
                .map(str::trim);
            for clause in clauses.filter(|clause| clause.split(' ').count() >= 3) {
                assert!(
                    code.contains(clause),
                    "no code says {clause:?} any more; reword this in zh.json: {english}"
                );
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 20, ..ProptestConfig::default() })]

        #[test]
        fn every_sentence_is_translated_with_all_that_filled_it(filler in "[a-z{}%$\\\\字🙂]{1,8}") {
            for english in CHINESE.keys() {
                let (start, holes) = parts(english);
                let filled = holes.iter().map(|(name, after)| format!("<{name}{filler}>{after}"));
                let line = translated(&format!("{start}{}", filled.collect::<String>()), Language::Zh);
                prop_assert!(line.contains(|c| ('一'..='龥').contains(&c) && c != '字'), "{}", line);
                for (name, _) in holes {
                    prop_assert!(line.contains(&format!("<{name}{filler}>")), "{}", line);
                }
            }
        }
    }
}
