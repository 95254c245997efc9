//! The system calls that the broker serves, and what each one asks for.

use std::os::fd::RawFd;

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};
use rustix::{
    fs::{Access, FileType, Gid, Mode, OFlags, RenameFlags, Timespec, Timestamps, Uid, XattrFlags},
    io::Errno,
};

use super::{
    answer::{BrokerResult, Stop},
    caller::Caller,
};

const MAX_ATTRIBUTE_BYTES: u64 = 64 * 1024;
const NO_FOLLOW: u32 = AT_SYMLINK_NOFOLLOW as u32;
const WRITING: i32 = libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC;

/// A path as a call gives it. If it is empty, `start` itself is meant.
pub(super) struct Name {
    /// The descriptor that a relative path starts from, or `AT_FDCWD`.
    pub start: RawFd,
    pub path: Vec<u8>,
    /// Whether a symlink at the end is followed, by the calls that can.
    pub follow: bool,
}

pub(super) enum Call {
    Open(Name, OFlags, Mode),
    Make(Name, New),
    Remove { name: Name, folder: bool },
    Rename(Name, Name, RenameFlags),
    Link(Name, Name),
    Change(Name, Change),
    Access(Name, Access),
}

pub(super) enum New {
    Folder(Mode),
    Node(FileType, Mode),
    Symlink(Vec<u8>),
    /// The name of one of the caller's sockets.
    Socket(RawFd),
}

pub(super) enum Change {
    Length(u64),
    Mode(Mode),
    Owner(Option<Uid>, Option<Gid>),
    Times(Timestamps),
    /// An extended attribute, and its new value unless it is removed.
    Attribute(Vec<u8>, Option<(Vec<u8>, XattrFlags)>),
}

/// When the filter sends a call to the broker.
pub(super) enum When {
    Always,
    AnyBit { argument: u32, bits: i32 },
}

const fn writes(argument: u32) -> When {
    When::AnyBit {
        argument,
        bits: WRITING,
    }
}

const fn asks_to_write(argument: u32) -> When {
    When::AnyBit {
        argument,
        bits: libc::W_OK,
    }
}

type Row = (c_long, When, fn(&Caller) -> BrokerResult<Call>);

/// The numbers in each row are the positions of the call's arguments.
const COMMON: &[Row] = &[
    (libc::SYS_openat, writes(2), |c| {
        open(c.name_at(0, 0)?, c.int(2), c.mode(3))
    }),
    (libc::SYS_openat2, When::Always, open_with_rules),
    (libc::SYS_mkdirat, When::Always, |c| {
        Ok(Call::Make(c.name_at(0, 0)?, New::Folder(c.mode(2))))
    }),
    (libc::SYS_mknodat, When::Always, |c| {
        Ok(Call::Make(c.name_at(0, 0)?, c.node(2)))
    }),
    (libc::SYS_symlinkat, When::Always, |c| {
        Ok(Call::Make(c.name_at(1, 0)?, New::Symlink(c.string(0)?)))
    }),
    (libc::SYS_bind, When::Always, |c| {
        Ok(Call::Make(c.socket_name()?, New::Socket(c.int(0) as RawFd)))
    }),
    (libc::SYS_unlinkat, When::Always, |c| {
        Ok(Call::Remove {
            name: c.name_at(0, 0)?,
            folder: c.int(2) == AT_REMOVEDIR as u32,
        })
    }),
    (libc::SYS_renameat, When::Always, |c| {
        rename(c.name_at(0, 0)?, c.name_at(2, 0)?, 0)
    }),
    (libc::SYS_renameat2, When::Always, |c| {
        rename(c.name_at(0, 0)?, c.name_at(2, 0)?, c.int(4))
    }),
    (libc::SYS_linkat, When::Always, |c| {
        let flags = if c.int(4) & AT_SYMLINK_FOLLOW as u32 == 0 {
            c.int(4) | NO_FOLLOW
        } else {
            c.int(4)
        };
        Ok(Call::Link(c.name_at(0, flags)?, c.name_at(2, 0)?))
    }),
    (libc::SYS_truncate, When::Always, |c| {
        Ok(Call::Change(c.name(0, 0)?, Change::Length(c.long(1))))
    }),
    (libc::SYS_fchmod, When::Always, |c| {
        Ok(Call::Change(c.descriptor()?, Change::Mode(c.mode(1))))
    }),
    (libc::SYS_fchmodat, When::Always, |c| {
        Ok(Call::Change(c.name_at(0, 0)?, Change::Mode(c.mode(2))))
    }),
    (libc::SYS_fchmodat2, When::Always, |c| {
        Ok(Call::Change(
            c.name_at(0, c.int(3))?,
            Change::Mode(c.mode(2)),
        ))
    }),
    (libc::SYS_fchown, When::Always, |c| {
        Ok(Call::Change(c.descriptor()?, c.owner(1)))
    }),
    (libc::SYS_fchownat, When::Always, |c| {
        Ok(Call::Change(c.name_at(0, c.int(4))?, c.owner(2)))
    }),
    (libc::SYS_utimensat, When::Always, |c| {
        Ok(Call::Change(
            c.name_or_descriptor(c.int(3))?,
            c.times(2, Some(1))?,
        ))
    }),
    (libc::SYS_setxattr, When::Always, |c| {
        c.set_attribute(c.name(0, 0)?)
    }),
    (libc::SYS_lsetxattr, When::Always, |c| {
        c.set_attribute(c.name(0, NO_FOLLOW)?)
    }),
    (libc::SYS_fsetxattr, When::Always, |c| {
        c.set_attribute(c.descriptor()?)
    }),
    (libc::SYS_removexattr, When::Always, |c| {
        c.remove_attribute(c.name(0, 0)?)
    }),
    (libc::SYS_lremovexattr, When::Always, |c| {
        c.remove_attribute(c.name(0, NO_FOLLOW)?)
    }),
    (libc::SYS_fremovexattr, When::Always, |c| {
        c.remove_attribute(c.descriptor()?)
    }),
    (libc::SYS_faccessat, asks_to_write(2), |c| {
        Ok(Call::Access(c.name_at(0, 0)?, c.access(2)))
    }),
    (libc::SYS_faccessat2, asks_to_write(2), |c| {
        Ok(Call::Access(c.name_at(0, c.int(3))?, c.access(2)))
    }),
];

