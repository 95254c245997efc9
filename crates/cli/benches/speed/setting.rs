//! The folders, provider and processes that every workload uses.

use std::{fs, path::PathBuf, process::Stdio, time::Duration};

use depute_testkit::{Answer, Asked, Cast, Provider, call, calls, json, say};
use tokio::process::{Child, Command};

const FILES: usize = 200;
/// A `config.toml` under which nothing waits, is compacted or is stopped.
pub const UNLIMITED: &str = "[defaults]\nllm_max_concurrent = 0\nmax_context = 10000000\n[budget]\nsteps = 1000\n\
                             subagents_per_reply = 1000\nopen_goals = 1000\ncalls = 100000\ntokens = 100000000000\n";

/// The request for a lead to start `fan` sub-agents, which each make `steps` calls of `ms` and read a file between them.
pub fn request(fan: usize, steps: usize, ms: u64) -> String {
    format!("LEAD {fan} {steps} {ms}")
}

pub fn script(asked: &Asked) -> Answer {
    let mut words = asked.task.split_whitespace();
    let is_lead = words.next() == Some("LEAD");
    let [fan, steps, ms] = [(); 3].map(|()| words.next().unwrap().parse::<usize>().unwrap());
    let prose = "Every price in this file is rounded the way that the ledger expects. ".repeat(4);
    let answer = match (is_lead, asked.results.is_empty()) {
        (true, true) if fan > 0 => calls(vec![
            call(
                "subagent",
                json!({ "task": format!("JOB 0 {steps} {ms}") })
            );
            fan
        ]),
        (true, _)
            if asked
                .results
                .iter()
                .all(|result| result.contains("FINISHED")) =>
        {
            say("ALL DONE")
        }
        (true, _) => say("INCOMPLETE"),
        (false, _) if asked.step + 1 == steps => say(format!("FINISHED {prose}")),
        (false, _) => calls([call(
            "read",
            json!({ "path": format!("f{}.rs", asked.step % FILES) }),
        )])
        .saying(prose),
    };
    answer.after(Duration::from_millis(
        if is_lead { ms.min(200) } else { ms } as u64,
    ))
}

pub struct Setting {
    pub provider: Provider,
    pub env: Vec<(&'static str, String)>,
    root: tempfile::TempDir,
}

impl Setting {
    pub async fn new(
        script: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
        config: &str,
    ) -> Self {
        let provider = Provider::cast(Cast::new().part_fn("", script)).await;
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let home = root.path().join("home");
        fs::create_dir(&home)
            .and_then(|()| fs::write(home.join("config.toml"), config))
            .unwrap();
        let env = vec![
            ("PATH", std::env::var("PATH").unwrap()),
            ("DEPUTE_HOME", home.display().to_string()),
            ("DEPUTE_MODEL", "openai/scripted".into()),
            ("OPENAI_BASE_URL", provider.url()),
            ("OPENAI_API_KEY", "key".into()),
        ];
        Self {
            provider,
            env,
            root,
        }
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// A folder of files of 4 KiB.
    pub fn workspace(&self, name: &str) -> PathBuf {
        let folder = self.root.path().join(name);
        if fs::create_dir(&folder).is_ok() {
            let text =
                "let rounded = ledger.entries().map(|entry| entry.round(\"up\"));\n".repeat(64);
            (0..FILES).for_each(|n| fs::write(folder.join(format!("f{n}.rs")), &text).unwrap());
        }
        folder
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.workspace("w"))
            .env_clear()
            .envs(self.env.clone())
            .kill_on_drop(true);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command
    }

    pub async fn depute(&self, arguments: &[&str]) -> String {
        let output = self
            .command(env!("CARGO_BIN_EXE_depute"), arguments)
            .output()
            .await
            .unwrap();
        assert!(
            output.status.success(),
            "{arguments:?}: {output:?} {:?}",
            self.provider.faults()
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub async fn serve(&self, users: usize) -> Server {
        let mut tokens = Vec::new();
        for name in (0..users).map(|user| format!("u{user}")) {
            let token = self
                .depute(&[
                    "user",
                    "add",
                    &name,
                    "--workspace",
                    self.workspace(&name).to_str().unwrap(),
                ])
                .await;
            tokens.push(token.trim().to_owned());
        }
        let address = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let child = self
            .command(
                env!("CARGO_BIN_EXE_depute"),
                &["serve", "--listen", &address],
            )
            .spawn()
            .unwrap();
        let server = Server {
            child,
            url: format!("http://{address}"),
            tokens,
            client: depute::models::net::client().build().unwrap(),
        };
        while server
            .call(0, reqwest::Method::GET, "me")
            .send()
            .await
            .is_err()
        {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        server
    }
}

pub struct Server {
    pub child: Child,
    url: String,
    tokens: Vec<String>,
    client: reqwest::Client,
}

impl Server {
    pub fn call(
        &self,
        user: usize,
        method: reqwest::Method,
        route: &str,
    ) -> reqwest::RequestBuilder {
        self.client
            .request(method, format!("{}/v1/{route}", self.url))
            .bearer_auth(&self.tokens[user % self.tokens.len()])
    }

    /// Sends a message, and waits until its work has ended well.
    pub async fn ask(&self, user: usize, session: &str, text: &str) {
        let request = self.call(
            user,
            reqwest::Method::POST,
            &format!("sessions/{session}/messages"),
        );
        let answer = request
            .json(&json!({ "text": text, "wait": true }))
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        assert!(answer.contains("ALL DONE"), "{answer}");
    }
}

fn proc_file(child: &Child, name: &str) -> String {
    fs::read_to_string(format!("/proc/{}/{name}", child.id().unwrap())).unwrap()
}

/// User and system time, in the kernel's ticks of 10 ms.
pub fn cpu_ms(child: &Child) -> f64 {
    two_times(&proc_file(child, "stat"), 11)
}

/// The same of all the children that have ended.
pub fn ended_cpu_ms() -> f64 {
    two_times(&fs::read_to_string("/proc/self/stat").unwrap(), 13)
}

fn two_times(stat: &str, first: usize) -> f64 {
    let fields = stat.rsplit(") ").next().unwrap().split(' ');
    fields
        .skip(first)
        .take(2)
        .map(|ticks| 10.0 * ticks.parse::<f64>().unwrap())
        .sum()
}

/// `VmHWM` is the peak, and `VmRSS` the present.
pub fn mib(child: &Child, field: &str) -> f64 {
    let status = proc_file(child, "status");
    status
        .split_once(field)
        .unwrap()
        .1
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}
