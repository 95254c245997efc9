//! `run` and `resume`: output, exit codes, interruptions and company.

use std::{
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::site::*;

#[tokio::test]
async fn replies_go_to_stdout_and_progress_to_stderr_and_neither_can_drive_a_terminal() {
    let cast = Cast::new()
        .part(
            "LEAD",
            [
                calls([spawn("JOB \u{1b}]0;title\u{7}")]).saying("先看看"),
                say("done \u{1b}[2J\r"),
            ],
        )
        .part("JOB", [calls([write("a", "1")]), say("private words")]);
    let ran = Site::new(cast).await.run(&["run", "LEAD"]).await;
    assert_eq!(
        (ran.code, ran.stdout.as_str()),
        (Some(0), "先看看\ndone ␛[2J\n")
    );
    holds(
        &ran.stderr,
        &["takes: JOB ␛]0", "write a", "completed", "model calls: 4"],
    );
    assert!(!ran.stderr.contains('\u{1b}'));
}

#[tokio::test]
async fn text_streams_before_its_reply_ends() {
    let site =
        Site::new(Cast::new().part("LEAD", [say("first words, and then silence").hang()])).await;
    let mut child = site.start(&["run", "LEAD"]);
    let mut start = [0; 8];
    soon(child.stdout.as_mut().unwrap().read_exact(&mut start))
        .await
        .unwrap();
    assert_eq!(&start, b"first wo");
}

const BROKEN: &str = "The answer\nis wrong, and goes on for long.";

async fn broken_off_and_then(retry: &'static str) -> Site {
    let broken = AtomicBool::new(false);
    let lead = move |_: &Asked| match broken.swap(true, SeqCst) {
        false => say(BROKEN).paced(Duration::from_millis(80)).cut(),
        true => say(retry),
    };
    Site::new(Cast::new().part_fn("", lead)).await
}

#[tokio::test]
async fn a_retry_goes_on_from_what_a_pipe_has_had_or_else_starts_a_new_line() {
    assert_eq!(
        broken_off_and_then(BROKEN).await.ok(&["run", "go"]).await,
        format!("{BROKEN}\n")
    );
    let output = broken_off_and_then("Another.")
        .await
        .ok(&["run", "go"])
        .await;
    assert!(
        BROKEN.starts_with(output.strip_suffix("\nAnother.\n").unwrap()),
        "{output}"
    );
}

#[tokio::test]
async fn a_file_gets_nothing_of_a_broken_attempt() {
    let site = broken_off_and_then("The answer\nis right.").await;
    let file = std::fs::File::create(site.at("answer")).unwrap();
    assert!(
        soon(
            site.command(&["run", "go"])
                .stdout(file)
                .spawn()
                .unwrap()
                .wait()
        )
        .await
        .unwrap()
        .success()
    );
    assert_eq!(site.read("answer").unwrap(), "The answer\nis right.\n");
}

#[tokio::test]
async fn json_prints_the_journal_one_event_a_line_and_the_request_can_come_from_stdin() {
    let site = Site::new(Cast::new().part("explain \n日志\n", [say("ok")])).await;
    let mut child = site
        .command(&["run", "--json", "explain", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all("\u{feff}日志\r\n".as_bytes())
        .await
        .unwrap();
    let stdout = finish(child).await.stdout;
    let events: Vec<serde_json::Value> = stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let stored: Vec<_> = events
        .iter()
        .filter(|event| event["seq"].is_u64())
        .collect();
    assert!(
        stored
            .iter()
            .zip(1..)
            .all(|(event, seq)| event["seq"] == seq)
    );
    assert_eq!(
        [&stored[0]["type"], &stored.last().unwrap()["type"]],
        ["user_said", "rested"]
    );
    assert!(
        stored.iter().any(|event| event["reply"]["text"] == "ok"),
        "{stdout}"
    );
}

#[tokio::test]
async fn ctrl_c_stops_the_whole_tree_and_the_session_can_go_on() {
    let site = Site::new(
        Cast::new()
            .part(
                "LEAD",
                [calls([spawn("JOB"), spawn("JOB")]), say("still here")],
            )
            .part("JOB", [never()]),
    )
    .await;
    let child = site.start(&["run", "--session", "我的 会话", "LEAD"]);
    site.until_asked("JOB", 2).await;
    signal(&child, "INT").await;
    let ran = finish(child).await;
    assert_eq!(ran.code, Some(130));
    holds(&ran.stderr, &["depute run --session '我的 会话'"]);
    assert_eq!(site.ok(&["resume", "我的 会话"]).await, "");
    assert_eq!(
        site.ok(&["run", "--session", "我的 会话", "hello"]).await,
        "still here\n"
    );
    assert_eq!(site.provider.seen("JOB").len(), 2);
}

#[tokio::test]
async fn a_second_command_on_a_busy_session_is_heard_and_takes_over_when_the_first_dies() {
    let lead = |asked: &Asked| {
        if asked.raw.contains("second") {
            say("heard both")
        } else if asked.step == 0 {
            calls([spawn("JOB")])
        } else {
            say("one")
        }
    };
    let killed = Gate::new();
    let site = Site::new(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [say("worked").when(&killed)]),
    )
    .await;
    let mut first = site.start(&["run", "-s", "s", "LEAD"]);
    site.until_asked("JOB", 1).await;
    let mut second = site.start(&["run", "-s", "s", "--json", "second"]);
    soon(second.stdout.as_mut().unwrap().read_u8())
        .await
        .unwrap();
    first.kill().await.unwrap();
    killed.open();
    let ran = finish(second).await;
    assert_eq!(ran.code, Some(0));
    holds(&ran.stdout, &["heard both"]);
    assert_eq!(site.provider.faults(), [""; 0]);
}

#[tokio::test]
async fn commands_at_once_on_a_new_data_folder_merge_into_one_file_and_lose_nothing() {
    let text = |mark: &str| {
        (0..6)
            .map(|n| format!("{mark} {n};\n-\n-\n"))
            .collect::<String>()
    };
    let lead = |asked: &Asked| {
        if asked.step == 0 {
            calls([spawn(format!("JOB {}", &asked.task[5..6]))])
        } else {
            say("ok")
        }
    };
    let all_edited = Gate::new();
    let gate = all_edited.clone();
    let job = move |asked: &Asked| match (asked.step, &asked.task[4..]) {
        (0, n) => calls([call(
            "edit",
            json!({ "path": "f", "old": format!("old {n};"), "new": format!("new {n};") }),
        )]),
        _ => say("done").when(&gate),
    };
    let site = Site::new(Cast::new().part_fn("LEAD", lead).part_fn("JOB", job)).await;
    site.write("f", text("old"));
    let children: Vec<_> = (0..6)
        .map(|n| site.start(&["run", &format!("LEAD {n}")]))
        .collect();
    site.until_asked("JOB", 12).await;
    all_edited.open();
    for child in children {
        assert_eq!(finish(child).await.stdout, "ok\n");
    }
    assert_eq!(
        (site.read("f"), site.ok(&["sessions"]).await.lines().count()),
        (Some(text("new")), 6)
    );
}

#[tokio::test]
async fn a_limit_lowered_from_another_command_holds_at_once() {
    let held = Gate::new();
    let cast = Cast::new()
        .part(
            "LEAD",
            [calls((0..5).map(|_| spawn("JOB"))), say("finished")],
        )
        .part(
            "JOB",
            [
                calls([call("read", json!({ "path": "x" }))]).when(&held),
                say("worked"),
            ],
        );
    let site = Site::new(cast).await;
    let child = site.start(&["run", "LEAD"]);
    site.until_asked("JOB", 5).await;
    site.ok(&["settings", "set", "llm_max_concurrent", "1"])
        .await;
    held.open();
    assert_eq!(finish(child).await.code, Some(0));
    assert_eq!(site.provider.peak_of(|asked| asked.step == 1), 1);
}

#[tokio::test]
async fn a_bad_set_up_gets_one_sentence_with_its_cause() {
    let site =
        Site::new(Cast::new().part("LEAD", [refuse(404, "The model `scripted` does not exist")]))
            .await;
    let complaint = |ran: Ran, code, parts: &[&str]| {
        assert_eq!(
            (
                ran.code,
                ran.stdout.as_str(),
                ran.stderr.matches("depute: ").count()
            ),
            (Some(code), "", 1),
            "{ran:?}"
        );
        holds(&ran.stderr, parts);
    };
    let with = async |name, value: &str| {
        finish(
            site.command(&["run", "LEAD"])
                .env(name, value)
                .spawn()
                .unwrap(),
        )
        .await
    };
    complaint(site.run(&["run", "LEAD"]).await, 1, &["does not exist"]);
    complaint(
        with("DEPUTE_MODEL", "anthropic/claude").await,
        1,
        &["ANTHROPIC_API_KEY"],
    );
    complaint(with("DEPUTE_MODEL", "gpt").await, 1, &["provider/model"]);
    complaint(
        with("OPENAI_BASE_URL", "nonsense").await,
        1,
        &["OPENAI_BASE_URL"],
    );
    complaint(site.run(&["run"]).await, 2, &["Say what to do"]);
    complaint(
        site.run(&["resume", "absent"]).await,
        1,
        &["no session \"absent\""],
    );
    complaint(
        site.run(&["settings", "set", "llm_max_concurrent", "-1"])
            .await,
        2,
        &["whole number"],
    );
    for (config, cause) in [
        ("\nmodle = 'x'", "line 2, unknown field `modle`"),
        ("[defaults]\nreview = 3", "one of lead, user"),
        ("key = sk-secret", "line 1"),
    ] {
        site.write("../home/config.toml", config);
        let ran = site.run(&["run", "LEAD"]).await;
        assert!(!ran.stderr.contains("sk-secret"));
        complaint(ran, 1, &["config.toml", cause]);
    }
}

#[tokio::test]
async fn without_bubblewrap_the_shell_is_refused_with_the_cure_until_the_user_opts_out() {
    let lead = [
        calls([
            call("shell", json!({ "command": "echo ran > b" })),
            write("a", "1"),
        ]),
        say("ok"),
    ];
    let site = Site::new(Cast::new().part("LEAD", lead)).await;
    std::fs::create_dir(site.at("../bin")).unwrap();
    for shell in ["sh", "bash"] {
        std::os::unix::fs::symlink(format!("/bin/{shell}"), site.at("../bin").join(shell)).unwrap();
    }
    let run = async |arguments| {
        finish(
            site.command(arguments)
                .env("PATH", site.at("../bin"))
                .spawn()
                .unwrap(),
        )
        .await
    };
    run(&["run", "LEAD"]).await;
    holds(
        &site.provider.seen("LEAD")[1].results[0],
        &["bubblewrap", "--no-sandbox"],
    );
    assert_eq!(
        (site.read("a"), site.read("b"), run(&["doctor"]).await.code),
        (Some("1".into()), None, Some(1))
    );
    run(&["run", "--no-sandbox", "LEAD"]).await;
    assert_eq!(site.read("b").unwrap(), "ran\n");
}

#[tokio::test]
async fn a_leads_failure_is_shown_at_once_while_background_work_goes_on() {
    let job = Gate::new();
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        1 if asked.news.is_empty() => refuse(400, "the-refusal"),
        1 => calls([review("job", "accept")]),
        _ => say("Done."),
    };
    let site = Site::new(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [say("worked").when(&job)]),
    )
    .await;
    let mut child = site.start(&["run", "LEAD"]);
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    while !soon(lines.next_line())
        .await
        .unwrap()
        .unwrap()
        .contains("the-refusal")
    {}
    job.open();
    assert_eq!(finish(child).await.stdout, "Done.\n");
}

#[tokio::test]
async fn time_spent_suspended_does_not_count_against_a_commands_timeout() {
    let command = "touch began; until [ -e go ]; do sleep 0.05; done; echo finished";
    let reply = calls([call("shell", json!({ "command": command, "timeout_s": 3 }))]);
    let site = Site::new(Cast::new().part("LEAD", [reply, say("ok")])).await;
    let child = site.start(&["run", "LEAD"]);
    eventually(async || site.read("began")).await;
    signal(&child, "STOP").await;
    // The suspension itself is what is tested, and no gate can stand for it.
    tokio::time::sleep(Duration::from_millis(3_200)).await;
    signal(&child, "CONT").await;
    site.write("go", "");
    finish(child).await;
    holds(
        &site.provider.log()[1].results[0],
        &["finished", "exit code 0"],
    );
}