#[cfg(target_arch = "aarch64")]
const OLDER: &[Row] = &[];

#[cfg(target_arch = "x86_64")]
const OLDER: &[Row] = &[
    (libc::SYS_open, writes(1), |c| {
        open(c.name(0, 0)?, c.int(1), c.mode(2))
    }),
    (libc::SYS_creat, When::Always, |c| {
        open(
            c.name(0, 0)?,
            (OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC).bits(),
            c.mode(1),
        )
    }),
    (libc::SYS_mkdir, When::Always, |c| {
        Ok(Call::Make(c.name(0, 0)?, New::Folder(c.mode(1))))
    }),
    (libc::SYS_mknod, When::Always, |c| {
        Ok(Call::Make(c.name(0, 0)?, c.node(1)))
    }),
    (libc::SYS_symlink, When::Always, |c| {
        Ok(Call::Make(c.name(1, 0)?, New::Symlink(c.string(0)?)))
    }),
    (libc::SYS_unlink, When::Always, |c| {
        Ok(Call::Remove {
            name: c.name(0, 0)?,
            folder: false,
        })
    }),
    (libc::SYS_rmdir, When::Always, |c| {
        Ok(Call::Remove {
            name: c.name(0, 0)?,
            folder: true,
        })
    }),
    (libc::SYS_rename, When::Always, |c| {
        rename(c.name(0, 0)?, c.name(1, 0)?, 0)
    }),
    (libc::SYS_link, When::Always, |c| {
        Ok(Call::Link(c.name(0, NO_FOLLOW)?, c.name(1, 0)?))
    }),
    (libc::SYS_chmod, When::Always, |c| {
        Ok(Call::Change(c.name(0, 0)?, Change::Mode(c.mode(1))))
    }),
    (libc::SYS_chown, When::Always, |c| {
        Ok(Call::Change(c.name(0, 0)?, c.owner(1)))
    }),
    (libc::SYS_lchown, When::Always, |c| {
        Ok(Call::Change(c.name(0, NO_FOLLOW)?, c.owner(1)))
    }),
    (libc::SYS_utime, When::Always, |c| {
        Ok(Call::Change(c.name(0, 0)?, c.times(1, None)?))
    }),
    (libc::SYS_utimes, When::Always, |c| {
        Ok(Call::Change(c.name(0, 0)?, c.times(1, Some(1000))?))
    }),
    (libc::SYS_futimesat, When::Always, |c| {
        Ok(Call::Change(
            c.name_or_descriptor(0)?,
            c.times(2, Some(1000))?,
        ))
    }),
    (libc::SYS_access, asks_to_write(1), |c| {
        Ok(Call::Access(c.name(0, 0)?, c.access(1)))
    }),
];

pub(super) fn all() -> impl Iterator<Item = &'static Row> {
    COMMON.iter().chain(OLDER)
}

fn open(name: Name, flags: u32, mode: Mode) -> BrokerResult<Call> {
    let flags = OFlags::from_bits_retain(flags);
    // Neither of these can open anything for writing.
    if flags.contains(OFlags::PATH)
        || flags.contains(OFlags::DIRECTORY) && !flags.contains(OFlags::TMPFILE)
    {
        return Err(Stop::Pass);
    }
    let follow =
        !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
    Ok(Call::Open(Name { follow, ..name }, flags, mode))
}

/// The broker does not keep `openat2`'s rules for finding a path, so it has a program that would write fall back on
/// `openat`. The filter cannot do that, as the flags are in memory, and bubblewrap itself needs the call.
fn open_with_rules(caller: &Caller) -> BrokerResult<Call> {
    let flags = caller
        .bytes(2, size_of::<i32>())?
        .try_into()
        .map_or(0, i32::from_le_bytes);
    Err(if flags & WRITING == 0 {
        Stop::Pass
    } else {
        Errno::NOSYS.into()
    })
}

