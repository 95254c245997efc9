//! Runs a stage's commands on a copy of its view, where no overlay can be mounted.
//!
//! The copy is only a cache: it is brought up to date before a command, and what changed in it is moved to the stage.

use std::{
    collections::BTreeMap,
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::Duration,
};

use super::process::Task;
use crate::{
    View,
    disk::{self, Folder, Kind, Meta, Node, Tree, names},
    stage::Editor,
    workspace::ignores::{self, Ignores},
};

/// The most that is copied, and never more than half of the free space.
const MAX_BYTES: u64 = 32 << 30;
/// File times advance in steps of up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// A folder of the copy as the command found it.
type Snapshot = BTreeMap<String, Entry>;

enum Entry {
    Folder(Snapshot),
    Content(Meta),
}

pub(super) struct WorkingCopy {
    path: PathBuf,
    before: Snapshot,
}

struct Refresh<'a> {
    view: &'a View,
    with_git: bool,
    task: &'a Task<'a>,
}

impl WorkingCopy {
    /// Leaves out the top `.git` unless `with_git`, for a sandbox mounts the real one.
    pub fn refresh(path: &Path, view: &View, with_git: bool, task: &Task) -> io::Result<Self> {
        let folder = disk::open_private(path)?;
        if folder.list()?.is_empty() {
            check_size(view, &folder)?;
        }
        let before = Refresh {
            view,
            with_git,
            task,
        }
        .folder("", &view.tree()?, &folder)?;
        // So that any change by the command gives its file a later ctime than the one in the snapshot.
        std::thread::sleep(CLOCK_TICK);
        Ok(Self {
            path: path.to_owned(),
            before,
        })
    }

    pub fn collect(&self, view: &View, editor: &mut Editor) -> io::Result<()> {
        // In a sandbox, these are only the empty places where something else was mounted.
        let has_git = editor.below.node(".git")?.is_some();
        let passed_over = |path: &str| has_git && path == ".git" || view.workspace.hides(path);
        collect(
            "",
            &disk::open_private(&self.path)?,
            &self.before,
            &passed_over,
            editor,
        )
    }
}

fn check_size(view: &View, copy: &Folder) -> io::Result<()> {
    let disk = rustix::fs::fstatvfs(copy)?;
    let limit = MAX_BYTES.min(disk.f_bavail.saturating_mul(disk.f_frsize) / 2);
    let mut total = 0;
    let everything = Ignores::none(&view.workspace, &[]);
    let fits = ignores::walk(
        &view.workspace,
        ("", &view.tree()?),
        &everything,
        &mut |folder, path, _| {
            total += folder
                .node(names::split(path).1)?
                .map_or(0, |node| node.meta.len);
            Ok(if total > limit {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        },
    )?;
    let too_big = || {
        format!(
            "it needs a copy of the workspace, which is over {} MiB; use the file tools, or a smaller workspace",
            limit >> 20
        )
    };
    fits.continue_value()
        .ok_or_else(|| io::Error::other(too_big()))
}

impl Refresh<'_> {
    fn folder(&self, path: &str, source: &Tree, copy: &Folder) -> io::Result<Snapshot> {
        let mut snapshot = Snapshot::new();
        for name in source.list()?.into_keys() {
            self.task.check_cancelled()?;
            let child = names::join(path, &name);
            if self.view.workspace.hides(&child) || child == ".git" && !self.with_git {
                continue;
            }
            match self.entry(&child, source, copy) {
                Ok(entry) => snapshot.extend(entry.map(|entry| (name, entry))),
                // What has just gone or cannot be read is of no use to the command either.
                Err(error) if disk::is_inaccessible(&error) => {}
                Err(error) => return Err(error),
            }
        }
        for (name, _) in copy
            .list()?
            .into_iter()
            .filter(|(name, _)| !snapshot.contains_key(name))
        {
            copy.remove_all(&name)?;
        }
        Ok(snapshot)
    }

    fn entry(&self, path: &str, source: &Tree, copy: &Folder) -> io::Result<Option<Entry>> {
        let name = names::split(path).1;
        let Some(node) = source
            .node(name)?
            .filter(|node| node.meta.kind != Kind::Special)
        else {
            return Ok(None);
        };
        let reusable = copy.stat(name)?.filter(|old| is_copy_of(old, &node));
        match reusable {
            Some(old) => copy.unlock(name, &old)?,
            None => copy.remove_all(name)?,
        }
        if node.meta.kind == Kind::Folder {
            let inner = copy.make(name, Some(node.meta.mode | 0o700))?;
            return Ok(Some(Entry::Folder(self.folder(
                path,
                &source.enter(name)?,
                &inner,
            )?)));
        }
        if reusable.is_some() {
            return Ok(reusable.map(Entry::Content));
        }
        if let Some(file) = copy.create(name, node.form(), &mut node.content()?)? {
            file.set_modified(node.meta.modified)?;
        }
        Ok(copy.stat(name)?.map(Entry::Content))
    }
}

fn is_copy_of(copy: &Meta, source: &Node) -> bool {
    let facts = |meta: &Meta| (meta.mode, meta.len, meta.modified);
    match (copy.kind, source.meta.kind) {
        (Kind::Folder, Kind::Folder) => true,
        (Kind::File, Kind::File) => {
            facts(copy) == facts(&source.meta) && source.meta.changed < copy.changed
        }
        _ => false,
    }
}

fn collect(
    path: &str,
    copy: &Folder,
    before: &Snapshot,
    passed_over: &dyn Fn(&str) -> bool,
    editor: &mut Editor,
) -> io::Result<()> {
    let mut now: BTreeMap<String, Kind> = copy.list()?.into_iter().collect();
    now.retain(|_, kind| *kind == Kind::Folder || kind.has_content());
    for name in before.keys().filter(|name| !now.contains_key(*name)) {
        editor.delete(&names::join(path, name))?;
    }
    for name in now.into_keys() {
        let child = names::join(path, &name);
        let Some(meta) = copy.stat(&name)? else {
            continue;
        };
        if passed_over(&child) {
            continue;
        }
        copy.unlock(&name, &meta)?;
        match (before.get(&name), meta.kind) {
            (Some(Entry::Content(old)), _) if *old == meta => {}
            (Some(Entry::Folder(inside)), Kind::Folder) => {
                collect(&child, &copy.enter(&name)?, inside, passed_over, editor)?
            }
            (_, Kind::Folder) => {
                editor
                    .make_folders(&child)?
                    .set_mode(".", meta.mode | 0o700)?;
                collect(
                    &child,
                    &copy.enter(&name)?,
                    &Snapshot::new(),
                    passed_over,
                    editor,
                )?;
            }
            _ => editor.move_in(copy, &name, &child)?,
        }
    }
    Ok(())
}
