//! Follows a path through a view, symlinks included, without ever leaving the workspace.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use depute_text::text;

use crate::{
    Error, Result, Workspace,
    disk::{Kind, Node, Tree, names},
    error::Doing,
};

const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

pub(crate) struct Resolved {
    /// Relative to the root, with no symlink, `.` or `..` in it.
    pub path: String,
    pub target: Target,
    /// The symlinks that were followed.
    pub links: Vec<String>,
}

pub(crate) enum Target {
    Missing,
    Folder(Tree),
    File(Node),
    Special,
}

impl Resolved {
    /// The regular file here, if there is anything.
    pub fn file(&self) -> Result<Option<&Node>> {
        let what = match &self.target {
            Target::Missing => return Ok(None),
            Target::File(node) => return Ok(Some(node)),
            Target::Folder(_) => text!("workspace-a-folder"),
            Target::Special => text!("workspace-a-special-file"),
        };
        let path = if self.path.is_empty() {
            text!("workspace-root")
        } else {
            self.path.as_str().into()
        };
        Err(Error::Invalid(text!("workspace-not-a-file", path, what)))
    }

    pub fn existing_file(&self) -> Result<&Node> {
        self.file()?
            .ok_or_else(|| Error::NotFound(self.path.clone()))
    }
}

impl Workspace {
    /// The part of an absolute path that is under the root.
    pub(crate) fn relative(&self, path: &OsStr) -> Option<String> {
        let path = Path::new(path);
        let inside = path
            .strip_prefix(&self.0.root)
            .or_else(|_| path.strip_prefix(&self.0.alias));
        inside.ok().map(|inside| names::from_os(inside.as_os_str()))
    }

    pub(crate) fn resolve(&self, root: &Tree, given: &str) -> Result<Resolved> {
        if given.len() > MAX_PATH_BYTES || given.contains('\0') {
            return Err(Error::Invalid(text!(
                "workspace-bad-path",
                bytes = MAX_PATH_BYTES
            )));
        }
        // Someone who writes `~/` means their home folder, and not a new folder called `~`.
        if given.starts_with("~/") && root.node("~").doing("open", given)?.is_none() {
            return Err(Error::Outside(given.to_owned()));
        }
        let mut walk = Walk {
            workspace: self,
            given,
            root,
            path: String::new(),
            trees: Vec::new(),
            todo: Vec::new(),
        };
        walk.follow(&names::to_os(given))?;
        walk.finish()
    }
}

struct Walk<'a> {
    workspace: &'a Workspace,
    given: &'a str,
    root: &'a Tree,
    path: String,
    /// One for each name in `path`.
    trees: Vec<Tree>,
    /// The names still to be followed, last first.
    todo: Vec<String>,
}

impl Walk<'_> {
    fn outside(&self) -> Error {
        Error::Outside(self.given.to_owned())
    }

    fn follow(&mut self, path: &OsStr) -> Result<()> {
        let relative = if Path::new(path).is_absolute() {
            self.path.clear();
            self.trees.clear();
            self.workspace
                .relative(path)
                .ok_or_else(|| self.outside())?
        } else {
            names::from_os(path)
        };
        self.todo
            .extend(names::components(&relative).rev().map(str::to_owned));
        Ok(())
    }

    fn finish(mut self) -> Result<Resolved> {
        let given = self.given;
        let mut links = Vec::new();
        while let Some(name) = self.todo.pop() {
            if name == ".." {
                self.trees.pop().ok_or_else(|| self.outside())?;
                self.path.truncate(names::split(&self.path).0.len());
                continue;
            }
            let path = names::join(&self.path, &name);
            if self.workspace.hides(&path) {
                return Err(Error::Hidden(given.to_owned()));
            }
            let here = self.trees.last().unwrap_or(self.root);
            let last = self.todo.is_empty();
            // A name in the middle is nearly always a folder and the last a file, so try that first.
            let mut inner = if last {
                Tree::default()
            } else {
                here.enter(&name).doing("open", given)?
            };
            let node = if inner.exists() {
                None
            } else {
                here.node(&name).doing("open", given)?
            };
            match node {
                None => {}
                Some(node) if node.meta.kind == Kind::Folder => {
                    inner = here.enter(&name).doing("open", given)?
                }
                Some(node) if node.meta.kind == Kind::Link => {
                    if links.len() == MAX_LINKS {
                        return Err(Error::Invalid(text!(
                            "workspace-symlink-loop",
                            path = given
                        )));
                    }
                    links.push(path);
                    self.follow(OsStr::from_bytes(
                        &node.folder.read_link(&name).doing("follow", given)?,
                    ))?;
                    continue;
                }
                Some(_) if !last => {
                    return Err(Error::Invalid(text!("workspace-not-a-folder", path, given)));
                }
                Some(node) => {
                    let target = if node.meta.kind == Kind::File {
                        Target::File(node)
                    } else {
                        Target::Special
                    };
                    return Ok(Resolved {
                        path,
                        target,
                        links,
                    });
                }
            }
            self.trees.push(inner);
            self.path = path;
        }
        let tree = self.trees.pop().unwrap_or_else(|| self.root.clone());
        let target = if tree.exists() {
            Target::Folder(tree)
        } else {
            Target::Missing
        };
        Ok(Resolved {
            path: self.path,
            target,
            links,
        })
    }
}
