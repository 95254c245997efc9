//! Role files, and the rights that they give.

use depute::{Role, ToolContext, tool};
use depute_testkit::Provider;
use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};

use crate::{script::*, site::*};

async fn load(site: &Site, text: impl AsRef<[u8]>) -> (Role, Vec<depute::FileProblem>) {
    site.write(".claude/agents/r.md", text);
    let roles = site.session.user().roles().await.unwrap();
    (
        roles
            .roles
            .into_iter()
            .find(|role| role.source.ends_with("r.md"))
            .unwrap(),
        roles.problems,
    )
}

#[tokio::test]
async fn files_as_people_write_them_load_as_meant() {
    let site = begin(Cast::new(), &[(".claude/agents/r.md", "")]).await;
    let clean =
        "---\nname: r\ndescription: Use when: it's #1 \"now\"\ntools: Read, Bash\n---\nBe brief.\n";
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(clean.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("\n{}", clean.replace("---\n", "---  \n")),
        clean.replace("Read, Bash", "[read, shell]"),
        clean.replace(" Read, Bash", "\n  - Read\n  - Bash\n  - TodoWrite"),
        clean.replace("Read, Bash", "Read，Bash"),
        clean.replace("when: ", "when:\n  "),
        clean.replace("description: ", "description: >\n  "),
        clean.replace(
            "name: r\n",
            "category: quality\ntags: [a]\ncolor: red\nmodel: inherit\npermissionMode: default\nhooks:\n  Stop: []\n",
        ),
    ];
    for text in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let (role, problems) = load(&site, &text).await;
        let meant =
            Role::new("r", "Use when: it's #1 \"now\"", "Be brief.").tools(["read", "shell"]);
        assert_eq!(
            (role, problems),
            (
                Role {
                    source: ".claude/agents/r.md".into(),
                    ..meant
                },
                vec![]
            ),
            "{}",
            String::from_utf8_lossy(&text)
        );
    }
}

#[tokio::test]
async fn examples_in_a_description_may_run_over_unindented_lines_but_never_swallow_a_key() {
    let site = begin(
        Cast::new(),
        &[
            (".claude/agents/r.md", ""),
            (".claude/agents/README.md", "# Roles"),
        ],
    )
    .await;
    let text = "---\ndescription: Such as: <example>\nuser: \"hi\" then\n</example>\n<example>\nContext: x</example>\ntools: Read\n---\n";
    let (role, problems) = load(&site, text).await;
    assert_eq!((role.tools, problems), (Some(vec!["read".into()]), vec![]));
    assert!(role.description.ends_with("Context: x</example>"));
    assert!(
        load(&site, text.replace("tools", "tool"))
            .await
            .0
            .broken
            .is_some()
    );
    let unclosed = text.replace("x</example>", "x");
    let loose = text
        .replace("<example>", "")
        .replace("</example>", "And so on: 示例");
    for text in [unclosed, loose] {
        assert_eq!(load(&site, text).await.0.tools, Some(vec!["read".into()]));
    }
}

#[tokio::test]
async fn a_mistake_is_reported_by_line_and_never_grants_more() {
    let site = begin(Cast::new(), &[(".claude/agents/r.md", "")]).await;
    for (field, tools) in [
        ("tool: Read", None),
        ("Tools: Read", None),
        ("allowed-tools: Read", None),
        ("disalowed_tools: Bash", None),
        ("permision-mode: plan", None),
        ("tools: [Read", None),
        ("tools：Read", None),
        ("tools: {read: true}", None),
        ("disallowedTools: Wirte", None),
        ("cache: perhaps", None),
        ("tools: Read, Wirte", Some(vec!["read"])),
        ("tools: Bash(git status:*), Grep", Some(vec!["grep"])),
    ] {
        let (role, problems) = load(&site, format!("---\nname: r\n{field}\n---\nPrompt")).await;
        assert_eq!(
            (problems.len(), problems[0].file.as_str(), problems[0].line),
            (1, ".claude/agents/r.md", 3),
            "{problems:?}"
        );
        assert_eq!(
            role.broken.is_none().then(|| role.tools.unwrap()),
            tools.map(|tools| tools.into_iter().map(String::from).collect())
        );
    }
    for empty in ["tools: []", "tools:", "tools: ''"] {
        assert_eq!(
            load(&site, format!("---\n{empty}\n---\n")).await.0.tools,
            Some(vec![])
        );
    }
}

