//! Runs the child process that parses one document.
//!
//! The child gets the file on its standard input, and answers on its standard output: with the text and the exit code 0,
//! or with the reason why there is none and [`UNREADABLE`].

use std::{
    io::{self, Read, Write},
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

use crate::{
    Format, Unreadable,
    cache::{self, Converted, Key},
    limits::{MAX_TEXT_BYTES, MEMORY_BYTES, TIME},
};

/// The first argument of a child. The second is the format.
pub const FLAG: &str = "--depute-read-document";
pub const UNREADABLE: u8 = 65;
const MAX_CHILDREN: usize = 4;

/// Whether this program knows what to do when it is started with [`FLAG`].
pub static IS_ENABLED: AtomicBool = AtomicBool::new(false);

pub fn convert(format: Format, bytes: &[u8]) -> Converted {
    if !IS_ENABLED.load(Relaxed) {
        return Err("this program was built without a reader for documents".into());
    }
    let key = Key::of(format, bytes);
    if let Some(converted) = cache::get(key) {
        return converted;
    }
    let _turn = Turn::wait(key);
    if let Some(converted) = cache::get(key) {
        return converted;
    }
    let converted = this_program()
        .and_then(|mut program| run(program.args([FLAG, &format.to_string()]), bytes, TIME))
        .map_err(|error| Unreadable(format!("the reader could not be run ({error})")))?;
    cache::put(key, converted.clone());
    converted
}

fn this_program() -> io::Result<Command> {
    // The link still leads to the running program after an upgrade has replaced its file.
    Ok(match cfg!(target_os = "linux") {
        true => Command::new("/proc/self/exe"),
        false => Command::new(std::env::current_exe()?),
    })
}

fn run(program: &mut Command, bytes: &[u8], time: Duration) -> io::Result<Converted> {
    // In a group of its own, it does not die of a Ctrl-C that is meant for something else.
    let mut child = program
        .env_clear()
        .envs(library_path())
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut input = child.stdin.take().expect("it is piped");
    let output = child.stdout.take().expect("it is piped");
    let (sender, receiver) = mpsc::channel();
    let answer = thread::scope(|scope| {
        let exchange = move || {
            // A child that stops reading has died, which its status shows.
            let _ = input.write_all(bytes);
            drop(input);
            let mut answer = Vec::new();
            let _ = output.take(MAX_TEXT_BYTES as u64).read_to_end(&mut answer);
            let _ = sender.send(answer);
        };
        // Should the thread not start, the sender is dropped and there is no answer.
        let _ = thread::Builder::new().spawn_scoped(scope, exchange);
        let answer = receiver.recv_timeout(time);
        // A child's output closes only as it exits, so this does not change the status of one that has answered.
        let _ = child.kill();
        answer
    });
    let status = child.wait()?;
    let Ok(answer) = answer else {
        return Ok(Err(Unreadable(format!(
            "reading it took over {} seconds",
            time.as_secs()
        ))));
    };
    let answer = String::from_utf8_lossy(&answer);
    Ok(match status.code() {
        Some(0) => Ok(answer.into()),
        Some(code) if code == i32::from(UNREADABLE) => Err(Unreadable(answer.into())),
        _ => Err(Unreadable(format!(
            "it is damaged, or reading it takes over {} GiB of memory",
            MEMORY_BYTES >> 30
        ))),
    })
}

/// A program that embeds the library may not start without these.
fn library_path() -> impl Iterator<Item = (&'static str, std::ffi::OsString)> {
    ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)))
}

/// The right to run a child. Those who want the same document wait for the first of them.
struct Turn(Key);

static RUNNING: Mutex<Vec<Key>> = Mutex::new(Vec::new());
static ENDED: Condvar = Condvar::new();

impl Turn {
    fn wait(key: Key) -> Self {
        let mut running = RUNNING.lock();
        ENDED.wait_while(&mut running, |running| {
            running.len() >= MAX_CHILDREN || running.contains(&key)
        });
        running.push(key);
        Self(key)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        RUNNING.lock().retain(|key| *key != self.0);
        ENDED.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer_of(script: &str, time: Duration) -> String {
        let input = vec![0; 1 << 20];
        match run(Command::new("/bin/sh").args(["-c", script]), &input, time).unwrap() {
            Ok(text) => text.to_string(),
            Err(why) => why.to_string(),
        }
    }

    #[test]
    fn a_child_that_hangs_is_killed() {
        let answer = answer_of("while :; do :; done", Duration::from_millis(50));
        assert!(answer.starts_with("reading it took over"), "{answer}");
    }

    #[test]
    fn what_a_child_wrote_before_it_crashed_is_not_taken_for_the_text() {
        let answer = answer_of("echo half; kill -KILL $$", TIME);
        assert!(answer.starts_with("it is damaged"), "{answer}");
    }

    #[test]
    fn a_child_does_not_get_the_environment() {
        assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
        assert_eq!(answer_of("echo \"[$CARGO_MANIFEST_DIR]\"", TIME), "[]\n");
    }
}
