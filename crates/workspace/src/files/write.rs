//! Writes and edits files, without undoing a change that the agent has not seen.

use std::io;

use depute_text::text;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    document, edit,
    known::{Known, Seen},
    page::MAX_FILE_BYTES,
};
use crate::{
    Error, Result, View,
    disk::{self, FileSnapshot, Flush, Folder, Version, names},
    error::Doing,
    stage::Editor,
    workspace::{DRAFT_PREFIX, Guard},
};

/// What [`View::write`] or [`View::edit`] did.
#[derive(Clone, Debug)]
pub struct Written {
    /// A sentence for the agent.
    pub summary: String,
    /// To be remembered for the agent. Absent if the file holds changes that it has not read.
    pub seen: Option<Seen>,
}

impl View {
    /// Creates or replaces a file, unless that would undo a change that the agent has not seen. A file keeps its byte
    /// order mark, its encoding and its CRLF line ends.
    pub fn write(&self, path: &str, content: &[u8], known: Known) -> Result<Written> {
        self.change(path, |path, old| {
            let before = old.and_then(|old| old.bytes.as_deref()).unwrap_or_default();
            document::check_rewrite(path, before, content)?;
            let content = &edit::rewrite(before, content).map_err(|refusal| {
                Error::Invalid(format!("{path} was not replaced: {refusal}").into())
            })?;
            let hash = xxh3_64(content);
            let len = content.len();
            let seen = Some(Seen {
                path: path.to_owned(),
                hash,
            });
            let summary = match old {
                Some(old) if old.version.hash == hash => {
                    return Ok(Written {
                        summary: format!("{path} already holds this content."),
                        seen,
                    });
                }
                Some(old) if !known.is_current(path, old) => {
                    return Err(Error::Stale(path.to_owned()));
                }
                Some(_) => format!("Replaced {path} ({len} bytes)."),
                None if (known.seen)(path).is_some() => {
                    format!("Created {path} ({len} bytes); it had been deleted.")
                }
                None => match self.look_alike(path) {
                    Some(other) => {
                        format!("Created {path} ({len} bytes). {other} is another file.")
                    }
                    None => format!("Created {path} ({len} bytes)."),
                },
            };
            self.store(path, old, content)?;
            Ok(Written { summary, seen })
        })
    }

    /// Replaces `old` with `new` in today's content, keeping every other byte. Unless `all`, `old` must occur once.
    pub fn edit(
        &self,
        path: &str,
        old: &str,
        new: &str,
        all: bool,
        known: Known,
    ) -> Result<Written> {
        self.change(path, |path, original| {
            let original = original.ok_or_else(|| self.not_found(path))?;
            let too_big = || {
                format!(
                    "{path} is over {} MiB; change it with a command.",
                    MAX_FILE_BYTES >> 20
                )
            };
            let before = original
                .bytes
                .as_ref()
                .ok_or_else(|| Error::Invalid(too_big().into()))?;
            let current = known.is_current(path, original);
            let edit = edit::Edit {
                old,
                new,
                all,
                current,
            };
            let (after, count) = match document::edit(path, before, old, new, all)? {
                Some(in_cells) => in_cells,
                None => edit::apply(before, &edit).map_err(|refusal| {
                    Error::Invalid(format!("{path} was not edited: {refusal}").into())
                })?,
            };
            self.store(path, Some(original), &after)?;

            let places = if count == 1 {
                String::new()
            } else {
                format!(" in {count} places")
            };
            let unseen = if current {
                ""
            } else {
                " It also holds changes that you have not read."
            };
            let seen = current.then(|| Seen {
                path: path.to_owned(),
                hash: xxh3_64(&after),
            });
            Ok(Written {
                summary: format!("Edited {path}{places}.{unseen}"),
                seen,
            })
        })
    }

