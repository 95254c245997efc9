//! Finds the place that a call names, as the command sees it.
//!
//! Safety does not rest on getting that right. A folder that can be written is only ever opened from the workspace's
//! root, through no symlink, by the same path that the guard is asked about.

use std::{
    ffi::OsStr,
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::ffi::{OsStrExt, OsStringExt},
    },
    path::{Path, PathBuf},
};

use rustix::{
    fs::{self as sys, AtFlags, FileType, Mode, OFlags, ResolveFlags, Stat},
    io::Errno,
};

use super::{
    answer::{BrokerResult, Stop},
    caller::{Caller, is_read_only, path_behind},
    calls::Name,
};
use crate::{
    Workspace,
    disk::{Folder, names},
    workspace::Guard,
};

const MAX_LINKS: usize = 40;

/// A name in an open folder.
pub(super) struct FolderEntry {
    /// The real folder if it may be changed, and otherwise the one in the sandbox.
    pub folder: OwnedFd,
    pub name: Vec<u8>,
    /// Whether a slash followed the name.
    pub slash: bool,
    /// What is there, if anything.
    pub stat: Option<Stat>,
    /// Relative to the workspace's root, unless it is outside or masked.
    path: Option<String>,
}

impl FolderEntry {
    pub fn path(&self) -> BrokerResult<&str> {
        self.path.as_deref().ok_or(Stop::Pass)
    }

    pub fn kind(&self) -> Option<FileType> {
        self.stat.map(|stat| FileType::from_raw_mode(stat.st_mode))
    }

    /// The name with its slash, for the calls that never follow the last name. To others, a slash means to follow.
    pub fn as_given(&self) -> Vec<u8> {
        [&self.name[..], if self.slash { b"/" } else { b"" }].concat()
    }

    /// Runs `act` with a path that leads to what is here and no further, whatever takes its name meanwhile.
    pub fn pinned<T>(&self, act: impl FnOnce(&str) -> Result<T, Errno>) -> Result<T, Errno> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let pin = sys::openat(&self.folder, &self.name, flags, Mode::empty())?;
        let is_same_kind = Some(FileType::from_raw_mode(sys::fstat(&pin)?.st_mode)) == self.kind();
        if is_same_kind {
            act(&link_to(&pin))
        } else {
            Err(Errno::STALE)
        }
    }
}

pub(super) struct Resolver {
    pub workspace: Workspace,
    pub guard: Guard,
    pub top: Folder,
}

impl Resolver {
    /// Whether the caller is in the finished sandbox. Until then it is bubblewrap, to which paths mean other things.
    pub fn are_mounted_for(&self, caller: &Caller) -> bool {
        let root = self.workspace.root().as_os_str().as_bytes();
        let folder = caller
            .root()
            .and_then(|top| Ok(open_folder(top, root, ResolveFlags::IN_ROOT)?));
        folder.is_ok_and(|folder| sys::fstatvfs(folder).is_ok_and(|mount| is_read_only(&mount)))
    }

    /// The entry that a call makes, removes or renames.
    pub fn entry(&self, caller: &Caller, name: &Name) -> BrokerResult<FolderEntry> {
        let path = absolute(caller, name)?;
        let (place, _) = self.find(caller, &path)?;
        // No call can do any of that to `.`, `..` or the root, and the kernel knows which error is due.
        if is_dots(split(&path).1) || place.name == b"." {
            Err(Stop::Pass)
        } else {
            Ok(place)
        }
    }

    /// What a call opens, changes or asks about.
    pub fn target(&self, caller: &Caller, name: &Name) -> BrokerResult<FolderEntry> {
        let mut path = absolute(caller, name)?;
        let mut slash = false;
        for _ in 0..=MAX_LINKS {
            let (place, folder) = self.find(caller, &path)?;
            slash |= place.slash;
            if place.kind() != Some(FileType::Symlink) || !(name.follow || slash) {
                let is_misnamed =
                    slash && place.kind().is_some_and(|kind| kind != FileType::Directory);
                return if is_misnamed {
                    Err(Stop::Pass)
                } else {
                    Ok(FolderEntry { slash, ..place })
                };
            }
            let link = sys::readlinkat(&place.folder, &place.name, Vec::new())
                .map_err(|_| Stop::Pass)?
                .into_bytes();
            path = if link.starts_with(b"/") {
                without_proc(caller, link)?
            } else {
                [folder, link].join(&b'/')
            };
        }
        Err(Stop::Pass)
    }

