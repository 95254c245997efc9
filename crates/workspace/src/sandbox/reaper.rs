//! Ends what an unconfined command leaves running outside its process group, as `setsid` and daemons do.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use super::process::SHELL;

/// A command's descendants inherit this variable, and Linux shows it in `/proc`.
const MARK: &str = "DEPUTE_COMMAND";

/// Acts on the mark in `$1` when its input closes, which happens however depute ends. A first, gentler signal lets
/// git's background maintenance remove its locks.
const SCRIPT: &str = r#"read -r _
for signal in TERM KILL KILL; do
    strays=$(grep -lsxzF -- "$1" /proc/[0-9]*/environ | cut -d/ -f3)
    [ -n "$strays" ] || break
    kill -s $signal $strays
    sleep 0.2
done"#;

/// Dropping it waits until the marked processes have ended.
pub(super) struct Reaper(Child);

impl Reaper {
    /// Marks `command`, and starts the process that will kill its descendants.
    pub fn watch(command: &mut Command) -> io::Result<Self> {
        let id = format!("{:032x}", fastrand::u128(..));
        command.env(MARK, &id);
        let mut reaper = Command::new(SHELL);
        reaper
            .args(["-c", SCRIPT, "sh", &format!("{MARK}={id}")])
            .current_dir("/")
            .process_group(0);
        reaper
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
