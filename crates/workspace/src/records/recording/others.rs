//! Tells a run's changes from those that others make to the same files between its calls.

use std::{io, time::SystemTime};

use super::originals::CallOriginals;
use crate::{
    change::{MAX_TEXT_BYTES, Stamp, merge_text},
    disk::{Blobs, Form, Node, Tree, Version, names, subtree},
    records::record::{Record, Step},
    workspace::ignores::is_cache,
};

/// Whether someone has changed the record's files, since its last call, in such a way that an undo would lose their edit.
pub(super) fn have_changed_same_files(
    record: &Record,
    blobs: &Blobs,
    touched: &CallOriginals,
    real: &Tree,
) -> io::Result<bool> {
    let Some(updated) = record.updated else {
        return Ok(false);
    };
    let is_touched = |path: &str| {
        names::ancestors(path)
            .chain([path])
            .any(|above| touched.paths.contains_key(above))
    };
    for step in &record.steps {
        let is_touched = is_touched(&step.path);
        let found = if is_touched { &touched.files } else { real }.find_content(&step.path)?;
        let is_as_left = !is_touched
            && found
                .as_ref()
                .is_some_and(|node| node.meta.changed <= updated);
        if is_as_left
            || touched.unkept.contains(&step.path)
            || Version::of(found.as_ref())? == step.after
        {
            continue;
        }
        if without(step, found.as_ref(), blobs)?.is_none() {
            return Ok(true);
        }
    }
    for one in record.moves.iter().map(|placed| &placed.one) {
        let has_changed = if is_touched(&one.path) {
            Stamp::of(&touched.files, &one.path)? != one.after
        } else {
            let mut inner = touched.paths.range(names::under(&one.path)).peekable();
            let is_new = |(path, changed): (&String, &SystemTime)| {
                *changed > updated && matches!(touched.files.find_content(path), Ok(Some(_)))
            };
            inner.peek().is_some()
                && (inner.any(is_new) || has_file_after(real, &one.path, updated, is_touched)?)
        };
        if has_changed {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Someone else's version of a file without the change of `step`, so that an undo keeps their edit. There is none if they
/// changed the same lines.
pub(super) fn without(
    step: &Step,
    theirs: Option<&Node>,
    blobs: &Blobs,
) -> io::Result<Option<(Form, Vec<u8>)>> {
    let text = |version: Option<Version>| {
        version.map_or(Ok(None), |version| blobs.bytes(&version, MAX_TEXT_BYTES))
    };
    let (Some(base), Some(original), Some(theirs)) =
        (text(step.after)?, text(step.before)?, theirs)
    else {
        return Ok(None);
    };
    let merged = theirs
        .bytes(MAX_TEXT_BYTES)?
        .and_then(|edited| merge_text(&base, &edited, &original).ok());
    Ok(merged.map(|text| (theirs.form(), text)))
}

/// Whether any file at or under `path` has changed after `time`, except for caches and the paths to `skip`.
pub(super) fn has_file_after(
    root: &Tree,
    path: &str,
    time: SystemTime,
    skip: impl Fn(&str) -> bool,
) -> io::Result<bool> {
    let mut found = false;
    subtree::walk_from(root, path, &mut |folder, inner, node| {
        let counts = !skip(inner) && !is_cache(folder, inner, node.meta.kind);
        found |= counts && node.meta.kind.has_content() && node.meta.changed > time;
        Ok(counts && !found)
    })?;
    Ok(found)
}