#[tokio::test]
async fn no_damage_to_a_file_panics_or_hides_it() {
    let site = begin(Cast::new(), &[(".claude/agents/r.md", "")]).await;
    let pieces = prop::sample::select(vec![
        "---\n",
        "\n",
        " ",
        "\t",
        ":",
        "name",
        "description",
        "tools",
        "lead",
        "[",
        "'",
        "\"",
        "|",
        "*",
        "&a",
        "- ",
        "角色",
        "(",
        "\r",
    ]);
    let texts = prop::collection::vec(pieces, 0..14);
    let mut runner = TestRunner::deterministic();
    for _ in 0..1_000 {
        let (role, problems) = load(
            &site,
            format!(
                "---\n{}\n---\n",
                texts.new_tree(&mut runner).unwrap().current().concat()
            ),
        )
        .await;
        assert!(role.broken.is_none() || !problems.is_empty());
    }
}

#[tokio::test]
async fn a_broken_role_is_not_replaced_by_one_with_more_tools() {
    let files = [
        (".depute/agents/worker.md", "---\ntool: read\n---\n"),
        (".depute/agents/fine.md", "---\ntools: read\n---\n"),
    ];
    let cast = Cast::new()
        .part(
            "LEAD",
            [calls([spawn("NEVER"), spawn_as("fine", "JOB")]), say("ok")],
        )
        .part("JOB", [say("ok")]);
    let site = begin(cast, &files).await;
    site.run("LEAD").await;
    holds(
        &site.seen("LEAD")[1].results[0],
        &["worker.md:2", "\"tool\" is not a key"],
    );

    site.write(
        ".depute/agents/boss.md",
        "---\nlead: true\ntools: [read\n---\n",
    );
    holds(
        &site.session.ask("again").await.unwrap_err().to_string(),
        &["boss.md"],
    );
}

