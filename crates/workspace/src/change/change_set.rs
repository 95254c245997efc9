//! Changes that can be shown and landed, whether they come from a stage or from an earlier merge.

use std::{
    collections::BTreeSet,
    io::{self, Read},
};

use depute_documents::MAX_DOCUMENT_BYTES;

use super::{
    conflict::Conflict,
    delta::{Delta, Folders},
    document::Documents,
    ignored::{Move, summarize},
    patch::{file_diff, folder_diff},
    text_merge::MAX_TEXT_BYTES,
};
use crate::encoding::is_binary;
use crate::{
    Diff, FileDiff,
    disk::{Blobs, Tree, Version, names},
};

/// Once a diff's patches are this long, the files after them get only their headers.
const MAX_PATCH_BYTES: usize = 16 << 20;

pub(crate) struct ChangeSet {
    /// In order of path.
    pub deltas: Vec<Delta>,
    /// The changes to ignored paths. Moves with the same `top` are next to each other.
    pub moves: Vec<Move>,
    pub folders: Folders,
    pub left_out: Vec<Conflict>,
    pub source: Source,
}

/// Where the contents that deltas name are.
pub(crate) struct Source {
    pub blobs: Blobs,
    /// Holds the new contents that `blobs` does not.
    pub files: Tree,
}

impl ChangeSet {
    pub fn diff(&self) -> io::Result<Diff> {
        let mut files = self.source.describe(&self.deltas)?;
        let deltas = self.deltas.iter().map(|delta| &delta.path);
        let moves = self.moves.iter().map(|one| &one.path);
        let paths = deltas.chain(moves).chain(self.folders.keys());
        let filled: BTreeSet<&str> = paths.flat_map(|path| names::ancestors(path)).collect();
        let empty = self
            .folders
            .iter()
            .filter(|(path, _)| !filled.contains(path.as_str()));
        files.extend(empty.map(|(path, change)| folder_diff(path, *change)));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let ignored = summarize(&self.moves);
        Ok(Diff {
            files,
            ignored,
            left_out: self.left_out.clone(),
            fingerprint: self.fingerprint(),
        })
    }

    pub fn has_fingerprint(&self, expected: Option<&str>) -> bool {
        expected.is_none_or(|expected| expected == self.fingerprint())
    }

    pub fn fingerprint(&self) -> String {
        if self.deltas.is_empty() {
            return String::new();
        }
        let encoded = serde_json::to_vec(&self.deltas).expect("a delta is plain data");
        format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&encoded))
    }
}

impl Source {
    pub fn open_new(&self, path: &str, version: &Version) -> io::Result<Option<Box<dyn Read>>> {
        match self.files.find_content(path)? {
            Some(node) => node.content().map(Some),
            None => Ok(self.blobs.open(version)?.map(|file| Box::new(file) as _)),
        }
    }

    /// The base and the new content, unless either is binary or too long. What is absent is empty.
    pub fn texts(&self, delta: &Delta) -> io::Result<Option<(Vec<u8>, Vec<u8>)>> {
        Ok(self
            .contents(delta, MAX_TEXT_BYTES)?
            .filter(|(base, new)| !is_binary(base) && !is_binary(new)))
    }

    fn contents(&self, delta: &Delta, limit: u64) -> io::Result<Option<(Vec<u8>, Vec<u8>)>> {
        let base = delta
            .base
            .map_or(Ok(Some(Vec::new())), |base| self.blobs.bytes(&base, limit))?;
        let new = match (delta.new, self.files.find_content(&delta.path)?) {
            (None, _) => Some(Vec::new()),
            (Some(_), Some(node)) => node.bytes(limit)?,
            (Some(new), None) => self.blobs.bytes(&new, limit)?,
        };
        Ok(base.zip(new))
    }

    pub fn describe<'a>(
        &self,
        deltas: impl IntoIterator<Item = &'a Delta>,
    ) -> io::Result<Vec<FileDiff>> {
        let mut total = 0;
        let documents = Documents::new();
        let describe = |delta| {
            let file = if total >= MAX_PATCH_BYTES {
                file_diff(delta, None)
            } else if let Some(file) =
                documents.diff(delta, || self.contents(delta, MAX_DOCUMENT_BYTES))?
            {
                file
            } else {
                file_diff(delta, self.texts(delta)?)
            };
            total += file.patch.len();
            Ok(file)
        };
        deltas.into_iter().map(describe).collect()
    }
}
