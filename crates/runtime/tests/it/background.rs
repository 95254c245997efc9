//! Goals, briefs, the inbox and reviews.

use depute::{
    Error, GoalState,
    core::{
        command::{Review, Verdict},
        id::RunId,
        run::Status,
    },
};
use depute_core::event::Event;

use crate::{script::*, site::*};

fn by_person(verdict: Verdict, run_id: &RunId) -> Review {
    Review {
        goal: "job".into(),
        verdict,
        reason: Some("a-persons-reason".into()),
        run_id: Some(run_id.clone()),
    }
}

#[tokio::test]
async fn results_wait_for_a_held_run_and_then_reach_the_lead_once_together() {
    let held = Gate::new();
    let reviews = calls([
        review("a", "accept"),
        review("b", "drop"),
        review("c", "drop"),
    ]);
    let all = [
        assign("a", "JOB-A"),
        assign("b", "JOB-B"),
        assign("c", "JOB-C"),
    ]
    .concat();
    let cast = Cast::new()
        .part(
            "LEAD",
            [
                calls(all),
                calls([review("a", "accept")]).when(&held),
                say("Started."),
                reviews,
                say("Done."),
            ],
        )
        .part(
            "JOB-A",
            [calls([write("a.txt", "from-a\n")]), say("answer-a")],
        )
        .part("JOB-B", [say("")])
        .part("JOB-C", [refuse(400, "refusal-c")]);
    let site = begin(cast, &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_sub_agents_end(3).await;
    held.open();
    let outcome = site.rest().await;

    let lead = site.seen("LEAD");
    holds(&lead[2].results[0], &["not been shown"]);
    assert!(!lead[2].raw.contains("answer-a"));
    holds(
        &lead[3].news,
        &[
            "a is complete",
            "answer-a",
            "+from-a",
            "status: empty",
            "status: failed",
            "refusal-c",
        ],
    );
    assert_eq!(lead[4].raw.matches("answer-a").count(), 1);
    assert_eq!(
        (
            outcome.replies.len(),
            outcome.open_goals,
            site.read("a.txt").unwrap().as_str(),
            site.stages()
        ),
        (2, 0, "from-a\n", 0)
    );
}

#[tokio::test]
async fn the_whole_flow_works_on_each_wire_format_and_every_request_extends_the_last() {
    for format in ["chat", "responses", "messages"] {
        let lead = [
            calls(assign("job", "JOB")).reasoning("pondering"),
            say("Started."),
            calls([review("job", "send_back")]),
            say("Again."),
            calls([review("job", "send_back")]),
            say("Once more."),
            calls([review("job", "accept")]),
            say("Merged."),
        ];
        let job = [
            say("Which file?"),
            calls([write("a", "1")]),
            say("draft"),
            calls([write("b", "2")]),
            say("final"),
        ];
        let config = format!(
            "[providers.other]\nformat = '{format}'\nbase_url = 'PROVIDER_URL'\napi_key = 'k'"
        );
        let site = begin(
            Cast::new().part("LEAD", lead).part("JOB", job),
            &[("config.toml", &config)],
        )
        .await;
        site.set(json!({ "model": "other/m" })).await;
        assert_eq!(
            site.run("LEAD").await.replies,
            ["Started.", "Again.", "Once more.", "Merged."],
            "{format}"
        );
        assert_eq!((site.read("a").unwrap() + &site.read("b").unwrap()), "12");
        holds(&site.seen("JOB")[1].news, &["the-reason"]);

        let runs = site.sub_runs().await;
        assert!(
            runs.windows(2)
                .all(|pair| pair[1].previous_run_id == Some(pair[0].run_id.clone()))
        );
        assert!(runs.len() == 3 && runs.iter().all(|run| run.agent_id == runs[0].agent_id));
        for requests in [site.seen("LEAD"), site.seen("JOB")] {
            assert!(
                requests
                    .windows(2)
                    .all(|pair| (&pair[0].system, &pair[0].tools)
                        == (&pair[1].system, &pair[1].tools))
            );
        }
    }
}

#[tokio::test]
async fn a_users_message_reaches_a_working_lead_before_its_next_call() {
    let held = Gate::new();
    let site = begin(
        Cast::new().part("LEAD", [calls([read("x")]).when(&held), say("Heard.")]),
        &[],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("LEAD", 1).await;
    site.session.send("one more thing").await.unwrap();
    site.until_journaled(2, |entry| matches!(entry.event, Event::UserSaid { .. }))
        .await;
    held.open();
    site.rest().await;
    holds(&site.seen("LEAD")[1].news, &["one more thing", "[Sent "]);
    assert_eq!(site.session.overview().await.unwrap().runs.len(), 1);
}

#[tokio::test]
async fn work_on_an_old_revision_is_never_accepted() {
    let revise = calls([goal("job", "something else"), review("job", "accept")]);
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        revise,
        say("Hm."),
        calls([review("job", "drop")]),
        say("Dropped."),
    ];
    let site = begin(
        Cast::new()
            .part("LEAD", lead)
            .part("JOB", [calls([write("old", "x")]), say("done")]),
        &[],
    )
    .await;
    site.run("LEAD").await;
    holds(
        &site.seen("LEAD")[3].results[1],
        &["revision 2", "never merges"],
    );
    holds(&site.seen("LEAD")[4].news, &["job: no sub-agent has it"]);
    assert_eq!((site.read("old"), site.stages()), (None, 0));
}

#[tokio::test]
async fn agent_id_carries_superseded_work_on_to_the_new_brief() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB one week")),
        2 => calls([
            goal("job", "two weeks"),
            delegate_with(
                "job",
                "two weeks",
                json!({ "agent_id": word(&asked.raw, "\"sub-")[1..] }),
            ),
        ]),
        4 => calls([review("job", "accept")]),
        _ => say("ok"),
    };
    let job = |asked: &Asked| match asked.step {
        0 => calls([write("first", "1")]),
        1 if asked.news.is_empty() => never(),
        1 => calls([write("second", "2")]),
        _ => say("both weeks"),
    };
    let site = begin(Cast::new().part_fn("LEAD", lead).part_fn("JOB", job), &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 2).await;
    site.until_lead_ends(1).await;
    site.run("make that two weeks").await;
    assert_eq!(
        site.statuses().await,
        [Status::Superseded, Status::Completed]
    );
    assert_eq!(site.seen("LEAD").len(), 6, "the superseded run woke nobody");
    assert_eq!(
        site.read("first").unwrap() + &site.read("second").unwrap(),
        "12"
    );
}

