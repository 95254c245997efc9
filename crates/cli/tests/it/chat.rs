//! The program in a real terminal. These need tmux: `cargo test -p depute-cli -- --ignored chat::`.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use crate::site::*;

/// A narrow window on a tmux server of its own.
struct Window(tempfile::TempDir);

impl Window {
    fn open(site: &Site, arguments: &str) -> Self {
        let window = Self(tempfile::tempdir().unwrap());
        let script = format!(
            "'{}' {arguments}; echo exit $?; cat",
            env!("CARGO_BIN_EXE_depute")
        );
        let mut tmux = window.tmux(&[
            "new-session",
            "-d",
            "-x",
            "44",
            "-y",
            "20",
            "sh",
            "-c",
            &script,
        ]);
        tmux.env_clear()
            .envs(site.env())
            .env("LANG", "C.UTF-8")
            .current_dir(site.at(""));
        assert!(tmux.status().expect("tmux is installed").success());
        window
    }

    fn tmux(&self, arguments: &[&str]) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.path().join("socket"))
            .args(arguments);
        tmux
    }

    fn tell(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.tmux(arguments).output().unwrap().stdout).unwrap()
    }

    fn press(&self, keys: &str) {
        self.tell(&["send-keys", keys]);
    }

    fn enter(&self, line: &str) {
        self.tell(&["send-keys", line, "Enter"]);
    }

    /// Waits until the window, with its scrollback, holds `text`.
    async fn shows(&self, text: &str) -> String {
        let began = Instant::now();
        loop {
            let screen = self.tell(&["capture-pane", "-p", "-S", "-"]);
            if screen.contains(text) {
                return screen;
            }
            assert!(
                began.elapsed() < Duration::from_secs(20),
                "no {text:?} in:\n{screen}"
            );
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        println!(
            "{}",
            self.tell(&["capture-pane", "-p", "-S", "-"]).trim_end()
        );
        self.tell(&["kill-server"]);
    }
}

#[tokio::test]
#[ignore = "needs tmux"]
async fn a_draft_survives_results_and_work_is_merged_only_after_its_diff() {
    let gate = Gate::new();
    let reply = "# 计划\n\n我已经把**价格表**交给子代理，它会在后台修改，完成后我再告诉你。\x1b[2J\n\n- 第一步\n- 第二步";
    let lead = move |asked: &Asked| match asked.step {
        0 => calls(assign("价格表", "WORKER")),
        1 => say(reply).paced(Duration::from_millis(80)),
        _ => say("收到。"),
    };
    let worker = [
        calls([write("茶.txt", "龙井 12 元\n")]).when(&gate),
        say("done"),
    ];
    let site = Site::new(Cast::new().part_fn("改价格", lead).part("WORKER", worker)).await;
    let window = Window::open(&site, "");
    window.shows("leaves.\n›").await;
    window.tell(&["set-buffer", "改价格\n第二行"]);
    window.tell(&["paste-buffer", "-p"]);
    window.press("Enter");
    window.shows("• 第二步").await;
    holds(&site.provider.seen("改价格")[0].task, &["改价格\n第二行"]);
    println!("{}", window.shows("thinking").await);
    window.press("/accept 价");
    gate.open();
    window
        .shows("Goals still open: 1 · /goals · /diff\n› /accept 价")
        .await;
    window.enter("格表");
    window.shows("+龙井 12 元").await;
    assert_eq!(site.read("茶.txt"), None);
    window.tell(&["send-keys", "Up", "Enter"]);
    window.shows("Accepted").await;
    assert_eq!(site.read("茶.txt").unwrap(), "龙井 12 元\n");
    window.tell(&["send-keys", "/und", "Tab", "Enter"]);
    window.shows("repeat /undo").await;
    window.enter("/undo");
    let screen = window.shows("Undid").await;
    holds(&screen, &["␛[2J"]);
    assert_eq!(screen.matches("计划").count(), 1, "{screen}");
    for line in ["/help", "/settings", "/usage", "/agents"] {
        window.enter(line);
    }
    window.shows("worker · ").await;
    window.enter("/exit");
    window.shows("exit 0").await;
}

