//! Blocking sub-agents: phases, limits, true statuses and merges.

use depute::{ToolResult, core::run::Status, tool};
use depute_testkit::Provider;

use crate::{script::*, site::*};

fn fan_out(count: usize) -> Cast {
    Cast::new().part(
        "LEAD",
        [
            calls((0..count).map(|n| spawn(format!("JOB {n}")))),
            say("finished"),
        ],
    )
}

#[tokio::test]
async fn a_read_sees_the_writes_before_it_and_not_those_after() {
    let reply = calls([
        spawn("JOB"),
        read("a.txt"),
        write("a.txt", "second"),
        read("a.txt"),
        edit("a.txt", "second", "third"),
    ]);
    let cast = Cast::new()
        .part("LEAD", [reply, say("finished")])
        .part("JOB", [calls([read("a.txt")]), say("seen")]);
    let site = begin(cast, &[("a.txt", "first")]).await;
    site.run("LEAD").await;
    let results = &site.seen("LEAD")[1].results;
    assert_eq!(
        [&results[1], &results[3], &site.seen("JOB")[1].results[0]],
        ["1|first", "1|second", "1|third"]
    );
}

#[tokio::test]
async fn each_kind_of_failure_has_its_true_status_and_spares_its_siblings() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Nothing {}
    async fn explode(_: Nothing, _: depute::ToolContext) -> ToolResult<String> {
        panic!("the-panic-message")
    }
    let marks = [
        "LOOPS", "REFUSED", "SILENT", "CUT", "LIAR", "PANICS", "SOUND",
    ];
    let cast = Cast::new()
        .part("LEAD", [calls(marks.map(spawn)), say("finished")])
        .part_fn("LOOPS", |_| {
            calls([write("partial.txt", "x")]).saying("still-going")
        })
        .part("REFUSED", [refuse(400, "the-providers-words")])
        .part("SILENT", [say("")])
        .part("CUT", [say("half-an-answ").truncated()])
        .part("LIAR", [say("I wrote report.md")])
        .part("PANICS", [calls([call("explode", json!({}))])])
        .part("SOUND", [calls([write("sound.txt", "y")]), say("done")]);
    let config = [("config.toml", "budget.steps = 4")];
    let site = begin_with(Provider::cast(cast).await, &config, |builder| {
        builder.tool(tool("explode", "", explode).read_only())
    })
    .await;
    assert_eq!(site.run("LEAD").await.replies, ["finished"]);

    use Status::*;
    assert_eq!(
        site.statuses().await,
        [
            StepLimit, Failed, Empty, Truncated, Completed, Failed, Completed
        ]
    );
    let results = &site.seen("LEAD")[1].results;
    holds(
        &results[0],
        &["step_limit", "not merged", "partial.txt", "still-going"],
    );
    holds(&results[1], &["failed", "the-providers-words"]);
    holds(&results[3], &["truncated", "half-an-answ"]);
    holds(&results[4], &["changed no files", "I wrote report.md"]);
    holds(&results[5], &["failed", "the-panic-message"]);
    assert_eq!(
        (site.read("partial.txt"), site.read("sound.txt")),
        (None, Some("y".into()))
    );
    assert_eq!(
        site.session
            .user()
            .figures()
            .await
            .unwrap()
            .shared
            .in_flight,
        0
    );
}

#[tokio::test]
async fn nested_sub_agents_finish_at_a_limit_of_one_and_their_changes_land_only_at_the_top() {
    let top = Gate::new();
    let cast = fan_out(1)
        .part(
            "JOB",
            [
                calls([spawn("INNER a"), spawn("INNER b")]),
                calls([read("a")]),
                say("both done").when(&top),
            ],
        )
        .part_fn("INNER", |asked| {
            if asked.step == 0 {
                calls([write(&asked.task[6..], "deep")])
            } else {
                say("ok")
            }
        });
    let site = begin(cast, &[]).await;
    site.set(json!({ "llm_max_concurrent": 1, "subagent_max_concurrent": 2 }))
        .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 3).await;
    assert_eq!(
        (site.seen("JOB")[2].results[0].as_str(), site.read("a")),
        ("1|deep", None)
    );
    top.open();
    site.rest().await;
    assert_eq!(
        (site.read("a"), site.read("b"), site.provider.peak()),
        (Some("deep".into()), Some("deep".into()), 1)
    );
    assert_eq!(site.stages(), 0);
}

