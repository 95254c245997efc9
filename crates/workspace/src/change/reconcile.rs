//! Decides what each changed path becomes in the target, changing nothing.

use std::{
    collections::BTreeSet,
    io::{self, Read},
};

use depute_text::{Text, text};

use super::{
    change_set::{ChangeSet, Source},
    conflict::Conflict,
    delta::Delta,
    text_merge::{MAX_TEXT_BYTES, merge_text},
};
use crate::{
    Workspace,
    disk::{Form, Kind, Node, Tree, Version, names},
    workspace::Guard,
};

pub(crate) struct MergedFile {
    pub path: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
    content: Content,
}

/// Where the content of [`MergedFile::after`] comes from.
enum Content {
    Source,
    Target,
    Merged(Vec<u8>),
}

impl MergedFile {
    /// The content of [`Self::after`], given the target's file.
    pub fn open(self, source: &Source, target: Option<&Node>) -> io::Result<Option<Box<dyn Read>>> {
        match (self.content, self.after) {
            (_, None) => Ok(None),
            (Content::Source, Some(after)) => source.open_new(&self.path, &after),
            (Content::Target, _) => target.map(Node::content).transpose(),
            (Content::Merged(text), _) => Ok(Some(Box::new(io::Cursor::new(text)))),
        }
    }
}

pub(crate) fn reconcile(
    set: &ChangeSet,
    workspace: &Workspace,
    target: &Tree,
) -> io::Result<Result<Vec<MergedFile>, Vec<Conflict>>> {
    let guard = Guard::new(workspace);
    let ChangeSet {
        deltas,
        source,
        moves,
        ..
    } = set;
    let mut outcomes = Vec::new();
    let mut conflicts = Vec::new();
    for delta in deltas {
        let node = target.find_content(&delta.path)?;
        let before = Version::of(node.as_ref())?;
        match three_way(delta, source, node.zip(before))? {
            Ok((after, _)) if after == before => {}
            Ok(_) if guard.protects(&delta.path) => {
                conflicts.push(Conflict::new(&delta.path, text!("change-reason-protected")))
            }
            Ok((after, content)) => outcomes.push(MergedFile {
                path: delta.path.clone(),
                before,
                after,
                content,
            }),
            Err(reason) => conflicts.push(Conflict::new(&delta.path, reason)),
        }
    }
    let deleted_files = outcomes
        .iter()
        .filter(|outcome| outcome.after.is_none())
        .map(|outcome| &*outcome.path);
    let deleted = deleted_files
        .chain(
            moves
                .iter()
                .filter(|one| one.after.is_none())
                .map(|one| &*one.path),
        )
        .collect();
    for added in outcomes.iter().filter(|outcome| outcome.before.is_none()) {
        conflicts.extend(obstacle(target, &added.path, &deleted)?);
    }
    conflicts.sort_by(|a, b| a.path.cmp(&b.path));
    conflicts.dedup_by(|a, b| a.path == b.path);
    Ok(if conflicts.is_empty() {
        Ok(outcomes)
    } else {
        Err(conflicts)
    })
}

/// The side that changed, if only one did or both agree.
fn pick<T: PartialEq>(base: T, current: T, new: T) -> Option<T> {
    if current == base || current == new {
        Some(new)
    } else {
        (new == base).then_some(current)
    }
}

fn three_way(
    delta: &Delta,
    source: &Source,
    current: Option<(Node, Version)>,
) -> io::Result<Result<(Option<Version>, Content), Text>> {
    let version = current.as_ref().map(|(_, version)| *version);
    if version == delta.new || delta.base_is_certain && version == delta.base {
        return Ok(Ok((delta.new, Content::Source)));
    }
    let (base, (node, current), new) = match (delta.base, current, delta.new) {
        _ if !delta.base_is_certain => {
            return Ok(Err(text!("change-reason-overwritten-unread")));
        }
        (Some(base), Some(current), Some(new)) => (base, current, new),
        (None, ..) => return Ok(Err(text!("change-reason-both-created"))),
        _ => return Ok(Err(text!("change-reason-deleted-and-changed"))),
    };
    let all_files = [base, current, new]
        .iter()
        .all(|version| version.form != Form::Link);
    let Some(form) = pick(base.form, current.form, new.form).filter(|_| all_files) else {
        return Ok(Err(text!("change-reason-both-changed-kind")));
    };
    if current.same_content(&base) || current.same_content(&new) {
        return Ok(Ok((Some(Version { form, ..new }), Content::Source)));
    }
    if new.same_content(&base) {
        return Ok(Ok((Some(Version { form, ..current }), Content::Target)));
    }
    let Some(((base, new), todays)) = source.texts(delta)?.zip(node.bytes(MAX_TEXT_BYTES)?) else {
        return Ok(Err(text!("change-reason-not-text")));
    };
    if !current.is_of(&todays) {
        return Ok(Err(text!("change-reason-moved-on")));
    }
    let merged = merge_text(&base, &todays, &new);
    Ok(merged.map(|text| (Some(Version::of_bytes(form, &text)), Content::Merged(text))))
}

/// What stands in the way of a new file at `path`, once `deleted` are gone.
pub(crate) fn obstacle(
    target: &Tree,
    path: &str,
    deleted: &BTreeSet<&str>,
) -> io::Result<Option<Conflict>> {
    let mut tree = target.clone();
    for step in names::ancestors(path).chain([path]) {
        let name = names::split(step).1;
        match tree.node(name)? {
            Some(node) if node.meta.kind == Kind::Folder => tree = tree.enter(name)?,
            Some(_) if !deleted.contains(step) => {
                return Ok(Some(Conflict::new(
                    step,
                    text!("change-reason-different-kinds"),
                )));
            }
            _ => return Ok(None),
        }
    }
    let occupied = holds_anything(&tree, path, deleted)?;
    Ok(occupied.then(|| Conflict::new(path, text!("change-reason-file-and-folder"))))
}

fn holds_anything(tree: &Tree, path: &str, deleted: &BTreeSet<&str>) -> io::Result<bool> {
    for (name, kind) in tree.list()? {
        let child = names::join(path, &name);
        if !deleted.contains(&*child)
            && (kind != Kind::Folder || holds_anything(&tree.enter(&name)?, &child, deleted)?)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
