//! Slash commands, as any front end uses them.

use depute::slash::{self, Outcome};
use depute_core::event::Event;

use crate::{script::*, site::*};

/// What `person` is shown.
async fn typed(site: &Site, person: &str, line: &str) -> String {
    match soon(slash::execute(
        &site.session,
        person,
        &slash::parse(line).unwrap(),
    ))
    .await
    {
        Ok(Outcome::Markdown(text)) => text,
        Ok(Outcome::Diff(text, seen)) => seen.record().await.map(|()| text).unwrap(),
        Ok(Outcome::Later(_, receipt)) => {
            soon(slash::answer(&site.session, &receipt)).await.unwrap()
        }
        Ok(Outcome::New) => "new".into(),
        Err(error) => format!("error: {}", in_their_language(site, error.text()).await),
    }
}

async fn in_their_language(site: &Site, text: &depute::Text) -> String {
    text.translate(site.session.user().settings().await.unwrap().language)
}

fn lead(asked: &Asked) -> Answer {
    if asked.step == 0 {
        calls(assign("price list", "WORKER"))
    } else {
        say("noted")
    }
}

#[tokio::test]
async fn an_accept_merges_only_the_run_that_this_person_saw() {
    let worker = [
        calls([write("a.txt", "first\n")]),
        say("done"),
        calls([write("a.txt", "second\n")]),
        say("done"),
    ];
    let site = begin(
        Cast::new().part_fn("LEAD", lead).part("WORKER", worker),
        &[],
    )
    .await;
    site.run("LEAD").await;
    holds(
        &typed(&site, "a", "/goals").await,
        &["**price list** · r1 · in review"],
    );
    holds(&typed(&site, "a", "/diff").await, &["+first"]);
    typed(&site, "b", "/sendback price list try again").await;
    site.until_sub_agents_end(2).await;
    holds(&site.seen("WORKER")[2].news, &["try again"]);
    for person in ["a", "b"] {
        holds(
            &typed(&site, person, "/accept").await,
            &["+second", "Not merged yet"],
        );
    }
    holds(
        &typed(&site, "a", "/accept prices").await,
        &["error: Name the goal: price list"],
    );
    holds(&typed(&site, "a", "/drop").await, &["error: Name the goal"]);
    assert_eq!(site.read("a.txt"), None);
    holds(
        &typed(&site, "a", "/accept price list").await,
        &["Accepted"],
    );
    assert_eq!(site.read("a.txt").unwrap(), "second\n");
    holds(
        &typed(&site, "a", "/undo").await,
        &[
            "would undo the merge of the goal price list",
            "a.txt (added, +1 −0)",
        ],
    );
    holds(
        &typed(&site, "a", "/undo").await,
        &["Undid", "deleted a.txt"],
    );
    assert_eq!(site.read("a.txt"), None);
    holds(
        &typed(&site, "a", "/goals").await,
        &["**price list** · r1 · not delegated"],
    );
}

#[tokio::test]
async fn work_under_way_can_be_steered_cancelled_and_dropped() {
    let gate = Gate::new();
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("WORKER", [calls([read(".")]).when(&gate), never()]),
        &[],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("WORKER", 1).await;
    holds(
        &typed(&site, "a", "/steer").await,
        &["error: Write it as: /steer [goal] words"],
    );
    typed(&site, "a", "/steer 用人民币").await;
    gate.open();
    site.until_asked("WORKER", 2).await;
    holds(&site.seen("WORKER")[1].news, &["用人民币"]);
    holds(
        &typed(&site, "a", "/accept").await,
        &["error:", "still working"],
    );
    holds(&typed(&site, "a", "/new").await, &["error:", "/cancel"]);
    holds(&typed(&site, "a", "/cancel").await, &["Stopped"]);
    assert_eq!(typed(&site, "a", "/new").await, "new");
    holds(
        &typed(&site, "a", "/agents").await,
        &["price list · worker · cancelled"],
    );
    typed(&site, "a", "/drop price list").await;
    assert_eq!(typed(&site, "a", "/goals").await, "No goals are open.");
}