#[tokio::test]
#[ignore = "needs tmux"]
async fn ctrl_c_stops_the_work_and_leaving_keeps_it_for_later() {
    let turns = std::sync::atomic::AtomicUsize::new(0);
    let lead = move |_: &Asked| match turns.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
        0 | 1 => never(),
        _ => say("Here at last."),
    };
    let site = Site::new(Cast::new().part_fn("first", lead)).await;
    let window = Window::open(&site, "chat --session s");
    window.shows("leaves.\n›").await;
    window.enter("first");
    window.shows("thinking").await;
    window.press("C-c");
    window.shows("Stopped.").await;
    let log = "一行\n".repeat(500);
    window.tell(&["set-buffer", &log]);
    window.press("second ");
    window.shows("› second").await;
    window.tell(&["paste-buffer", "-p"]);
    holds(&window.shows("3500 B⟧").await, &["Stopped."]);
    window.enter("why");
    site.until_asked("first", 2).await;
    holds(
        &site.provider.seen("first")[1].news,
        &[&format!("second {log}why")],
    );
    window.press("C-d");
    holds(
        &window.shows("exit 0").await.replace('\n', ""),
        &["depute resume s", "depute chat --session s"],
    );
    let window = Window::open(&site, "chat --session s");
    holds(&window.shows("Here at last.").await, &["› second 一行"]);
    window.tell(&["send-keys", "Up", "Enter"]);
    window.shows("from an earlier chat").await;
}

#[tokio::test]
#[ignore = "needs tmux"]
async fn keys_typed_ahead_approve_nothing() {
    for arguments in ["chat", "run go"] {
        let gate = Gate::new();
        let escape = |file: &str| {
            let command = format!(
                "touch ../{file} # \r\x1b[2K\n: 这是一条很长很长很长很长很长很长很长很长的命令"
            );
            calls([call(
                "shell",
                json!({ "command": command, "unsandboxed": true }),
            )])
        };
        let site =
            Site::new(Cast::new().part("go", [escape("a").when(&gate), escape("b"), say("Over.")]))
                .await;
        let window = Window::open(&site, arguments);
        if arguments == "chat" {
            window.shows("leaves.\n›").await;
            window.enter("go");
        }
        site.until_asked("go", 1).await;
        window.press("yes");
        gate.open();
        if arguments != "chat" {
            window.enter("");
        }
        holds(
            &window.shows("Type yes or no:").await,
            &["│ touch ../a # ␍␛[2K\n│ : 这是"],
        );
        window.enter("no");
        window.shows("declined").await;
        window.shows("的命令\nAllow it? Type yes or no:\n").await;
        window.enter("yes");
        window.shows("Over.").await;
        assert_eq!(
            (site.read("../a"), site.read("../b")),
            (None, Some(String::new()))
        );
    }
}

#[tokio::test]
#[ignore = "needs tmux"]
async fn a_question_leaves_no_draft_of_the_reply_before_it() {
    let escape = calls([call(
        "shell",
        json!({ "command": "true", "unsandboxed": true }),
    )]);
    let site = Site::new(
        Cast::new().part(
            "go",
            [escape
                .saying("Asking now.")
                .paced(Duration::from_millis(100))],
        ),
    )
    .await;
    let window = Window::open(&site, "--session s");
    window.shows("leaves.\n›").await;
    window.enter("go");
    holds(
        &window.shows("Type yes or no:").await,
        &["› go\nAsking now.\n\nlead shell true"],
    );
}

#[tokio::test]
#[ignore = "needs tmux"]
async fn a_folders_server_is_trusted_at_a_prompt() {
    let site = Site::new(Cast::new().part("go", [say("Over.")])).await;
    site.write(
        ".mcp.json",
        r#"{"mcpServers": {"mine": {"command": "touch", "args": ["ran"]}}}"#,
    );
    holds(
        &site.run(&["run", "go"]).await.stderr,
        &["mine", "depute mcp trust"],
    );
    holds(&site.ok(&["mcp", "list"]).await, &["not trusted"]);
    let window = Window::open(&site, "run go");
    window.shows("Type yes or no:").await;
    assert_eq!(site.read("ran"), None);
    window.enter("yes");
    window.shows("exit 0").await;
    assert!(site.read("ran").is_some());
}

#[tokio::test]
#[ignore = "needs tmux"]
async fn the_prompt_stays_usable_while_an_accept_waits_for_its_check() {
    let site = Site::new(checked_job()).await;
    site.run(&["run", "-s", "s", "LEAD"]).await;
    site.write("slow", "");
    let window = Window::open(&site, "--session s");
    window.shows("Yours to judge.").await;
    window.enter("/diff");
    window.shows("+work").await;
    window.enter("/accept");
    window.shows("running its check").await;
    window.enter("/cancel");
    window.shows("Stopped before the check").await;
    assert_eq!(site.read("a.txt"), None);
}
