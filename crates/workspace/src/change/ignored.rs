//! Changes to ignored paths. There can be very many, so they are moved whole, and summed up instead of shown.

use std::{collections::BTreeMap, hash::Hash, io};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{diff::IgnoredDiff, text_merge::MAX_TEXT_BYTES};
use crate::{
    Change,
    disk::{Kind, Tree, names, subtree},
    workspace::ignores::is_cache,
};

/// How many of the files that were overwritten or deleted in one top folder are named.
const MAX_NAMED: usize = 100;

/// Tells one state of a file or a whole folder from another, by sizes and times. Caches do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    hash: u64,
    pub is_folder: bool,
    pub files: usize,
    pub bytes: u64,
}

impl Stamp {
    /// The stamp of what is at `path` under `root`.
    pub fn of(root: &Tree, path: &str) -> io::Result<Option<Self>> {
        let (parent, name) = names::split(path);
        Self::of_entry(&root.descend(parent)?, name, path)
    }

    /// The stamp of the entry `name` of `parent`, as if it were at `path`.
    pub fn of_entry(parent: &Tree, name: &str, path: &str) -> io::Result<Option<Self>> {
        let Some(top) = parent.node(name)? else {
            return Ok(None);
        };
        let mut stamp = Self {
            hash: 0,
            is_folder: top.meta.kind == Kind::Folder,
            files: 0,
            bytes: 0,
        };
        let mut hasher = Xxh3::new();
        if top.meta.kind == Kind::File {
            // Two versions of a file can share a size and a time: those written in one tick, or unpacked from archives.
            top.bytes(MAX_TEXT_BYTES).ok().flatten().hash(&mut hasher);
        }
        subtree::walk(parent, name, path, &mut |folder, inner, node| {
            if inner != path && is_cache(folder, inner, node.meta.kind) {
                return Ok(false);
            }
            match node.meta.kind {
                Kind::File => {
                    (inner, node.meta.mode, node.meta.len, node.meta.modified).hash(&mut hasher)
                }
                Kind::Link => (inner, node.folder.read_link(&node.name)?).hash(&mut hasher),
                Kind::Folder => {
                    inner.hash(&mut hasher);
                    return Ok(true);
                }
                Kind::Whiteout | Kind::Special => return Ok(false),
            }
            stamp.files += 1;
            stamp.bytes += node.meta.len;
            Ok(true)
        })?;
        Ok(Some(Self {
            hash: hasher.digest(),
            ..stamp
        }))
    }
}

/// An ignored file or whole folder that is added, deleted or replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Move {
    pub path: String,
    /// The outermost ignored path at or above it. The moves under one of these land together or not at all.
    pub top: String,
    pub before: Option<Stamp>,
    pub after: Option<Stamp>,
    /// The first files of `before`.
    replaced: Vec<String>,
}

impl Move {
    /// The move from what `old` has at `path` to what `new` has there.
    pub fn between(old: &Tree, new: &Tree, path: &str, top: &str) -> io::Result<Self> {
        let replaced = first_files(old, path)?;
        let before = Stamp::of(old, path)?;
        let after = Stamp::of(new, path)?;
        Ok(Self {
            path: path.to_owned(),
            top: top.to_owned(),
            before,
            after,
            replaced,
        })
    }

    /// The move that undoes this one. `today` is the tree in which this one has landed.
    pub fn reversed(self, today: &Tree) -> io::Result<Self> {
        Ok(Self {
            before: self.after,
            after: self.before,
            replaced: first_files(today, &self.path)?,
            ..self
        })
    }

    /// An ignored folder is listed as itself. Ignored files among others are listed by their folder at the root.
    fn heading(&self) -> String {
        let is_folder = self.path != self.top
            || self
                .before
                .into_iter()
                .chain(self.after)
                .any(|side| side.is_folder);
        match names::ancestors(&self.top).next() {
            _ if is_folder => format!("{}/", self.top),
            Some(folder) => format!("{folder}/"),
            None => self.top.clone(),
        }
    }
}

fn first_files(root: &Tree, path: &str) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    subtree::walk_from(root, path, &mut |_, file, node| {
        let has_room = files.len() < MAX_NAMED;
        files.extend((has_room && node.meta.kind.has_content()).then(|| file.to_owned()));
        Ok(has_room)
    })?;
    Ok(files)
}

pub(crate) fn summarize<'a>(moves: impl IntoIterator<Item = &'a Move>) -> Vec<IgnoredDiff> {
    let mut sums = BTreeMap::<String, IgnoredDiff>::new();
    for one in moves {
        let sum = sums.entry(one.heading()).or_default();
        let [before, after] =
            [one.before, one.after].map(|side| side.map_or(0, |stamp| stamp.files));
        let modified = before.min(after);
        sum.added += after - modified;
        sum.modified += modified;
        sum.deleted += before - modified;
        sum.bytes += one.after.map_or(0, |stamp| stamp.bytes);
        let change = if after == 0 {
            Change::Deleted
        } else {
            Change::Modified
        };
        let room = MAX_NAMED - sum.replaced.len();
        sum.replaced.extend(
            one.replaced
                .iter()
                .take(room)
                .map(|path| (path.clone(), change)),
        );
    }
    sums.into_iter()
        .map(|(path, sum)| IgnoredDiff { path, ..sum })
        .collect()
}