#[tokio::test]
async fn every_command_answers_before_the_first_message_in_the_users_language() {
    let site = begin(Cast::new(), &[]).await;
    holds(
        &typed(&site, "a", "/settings language zh").await,
        &["`language` = zh"],
    );
    for spec in slash::COMMANDS.iter().filter(|spec| spec.name != "new") {
        let answer = typed(&site, "a", &format!("/{}", spec.name)).await;
        assert!(
            answer.contains(|c| ('一'..='龥').contains(&c)),
            "{}: {answer}",
            spec.name
        );
    }
    assert!(!site.session.exists().await.unwrap());
}

#[tokio::test]
async fn orders_and_refusals_are_answered_in_chinese() {
    let worker = [calls([write("a.txt", "first\n")]), say("done")];
    let site = begin(
        Cast::new().part_fn("LEAD", lead).part("WORKER", worker),
        &[],
    )
    .await;
    site.run("LEAD").await;
    typed(&site, "a", "/settings language zh").await;
    holds(
        &typed(&site, "a", "/undo").await,
        &["error: 这个会话没有可撤销的改动。"],
    );
    holds(&typed(&site, "a", "/drop").await, &["error: 请指明目标"]);
    typed(&site, "a", "/diff").await;
    std::fs::write(site.at("a.txt"), "mine\n").unwrap();
    holds(
        &typed(&site, "a", "/accept").await,
        &[
            "error: 存在冲突",
            "\n- a.txt：双方都新建了它",
            "\n目标和改动都已保留",
        ],
    );
    std::fs::remove_file(site.at("a.txt")).unwrap();
    holds(
        &typed(&site, "a", "/accept").await,
        &["已验收，目标已关闭。已合并：\n", "a.txt"],
    );
    holds(
        &typed(&site, "a", "/undo").await,
        &["将撤销目标 price list 的合并：\n", "a.txt (新增"],
    );
    holds(
        &typed(&site, "a", "/undo").await,
        &[
            "已撤销目标 price list 的合并：\n",
            "删除 a.txt",
            "已重新打开",
        ],
    );
    for (line, words) in [
        ("/settings colour red", "没有设置项“colour”。可选：llm_max"),
        ("/settings max_context 1", "max_context 必须是 4000 到"),
        ("/settings review me", "review 必须是 lead, user 之一"),
        ("/settings model gpt", "model 必须是“服务商/模型”"),
        ("/cancel", "没有进行中的工作。"),
    ] {
        holds(&typed(&site, "a", line).await, &[words]);
    }
}

#[tokio::test]
async fn a_providers_refusal_is_explained_in_chinese_around_its_own_words() {
    let own = "Try again later; check it";
    for (status, words) in [
        (401, "拒绝了密钥"),
        (402, "余额或额度不足"),
        (404, "找不到"),
        (400, "拒绝了请求"),
        (429, "等待 2 小时"),
    ] {
        let site = begin(
            Cast::new().part("LEAD", [refuse(status, own).header("retry-after", "7200")]),
            &[],
        )
        .await;
        typed(&site, "a", "/settings language zh").await;
        let error = soon(site.session.ask("LEAD")).await.unwrap_err();
        holds(
            &in_their_language(&site, error.text()).await,
            &[words, &format!("（HTTP {status}: {own}）")],
        );
    }
}

