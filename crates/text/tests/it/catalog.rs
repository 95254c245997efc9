//! The languages agree with each other, and the catalogue agrees with the code.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use depute_text::{Language, Text};
use fluent_syntax::{
    ast::{Entry, Pattern},
    parser,
};
use serde_json::{Map, json};

use crate::sources::{console_uses, files, repository, rust_calls};

/// The arguments of each wording in one language, by its code. A member's wording has the code `id.member`.
fn wordings(language: Language) -> BTreeMap<String, BTreeSet<String>> {
    let mut wordings = BTreeMap::new();
    let folder = repository()
        .join("crates/text/catalog")
        .join(language.tag());
    for file in files(&folder) {
        let source = fs::read_to_string(&file).unwrap();
        let resource = parser::parse(source.as_str())
            .unwrap_or_else(|(_, errors)| panic!("{}: {errors:?}", file.display()));
        let prefix = format!("{}-", file.file_stem().unwrap().display());
        let mut add = |code: String, pattern: &Pattern<&str>| {
            assert!(code.starts_with(&prefix), "{code} must start with {prefix}");
            let earlier = wordings.insert(code.clone(), arguments(pattern));
            assert!(earlier.is_none(), "{code} is there twice in {language:?}");
        };
        for entry in &resource.body {
            let Entry::Message(message) = entry else {
                continue;
            };
            let id = message.id.name;
            add(id.into(), message.value.as_ref().expect(id));
            for attribute in &message.attributes {
                assert_eq!(attribute.id.name, "member", "in {id}");
                add(format!("{id}.member"), &attribute.value);
            }
        }
    }
    wordings
}

/// Read from the syntax tree's printed form, so that no kind of expression can hide one.
fn arguments(pattern: &Pattern<&str>) -> BTreeSet<String> {
    format!("{pattern:?}")
        .split("VariableReference { id: Identifier { name: \"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().into())
        .collect()
}

/// A text with this code, as another process would have stored it. Each argument is `<its name>`.
fn stored(code: &str, arguments: &BTreeSet<String>) -> Text {
    let filled = |name: &String| (name.clone(), format!("<{name}>").into());
    let args: Map<_, _> = arguments.iter().map(filled).collect();
    serde_json::from_value(json!({ "text": "NOT TRANSLATED", "code": code, "args": args })).unwrap()
}

#[track_caller]
fn assert_none(problems: impl IntoIterator<Item = String>) {
    let problems: Vec<_> = problems.into_iter().collect();
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn every_language_has_every_message_with_the_same_arguments() {
    let english = wordings(Language::En);
    for language in Language::ALL {
        let other = wordings(language);
        let codes: BTreeSet<_> = english.keys().chain(other.keys()).collect();
        assert_none(codes.into_iter().filter_map(|code| {
            let ours = english.get(code);
            let theirs = other.get(code);
            (ours != theirs)
                .then(|| format!("{code} takes {ours:?} in English and {theirs:?} in {language:?}"))
        }));
    }
}

#[test]
fn every_message_can_be_found_and_filled_in() {
    for (code, arguments) in wordings(Language::Zh) {
        let shown = stored(&code, &arguments).translate(Language::Zh);
        assert_ne!(shown, "NOT TRANSLATED", "{code}");
    }
}

#[test]
fn every_call_names_a_message_and_gives_exactly_its_arguments() {
    let english = wordings(Language::En);
    assert_none(rust_calls().into_iter().filter_map(|call| {
        let place = format!("{} in {}", call.code, call.file.display());
        match english.get(&call.code) {
            None => Some(format!("{place} is not in the catalogue")),
            Some(wanted) if *wanted != call.arguments => Some(format!(
                "{place} takes {wanted:?}, and is given {:?}",
                call.arguments
            )),
            Some(_) => None,
        }
    }));
}

#[test]
fn every_message_is_used() {
    let used: BTreeSet<_> = rust_calls().into_iter().map(|call| call.code).collect();
    let console_uses = console_uses();
    let codes = wordings(Language::En).into_keys();
    assert_none(
        codes
            .filter(|code| {
                !code.ends_with(".member") && !used.contains(code) && !console_uses(code)
            })
            .map(|code| format!("nothing uses {code}")),
    );
}

#[test]
fn a_members_wording_needs_no_other_argument_and_names_nothing_of_the_operators() {
    let english = wordings(Language::En);
    for code in english.keys().filter_map(|it| it.strip_suffix(".member")) {
        let told = stored(code, &english[code]).for_member();
        assert!(told.contains("your operator"), "{code}: {told}");
        for language in Language::ALL {
            let told = told.translate(language);
            for word in ["config.toml", "DEPUTE_", "<place>", "<cure>", "<file>"] {
                assert!(!told.contains(word), "{code}: {told}");
            }
        }
    }
}
