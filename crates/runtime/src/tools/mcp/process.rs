//! A server that runs as a child process.

use std::{io, process::Stdio, sync::Arc};

use depute_core::text;
use parking_lot::Mutex;
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    task::JoinHandle,
};

use super::definition::Definition;

/// A server gets only these and its own `env`, so that no key reaches it under a name that nobody thought of.
const INHERITED: &str = "HOME LOGNAME PATH SHELL USER TMPDIR LANG LC_ALL TZ XDG_RUNTIME_DIR \
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS";

/// Leads the server's process group, and ends it when its input closes. That happens however depute ends.
const WARDEN: &str = "trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0";
const KEPT_ERROR_BYTES: usize = 2_000;

/// Dropping it ends the server and all that the server started.
pub struct Process {
    _warden: Child,
    _server: Child,
    errors: Arc<Mutex<Vec<u8>>>,
    listener: JoinHandle<()>,
}

impl Process {
    pub fn start(
        program: &str,
        definition: &Definition,
    ) -> io::Result<(Self, (ChildStdout, ChildStdin))> {
        let warden = command("/bin/sh")
            .args(["-c", WARDEN])
            .process_group(0)
            .spawn()?;
        let group = warden.id().ok_or(io::ErrorKind::NotFound)?;
        let mut server = command(program);
        server
            .args(&definition.args)
            .envs(&definition.env)
            .process_group(group.cast_signed());
        if let Some(folder) = &definition.cwd {
            server.current_dir(folder);
        }
        let mut server = server
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pipes = server
            .stdout
            .take()
            .zip(server.stdin.take())
            .zip(server.stderr.take());
        let (pipes, stderr) = pipes.expect("all three are piped");
        let errors = Arc::default();
        let listener = tokio::spawn(keep_tail(stderr, Arc::clone(&errors)));
        Ok((
            Self {
                _warden: warden,
                _server: server,
                errors,
                listener,
            },
            pipes,
        ))
    }

    /// The end of what a server that failed wrote to its standard error.
    pub async fn last_words(mut self) -> String {
        let _ =
            tokio::time::timeout(std::time::Duration::from_millis(200), &mut self.listener).await;
        let errors = String::from_utf8_lossy(&self.errors.lock())
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        text::shorten(&errors, 600, None).into_owned()
    }
}

fn command(program: &str) -> Command {
    let inherited = INHERITED
        .split_whitespace()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(inherited)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}

async fn keep_tail(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; 8 << 10];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let mut tail = tail.lock();
        tail.extend_from_slice(&chunk[..length]);
        let excess = tail.len().saturating_sub(KEPT_ERROR_BYTES);
        tail.drain(..excess);
    }
}
