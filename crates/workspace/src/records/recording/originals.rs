//! What the paths that one call touches held before it. It is on disk as it grows, so that it survives a crash.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::{self, File},
    io::{self, Write},
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{
    Workspace,
    disk::{
        self, Folder, Kind, Node, Touch, Tree, names,
        subtree::{Copier, CopyMode},
    },
    records::store::original_limit,
    workspace::{ignores::is_cache, is_git},
};

const LOG: &str = "log";
const FILES: &str = "files";
/// A longer file is not copied, or each append to a database would take seconds. It can still be kept as a hard link.
const MAX_COPIED_BYTES: u64 = 256 << 20;

/// How often the log's time is set while a call runs. After a crash, it tells the call's changes from later ones.
const HEARTBEAT: Duration = Duration::from_millis(100);

/// A line of the log.
#[derive(Serialize, Deserialize)]
struct Line {
    path: String,
    /// When the original last changed.
    changed: SystemTime,
    /// The files at or under the path of which no original is kept.
    unkept: Vec<String>,
}

/// The originals of a call that has ended.
pub(super) struct CallOriginals {
    /// The outermost paths that were touched, each with the time when its original last changed.
    pub paths: BTreeMap<String, SystemTime>,
    pub unkept: BTreeSet<String>,
    /// What was at those paths.
    pub files: Tree,
    /// If the call was cut short by a crash, a time by which it was over.
    pub interrupted: Option<SystemTime>,
}

#[derive(Debug)]
pub(super) struct Originals {
    real: Tree,
    files: Folder,
    log: File,
    limit: u64,
    covered: BTreeSet<String>,
    /// Whether each folder that was looked at is a cache.
    caches: HashMap<String, bool>,
    /// Dropping this stops the heartbeat.
    _alive: mpsc::Sender<()>,
}

impl Drop for Originals {
    fn drop(&mut self) {
        let _ = self.log.set_modified(SystemTime::now());
    }
}

impl Originals {
    pub fn begin(workspace: &Workspace, folder: &Path) -> io::Result<Self> {
        disk::make_private(&workspace.0.data)?;
        fs::create_dir_all(folder.join(FILES))?;
        let log = File::create(folder.join(LOG))?;
        let (alive, beats) = mpsc::channel();
        let beating = log.try_clone()?;
        std::thread::Builder::new().spawn(move || {
            while beats.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                let _ = beating.set_modified(SystemTime::now());
            }
        })?;
        Ok(Self {
            real: workspace.folder()?.into(),
            files: Folder::open(&folder.join(FILES))?,
            log,
            limit: original_limit(workspace)?,
            covered: BTreeSet::new(),
            caches: HashMap::new(),
            _alive: alive,
        })
    }

    /// Puts aside all at and under `path` that this call has not touched before.
    pub fn keep(&mut self, path: &str, touch: Touch) -> io::Result<()> {
        if names::ancestors(path)
            .chain([path])
            .any(|above| self.covered.contains(above))
            || self.is_in_cache(path)?
        {
            return Ok(());
        }
        let (parent, name) = names::split(path);
        let around = self.real.descend(parent)?;
        let mut line = Line {
            path: path.to_owned(),
            changed: SystemTime::now(),
            unkept: Vec::new(),
        };
        if let Some(node) = around.node(name)? {
            let mut choose = |folder: &Tree, inner: &str, node: &Node| {
                if self.covered.contains(inner)
                    || is_git(&node.name)
                    || is_cache(folder, inner, node.meta.kind)
                {
                    return CopyMode::Skip;
                }
                let way = copy_mode(node, touch, self.limit);
                line.unkept
                    .extend((way == CopyMode::Skip).then(|| inner.to_owned()));
                way
            };
            let mut copier = Copier {
                choose: &mut choose,
                flush: None,
            };
            match self
                .files
                .make_path(parent)
                .and_then(|to| copier.copy(&around, path, &node, &to, name))
            {
                // A file that cannot be read can still be replaced or removed.
                Err(error) if disk::is_inaccessible(&error) => line.unkept.push(path.to_owned()),
                copied => copied?,
            }
            if node.meta.kind != Kind::Folder {
                line.changed = node.meta.changed;
            }
        }
        self.log
            .write_all(&[serde_json::to_vec(&line)?, vec![b'\n']].concat())?;
        self.covered.insert(line.path);
        Ok(())
    }

    fn is_in_cache(&mut self, path: &str) -> io::Result<bool> {
        for folder in names::ancestors(path) {
            if !self.caches.contains_key(folder) {
                let around = self.real.descend(names::split(folder).0)?;
                self.caches
                    .insert(folder.to_owned(), is_cache(&around, folder, Kind::Folder));
            }
            if self.caches[folder] {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn copy_mode(node: &Node, touch: Touch, limit: u64) -> CopyMode {
    match (touch, node.meta.len) {
        _ if node.meta.kind != Kind::File => CopyMode::Copy,
        (_, len) if len > limit => CopyMode::Skip,
        (Touch::Remove, _) => CopyMode::Link,
        (Touch::Move, len) if len > MAX_COPIED_BYTES => CopyMode::Link,
        (Touch::Write, len) if len > MAX_COPIED_BYTES => CopyMode::Skip,
        _ => CopyMode::Copy,
    }
}

/// The originals in `folder`, if a call has left any.
pub(super) fn load(folder: &Path, has_just_ended: bool) -> io::Result<Option<CallOriginals>> {
    let Some(log) = disk::optional(fs::read(folder.join(LOG)))? else {
        return Ok(None);
    };
    let files = disk::open_private(&folder.join(FILES))?.into();
    let ended_at_latest = fs::metadata(folder.join(LOG))?.modified()? + 3 * HEARTBEAT;
    let interrupted = (!has_just_ended).then_some(ended_at_latest);
    let mut touched = CallOriginals {
        paths: BTreeMap::new(),
        unkept: BTreeSet::new(),
        files,
        interrupted,
    };
    // If a crash cut a line short, its change was never made, so the line is skipped.
    for line in log
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Line>(line).ok())
    {
        touched
            .paths
            .extract_if(names::under(&line.path), |_, _| true)
            .for_each(drop);
        touched.paths.insert(line.path, line.changed);
        touched.unkept.extend(line.unkept);
    }
    Ok(Some(touched))
}