#[tokio::test]
async fn both_limits_can_be_resized_under_load() {
    let held = Gate::new();
    let site = begin(
        fan_out(9).part("JOB", [calls([read("x")]).when(&held), say("worked")]),
        &[],
    )
    .await;
    site.set(json!({ "llm_max_concurrent": 8, "subagent_max_concurrent": 2 }))
        .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 2).await;
    assert_eq!(
        site.session
            .user()
            .figures()
            .await
            .unwrap()
            .census
            .queued_subagents,
        7
    );

    site.set(json!({ "subagent_max_concurrent": 6 })).await;
    site.until_asked("JOB", 6).await;
    site.set(json!({ "llm_max_concurrent": 1 })).await;
    held.open();
    site.rest().await;
    let log = site.provider.log();
    assert_eq!((site.provider.peak(), log.len()), (6, 20));
    for (place, later) in log.iter().enumerate().skip(7) {
        assert!(
            log[..place]
                .iter()
                .all(|earlier| earlier.end.unwrap() <= later.start),
            "call {place} overshot"
        );
    }
}

#[tokio::test]
async fn twelve_writers_of_one_file_all_land() {
    let text = |mark: &str| {
        (0..12)
            .map(|n| format!("{mark} {n};\n-\n-\n"))
            .collect::<String>()
    };
    let all_edited = Gate::new();
    let gate = all_edited.clone();
    let cast = fan_out(12).part_fn("JOB", move |asked| match (asked.step, &asked.task[4..]) {
        (0, n) => calls([edit("f", &format!("old {n};"), &format!("new {n};"))]),
        _ => say("done").when(&gate),
    });
    let site = begin(cast, &[("f", &text("old"))]).await;
    site.set(json!({ "llm_max_concurrent": 0 })).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 24).await;
    assert_eq!(site.read("f"), Some(text("old")));
    all_edited.open();
    site.rest().await;
    assert_eq!((site.read("f"), site.stages()), (Some(text("new")), 0));
}