#[tokio::test]
async fn undo_passes_over_work_that_changed_no_files() {
    let lead = [
        calls([spawn("WRITER")]),
        calls(assign("look", "READER")),
        say("ok"),
        calls([review("look", "accept")]),
        say("ok"),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part("WRITER", [calls([write("a.txt", "made")]), say("done")])
        .part("READER", [say("nothing to change")]);
    let site = begin(cast, &[]).await;
    assert_eq!(
        (site.run("LEAD").await.open_goals, site.read("a.txt")),
        (0, Some("made".into()))
    );
    holds(&typed(&site, "a", "/undo").await, &["would undo"]);
    holds(
        &typed(&site, "a", "/undo").await,
        &["Undid", "deleted a.txt"],
    );
    assert_eq!(site.read("a.txt"), None);
    holds(&typed(&site, "a", "/undo").await, &["no change to undo"]);
}

#[tokio::test]
async fn an_undo_reverses_only_what_this_person_has_just_been_shown() {
    let lead = [
        calls([write("*a*.txt", "one\n")]),
        say("ok"),
        calls([write("b.txt", "two\n")]),
        say("ok"),
    ];
    let site = begin(Cast::new().part("LEAD", lead), &[]).await;
    let step = async |person, line, words| holds(&typed(&site, person, line).await, &[words]);
    site.run("LEAD").await;
    step("a", "/undo", r"\*a\*.txt (added").await;
    site.run("more").await;
    step("a", "/undo", "b.txt (added").await;
    step("b", "/undo", "repeat /undo").await;
    assert!(site.read("b.txt").is_some());
    step("a", "/undo", "Undid").await;
    assert_eq!(site.read("b.txt"), None);
    step("a", "/undo", r"\*a\*.txt (added").await;
    step("a", "/redo", "would redo").await;
    step("a", "/redo", "Redid").await;
    // This person last saw the same change, but before it was undone and redone.
    step("b", "/undo", "would undo").await;

    step("b", "/undo 1", "repeat /undo 1").await;
    step("b", "/undo 1", "Undid").await;
    assert_eq!(
        (site.read("*a*.txt"), site.read("b.txt")),
        (None, Some("two\n".into()))
    );
    let list = typed(&site, "a", "/changes").await;
    let undone: Vec<_> = list
        .lines()
        .map(|line| (&line[..7], line.ends_with("undone")))
        .collect();
    assert_eq!(undone, [("- **2**", false), ("- **1**", true)]);
    step("a", "/changes 1", "\n+one\n").await;
    step("a", "/changes 3", "error: This session has no change").await;
    step("a", "/undo 1", "error: That change is undone already").await;
}

#[tokio::test]
async fn a_diff_names_ignored_files_and_what_is_left_out() {
    let build = "echo new > .env; rm data/old.csv; echo 1 > data/new.csv; mkdir dist; echo theirs > dist/app.js";
    let cast = Cast::new()
        .part_fn("LEAD", lead)
        .part("WORKER", [calls([shell(build)]), say("done")]);
    let files = [
        (".gitignore", ".env\ndata/\ndist/\n"),
        (".env", "old"),
        ("data/old.csv", "0"),
    ];
    let site = begin(cast, &files).await;
    site.run("LEAD").await;
    std::fs::create_dir(site.at("dist")).unwrap();
    site.write("dist/app.js", "mine");
    let diff = typed(&site, "a", "/diff").await;
    holds(
        &diff,
        &[
            ".env (overwritten)",
            "data/ (1 added, 0 overwritten, 1 deleted, 2 B)",
            "data/old.csv (deleted)",
        ],
    );
    assert!(!diff.contains("no files"), "{diff}");
    holds(
        &typed(&site, "a", "/accept").await,
        &["Left out:", "both sides changed it"],
    );
    holds(
        &typed(&site, "a", "/changes 1").await,
        &[".env (overwritten)", "Left out:", "both sides changed it"],
    );
}

#[tokio::test]
async fn an_accept_that_waits_for_its_check_returns_and_can_be_cancelled() {
    let check = json!({ "check": "if test -e slow; then sleep 600; fi" });
    let lead = [
        calls([goal("job", "do it"), delegate_with("job", "WORKER", check)]),
        say("ok"),
        say("ok"),
        say("ok"),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part("WORKER", [calls([write("a.txt", "x")]), say("done")]);
    let site = begin(cast, &[]).await;
    site.run("LEAD").await;
    holds(&typed(&site, "a", "/diff").await, &["check passed"]);
    site.write("slow", "");
    let accepted = soon(slash::execute(
        &site.session,
        "a",
        &slash::parse("/accept").unwrap(),
    ))
    .await;
    let Ok(Outcome::Later(_, receipt)) = accepted else {
        panic!("the accept has ended")
    };
    site.until_journaled(1, |entry| {
        matches!(entry.event, Event::RecheckStarted { .. })
    })
    .await;
    holds(
        &typed(&site, "a", "/diff").await,
        &["not checked on these files", "+x"],
    );
    holds(&typed(&site, "a", "/cancel").await, &["Stopped."]);
    holds(
        &soon(slash::answer(&site.session, &receipt))
            .await
            .unwrap_err()
            .to_string(),
        &["nothing was merged"],
    );
    assert_eq!(site.read("a.txt"), None);
}