    /// Stores a person's upload over whatever is there, and gives its path from the root.
    pub fn put(&self, path: &str, bytes: &[u8]) -> Result<String> {
        self.change(path, |path, old| {
            self.store(path, old, bytes).map(|()| path.to_owned())
        })
    }

    /// Runs `act` on a path that may be changed and the file there, while nothing else in depute can change them.
    fn change<T>(
        &self,
        path: &str,
        act: impl FnOnce(&str, Option<&FileSnapshot>) -> Result<T>,
    ) -> Result<T> {
        let _stage = self.stage.as_ref().map(|stage| stage.lock());
        let _files = self
            .stage
            .is_none()
            .then(|| self.workspace.lock_files())
            .transpose()
            .doing("write", path)?;
        let file = self.resolve(path)?;
        let guard = Guard::new(&self.workspace);
        if guard.protects(&file.path) || file.file().map(|_| guard.forbids_content(&file.path))? {
            return Err(Error::Protected(path.to_owned()));
        }
        if path.ends_with('/') {
            return Err(Error::Invalid(text!("workspace-names-folder", path)));
        }
        let old = file
            .file()?
            .map(|node| FileSnapshot::read(node, MAX_FILE_BYTES))
            .transpose()
            .doing("read", &file.path)?;
        act(&file.path, old.as_ref())
    }

    fn store(&self, path: &str, old: Option<&FileSnapshot>, content: &[u8]) -> Result<()> {
        // A rename needs no permission from the file that it replaces.
        if old.is_some_and(|old| old.node.meta.mode & 0o222 == 0) {
            return Err(Error::Invalid(text!("workspace-read-only", path)));
        }
        match &self.stage {
            Some(stage) => Editor::open(stage).and_then(|editor| editor.write(path, old, content)),
            None => self.store_in_workspace(path, old, content),
        }
        .doing("write", path)
    }

    fn store_in_workspace(
        &self,
        path: &str,
        old: Option<&FileSnapshot>,
        mut content: &[u8],
    ) -> io::Result<()> {
        let (parent, name) = names::split(path);
        let root = self.workspace.folder()?;
        self.before_replacing(path)?;
        let folder = root.make_path(parent)?;
        // Always the same name, so that a write repeated after a crash clears away the first one's draft.
        let draft = format!("{DRAFT_PREFIX}write");
        let stored = folder
            .create_file(&draft, old.map(|old| old.node.meta.mode), &mut content)
            .and_then(|file| {
                old.inspect(|old| old.node.copy_ownership_to(&file));
                file.sync_all()?;
                drop(file);
                match old {
                    Some(old) => replace_if_unchanged(&folder, &draft, name, old.version),
                    None => folder.rename_new(&draft, &folder, name),
                }
            });
        folder.remove_file(&draft)?;
        stored.inspect_err(|_| self.abandon_changes())?;
        self.after_changes();
        let mut flush = Flush::default();
        flush.add_names(&root, [path])?;
        flush.finish()
    }
}

/// Puts `draft` in place of `name`, unless that no longer holds `expected`. The draft's name may be left in use.
fn replace_if_unchanged(
    folder: &Folder,
    draft: &str,
    name: &str,
    expected: Version,
) -> io::Result<()> {
    let holds =
        |name: &str, version| Ok::<_, io::Error>(Version::in_folder(folder, name)? == version);
    let changed = || io::Error::other("another program changed it meanwhile, so read it again");
    let new = Version::in_folder(folder, draft)?;
    if !holds(name, Some(expected))? {
        return Err(changed());
    }
    if !folder.exchange(draft, folder, name)? {
        return folder.rename(draft, folder, name);
    }
    // A save may have come between the look and the exchange. It is then under the draft's name.
    disk::wait_for_writers(folder, draft);
    if holds(draft, Some(expected))? {
        return Ok(());
    }
    folder.exchange(draft, folder, name)?;
    disk::wait_for_writers(folder, draft);
    if !holds(draft, new)? {
        folder.keep_beside(draft, folder, name)?;
    }
    Err(changed())
}