#[tokio::test]
async fn background_work_cannot_be_merged_by_a_blocking_call() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        2 => calls([
            call(
                "subagent",
                json!({ "task": "finish", "agent_id": word(&asked.news, "Sub-agent sub-")[10..] }),
            ),
            review("job", "send_back"),
        ]),
        4 => calls([review("job", "drop")]),
        _ => say("ok"),
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [calls([write("a", "1")]), say("done"), say("again")]),
        &[],
    )
    .await;
    site.run("LEAD").await;
    holds(&site.seen("LEAD")[3].results[0], &["only by review"]);
    assert_eq!(site.read("a"), None);
}

#[tokio::test]
async fn after_a_conflict_a_send_back_redoes_the_change_on_todays_files() {
    let edited = Gate::new();
    let accept = || calls([review("job", "accept")]);
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        accept(),
        calls([review("job", "send_back")]),
        say("Again."),
        accept(),
        say("Merged."),
    ];
    let job = [
        calls([edit("list", "two", "TWO"), write("extra", "x")]),
        say("done").when(&edited),
        calls([read("list"), edit("list", "my two", "my TWO")]),
        say("redone"),
    ];
    let site = begin(
        Cast::new().part("LEAD", lead).part("JOB", job),
        &[("list", LIST)],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 2).await;
    site.write("list", LIST.replace("two", "my two"));
    edited.open();
    site.rest().await;
    holds(
        &site.seen("LEAD")[3].results[0],
        &["Nothing was changed", "list"],
    );
    assert_eq!(
        (site.read("list"), site.read("extra")),
        (Some(LIST.replace("two", "my TWO")), Some("x".into()))
    );
}