#[tokio::test]
async fn a_read_only_agent_gains_nothing_through_sub_agents_even_after_a_send_back() {
    let attempt = |next: &str| {
        calls([
            write("a", "x"),
            shell("touch b"),
            goal("g", "x"),
            spawn_as("worker", next),
        ])
    };
    let assign = [
        goal("job", "look"),
        delegate_with("job", "TOP", json!({ "role": "reader" })),
    ];
    let lead = [
        calls(assign),
        say("ok"),
        calls([review("job", "send_back")]),
        say("ok"),
        calls([review("job", "accept")]),
        say("ok"),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part(
            "TOP",
            [
                attempt("MIDDLE"),
                say("tried"),
                attempt("MIDDLE"),
                say("tried"),
            ],
        )
        .part("MIDDLE", [attempt("BOTTOM"), say("tried")])
        .part("BOTTOM", [attempt("NEVER"), say("tried")]);
    let site = begin(
        cast,
        &[(".depute/agents/reader.md", "---\ntools: Read, Task\n---\n")],
    )
    .await;
    site.run("LEAD").await;
    let below: Vec<_> = ["TOP", "MIDDLE", "BOTTOM"]
        .iter()
        .flat_map(|mark| site.seen(mark))
        .collect();
    assert!(
        below.len() == 12
            && below
                .iter()
                .all(|asked| asked.tools == ["read", "subagent"])
    );
    below
        .iter()
        .flat_map(|asked| asked.results.iter().take(3))
        .for_each(|result| holds(result, &["You have no tool"]));
    assert_eq!((site.read("a"), site.read("b")), (None, None));
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    /// The order's number.
    number: u32,
}

#[tokio::test]
async fn a_custom_tool_that_writes_reaches_only_roles_that_name_it() {
    let refund = || calls([call("refund", json!({ "number": 7 }))]);
    let cast = Cast::new()
        .part(
            "LEAD",
            [
                calls([spawn("PLAIN"), spawn_as("clerk", "CLERK")]),
                say("ok"),
            ],
        )
        .part("PLAIN", [refund(), say("ok")])
        .part("CLERK", [refund(), say("ok")]);
    let run = |order: Order, context: ToolContext| async move {
        Ok::<_, String>(format!("{} for {}", order.number, context.user))
    };
    let more = |builder: depute::Builder| {
        let builder = builder
            .tool(tool("refund", "Refund an order.", run))
            .tool(tool("status", "Look one up.", run).read_only());
        builder.role(Role::new("clerk", "", "").tools(["refund"]))
    };
    let site = begin_with(Provider::cast(cast).await, &[], more).await;
    site.run("LEAD").await;
    assert!(site.seen("PLAIN")[0].tools.ends_with(&["status".into()]));
    holds(&site.seen("PLAIN")[1].results[0], &["You have no tool"]);
    holds(&site.seen("CLERK")[0].raw, &["The order's number."]);
    assert_eq!(site.seen("CLERK")[1].results, ["7 for local"]);
}

#[tokio::test]
async fn a_roles_model_goes_down_the_tree_and_an_unknown_alias_means_the_parents() {
    let files = [
        ("config.toml", "aliases.haiku = 'openai/small'"),
        (".claude/agents/quick.md", "---\nmodel: haiku\n---\n"),
        (".claude/agents/deep.md", "---\nmodel: opus\n---\n"),
    ];
    let cast = Cast::new()
        .part(
            "LEAD",
            [
                calls([spawn_as("quick", "QUICK"), spawn_as("deep", "BESIDE")]),
                say("ok"),
            ],
        )
        .part("QUICK", [calls([spawn_as("deep", "BELOW")]), say("ok")])
        .part_fn("BE", |_| say("ok"));
    let site = begin(cast, &files).await;
    site.run("LEAD").await;
    assert_eq!(
        ["QUICK", "BELOW", "BESIDE"].map(|mark| site.seen(mark)[0].body["model"].clone()),
        ["small", "small", "scripted"]
    );
}

#[tokio::test]
async fn a_role_without_file_tools_starts_before_its_replys_writes_end() {
    let cast = Cast::new()
        .part(
            "LEAD",
            [calls([shell("sleep 600"), spawn_as("historian", "JOB")])],
        )
        .part("JOB", [say("ok")]);
    let site = begin(
        cast,
        &[(
            ".depute/agents/historian.md",
            "---\ntools: chat_history\n---\n",
        )],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_sub_agents_end(1).await;
    site.session.cancel().await.unwrap();
    site.rest().await;
    assert_eq!(
        site.statuses().await,
        [depute::core::run::Status::Completed]
    );
}

#[tokio::test]
async fn a_tool_taken_from_a_leads_role_is_gone_from_its_sessions_and_their_sub_agents() {
    let cast = Cast::new()
        .part(
            "LEAD",
            [
                say("ok"),
                say("ok"),
                calls([write("a", "1"), spawn("JOB")]),
                say("ok"),
            ],
        )
        .part("JOB", [calls([write("b", "2")]), say("ok")]);
    let file = ".depute/agents/boss.md";
    let site = begin(
        cast,
        &[(file, "---\nlead: true\ntools: read, write, subagent\n---\n")],
    )
    .await;
    site.run("LEAD").await;
    site.write(
        file,
        "---\nlead: true\ntools: read, grep, write, subagent\n---\n",
    );
    site.run("again").await;
    assert_eq!(
        site.seen("LEAD")[1].tools,
        site.seen("LEAD")[0].tools,
        "only a loss is worth a new prefix"
    );
    site.write(file, "---\nlead: true\ntools: read, subagent\n---\n");
    site.run("and again").await;
    holds(&site.seen("LEAD")[3].results[0], &["You have no tool"]);
    assert_eq!((site.read("a"), site.read("b")), (None, None));
}

#[tokio::test]
async fn a_folder_of_roles_that_leads_out_of_the_workspace_gives_away_no_names() {
    let site = begin(
        Cast::new(),
        &[
            ("../elsewhere/private-plans.md", "x"),
            (".claude/settings.json", "{}"),
        ],
    )
    .await;
    std::os::unix::fs::symlink(site.at("../elsewhere"), site.at(".claude/agents")).unwrap();
    let roles = json!(site.session.user().roles().await.unwrap()).to_string();
    assert!(
        roles.contains("leads out of the project") && !roles.contains("private-plans"),
        "{roles}"
    );
}

#[tokio::test]
async fn a_custom_tool_reads_and_writes_the_files_of_the_agent_that_calls_it() {
    let copy = |order: Order, context: ToolContext| async move {
        let text = context.read_file("draft.txt").await?;
        context
            .write_file(&format!("{}.txt", order.number), text)
            .await
            .map(|()| "copied".to_owned())
    };
    let held = Gate::new();
    let copies = [
        call("copy", json!({ "number": 1 })),
        call("peek", json!({ "number": 2 })),
    ];
    let cast = Cast::new()
        .part("LEAD", [calls([spawn_as("clerk", "CLERK")]), say("ok")])
        .part(
            "CLERK",
            [
                calls([write("draft.txt", "staged")]),
                calls(copies),
                say("ok").when(&held),
            ],
        );
    let more = |builder: depute::Builder| {
        let builder = builder
            .tool(tool("copy", "", copy))
            .tool(tool("peek", "", copy).read_only());
        builder.role(Role::new("clerk", "", "").tools(["write", "copy", "peek"]))
    };
    let site = begin_with(Provider::cast(cast).await, &[], more).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("CLERK", 3).await;
    assert_eq!(site.read("1.txt"), None);
    held.open();
    site.rest().await;
    holds(&site.seen("CLERK")[2].results[1], &["declared read-only"]);
    assert_eq!(
        (site.read("1.txt"), site.read("2.txt")),
        (Some("staged".into()), None)
    );
}
