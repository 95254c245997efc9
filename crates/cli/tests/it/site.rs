//! A data folder and a workspace for the real program, pointed at a scripted provider.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

pub use depute_testkit::script::*;
use tokio::process::{Child, Command};

pub struct Site {
    pub provider: Provider,
    pub root: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    pub async fn new(cast: Cast) -> Self {
        Self::with(Provider::cast(cast).await)
    }

    pub fn with(provider: Provider) -> Self {
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        ["workspace", "home"]
            .iter()
            .for_each(|folder| fs::create_dir(root.path().join(folder)).unwrap());
        Self { provider, root }
    }

    pub fn at(&self, name: &str) -> PathBuf {
        self.root.path().join("workspace").join(name)
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.at(name)).ok()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), content).unwrap();
    }

    /// The whole environment that the program gets.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("PATH", std::env::var("PATH").unwrap()),
            (
                "DEPUTE_HOME",
                self.root.path().join("home").display().to_string(),
            ),
            ("DEPUTE_MODEL", "openai/scripted".into()),
            ("OPENAI_BASE_URL", self.provider.url()),
            ("OPENAI_API_KEY", "the-shared-key".into()),
        ]
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_depute"), arguments)
    }

    /// The program, for which `folder` is a disk of 4 MB with the same files. None where no disk can be mounted.
    pub async fn command_with_small_disk(&self, folder: &str) -> Option<Command> {
        // After the mount, the shell's own folder is still the one beneath it.
        let script = r#"cd "$0" && mount -t tmpfs -o size=4m disk "$0" && cp -a . "$0" && cd / && exec "$@""#;
        let folder = self.root.path().join(folder);
        let before = |program| {
            self.program(
                "unshare",
                &["-rm", "sh", "-c", script, folder.to_str().unwrap(), program],
            )
        };
        if !before("true")
            .status()
            .await
            .is_ok_and(|status| status.success())
        {
            eprintln!("skipped: this system does not let a user mount a tmpfs");
            return None;
        }
        Some(before(env!("CARGO_BIN_EXE_depute")))
    }

    fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.at(""))
            .env_clear()
            .envs(self.env())
            .kill_on_drop(true);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub async fn run(&self, arguments: &[&str]) -> Ran {
        finish(self.start(arguments)).await
    }

    /// The standard output of a command that must succeed.
    pub async fn ok(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments).await;
        assert_eq!(ran.code, Some(0), "{ran:?} {:?}", self.provider.faults());
        ran.stdout
    }

    /// Waits until the provider has had `count` requests from the agents with this mark.
    pub async fn until_asked(&self, mark: &str, count: usize) {
        soon(
            self.provider
                .until(|log| log.iter().filter(|asked| asked.task.contains(mark)).count() >= count),
        )
        .await;
    }
}

/// Leaves the goal `job` for a person to accept. Its check passes, never ends while a file `slow` exists, and fails
/// while a file `broken` does. Sent back, its sub-agent fixes that.
pub fn checked_job() -> Cast {
    let check = json!({ "check": "if test -e slow; then sleep 600; fi; test ! -e broken || test -e fixed" });
    let delegation = calls([goal("job", "do it"), delegate_with("job", "JOB", check)]);
    let job = [
        calls([write("a.txt", "work\n")]),
        say("done"),
        calls([write("fixed", "yes\n")]),
        say("fixed"),
    ];
    let lead = move |asked: &Asked| match asked.step {
        0 => delegation.clone(),
        _ if asked.news.contains("+yes") => say("It is fixed."),
        _ => say("Yours to judge."),
    };
    Cast::new().part_fn("LEAD", lead).part("JOB", job)
}

/// A blocking sub-agent writes `dist/app.js` and `.env`, and ends once the gate opens.
pub fn build_job(gate: &Gate) -> Cast {
    let job = [
        calls([shell(
            "mkdir dist; echo theirs > dist/app.js; echo new > .env",
        )]),
        say("built").when(gate),
    ];
    Cast::new()
        .part("LEAD", [calls([spawn("JOB")]), say("All done.")])
        .part("JOB", job)
}

