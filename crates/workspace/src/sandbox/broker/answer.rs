//! The answers that the broker can give to a call.

use std::os::fd::OwnedFd;

use rustix::io::Errno;

/// How a call that was carried out ends.
pub(super) enum Done {
    Zero,
    Opened { file: OwnedFd, close_on_exec: bool },
}

/// Why a call is not carried out.
#[derive(Debug)]
pub(super) enum Stop {
    /// It is left to the kernel. That is always safe, as the kernel finds the workspace read-only.
    Pass,
    Fail(Errno),
}

impl From<Errno> for Stop {
    fn from(error: Errno) -> Self {
        Self::Fail(error)
    }
}

pub(super) type BrokerResult<T> = Result<T, Stop>;
