//! Starts a shell, gathers its output and sees that it ends.

use std::{
    io::{self, ErrorKind, Read},
    os::{fd::AsFd, unix::process::CommandExt},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid},
};

use super::output::{Capture, Exit, Output};

pub(super) const SHELL: &str = "/bin/sh";

/// Runs the script in `$1`. Standard input is a pipe that only depute holds open, so its end, even by `kill -9`,
/// kills the process group. Standard error carries the launcher's errors, and then [`STARTED`].
const WRAPPER: &str = r#"printf '\001' >&2
exec 3<&0 </dev/null 2>&1
{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 &
shell=bash; command -v bash >/dev/null || shell=/bin/sh
"$shell" -c -- "$1" 3<&-
exit $?"#;
const STARTED: u8 = 1;

/// How soon a cancel, a timeout or an exit that leaves the pipe open is noticed.
const POLL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 10_000_000,
};
/// How long a command gets to end after its pipe is closed, before its launcher is killed too.
const GRACE: Duration = Duration::from_secs(1);
/// A longer time between two polls means that this process was suspended.
const LONGEST_TICK: Duration = Duration::from_millis(500);

/// Measures time, leaving out any for which this process was suspended, as by Ctrl-Z.
struct Stopwatch {
    elapsed: Duration,
    last_tick: Instant,
}

impl Stopwatch {
    fn tick(&mut self) -> Duration {
        let now = Instant::now();
        self.elapsed += (now - self.last_tick).min(LONGEST_TICK);
        self.last_tick = now;
        self.elapsed
    }
}

pub(super) struct Task<'a> {
    pub script: &'a str,
    pub timeout: Duration,
    pub cancelled: &'a AtomicBool,
}

pub(super) enum Ending {
    Ran(Output),
    /// With what the launcher said.
    NotStarted(String),
}

/// Kills the process group, whichever way the task is left.
struct Running(Child);

impl Running {
    /// Does not reap the child, so that its id cannot pass to another process before the group is killed.
    fn has_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.0)), options)?.is_some())
    }

    fn end(&mut self) -> io::Result<std::process::ExitStatus> {
        if self.has_exited().is_ok() {
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        self.0.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

impl Task<'_> {
    pub fn check_cancelled(&self) -> io::Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            Err(io::Error::other("it was cancelled"))
        } else {
            Ok(())
        }
    }

    /// `shell` is [`SHELL`], or a launcher whose arguments end with it.
    pub fn run(&self, mut shell: Command) -> io::Result<Ending> {
        self.check_cancelled()?;
        shell
            .args(["-c", WRAPPER, "sh", self.script])
            .process_group(0);
        let mut child = shell
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut keep_alive = child.stdin.take();
        let pipes = child.stdout.take().zip(child.stderr.take());
        let mut running = Running(child);
        let (mut stdout, mut stderr) = pipes.ok_or(ErrorKind::BrokenPipe)?;
        for pipe in [stdout.as_fd(), stderr.as_fd()] {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }

        let mut stopwatch = Stopwatch {
            elapsed: Duration::ZERO,
            last_tick: Instant::now(),
        };
        let mut capture = Capture::default();
        let mut stopped: Option<(Exit, Instant)> = None;
        while !running.has_exited()? && stopped.is_none_or(|(_, at)| at.elapsed() < GRACE) {
            match poll(&mut [PollFd::new(&stdout, PollFlags::IN)], Some(&POLL)) {
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            if capture.read_from(&mut stdout)? == Some(0) {
                // The pipe closes a moment before the exit can be seen.
                std::thread::sleep(Duration::from_micros(200));
            }
            if let Some(exit) = self
                .reason_to_stop(stopwatch.tick(), &capture)
                .filter(|_| stopped.is_none())
            {
                stopped = Some((exit, Instant::now()));
                drop(keep_alive.take());
            }
        }
        let status = running.end()?;
        while !capture.is_flooded()
            && capture
                .read_from(&mut stdout)?
                .is_some_and(|count| count > 0)
        {}

        let mut launcher_errors = Vec::new();
        let _ = stderr.read_to_end(&mut launcher_errors);
        if stopped.is_none() && !launcher_errors.contains(&STARTED) {
            return Ok(Ending::NotStarted(
                String::from_utf8_lossy(&launcher_errors)
                    .trim()
                    .replace('\n', "; "),
            ));
        }
        let exit = stopped.map_or_else(|| Exit::of(status), |(exit, _)| exit);
        Ok(Ending::Ran(Output {
            text: capture.into_text(),
            exit,
            hint: None,
        }))
    }

    fn reason_to_stop(&self, elapsed: Duration, capture: &Capture) -> Option<Exit> {
        if capture.is_flooded() {
            Some(Exit::Flooded)
        } else {
            (elapsed >= self.timeout || self.check_cancelled().is_err()).then_some(Exit::TimedOut)
        }
    }
}