pub async fn finish(child: Child) -> Ran {
    let output = soon(child.wait_with_output()).await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub async fn signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id().unwrap());
    assert!(
        Command::new("sh")
            .args(["-c", &script])
            .status()
            .await
            .unwrap()
            .success()
    );
}

/// A running `depute serve`.
pub struct Node {
    pub child: Child,
    url: String,
    client: reqwest::Client,
}

impl Node {
    pub async fn start(program: Command) -> Self {
        Self::logging(program, Stdio::null()).await
    }

    pub async fn logging(mut program: Command, log: Stdio) -> Self {
        let address = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let child = program
            .args(["serve", "--listen", &address])
            .stderr(log)
            .spawn()
            .unwrap();
        let client = depute::models::net::client()
            .timeout(Duration::from_secs(2))
            .build()
            .unwrap();
        let node = Self {
            child,
            url: format!("http://{address}"),
            client,
        };
        eventually(async || {
            node.client
                .get(format!("{}/healthz", node.url))
                .send()
                .await
                .ok()
        })
        .await;
        node
    }

    /// A path as the node sees it, which may be on a disk of its own.
    pub fn sees(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.child.id().unwrap(), path.display()).into()
    }

    /// Fills the small disk that `folder` is on, and returns the file that does it.
    pub fn fill(&self, folder: &Path) -> PathBuf {
        let filler = self.sees(&folder.join("filler"));
        assert_eq!(
            fs::write(&filler, vec![1; 5 << 20]).unwrap_err().kind(),
            std::io::ErrorKind::StorageFull
        );
        filler
    }

    /// `route` is a method and a path, such as `GET /v1/me`.
    pub async fn call(&self, token: &str, route: &str, body: String) -> (u16, serde_json::Value) {
        let (method, path) = route.split_once(' ').unwrap();
        let request = self
            .client
            .request(method.parse().unwrap(), format!("{}{path}", self.url))
            .timeout(TEST_TIMEOUT);
        let response = request
            .bearer_auth(token.trim())
            .body(body)
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    /// Sends a message, with its session's name for its idempotency key. Returns nothing unless it was acknowledged.
    pub async fn post(&self, token: &str, session: &str, text: &str) -> Option<()> {
        let request = self
            .client
            .post(format!("{}/v1/sessions/{session}/messages", self.url))
            .json(&json!({ "text": text }));
        request
            .bearer_auth(token.trim())
            .header("idempotency-key", session)
            .send()
            .await
            .ok()?
            .error_for_status()
            .ok()
            .map(drop)
    }

    pub async fn get(&self, token: &str, session: &str) -> Option<serde_json::Value> {
        let response = self
            .client
            .get(format!("{}/v1/sessions/{session}", self.url))
            .bearer_auth(token.trim())
            .send()
            .await;
        response.ok()?.error_for_status().ok()?.json().await.ok()
    }

    pub async fn at_rest(&self, token: &str, session: &str) -> serde_json::Value {
        eventually(async || {
            self.get(token, session)
                .await
                .filter(|overview| overview["state"] == "idle")
        })
        .await
    }

    /// The ids in a session's event stream, up to its first rest.
    pub async fn event_ids(&self, token: &str, session: &str) -> Vec<u64> {
        let request = self
            .client
            .get(format!("{}/v1/sessions/{session}/events", self.url))
            .timeout(Duration::from_secs(90));
        let mut response = request.bearer_auth(token.trim()).send().await.unwrap();
        let mut text = String::new();
        while !text.contains("\"type\":\"rested\"") || !text.ends_with("\n\n") {
            text += &String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap());
        }
        text.lines()
            .filter_map(|line| line.strip_prefix("id:")?.trim().parse().ok())
            .collect()
    }
}