#[tokio::test]
async fn a_long_diff_is_summarised_and_can_be_read_in_full() {
    let long: String = (0..30_000).map(|n| format!("line {n}\n")).collect();
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        2 => {
            let diff = word(&asked.news, "diff:");
            let stage = word(&asked.news, "stage:");
            let staged = call(
                "read",
                json!({ "path": format!("{stage}/long.txt"), "offset": 20_001, "limit": 1 }),
            );
            calls([
                call("grep", json!({ "pattern": "line 29999", "path": diff })),
                staged,
                review("job", "drop"),
            ])
        }
        _ => say("ok"),
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [calls([write("long.txt", &long)]), say("done")]),
        &[],
    )
    .await;
    site.set(json!({ "max_context": 1_000_000 })).await;
    site.run("LEAD").await;
    let lead = site.seen("LEAD");
    holds(&lead[2].news, &["added long.txt (+30000 -0)"]);
    assert!(lead[2].news.len() < 1_000);
    holds(&lead[3].results.join("\n"), &["+line 29999", "line 20000"]);
}

#[tokio::test]
async fn an_unreviewed_result_earns_one_reminder_and_a_person_can_then_judge_it() {
    let lead = |asked: &Asked| {
        if asked.step == 0 {
            calls(assign("job", "JOB"))
        } else {
            say("Later.")
        }
    };
    let job = [
        calls([write("a", "1")]),
        say("draft"),
        calls([write("a", "2")]),
        say("final"),
    ];
    let site = begin(Cast::new().part_fn("LEAD", lead).part("JOB", job), &[]).await;
    assert_eq!(site.run("LEAD").await.open_goals, 1);
    assert_eq!(site.seen("LEAD").len(), 4);
    holds(
        &site.seen("LEAD")[3].news,
        &["From the runtime", "job: you have not reviewed"],
    );

    let (first, _) = site.session.diff("job").await.unwrap();
    site.session
        .review(by_person(Verdict::SendBack, &first))
        .await
        .unwrap();
    site.rest().await;
    holds(&site.seen("JOB")[2].news, &["a-persons-reason"]);
    let stale = site
        .session
        .review(by_person(Verdict::Accept, &first))
        .await;
    assert!(matches!(stale, Err(Error::Refused(_))) && site.read("a").is_none());

    let (latest, changes) = site.session.diff("job").await.unwrap();
    holds(changes.files[0].patch.as_ref().unwrap(), &["+2"]);
    site.session
        .review(by_person(Verdict::Accept, &latest))
        .await
        .unwrap();
    assert_eq!(
        (site.rest().await.open_goals, site.read("a")),
        (0, Some("2".into()))
    );
    site.run("what happened?").await;
    holds(
        &site.seen("LEAD").pop().unwrap().news,
        &["The user accepted and merged the work on the goal job"],
    );
}

#[tokio::test]
async fn with_review_set_to_user_only_a_person_merges_and_can_undo() {
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        calls([review("job", "accept")]),
        say("Yours."),
        say("Verified."),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part("JOB", [calls([edit("list", "one", "ONE")]), say("done")]);
    let site = begin(cast, &[("list", LIST)]).await;
    site.set(json!({ "review": "user" })).await;
    site.run("LEAD").await;
    let goal = site.session.overview().await.unwrap().goals.remove(0);
    assert_eq!(
        (goal.state, site.read("list").unwrap().as_str()),
        (GoalState::AwaitingUser, LIST)
    );

    site.session
        .review(by_person(Verdict::Accept, &goal.run_id.unwrap()))
        .await
        .unwrap();
    assert_eq!(site.rest().await.replies, ["Verified."]);
    site.write(
        "list",
        site.read("list").unwrap().replace("nine", "my nine"),
    );
    let undo = async || site.session.undo(None).await;
    undo().await.unwrap();
    assert_eq!(site.read("list"), Some(LIST.replace("nine", "my nine")));
    holds(
        &undo().await.unwrap_err().to_string(),
        &["no change to undo"],
    );
}

#[tokio::test]
async fn a_steer_reaches_a_sub_agent_that_was_about_to_finish() {
    let held = Gate::new();
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        calls([review("job", "accept")]),
        say("Merged."),
    ];
    let site = begin(
        Cast::new()
            .part("LEAD", lead)
            .part("JOB", [say("early").when(&held), say("steered")]),
        &[],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 1).await;
    site.session.steer("job", "use tabs").await.unwrap();
    held.open();
    site.rest().await;
    holds(&site.seen("JOB")[1].news, &["use tabs"]);
    holds(&site.seen("LEAD")[2].news, &["steered", "revision: 1"]);
    assert!(site.session.steer("job", "too late").await.is_err());
}

