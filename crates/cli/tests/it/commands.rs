//! The commands around `run`.

use crate::site::*;

#[tokio::test]
async fn a_script_can_see_and_judge_a_result() {
    let lead = |asked: &Asked| {
        if asked.step == 0 {
            calls(assign("notes", "JOB"))
        } else {
            say("Yours to judge.")
        }
    };
    let job = [
        calls([write("notes.md", "草稿\r\n")]),
        say("draft"),
        calls([write("notes.md", "final\n")]),
        say("final"),
    ];
    let site = Site::new(Cast::new().part_fn("LEAD", lead).part("JOB", job)).await;
    assert_eq!(site.run(&["run", "-s", "s", "LEAD"]).await.code, Some(3));
    holds(
        &site.ok(&["goals", "s"]).await,
        &["## @local notes\n", "revision: 1\n"],
    );
    holds(&site.ok(&["diff", "s", "notes"]).await, &["+草稿\r\n"]);
    let latest = async || {
        let diff: serde_json::Value =
            serde_json::from_str(&site.ok(&["diff", "s", "notes", "--json"]).await).unwrap();
        diff["run_id"].as_str().unwrap().to_owned()
    };
    let first = latest().await;
    site.ok(&[
        "review",
        "s",
        "notes",
        "send_back",
        "--run",
        &first,
        "--reason",
        "finish it",
    ])
    .await;
    assert_eq!(
        site.run(&["review", "s", "notes", "accept"]).await.code,
        Some(2)
    );
    assert_eq!(
        site.run(&["review", "s", "notes", "accept", "--run", &first])
            .await
            .code,
        Some(1)
    );
    site.ok(&["review", "s", "notes", "accept", "--run", &latest().await])
        .await;
    assert_eq!(site.read("notes.md").unwrap(), "final\r\n");

    holds(
        &site.ok(&["show", "s"]).await,
        &["s · idle", "\n  sub-", &first, "completed", "total ↑"],
    );
    site.ok(&["delete", "s"]).await;
    assert_eq!(site.ok(&["sessions"]).await, "");
}

#[tokio::test]
async fn a_session_keeps_the_folder_in_which_it_began() {
    let site =
        Site::new(Cast::new().part("LEAD", [say("ok"), calls([write("a", "1")]), say("ok")])).await;
    site.write("elsewhere/keep", "");
    site.ok(&["run", "-s", "s", "LEAD"]).await;
    let ran = finish(
        site.command(&["run", "-s", "s", "more"])
            .current_dir(site.at("elsewhere"))
            .spawn()
            .unwrap(),
    )
    .await;
    holds(&ran.stderr, &["where it began"]);
    assert_eq!(
        (site.read("a"), site.read("elsewhere/a")),
        (Some("1".into()), None)
    );
}

#[tokio::test]
async fn settings_are_stored_for_each_user_and_can_be_restored() {
    let site = Site::new(Cast::new()).await;
    site.ok(&["user", "add", "李雷"]).await;
    site.ok(&["settings", "set", "language", "zh", "--user", "李雷"])
        .await;
    holds(
        &site.ok(&["settings", "--user", "李雷"]).await,
        &["公共 LLM 并发"],
    );
    assert_eq!(
        site.ok(&["settings", "set", "llm_max_concurrent", "0"])
            .await,
        "llm_max_concurrent = 0\n"
    );
    assert_eq!(
        site.ok(&["settings", "set", "llm_max_concurrent", "default"])
            .await,
        "llm_max_concurrent = 5\n"
    );
    holds(
        &site.ok(&["settings", "--json"]).await,
        &["\"language\":\"en\""],
    );
}

#[tokio::test]
async fn a_reader_of_chinese_gets_errors_in_chinese() {
    let site =
        Site::new(Cast::new().part_fn("", |_| calls([call("glob", json!({ "pattern": "*" }))])))
            .await;
    site.write("../home/config.toml", "budget.calls = 1");
    site.ok(&["settings", "set", "language", "zh"]).await;
    holds(
        &site.run(&["show", "absent"]).await.stderr,
        &["没有会话“absent”"],
    );
    holds(
        &site.run(&["run", "-s", "s", "go"]).await.stderr,
        &["1 次模型调用的预算已用尽", "`budget.calls`"],
    );
    holds(
        &site.run(&["diff", "s", "notes"]).await.stderr,
        &["没有目标“notes”"],
    );
}