fn rename(from: Name, to: Name, flags: u32) -> BrokerResult<Call> {
    let flags = RenameFlags::from_bits_retain(flags);
    // The one other flag leaves a device behind.
    let is_served = (RenameFlags::NOREPLACE | RenameFlags::EXCHANGE).contains(flags);
    if is_served {
        Ok(Call::Rename(from, to, flags))
    } else {
        Err(Errno::INVAL.into())
    }
}

impl Caller<'_> {
    pub fn call(&self) -> BrokerResult<Call> {
        let (.., read) = all()
            .find(|(number, ..)| *number == c_long::from(self.notice.data.nr))
            .ok_or(Stop::Pass)?;
        let call = read(self)?;
        self.check_waiting().map(|()| call)
    }

    /// `flags` are the `AT_` ones.
    fn name(&self, argument: usize, flags: u32) -> BrokerResult<Name> {
        let path = self.string(argument)?;
        if path.is_empty() && flags & AT_EMPTY_PATH as u32 == 0 {
            return Err(Stop::Pass);
        }
        Ok(Name {
            start: AT_FDCWD,
            follow: flags & NO_FOLLOW == 0 && !path.is_empty(),
            path,
        })
    }

    /// A descriptor, and the path in the next argument.
    fn name_at(&self, argument: usize, flags: u32) -> BrokerResult<Name> {
        Ok(Name {
            start: self.int(argument) as RawFd,
            ..self.name(argument + 1, flags)?
        })
    }

    fn descriptor(&self) -> BrokerResult<Name> {
        let start = RawFd::try_from(self.int(0)).map_err(|_| Stop::Pass)?;
        Ok(Name {
            start,
            path: Vec::new(),
            follow: false,
        })
    }

    fn name_or_descriptor(&self, flags: u32) -> BrokerResult<Name> {
        if self.long(1) == 0 {
            self.descriptor()
        } else {
            self.name_at(0, flags)
        }
    }

    /// The path in the address that `bind` is given, if it has one.
    fn socket_name(&self) -> BrokerResult<Name> {
        let address = self.bytes(1, size_of::<libc::sockaddr_un>().min(self.int(2) as usize))?;
        let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes());
        let path = path
            .and_then(|path| path.split(|&byte| byte == 0).next())
            .filter(|path| !path.is_empty());
        Ok(Name {
            start: AT_FDCWD,
            path: path.ok_or(Stop::Pass)?.to_vec(),
            follow: false,
        })
    }

    fn mode(&self, argument: usize) -> Mode {
        Mode::from_raw_mode(self.int(argument) & 0o7777)
    }

    fn access(&self, argument: usize) -> Access {
        Access::from_bits_retain(self.int(argument) as _)
    }

    fn node(&self, argument: usize) -> New {
        let kind = self.int(argument) & libc::S_IFMT;
        New::Node(
            if kind == 0 {
                FileType::RegularFile
            } else {
                FileType::from_raw_mode(kind)
            },
            self.mode(argument),
        )
    }

    /// A user, and the group in the next argument.
    fn owner(&self, argument: usize) -> Change {
        let id = |argument| Some(self.int(argument)).filter(|id| *id != u32::MAX);
        Change::Owner(
            id(argument).map(Uid::from_raw),
            id(argument + 1).map(Gid::from_raw),
        )
    }

    /// Two times. Each is in seconds, followed by a fraction if its `unit` is given, in nanoseconds.
    fn times(&self, argument: usize, unit: Option<i64>) -> BrokerResult<Change> {
        let mut times = [Timespec {
            tv_sec: 0,
            tv_nsec: rustix::fs::UTIME_NOW,
        }; 2];
        if self.long(argument) != 0 {
            let bytes = self.bytes(argument, if unit.is_some() { 32 } else { 16 })?;
            let mut numbers = bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes);
            for time in &mut times {
                time.tv_sec = numbers.next().unwrap_or(0);
                time.tv_nsec = unit
                    .and_then(|unit| Some(numbers.next()?.saturating_mul(unit)))
                    .unwrap_or(0);
            }
        }
        Ok(Change::Times(Timestamps {
            last_access: times[0],
            last_modification: times[1],
        }))
    }

    fn set_attribute(&self, name: Name) -> BrokerResult<Call> {
        if self.long(3) > MAX_ATTRIBUTE_BYTES {
            return Err(Errno::TOOBIG.into());
        }
        let value = (
            self.bytes(2, self.long(3) as usize)?,
            XattrFlags::from_bits_retain(self.int(4)),
        );
        Ok(Call::Change(
            name,
            Change::Attribute(self.string(1)?, Some(value)),
        ))
    }

    fn remove_attribute(&self, name: Name) -> BrokerResult<Call> {
        Ok(Call::Change(name, Change::Attribute(self.string(1)?, None)))
    }
}
