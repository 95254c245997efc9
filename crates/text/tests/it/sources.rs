//! Finds the codes that the source files use.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{TokenStream, TokenTree};

/// A call of `text!` or `tr!`.
pub struct Call {
    pub file: PathBuf,
    pub code: String,
    pub arguments: BTreeSet<String>,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The files in a folder and in all the folders under it.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    paths
        .flat_map(|path| match path.is_dir() {
            true => files(&path),
            false => vec![path],
        })
        .collect()
}

/// Every call in the crates' `src` folders.
pub fn rust_calls() -> Vec<Call> {
    let mut calls = Vec::new();
    for member in fs::read_dir(repository().join("crates")).unwrap() {
        for file in files(&member.unwrap().path().join("src")) {
            if file.extension().is_some_and(|extension| extension == "rs") {
                let tokens = fs::read_to_string(&file).unwrap().parse().unwrap();
                find_calls(&file, tokens, &mut calls);
            }
        }
    }
    calls
}

fn find_calls(file: &Path, tokens: TokenStream, calls: &mut Vec<Call>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        if let [.., TokenTree::Ident(name), bang] = &tokens[..index]
            && is_punctuation(bang, '!')
            && (name == "text" || name == "tr")
        {
            calls.extend(read_call(file, group.stream(), name == "tr"));
        }
        find_calls(file, group.stream(), calls);
    }
}

fn read_call(file: &Path, tokens: TokenStream, starts_with_language: bool) -> Option<Call> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut first_tokens = tokens
        .split(|token| is_punctuation(token, ','))
        .filter_map(|part| Some(part.first()?.to_string()))
        .skip(starts_with_language.into());
    Some(Call {
        file: file.into(),
        code: first_tokens.next()?.strip_prefix('"')?.replace('"', ""),
        arguments: first_tokens.collect(),
    })
}

fn is_punctuation(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}

/// Whether the console's source names this code, in whole or as a template such as `state-${state}`. TypeScript checks
/// that each name exists and has its arguments.
pub fn console_uses() -> impl Fn(&str) -> bool {
    let source: String = files(&repository().join("console/src"))
        .iter()
        .filter(|file| !file.to_string_lossy().ends_with(".d.ts"))
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    move |code| {
        code.strip_prefix("console-").is_some_and(|name| {
            let is_template = |(at, _)| source.contains(&format!("t(`{}-${{", &name[..at]));
            source.contains(&format!("t(\"{name}\"")) || name.match_indices('-').any(is_template)
        })
    }
}
