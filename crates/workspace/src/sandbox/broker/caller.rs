//! The thread whose call waits: its arguments, its memory and what `/proc` knows of it.
//!
//! If something cannot be read, the call is left to the kernel, which then reports the right error.

use std::{
    io::Read,
    os::fd::{OwnedFd, RawFd},
};

use rustix::{
    fs::{self as sys, Mode, OFlags, StatVfs, StatVfsMountFlags},
    process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open},
};

use super::{
    answer::{BrokerResult, Stop},
    kernel::{self, Listener},
};

/// A string is read in aligned pieces of this size, so that no piece runs into a page that is not mapped.
const PIECE: u64 = 256;

pub(super) struct Caller<'a> {
    pub listener: &'a Listener,
    pub notice: libc::seccomp_notif,
}

impl Caller<'_> {
    /// Checks that the call is still waiting, which proves that all that was read so far came from this caller.
    pub fn check_waiting(&self) -> BrokerResult<()> {
        if self.listener.is_waiting(self.notice.id) {
            Ok(())
        } else {
            Err(Stop::Pass)
        }
    }

    pub fn long(&self, argument: usize) -> u64 {
        self.notice.data.args[argument]
    }

    pub fn int(&self, argument: usize) -> u32 {
        self.long(argument) as u32
    }

    /// The `len` bytes that an argument points to.
    pub fn bytes(&self, argument: usize, len: usize) -> BrokerResult<Vec<u8>> {
        let mut bytes = vec![0; len];
        kernel::read_memory(self.notice.pid, self.long(argument), &mut bytes)
            .map_err(|_| Stop::Pass)?;
        Ok(bytes)
    }

    /// The string that an argument points to, without its NUL.
    pub fn string(&self, argument: usize) -> BrokerResult<Vec<u8>> {
        let mut string = Vec::new();
        let mut buffer = [0; PIECE as usize];
        while string.len() < libc::PATH_MAX as usize {
            let address = self.long(argument).wrapping_add(string.len() as u64);
            let piece = &mut buffer[(address % PIECE) as usize..];
            kernel::read_memory(self.notice.pid, address, piece).map_err(|_| Stop::Pass)?;
            let end = memchr::memchr(0, piece);
            string.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                return Ok(string);
            }
        }
        Err(Stop::Pass)
    }

    fn proc(&self, entry: &str) -> String {
        format!("/proc/{}/{entry}", self.notice.pid)
    }

    /// The top of the file system that the caller sees.
    pub fn root(&self) -> BrokerResult<OwnedFd> {
        sys::open(
            self.proc("root"),
            OFlags::PATH | OFlags::CLOEXEC,
            Mode::empty(),
        )
        .map_err(|_| Stop::Pass)
    }

    /// The absolute path, in the sandbox, of one of the caller's descriptors or of its working folder.
    pub fn path_of(&self, fd: RawFd) -> BrokerResult<Vec<u8>> {
        path_behind(&if fd == libc::AT_FDCWD {
            self.proc("cwd")
        } else {
            self.proc(&format!("fd/{fd}"))
        })
    }

    /// Whether the kernel lets the caller change the file behind a descriptor, as it does one that was handed over.
    pub fn can_change(&self, fd: RawFd) -> bool {
        sys::statvfs(self.proc(&format!("fd/{fd}"))).is_ok_and(|mount| !is_read_only(&mount))
    }

    pub fn umask(&self) -> BrokerResult<Mode> {
        self.status("\nUmask:", 8).map(Mode::from_raw_mode)
    }

    /// A copy of one of the caller's descriptors.
    pub fn duplicate(&self, fd: RawFd) -> BrokerResult<OwnedFd> {
        let process = Pid::from_raw(self.status("\nTgid:", 10)? as i32).ok_or(Stop::Pass)?;
        let process = pidfd_open(process, PidfdFlags::empty())?;
        self.check_waiting()?;
        Ok(pidfd_getfd(process, fd, PidfdGetfdFlags::empty())?)
    }

    /// A number from the first lines of the caller's status.
    fn status(&self, label: &str, radix: u32) -> BrokerResult<u32> {
        let read = || {
            let mut start = [0; 256];
            std::fs::File::open(self.proc("status"))
                .ok()?
                .read_exact(&mut start)
                .ok()?;
            let text = String::from_utf8_lossy(&start);
            u32::from_str_radix(text.split_once(label)?.1.split_whitespace().next()?, radix).ok()
        };
        read().ok_or(Stop::Pass)
    }
}

pub(super) fn is_read_only(mount: &StatVfs) -> bool {
    mount.f_flag.contains(StatVfsMountFlags::RDONLY)
}

/// Where one of `/proc`'s links to open files leads. A pipe or a deleted file has no path.
pub(super) fn path_behind(link: &str) -> BrokerResult<Vec<u8>> {
    let path = sys::readlink(link, Vec::new())
        .map_err(|_| Stop::Pass)?
        .into_bytes();
    let is_deleted =
        path.ends_with(b" (deleted)") && sys::stat(link).is_ok_and(|stat| stat.st_nlink == 0);
    if path.starts_with(b"/") && !is_deleted {
        Ok(path)
    } else {
        Err(Stop::Pass)
    }
}
