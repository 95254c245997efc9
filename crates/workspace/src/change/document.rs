//! Shows a change to a document as the change to its text. Merges and fingerprints never see that text.

use std::{io, time::Instant};

use depute_documents::{BATCH_TIME, Format, texts_to_compare};

use super::{delta::Delta, diff::FileDiff, patch::file_diff};

/// The documents of one diff.
pub(super) struct Documents {
    deadline: Instant,
}

impl Documents {
    pub fn new() -> Self {
        Self {
            deadline: Instant::now() + BATCH_TIME,
        }
    }

    /// `None` if the change is to be shown like any other. `contents` gives the base and the new bytes.
    pub fn diff(
        &self,
        delta: &Delta,
        contents: impl FnOnce() -> io::Result<Option<(Vec<u8>, Vec<u8>)>>,
    ) -> io::Result<Option<FileDiff>> {
        if Format::by_name(&delta.path).is_none() || Instant::now() > self.deadline {
            return Ok(None);
        }
        let Some((old, new)) = contents()?.filter(|(old, new)| old != new) else {
            return Ok(None);
        };
        let mut formats = [&old, &new]
            .into_iter()
            .filter(|bytes| !bytes.is_empty())
            .map(|bytes| Format::of(&delta.path, bytes));
        let Some(format) = formats
            .next()
            .flatten()
            .filter(|first| formats.all(|other| other == Some(*first)))
        else {
            return Ok(None);
        };
        let (texts, note) = match texts_to_compare(format, [&old, &new]) {
            Ok([old, new]) if old != new => (
                Some((old.into(), new.into())),
                format!(
                    "This compares the text of a {format}; other changes to it are not shown\n"
                ),
            ),
            _ if format == Format::Notebook => return Ok(None),
            Ok(_) => (
                None,
                format!(
                    "The text of this {format} is the same; its layout, images or properties differ\n"
                ),
            ),
            Err(why) => (
                None,
                format!("The text of this {format} cannot be read: {why}\n"),
            ),
        };
        let mut file = file_diff(delta, texts);
        let end_of_head = file
            .patch
            .find("\n--- ")
            .map_or(file.patch.len(), |at| at + 1);
        file.patch.insert_str(end_of_head, &note);
        Ok(Some(file))
    }
}
