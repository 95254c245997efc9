//! Waits for other programs to finish writing a file.

use std::{
    fs::File,
    time::{Duration, Instant},
};

use super::{Folder, Kind};

/// A save takes far less. A program that keeps the file open for longer, as for a log, is not waited for.
const WRITER_TIMEOUT: Duration = Duration::from_millis(200);

/// Returns once no program has `name` open for writing. A program that opened the file just before we replaced it
/// still writes to the old file. We must see that write before we throw the old file away.
pub(crate) fn wait_for_writers(folder: &Folder, name: &str) {
    let (Ok(Some(Kind::File)), Ok(file)) = (folder.kind(name), folder.open_file(name)) else {
        return;
    };
    let deadline = Instant::now() + WRITER_TIMEOUT;
    while has_writer(&file) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Linux refuses a read lease on a file that is open for writing.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe wrapper offers leases")]
fn has_writer(file: &File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let control = |command, value: libc::c_int| {
        // SAFETY: The descriptor is open, and these commands take an integer and touch no memory.
        unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), command, value) == 0 }
    };
    // A lease that is broken sends a signal. The default one would end the process, whereas this one is ignored.
    if !control(F_SETSIG, libc::SIGURG) {
        return false;
    }
    if control(libc::F_SETLEASE, libc::F_RDLCK) {
        control(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock
}

#[cfg(not(target_os = "linux"))]
fn has_writer(_: &File) -> bool {
    false
}
