//! Carries out a command's calls on the real files.

use std::{collections::BTreeSet, os::fd::OwnedFd};

use rustix::{
    fs::{self as sys, AtFlags, FileType, Mode, OFlags, RenameFlags},
    io::Errno,
    net::{SocketAddrUnix, bind},
    process::{chdir, fchdir, umask},
};

use super::{
    answer::{BrokerResult, Done, Stop},
    caller::Caller,
    calls::{Call, Change, New},
    resolve::{FolderEntry, Resolver},
};
use crate::disk::{BeforeChange, Touch};

const MAX_REFUSED: usize = 100;

/// The flags of `open` that say how a file is used, and not how it is found.
const USAGE: OFlags = OFlags::from_bits_retain(
    (libc::O_ACCMODE | libc::O_APPEND | libc::O_TRUNC | libc::O_NONBLOCK) as u32
        | (libc::O_SYNC | libc::O_DIRECT | libc::O_NOATIME) as u32,
);

pub(super) struct Operations<'a> {
    pub resolver: Resolver,
    pub before_change: BeforeChange<'a>,
    /// The protected paths that the command tried to change.
    pub refused: BTreeSet<String>,
}

impl Operations<'_> {
    pub fn perform(&mut self, caller: &Caller) -> BrokerResult<Done> {
        let resolver = &self.resolver;
        match caller.call()? {
            Call::Open(name, flags, mode) => {
                let file = self.open(caller, resolver.target(caller, &name)?, flags, mode)?;
                return Ok(Done::Opened {
                    file,
                    close_on_exec: flags.contains(OFlags::CLOEXEC),
                });
            }
            Call::Make(name, new) => self.make(caller, &resolver.entry(caller, &name)?, new)?,
            Call::Remove { name, folder } => {
                self.remove(&resolver.entry(caller, &name)?, folder)?
            }
            Call::Rename(from, to, flags) => {
                self.rename(
                    &resolver.entry(caller, &from)?,
                    &resolver.entry(caller, &to)?,
                    flags,
                )?;
            }
            Call::Link(from, to) => self.link(
                &resolver.target(caller, &from)?,
                &resolver.entry(caller, &to)?,
            )?,
            // Archivers make several such calls on each file that they write, and this spares finding it again.
            Call::Change(name, change)
                if name.path.is_empty() && !sets_id(&change) && caller.can_change(name.start) =>
            {
                return Err(Stop::Pass);
            }
            Call::Change(name, change) => self.change(&resolver.target(caller, &name)?, change)?,
            Call::Access(name, access) => {
                let entry = resolver.target(caller, &name)?;
                if resolver.guard.protects(entry.path()?) {
                    return Err(Stop::Pass);
                }
                entry.pinned(|path| sys::access(path, access))?;
            }
        }
        Ok(Done::Zero)
    }

    /// Refuses a change to a protected path. A folder above one may be made or changed `as_folder`, but not replaced.
    fn permit(&mut self, entry: &FolderEntry, as_folder: bool) -> BrokerResult<()> {
        let path = entry.path()?;
        let guard = &self.resolver.guard;
        let is_protected = if as_folder {
            guard.protects(path)
        } else {
            guard.forbids_content(path)
        };
        if !is_protected {
            return Ok(());
        }
        // Even `git status` tries for this lock, and does well without it.
        if self.refused.len() < MAX_REFUSED && !path.ends_with("/index.lock") {
            self.refused.insert(path.to_owned());
        }
        Err(Errno::ROFS.into())
    }

    fn announce(&self, entry: &FolderEntry, touch: Touch) -> BrokerResult<()> {
        (self.before_change)(entry.path()?, touch)
            .map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO).into())
    }

    fn open(
        &mut self,
        caller: &Caller,
        mut entry: FolderEntry,
        flags: OFlags,
        mode: Mode,
    ) -> BrokerResult<OwnedFd> {
        entry.path()?;
        let usage = flags & USAGE | OFlags::CLOEXEC;
        let is_exclusive = flags.contains(OFlags::CREATE | OFlags::EXCL);
        match entry.kind() {
            None if !flags.contains(OFlags::CREATE) => return Err(Errno::NOENT.into()),
            None if entry.slash => return Err(Errno::ISDIR.into()),
            Some(_) if flags.contains(OFlags::TMPFILE) => return Err(Errno::OPNOTSUPP.into()),
            Some(_) if is_exclusive => return Err(Errno::EXIST.into()),
            None | Some(FileType::RegularFile) => {}
            // A pipe opens on a read-only mount too, and all else is an error there. So only files are ever handed
            // over: a real folder would lead out of the sandbox.
            Some(_) => return Err(Stop::Pass),
        }
        self.permit(&entry, false)?;
        self.announce(&entry, Touch::Write)?;
        if entry.stat.is_none() {
            let flags = usage | OFlags::CREATE | OFlags::EXCL;
            match with_umask(caller, || {
                sys::openat(&entry.folder, &entry.name, flags, without_set_id(mode))
            })? {
                Err(Errno::EXIST) if !is_exclusive => {}
                created => return Ok(created?),
            }
            // Someone outside the sandbox has just made it.
            entry.stat = Some(sys::statat(
                &entry.folder,
                &entry.name,
                AtFlags::SYMLINK_NOFOLLOW,
            )?);
            if entry.kind() != Some(FileType::RegularFile) {
                return Err(Stop::Pass);
            }
        }
        Ok(entry.pinned(|path| sys::open(path, usage, Mode::empty()))?)
    }

    fn make(&mut self, caller: &Caller, entry: &FolderEntry, new: New) -> BrokerResult<()> {
        entry.path()?;
        match new {
            New::Socket(_) if entry.stat.is_some() => return Err(Errno::ADDRINUSE.into()),
            _ if entry.stat.is_some() => return Err(Errno::EXIST.into()),
            New::Node(FileType::RegularFile | FileType::Fifo | FileType::Socket, _) => {}
            New::Node(..) => return Err(Errno::PERM.into()),
            _ => {}
        }
        self.permit(entry, matches!(new, New::Folder(_)))?;
        self.announce(entry, Touch::Write)?;
        let folder = &entry.folder;
        let name = entry.as_given();
        Ok(match new {
            New::Folder(mode) => with_umask(caller, || sys::mkdirat(folder, name, mode))?,
            New::Node(kind, mode) => with_umask(caller, || {
                sys::mknodat(folder, name, kind, without_set_id(mode), 0)
            })?,
            New::Symlink(target) => sys::symlinkat(target, folder, name),
            New::Socket(fd) => {
                let socket = caller.duplicate(fd)?;
                let address = SocketAddrUnix::new(name)?;
                // There is no `bind` that takes a folder.
                with_umask(caller, || {
                    fchdir(folder)
                        .and_then(|()| bind(socket, &address))
                        .and(chdir("/"))
                })?
            }
        }?)
    }

    fn remove(&mut self, entry: &FolderEntry, folder: bool) -> BrokerResult<()> {
        entry.path()?;
        match (
            entry.kind().ok_or(Errno::NOENT)? == FileType::Directory,
            folder,
        ) {
            (true, false) => return Err(Errno::ISDIR.into()),
            (false, true) => return Err(Errno::NOTDIR.into()),
            _ => self.permit(entry, false)?,
        }
        check_empty(entry)?;
        self.announce(entry, Touch::Remove)?;
        let flags = if folder {
            AtFlags::REMOVEDIR
        } else {
            AtFlags::empty()
        };
        Ok(sys::unlinkat(&entry.folder, entry.as_given(), flags)?)
    }

    fn rename(
        &mut self,
        from: &FolderEntry,
        to: &FolderEntry,
        flags: RenameFlags,
    ) -> BrokerResult<()> {
        let is_in_place = from.path()? == to.path()?;
        let is_exchange = flags.contains(RenameFlags::EXCHANGE);
        let is_folder = |entry: &FolderEntry| entry.kind() == Some(FileType::Directory);
        match (from.stat, to.stat) {
            (None, _) => return Err(Errno::NOENT.into()),
            (_, None) if is_exchange => return Err(Errno::NOENT.into()),
            (_, Some(_)) if flags.contains(RenameFlags::NOREPLACE) => {
                return Err(Errno::EXIST.into());
            }
            _ if is_in_place => return Ok(()),
            _ => {}
        }
        self.permit(from, false)?;
        self.permit(to, false)?;
        for moved in [from, to].into_iter().filter(|entry| is_folder(entry)) {
            // A repository inside it would move too, and no undo could move that back.
            if self
                .resolver
                .guard
                .protects_any_real(moved.path()?)
                .unwrap_or(true)
            {
                self.refused.insert(moved.path()?.to_owned());
                return Err(Errno::ROFS.into());
            }
        }
        if is_exchange {
            self.announce(to, Touch::Move)?;
        } else if is_folder(to) {
            if !is_folder(from) {
                return Err(Errno::ISDIR.into());
            }
            check_empty(to)?;
        }
        self.announce(from, Touch::Move)?;
        self.announce(to, Touch::Remove)?;
        if is_exchange {
            self.announce(from, Touch::Remove)?;
        }
        Ok(sys::renameat_with(
            &from.folder,
            from.as_given(),
            &to.folder,
            to.as_given(),
            flags,
        )?)
    }

    fn link(&mut self, from: &FolderEntry, to: &FolderEntry) -> BrokerResult<()> {
        to.path()?;
        match from.kind() {
            None => return Err(Errno::NOENT.into()),
            _ if to.stat.is_some() => return Err(Errno::EXIST.into()),
            // The kernel would say `EROFS`, whereas this has programs copy the file instead.
            _ if from.path().is_err() => return Err(Errno::XDEV.into()),
            Some(FileType::Directory) => return Err(Errno::PERM.into()),
            Some(_) => {}
        }
        self.permit(from, false)?;
        self.permit(to, false)?;
        if from.kind() == Some(FileType::RegularFile) {
            self.announce(from, Touch::Write)?;
        }
        self.announce(to, Touch::Write)?;
        Ok(sys::linkat(
            &from.folder,
            &from.name,
            &to.folder,
            to.as_given(),
            AtFlags::empty(),
        )?)
    }

    fn change(&mut self, entry: &FolderEntry, change: Change) -> BrokerResult<()> {
        entry.path()?;
        let kind = entry.kind().ok_or(Errno::NOENT)?;
        self.permit(entry, true)?;
        let alters_file = match (&change, kind) {
            (_, FileType::BlockDevice | FileType::CharacterDevice) => {
                return Err(Errno::PERM.into());
            }
            (Change::Length(_), FileType::RegularFile) => true,
            (Change::Length(_), _) => return Err(Stop::Pass),
            (Change::Mode(_), FileType::Symlink) => return Err(Errno::OPNOTSUPP.into()),
            (Change::Mode(mode), _) => entry
                .stat
                .is_some_and(|stat| Mode::from_raw_mode(stat.st_mode) != *mode),
            // An access list sets the mode, and is how `cp -p` does so.
            (Change::Attribute(name, _), _) if name.starts_with(b"system.posix_acl_") => true,
            (Change::Attribute(name, _), _) if !name.starts_with(b"user.") => {
                return Err(Errno::PERM.into());
            }
            (Change::Attribute(..) | Change::Owner(..) | Change::Times(_), _) => false,
        };
        if alters_file && kind == FileType::RegularFile {
            self.announce(entry, Touch::Write)?;
        }
        let folder = &entry.folder;
        let name = &entry.name;
        Ok(match change {
            Change::Length(len) => entry.pinned(|path| {
                sys::ftruncate(
                    sys::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?,
                    len,
                )
            }),
            Change::Mode(mode) if kind == FileType::Directory => {
                entry.pinned(|path| sys::chmod(path, mode))
            }
            Change::Mode(mode) => entry.pinned(|path| sys::chmod(path, without_set_id(mode))),
            Change::Owner(user, group) => {
                sys::chownat(folder, name, user, group, AtFlags::SYMLINK_NOFOLLOW)
            }
            Change::Times(times) => sys::utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW),
            Change::Attribute(key, Some((value, flags))) => {
                entry.pinned(|path| sys::setxattr(path, key, &value, flags))
            }
            Change::Attribute(key, None) => entry.pinned(|path| sys::removexattr(path, key)),
        }?)
    }
}

/// Runs `create` under the caller's umask. The kernel must apply it, as a folder's default access list overrides it.
fn with_umask<T>(caller: &Caller, create: impl FnOnce() -> T) -> BrokerResult<T> {
    let own = umask(caller.umask()?);
    let created = create();
    umask(own);
    Ok(created)
}

/// A command leaves no program behind that runs with its owner's rights.
fn without_set_id(mode: Mode) -> Mode {
    mode - Mode::SUID - Mode::SGID
}

fn sets_id(change: &Change) -> bool {
    matches!(change, Change::Mode(mode) if without_set_id(*mode) != *mode)
}

/// Fails for a folder that is seen to hold something.
fn check_empty(entry: &FolderEntry) -> Result<(), Errno> {
    if entry.kind() != Some(FileType::Directory) {
        return Ok(());
    }
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let entries =
        sys::openat(&entry.folder, &entry.name, flags, Mode::empty()).and_then(sys::Dir::new);
    let mut entries = entries.into_iter().flatten().map_while(Result::ok);
    if entries.any(|entry| ![c".", c".."].contains(&entry.file_name())) {
        Err(Errno::NOTEMPTY)
    } else {
        Ok(())
    }
}