#[tokio::test]
async fn roles_and_doctor_report_what_is_in_force_and_what_is_wrong() {
    let site = Site::new(Cast::new()).await;
    holds(
        &site.ok(&["doctor"]).await,
        &["openai/scripted", "SQLite", "bubblewrap"],
    );
    site.write(
        ".claude/agents/good.md",
        "---\ndescription: Reads\ntools: Read\n---\n",
    );
    site.write(".claude/agents/bad.md", "---\n\ntool: Read\n---\n");
    holds(
        &site.ok(&["roles"]).await,
        &[
            "good (.claude/agents/good.md)\n  Reads\n  tools: read",
            "bad.md:3: ",
        ],
    );
}

#[tokio::test]
async fn the_demo_needs_no_key_or_proxy_and_ends_with_merged_files() {
    let site = Site::new(Cast::new()).await;
    let ran = finish(
        site.command(&["demo"])
            .env_clear()
            .env("http_proxy", site.provider.url())
            .spawn()
            .unwrap(),
    )
    .await;
    assert_eq!((ran.code, site.provider.log().len()), (Some(0), 0));
    holds(
        &ran.stdout,
        &[
            "I am a scripted model",
            "sending it back",
            "\ncheese  4.10",
            "\ntotal   12.20",
        ],
    );
}

#[tokio::test]
async fn in_the_home_folder_the_file_tools_cannot_reach_credentials() {
    let reads = [".ssh/id", ".netrc", ".claude/.credentials.json"]
        .map(|path| call("read", json!({ "path": path })));
    let more = [
        call("grep", json!({ "pattern": "word" })),
        write(".ssh/authorized_keys", "x"),
    ];
    let site =
        Site::new(Cast::new().part("LEAD", [calls(reads.into_iter().chain(more)), say("ok")]))
            .await;
    [".ssh/id", ".netrc", ".claude/.credentials.json"]
        .iter()
        .for_each(|path| site.write(path, "secret-word"));
    site.write("notes", "plain-word");
    site.write(
        ".claude/agents/helper.md",
        "---\ndescription: the-role\n---\n",
    );
    let ran = finish(
        site.command(&["run", "LEAD"])
            .env("HOME", site.at(""))
            .spawn()
            .unwrap(),
    )
    .await;
    let last = site.provider.log().pop().unwrap();
    holds(&last.raw, &["plain-word", "the-role", "out of reach"]);
    assert!(
        ran.code == Some(0)
            && !last.raw.contains("secret-word")
            && site.read(".ssh/authorized_keys").is_none()
    );
}

#[tokio::test]
async fn a_refused_user_leaves_no_folder() {
    let site = Site::new(Cast::new()).await;
    site.ok(&["user", "add", "first", "--workspace", "shared"])
        .await;
    for folder in ["shared/new/deep", "../home/new/deep"] {
        holds(
            &site
                .run(&["user", "add", "second", "--workspace", folder])
                .await
                .stderr,
            &["overlaps"],
        );
        assert!(!site.at(folder).parent().unwrap().exists());
    }
    assert!(site.at("shared").exists());
}

#[tokio::test]
async fn a_removed_users_namesake_inherits_nothing_from_a_running_server() {
    let site = Site::new(Cast::new().part("", [say("ok")])).await;
    site.write("../home/config.toml", "daily_tokens = 100");
    let node = Node::start(site.command(&[])).await;
    for _ in 0..2 {
        let token = site.ok(&["user", "add", "team", "--workspace", "."]).await;
        let usage = node.get(&token, "../usage").await.unwrap();
        assert_eq!(
            json!([
                usage["shared"]["calls"],
                usage["tokens_today"],
                usage["runs"]
            ]),
            json!([0, 0, {}])
        );
        node.post(&token, "s", "hello").await.unwrap();
        assert_eq!(node.at_rest(&token, "s").await["ending"]["kind"], "done");
        site.ok(&["user", "remove", "team"]).await;
    }
}
