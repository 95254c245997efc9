//! The system calls that rustix lacks. All of the crate's unsafe code is here.

#![expect(unsafe_code, reason = "seccomp's listener has no safe wrapper")]

use std::{
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd},
};

use libc::{
    c_long, c_ulong, seccomp_data, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp,
    sock_filter,
};
use rustix::io::{Errno, Result, retry_on_intr};

/// Makes the caller and the listener take turns on one core, which is much faster than waking another.
const SYNC_WAKE_UP: c_ulong = 1;
const RESTART_BEFORE_RECV: c_ulong = 1 << 6;

fn checked(returned: c_long) -> Result<c_long> {
    if returned < 0 {
        Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO))
    } else {
        Ok(returned)
    }
}

/// Where the system calls that a filter pauses arrive. Once it is dropped, they fail.
pub(super) struct Listener(OwnedFd);

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Listener {
    /// Puts this thread, and all that it starts, under `filter` for good.
    pub fn install(filter: &[sock_filter]) -> Result<Self> {
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_ptr().cast_mut(),
        };
        let install = |flags: c_ulong| {
            let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            // SAFETY: The kernel only reads `program` and the instructions that it points to, which outlive the call.
            checked(unsafe {
                libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &program,
                )
            })
        };
        // Older kernels reject these. Without the first (Linux 5.19), a signal can restart a call that has been carried
        // out. Without the second, a signal that comes before the call is received can make it fail with `EINTR`.
        let killable = libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        let mut attempts = [killable | RESTART_BEFORE_RECV, killable, 0]
            .into_iter()
            .map(install);
        let fd = attempts
            .find(|installed| *installed != Err(Errno::INVAL))
            .ok_or(Errno::INVAL)??;
        // SAFETY: The call returned a new descriptor, which nothing else owns.
        let listener = Self(unsafe { OwnedFd::from_raw_fd(fd as RawFd) });
        // SAFETY: This request takes a number and touches no memory. Before Linux 6.6 it fails, which only costs speed.
        unsafe {
            libc::ioctl(
                listener.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            )
        };
        Ok(listener)
    }

    /// # Safety
    ///
    /// `T` must be the type that `request` reads or writes.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> Result<c_long> {
        // SAFETY: `argument` is a valid and exclusive `T`, which the caller says is what the kernel expects.
        retry_on_intr(|| {
            checked(unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut *argument) }.into())
        })
    }

    /// Waits for a call. Gives `ENOENT` if a signal has just withdrawn it.
    pub fn receive(&self) -> Result<seccomp_notif> {
        let data = seccomp_data {
            nr: 0,
            arch: 0,
            instruction_pointer: 0,
            args: [0; 6],
        };
        let mut notice = seccomp_notif {
            id: 0,
            pid: 0,
            flags: 0,
            data,
        };
        // SAFETY: This request fills in a `seccomp_notif`.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) }.map(|_| notice)
    }

    /// Whether the call still waits, which proves that its thread's id has not passed to another.
    pub fn is_waiting(&self, mut id: u64) -> bool {
        // SAFETY: This request reads a `u64`.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.is_ok()
    }

    /// Ends the call with `result`.
    pub fn finish(&self, id: u64, result: Result<i64>) {
        let error = result.err().map_or(0, |error| -error.raw_os_error());
        self.send(seccomp_notif_resp {
            id,
            val: result.unwrap_or(0),
            error,
            flags: 0,
        });
    }

    /// Has the kernel make the call as it was asked.
    pub fn pass(&self, id: u64) {
        self.send(seccomp_notif_resp {
            id,
            val: 0,
            error: 0,
            flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        });
    }

    fn send(&self, mut response: seccomp_notif_resp) {
        // SAFETY: This request reads a `seccomp_notif_resp`. It fails only if the caller no longer waits.
        let _ = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }

    /// Moves `file` to the caller, and returns its number there.
    pub fn hand_over(&self, id: u64, file: OwnedFd, close_on_exec: bool) -> Result<i64> {
        let srcfd = file.as_raw_fd() as u32;
        let newfd_flags = if close_on_exec {
            libc::O_CLOEXEC as u32
        } else {
            0
        };
        let mut request = seccomp_notif_addfd {
            id,
            flags: 0,
            srcfd,
            newfd: 0,
            newfd_flags,
        };
        // SAFETY: This request reads a `seccomp_notif_addfd`.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request) }
    }
}

/// Fills `buffer` from another process's memory.
pub(super) fn read_memory(thread: u32, address: u64, buffer: &mut [u8]) -> Result<()> {
    let local = libc::iovec {
        iov_base: buffer.as_mut_ptr().cast(),
        iov_len: buffer.len(),
    };
    let remote = libc::iovec {
        iov_base: address as *mut _,
        iov_len: buffer.len(),
    };
    // SAFETY: The kernel writes only to `buffer`, within its length. `address` is never used in this process.
    let count = checked(
        unsafe { libc::process_vm_readv(thread as _, &local, 1, &remote, 1, 0) } as c_long,
    )?;
    if count as usize == buffer.len() {
        Ok(())
    } else {
        Err(Errno::FAULT)
    }
}

/// Gives this thread a umask and a working folder of its own.
pub(super) fn detach_thread() -> Result<()> {
    // SAFETY: Open files stay shared, so every descriptor keeps its meaning.
    checked(unsafe { libc::unshare(libc::CLONE_FS) }.into()).map(drop)
}
