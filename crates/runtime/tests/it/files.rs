//! File tools and bad calls, as a model meets them.

use crate::{script::*, site::*};

#[tokio::test]
async fn bad_calls_become_results_that_say_what_to_fix() {
    let bad = [
        (call("teleport", json!({})), "Yours are: read"),
        (call("read", json!("{\"path\": ")), "not valid"),
        (call("read", json!("[\"a\"]")), "JSON object"),
        (
            call("read", json!({ "path": "a", "limit": "ten" })),
            "limit",
        ),
        (call("write", json!({ "path": "a" })), "content"),
        (call("grep", json!({ "pattern": "(" })), "("),
        (
            call("review", json!({ "goal": "g", "verdict": "maybe" })),
            "send_back",
        ),
        (review("nothing", "accept"), "Open goals: none"),
        (goal("two\nlines", "x"), "one line"),
        (spawn_as("wizard", "x"), "explorer"),
        (spawn(" "), "empty"),
        (
            call("route", json!({ "agent": "a", "intent": "b" })),
            "no tool",
        ),
        (
            call("chat_history", json!({ "since": "last week" })),
            "YYYY-MM-DD",
        ),
        (write(".git/hooks/pre-commit", "x"), ".git"),
        (write(".depute/agents/worker.md", "x"), ".depute"),
        (
            call("shell", json!({ "command": "true", "unsandboxed": true })),
            "Nobody here can approve",
        ),
    ];
    let site = begin(
        Cast::new().part(
            "LEAD",
            [
                calls(bad.iter().map(|(call, _)| call.clone())),
                say("finished"),
            ],
        ),
        &[],
    )
    .await;
    site.run("LEAD").await;
    bad.iter()
        .zip(&site.seen("LEAD")[1].results)
        .for_each(|((_, cure), result)| holds(result, &[cure]));
    assert_eq!(std::fs::read_dir(site.at("")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_write_never_undoes_a_change_made_since_the_read_even_across_a_restart() {
    let lead = [
        calls([read("a")]),
        say("Read."),
        calls([write("a", "mine")]),
        calls([read("a")]),
        calls([write("a", "both")]),
        say("Done."),
    ];
    let mut site = begin(Cast::new().part("LEAD", lead), &[("a", "original")]).await;
    site.run("LEAD").await;
    site.write("a", "the user's");
    site.restart().await;
    site.run("rewrite it").await;
    assert_eq!(
        (site.seen("LEAD")[4].results[0].as_str(), site.read("a")),
        ("1|the user's", Some("both".into()))
    );
}

#[tokio::test]
async fn a_write_never_undoes_a_change_made_between_messages_to_a_file_known_only_from_a_search() {
    let grep = call("grep", json!({ "pattern": "." }));
    let lead = [
        calls([grep]),
        say("Read."),
        calls([write("a", "original, and more")]),
        say("Done."),
    ];
    let site = begin(Cast::new().part("LEAD", lead), &[("a", "original")]).await;
    site.run("LEAD").await;
    site.write("a", "the user's");
    // File times are the kernel's, so only real time can put the edit plainly before the message.
    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    site.run("add to it").await;
    assert_eq!(site.read("a").unwrap(), "the user's");
}

#[tokio::test]
async fn an_edit_through_a_stage_and_a_merge_keeps_every_other_byte() {
    let cast = Cast::new()
        .part("LEAD", [calls([spawn("JOB")]), say("ok")])
        .part("JOB", [calls([edit("f", "one\ntwo", "一\n二")]), say("ok")]);
    let site = begin(cast, &[]).await;
    site.write("f", b"\xef\xbb\xbfzero\r\none\r\ntwo\r\nlast");
    site.run("LEAD").await;
    assert_eq!(site.read("f").unwrap(), "\u{feff}zero\r\n一\r\n二\r\nlast");
}

#[tokio::test]
async fn images_reach_the_model_from_attachments_and_from_read() {
    let config = "[providers.openai.models.scripted]\nimages = true";
    let site = begin(
        Cast::new().part("LEAD", [calls([read("b.png")]), say("seen")]),
        &[("config.toml", config)],
    )
    .await;
    for name in ["a.png", "b.png"] {
        site.write(name, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    }
    let with = |path: &str| depute::Message {
        attachments: vec![path.into()],
        .."LEAD".into()
    };
    assert!(site.session.send(with("../home/depute.db")).await.is_err());
    site.session.ask(with("a.png")).await.unwrap();
    assert_eq!(
        site.seen("LEAD")
            .iter()
            .map(|asked| asked.raw.matches("data:image/png;base64,").count())
            .collect::<Vec<_>>(),
        [1, 2]
    );
}

#[tokio::test]
async fn a_session_whose_folder_is_gone_fails_once_and_says_so() {
    let site = begin(Cast::new().part("LEAD", [refuse(400, "no")]), &[]).await;
    site.run("LEAD").await;
    std::fs::remove_dir(site.at("")).unwrap();
    site.session.resume().await.unwrap();
    let depute::core::event::Ending::Failed { error } = site.rest().await.ending else {
        panic!("it should fail")
    };
    holds(&error, &["workspace"]);
}

#[tokio::test]
async fn a_cut_result_that_is_one_long_line_can_be_read_in_full() {
    let line: String = (0..12_000).map(|n| format!("待办{n}。")).collect();
    let lead = |asked: &Asked| {
        let offset = match asked.step {
            0 => return calls([spawn("JOB")]),
            1 => 1,
            _ if asked.results[0].contains("offset=") => {
                word(&asked.results[0], "offset=")[7..].parse().unwrap()
            }
            _ => return say("ok"),
        };
        let mark = &asked.raw[asked.raw.find("the path output:").unwrap()..];
        calls([call(
            "read",
            json!({ "path": word(mark, "output:"), "offset": offset }),
        )])
    };
    let job = [depute_testkit::deltas([json!({ "content": line })], "stop")];
    let site = begin(Cast::new().part_fn("LEAD", lead).part("JOB", job), &[]).await;
    site.run("LEAD").await;
    let pages = site.seen("LEAD").split_off(2);
    let shown = pages
        .iter()
        .flat_map(|asked| asked.results[0].lines())
        .filter(|piece| !piece.starts_with('['));
    assert!(shown.collect::<String>() == line);
}

#[tokio::test]
async fn a_read_in_the_same_reply_does_not_license_a_write_over_an_unseen_change() {
    let lead = [
        calls([read("a")]),
        say("ok"),
        calls([read("a"), write("a", "blind")]),
        say("ok"),
        calls([write("a", "informed"), read("a"), write("a", "again")]),
        calls([write("a", "last")]),
        say("ok"),
    ];
    let site = begin(Cast::new().part("LEAD", lead), &[("a", "first")]).await;
    site.run("LEAD").await;
    site.write("a", "the user's");
    site.run("rewrite it").await;
    assert_eq!(site.read("a").unwrap(), "the user's");
    site.run("go on").await;
    holds(&site.seen("LEAD")[5].results[2], &["Replaced"]);
    assert_eq!(site.read("a").unwrap(), "last");
}

#[tokio::test]
async fn a_string_passes_for_the_number_flag_or_list_that_it_stands_for() {
    let brief = json!({ "goal": "g", "title": "7", "task": "JOB", "constraints": "[\"a\"]", "acceptance_criteria": "b, c" });
    let first = calls([
        call("read", json!({ "path": "1", "offset": "2", "limit": "" })),
        call(
            "edit",
            json!({ "path": "1", "old": "0", "new": "true", "all": "true" }),
        ),
        goal("g", "x"),
        call("delegate", brief),
    ]);
    let lead = [
        first,
        say("Started."),
        calls([review("g", "drop")]),
        say("Done."),
    ];
    let site = begin(
        Cast::new().part("LEAD", lead).part("JOB", [say("ok")]),
        &[("1", "10\n20\n")],
    )
    .await;
    site.run("LEAD").await;
    assert_eq!(site.seen("LEAD")[1].results[0], "2|20\n");
    assert_eq!(site.read("1").unwrap(), "1true\n2true\n");
    holds(
        &site.seen("JOB")[0].task,
        &[
            r#""title":"7""#,
            r#""constraints":["a"],"acceptance_criteria":["b, c"]"#,
        ],
    );
}

#[tokio::test]
async fn neither_an_empty_brief_nor_a_wrong_path_in_a_diff_passes_in_silence() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls([
            goal("g", "x"),
            delegate_with("g", " ", json!({})),
            delegate_with("g", "JOB", json!({})),
        ]),
        2 => {
            let diff = |path| read(&format!("diff:{}/{path}", word(&asked.news, "sub-")));
            calls([diff("./a"), diff("b"), review("g", "drop")])
        }
        _ => say("ok"),
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [calls([write("a", "new")]), say("ok")]),
        &[],
    )
    .await;
    site.run("LEAD").await;
    let lead = site.seen("LEAD");
    assert_eq!(lead[1].results[1], "The task is empty.");
    holds(&lead[3].results[0], &["+new"]);
    holds(&lead[3].results[1], &["changed no file at ./b"]);
}