#[tokio::test]
async fn a_conflict_keeps_the_stage_and_the_sub_agent_can_redo_its_change() {
    let first = Gate::new();
    let second = Gate::new();
    let lead = |asked: &Asked| match (asked.step, asked.results.last()) {
        (0, _) => calls([spawn("FIRST"), spawn("SECOND")]),
        (1, Some(result)) => calls([
            read(word(result, "diff:")),
            call(
                "subagent",
                json!({ "task": "redo", "agent_id": word(result, "sub-") }),
            ),
        ]),
        _ => say("finished"),
    };
    let redo = calls([edit("list", "2", "2 deux")]);
    let cast = Cast::new()
        .part_fn("LEAD", lead)
        .part(
            "FIRST",
            [calls([edit("list", "two", "2")]), say("done").when(&first)],
        )
        .part(
            "SECOND",
            [
                calls([edit("list", "two", "deux"), write("extra", "kept")]),
                say("done").when(&second),
                redo,
                say("redone"),
            ],
        );
    let site = begin(cast, &[("list", LIST)]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("SECOND", 2).await;
    first.open();
    site.until_sub_agents_end(1).await;
    second.open();
    site.rest().await;

    assert_eq!(
        site.statuses().await,
        [Status::Completed, Status::Conflict, Status::Completed]
    );
    holds(
        &site.seen("LEAD")[1].results[1],
        &["conflict", "list", "Nothing was merged"],
    );
    holds(&site.seen("LEAD")[2].results[0], &["+deux", "+kept"]);
    holds(&site.seen("SECOND")[2].news, &["redo", "list", "+deux"]);
    assert_eq!(
        (site.read("list"), site.read("extra")),
        (Some(LIST.replace("two", "2 deux")), Some("kept".into()))
    );
}

#[tokio::test]
async fn of_two_blind_rewrites_in_turn_the_second_is_refused() {
    let rewrite = |asked: &Asked| {
        if asked.step == 0 {
            calls([write("f", &asked.task)])
        } else {
            say("done")
        }
    };
    let site = begin(fan_out(2).part_fn("JOB", rewrite), &[("f", "original")]).await;
    site.set(json!({ "subagent_max_concurrent": 1 })).await;
    site.run("LEAD").await;
    assert_eq!(site.read("f").unwrap(), "JOB 0");
    holds(
        &site.seen("JOB 1")[1].results[0].to_lowercase(),
        &["read it"],
    );
}

#[tokio::test]
async fn an_agent_reaches_only_its_own_sub_agents() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls([spawn("FIRST")]),
        1 => calls([spawn(format!("NOSY {}", word(&asked.results[0], "sub-")))]),
        _ => say("finished"),
    };
    let nosy = |asked: &Asked| match (asked.step, word(&asked.task, "sub-")) {
        (0, id) => calls([
            read(&format!("report:{id}")),
            call("subagent", json!({ "task": "go on", "agent_id": id })),
        ]),
        _ => say("no luck"),
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part_fn("NOSY", nosy)
            .part("FIRST", [say("a secret")]),
        &[],
    )
    .await;
    site.run("LEAD").await;
    site.seen("NOSY")[1]
        .results
        .iter()
        .for_each(|result| holds(result, &["You have no sub-agent"]));
}

#[tokio::test]
async fn ceilings_hold_for_settings_that_are_unset() {
    let config = [(
        "config.toml",
        "[ceilings]\nsubagent_max_concurrent = 2\nmax_context = 8000",
    )];
    let held = Gate::new();
    let site = begin(
        fan_out(4).part("JOB", [say("word ".repeat(1_000)).when(&held)]),
        &config,
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 2).await;
    assert_eq!(
        site.session
            .user()
            .figures()
            .await
            .unwrap()
            .census
            .queued_subagents,
        2
    );
    held.open();
    site.rest().await;
    assert!(site.seen("LEAD")[1].results.concat().len() <= 8_000 / 4 * 3);
}

#[tokio::test]
async fn a_sub_agent_whose_stage_went_with_its_parents_is_told_so() {
    let again = |result: &str| {
        call(
            "subagent",
            json!({ "task": "go on", "agent_id": word(result, "sub-") }),
        )
    };
    let lead = move |asked: &Asked| match asked.step {
        0 => calls([spawn("OUTER")]),
        1 => calls([again(&asked.results[0])]),
        _ => say("finished"),
    };
    let outer = move |asked: &Asked| match asked.step {
        0 => calls([spawn("INNER")]),
        2 => calls([again(&asked.raw[asked.raw.find("[sub-").unwrap()..])]),
        _ => say("done"),
    };
    let inner = [
        calls([write("half", "1")]),
        say(""),
        calls([write("whole", "2")]),
        say("done"),
    ];
    let inner =
        move |asked: &Asked| inner[asked.step + usize::from(asked.raw.contains("go on"))].clone();
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part_fn("OUTER", outer)
            .part_fn("INNER", inner),
        &[],
    )
    .await;
    site.run("LEAD").await;
    holds(&site.seen("INNER")[2].news, &["go on", "discarded"]);
    assert!(!site.seen("OUTER")[2].news.contains("discarded"));
    assert_eq!(
        (site.read("half"), site.read("whole"), site.stages()),
        (None, Some("2".into()), 0)
    );
}