#[tokio::test]
async fn dropping_a_goal_stops_its_work_and_leaves_nothing() {
    let written = Gate::new();
    let lead = [
        calls(assign("job", "JOB")),
        calls([review("job", "drop")]).when(&written),
        say("Dropped."),
    ];
    let site = begin(
        Cast::new()
            .part("LEAD", lead)
            .part("JOB", [calls([write("a", "1")]), never()]),
        &[],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 2).await;
    assert_eq!(site.stages(), 1);
    written.open();
    assert_eq!(site.rest().await.open_goals, 0);
    assert_eq!(
        (site.statuses().await, site.read("a"), site.stages()),
        (vec![Status::Cancelled], None, 0)
    );
}

#[tokio::test]
async fn a_sub_agent_that_is_carried_on_hears_if_its_work_was_dropped_but_not_if_it_was_merged() {
    for (verdict, is_told) in [("drop", true), ("accept", false)] {
        let lead = move |asked: &Asked| match asked.step {
            0 => calls(assign("first", "JOB")),
            2 => {
                let same = json!({ "agent_id": word(&asked.news, "sub-") });
                calls([
                    review("first", verdict),
                    goal("second", "more"),
                    delegate_with("second", "more", same),
                ])
            }
            4 => calls([review("second", "accept")]),
            _ => say("ok"),
        };
        let cast = Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [calls([write("a", "1")]), say("one"), say("two")]);
        let site = begin(cast, &[]).await;
        site.run("LEAD").await;
        assert_eq!(site.seen("JOB")[2].news.contains("discarded"), is_told);
        assert_eq!(site.read("a").is_none(), is_told);
    }
}

#[tokio::test]
async fn deleting_a_session_removes_its_stages_even_if_its_folder_is_gone() {
    let cast = Cast::new()
        .part_fn("LEAD", |asked| {
            if asked.step == 0 {
                calls(assign("job", "JOB"))
            } else {
                say("Later.")
            }
        })
        .part("JOB", [calls([write("a", "1")]), say("done")]);
    let site = begin(cast, &[]).await;
    site.run("LEAD").await;
    assert_eq!(site.stages(), 1);
    std::fs::remove_dir(site.at("")).unwrap();
    site.session.delete().await.unwrap();
    std::fs::create_dir(site.at("")).unwrap();
    assert_eq!(site.stages(), 0);
}

#[tokio::test]
async fn news_reaches_the_lead_whole_and_in_the_order_in_which_it_happened() {
    let lead_may_end = Gate::new();
    let job_may_end = Gate::new();
    let gate = lead_may_end.clone();
    let lead = move |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        1 => say("Started.").when(&gate),
        2 => calls([review("job", "accept")]),
        _ => say("Done."),
    };
    let job = [
        say("first-try"),
        say("second-try").when(&job_may_end),
        say("third-try"),
    ];
    let site = begin(Cast::new().part_fn("LEAD", lead).part("JOB", job), &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("LEAD", 2).await;
    site.until_sub_agents_end(1).await;
    let run_id = Some(site.sub_runs().await[0].run_id.clone());
    let reason = Some("use-tabs".into());
    site.session
        .review(Review {
            goal: "job".into(),
            verdict: Verdict::SendBack,
            reason,
            run_id,
        })
        .await
        .unwrap();
    site.until_asked("JOB", 2).await;
    site.session.steer("job", "two-of-them").await.unwrap();
    job_may_end.open();
    site.until_sub_agents_end(2).await;
    site.session.send("any-news").await.unwrap();
    site.until_journaled(2, |entry| matches!(entry.event, Event::UserSaid { .. }))
        .await;
    lead_may_end.open();
    site.rest().await;
    let news = &site.seen("LEAD")[2].news;
    let places = [
        "sent back",
        "use-tabs",
        "two-of-them",
        "third-try",
        "any-news",
    ]
    .map(|word| news.find(word));
    assert!(places[0].is_some() && places.is_sorted(), "{news}");
}