    /// The place at an absolute path, and the path of its folder.
    fn find(&self, caller: &Caller, path: &[u8]) -> BrokerResult<(FolderEntry, Vec<u8>)> {
        let slash = path.ends_with(b"/");
        let (above, name) = split(path);
        if is_dots(name) {
            let (_, real) = self.folder(caller, path)?;
            return if real == b"/" {
                Err(Stop::Pass)
            } else {
                self.find(caller, &real)
            };
        }
        let mut name = name;
        let (mut folder, above) = self.folder(caller, above)?;
        let path = self.inside(&[&above, name].join(&b'/'));
        if path.as_deref() == Some("") {
            folder = rustix::io::fcntl_dupfd_cloexec(&self.top, 0)?;
            name = b".";
        }
        let stat = match sys::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => None,
            found => Some(found.map_err(|error| stop(error, path.is_some()))?),
        };
        Ok((
            FolderEntry {
                folder,
                name: name.to_vec(),
                slash,
                stat,
                path,
            },
            above,
        ))
    }

    /// Opens the folder at an absolute path, and gives its path with no symlink or `..` in it.
    fn folder(&self, caller: &Caller, path: &[u8]) -> BrokerResult<(OwnedFd, Vec<u8>)> {
        match self.real_folder(path) {
            None | Some(Err(Errno::LOOP)) => {}
            Some(opened) => {
                let tidy: PathBuf = Path::new(OsStr::from_bytes(path)).components().collect();
                return Ok((opened?, tidy.into_os_string().into_vec()));
            }
        }
        let seen = open_folder(caller.root()?, path, ResolveFlags::IN_ROOT);
        let seen = seen.map_err(|error| stop(error, self.inside(path).is_some()))?;
        let path = path_behind(&link_to(&seen))?;
        Ok((self.real_folder(&path).transpose()?.unwrap_or(seen), path))
    }

    /// `None` unless `path` plainly names a folder of the workspace that is not protected.
    fn real_folder(&self, path: &[u8]) -> Option<Result<OwnedFd, Errno>> {
        let inside = self.inside(path)?;
        let is_plain =
            names::components(&inside).all(|name| name != "..") && !self.guard.protects(&inside);
        let relative = [b"./", names::to_os(&inside).as_bytes()].concat();
        is_plain.then(|| {
            open_folder(
                &self.top,
                &relative,
                ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS,
            )
        })
    }

    /// An absolute path made relative to the root. What is masked is not the workspace's.
    fn inside(&self, path: &[u8]) -> Option<String> {
        let relative = Path::new(OsStr::from_bytes(path))
            .strip_prefix(self.workspace.root())
            .ok()?;
        let relative = names::components(&names::from_os(relative.as_os_str()))
            .collect::<Vec<_>>()
            .join("/");
        (!self
            .workspace
            .0
            .hidden
            .iter()
            .any(|hidden| names::within(&relative, hidden)))
        .then_some(relative)
    }
}

/// In the workspace we report the error ourselves. If the kernel tried the call, the cause could be gone by then, and
/// it would report a misleading `EROFS`.
fn stop(error: Errno, is_inside: bool) -> Stop {
    if is_inside {
        Stop::Fail(error)
    } else {
        Stop::Pass
    }
}

fn open_folder(from: impl AsFd, path: &[u8], how: ResolveFlags) -> Result<OwnedFd, Errno> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    loop {
        // A rename anywhere on the machine makes the kernel give up on a path that has `..` in it.
        match sys::openat2(
            &from,
            path,
            flags,
            Mode::empty(),
            how | ResolveFlags::NO_MAGICLINKS,
        ) {
            Err(Errno::AGAIN) => {}
            opened => return opened,
        }
    }
}

fn link_to(fd: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", fd.as_raw_fd())
}

fn is_dots(name: &[u8]) -> bool {
    matches!(name, b"" | b"." | b"..")
}

/// The folder and the last name of an absolute path.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let end = path
        .iter()
        .rposition(|&byte| byte != b'/')
        .map_or(path.len(), |last| last + 1);
    let (folder, name) =
        path[..end].split_at(memchr::memrchr(b'/', &path[..end]).map_or(0, |slash| slash + 1));
    (folder, name)
}

fn absolute(caller: &Caller, name: &Name) -> BrokerResult<Vec<u8>> {
    match name.path.first() {
        None => caller.path_of(name.start),
        Some(b'/') => without_proc(caller, name.path.clone()),
        Some(_) => Ok([&caller.path_of(name.start)?[..], &name.path].join(&b'/')),
    }
}

/// Replaces a prefix such as `/proc/self/fd/3` with the path behind it, as here it would name the broker's own file.
fn without_proc(caller: &Caller, path: Vec<u8>) -> BrokerResult<Vec<u8>> {
    let names: Vec<&[u8]> = path.split(|&byte| byte == b'/').skip(1).collect();
    let (fd, rest) = match &names[..] {
        [b"proc", b"self" | b"thread-self", b"cwd", rest @ ..] => (libc::AT_FDCWD, rest),
        [b"proc", b"self" | b"thread-self", b"fd", fd, rest @ ..]
        | [b"dev", b"fd", fd, rest @ ..] => (
            String::from_utf8_lossy(fd)
                .parse()
                .map_err(|_| Stop::Pass)?,
            rest,
        ),
        _ => return Ok(path),
    };
    Ok([&[&caller.path_of(fd)?[..]], rest].concat().join(&b'/'))
}
