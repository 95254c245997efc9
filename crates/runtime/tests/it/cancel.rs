//! Cancels, failures and restarts leave a session that can go on.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use depute::Detail;
use depute_core::{
    event::{Ending, Entry, Event, Stop},
    id::AgentId,
    run::{Run, Status},
    state::State,
    step::Step,
};

use crate::{script::*, site::*};

#[tokio::test]
async fn a_cancel_marks_finished_running_and_queued_calls_truthfully() {
    let reply = calls([
        write("a", "1"),
        shell("mkfifo started; echo > started; sleep 600"),
        write("b", "2"),
        spawn("NEVER"),
    ]);
    let site = begin(Cast::new().part("LEAD", [reply, say("still here")]), &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_journaled(2, |entry| matches!(entry.event, Event::CallStarted { .. }))
        .await;
    site.session.cancel().await.unwrap();
    assert_eq!(site.rest().await.ending, Ending::Cancelled);

    assert_eq!(site.run("hello").await.replies, ["still here"]);
    let results = &site.seen("LEAD")[1].results;
    assert!(!results[0].contains("cancel"));
    holds(&results[1], &["Stopped while it ran"]);
    results[2..]
        .iter()
        .for_each(|result| holds(result, &["Not run"]));
    assert_eq!((site.read("a"), site.read("b")), (Some("1".into()), None));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_while_grandchildren_are_being_spawned_ends_every_run() {
    for asked_before_cancel in [1, 3, 9, 20] {
        let cast = Cast::new()
            .part(
                "LEAD",
                [
                    calls(
                        [
                            assign("job", "CHILD"),
                            (0..5).map(|_| spawn("CHILD")).collect(),
                        ]
                        .concat(),
                    ),
                    say("still here"),
                ],
            )
            .part("GRAND", [never()])
            .part("CHILD", [calls((0..4).map(|_| spawn("GRAND")))]);
        let mut site = begin(cast, &[]).await;
        site.set(json!({ "llm_max_concurrent": 0 })).await;
        site.session.send("LEAD").await.unwrap();
        site.until_asked("", 1 + asked_before_cancel).await;
        site.session.cancel().await.unwrap();
        assert_eq!(site.rest().await.open_goals, 1);
        assert!(
            site.statuses()
                .await
                .iter()
                .all(|status| *status == Status::Cancelled)
        );
        let figures = site.session.user().figures().await.unwrap().shared;
        assert_eq!((figures.in_flight, figures.waiting), (0, 0));

        site.restart().await;
        let runs = site.sub_runs().await.len();
        site.session.resume().await.unwrap();
        site.rest().await;
        assert_eq!(
            (site.seen("LEAD").len(), site.sub_runs().await.len()),
            (1, runs),
            "a cancelled tree stays cancelled"
        );
        assert_eq!(site.run("hello").await.replies, ["still here"]);
        holds(&site.seen("LEAD")[1].news, &["status: cancelled", "hello"]);
    }
}

#[tokio::test]
async fn a_run_that_failed_for_good_can_be_resumed() {
    let fixed = AtomicBool::new(false);
    let lead = move |asked: &Asked| match asked.step {
        0 => calls([write("a", "1")]),
        _ if fixed.swap(true, SeqCst) => say("finished"),
        _ => refuse(402, "balance-is-empty"),
    };
    let site = begin(Cast::new().part_fn("LEAD", lead), &[]).await;
    holds(
        &site.session.ask("LEAD").await.unwrap_err().to_string(),
        &["balance-is-empty"],
    );
    site.session.resume().await.unwrap();
    let outcome = site.rest().await;
    assert_eq!(
        (outcome.replies, outcome.ending, site.seen("LEAD").len()),
        (vec!["finished".into()], Ending::Done, 3)
    );
}

#[tokio::test]
async fn a_restart_carries_on_queued_working_and_undelivered_work_with_the_same_bytes() {
    let restarted = Gate::new();
    let all = [
        assign("a", "DONE"),
        assign("b", "WORKING"),
        assign("c", "QUEUED"),
    ]
    .concat();
    let gate = restarted.clone();
    let lead = move |asked: &Asked| match asked.step {
        0 => calls(all.clone()),
        1 => say("Started.").when(&gate),
        _ if asked.news.is_empty() => say("ok"),
        _ => calls(
            ["a", "b", "c"]
                .iter()
                .filter(|name| asked.news.contains(&format!("{name} is complete")))
                .map(|name| review(name, "accept")),
        ),
    };
    let cast = Cast::new()
        .part_fn("LEAD", lead)
        .part("DONE", [calls([write("a", "1")]), say("answer-a")])
        .part(
            "WORKING",
            [calls([write("b", "2")]), say("answer-b").when(&restarted)],
        )
        .part("QUEUED", [calls([write("c", "3")]), say("answer-c")]);
    let mut site = begin(cast, &[]).await;
    site.set(json!({ "subagent_max_concurrent": 1 })).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("WORKING", 2).await;
    site.until_asked("LEAD", 2).await;
    site.restart().await;
    restarted.open();
    site.session.resume().await.unwrap();
    assert_eq!(site.rest().await.open_goals, 0);

    assert_eq!(
        ["DONE", "WORKING", "QUEUED"].map(|mark| site.seen(mark).len()),
        [2, 3, 2]
    );
    assert_eq!(site.seen("LEAD")[1].raw, site.seen("LEAD")[2].raw);
    let last = site.seen("LEAD").pop().unwrap().raw;
    assert_eq!(
        ["answer-a", "answer-b", "answer-c"].map(|answer| last.matches(answer).count()),
        [1; 3]
    );
    assert_eq!(
        ["a", "b", "c"]
            .map(|name| site.read(name).unwrap())
            .concat(),
        "123"
    );
}

#[tokio::test]
async fn a_cancel_that_comes_while_a_sub_agent_is_failing_wakes_nobody() {
    let cast = Cast::new().part("LEAD", [calls(assign("job", "JOB")), say("Started.")]);
    let site = begin(cast.part("JOB", [never()]), &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_lead_ends(1).await;

    // No gate can hold a run between its failure and its end, so the journal is carried on by hand.
    let mut state = State::new("local", "s", 0);
    let mut feed = site.session.follow(0, Detail::Everything).await.unwrap();
    while state.runs.first().is_none_or(|lead| lead.status.is_live()) {
        state.apply(&crate::site::next_entry(&mut feed).await);
    }
    let Run {
        agent_id: job,
        run_id,
        ..
    } = state.runs[1].clone();
    let record = |state: &mut State, agent: &AgentId, event| {
        state.apply(&Entry {
            seq: state.position + 1,
            at: 0,
            agent: agent.clone(),
            event,
        });
    };
    let stop = |status, reason: &str| {
        Event::Stopping(Stop {
            status,
            reason: reason.into(),
        })
    };
    record(&mut state, &job, stop(Status::Failed, "the-cause"));
    record(
        &mut state,
        &AgentId::lead(),
        stop(Status::Cancelled, "Cancelled."),
    );
    let Some(Step::End(status, error)) =
        state.next_step(&job, &Default::default(), |_| unreachable!())
    else {
        panic!("a stopped run ends");
    };
    holds(error.as_deref().unwrap(), &["the-cause"]);
    record(
        &mut state,
        &job,
        Event::RunEnded {
            heading: None,
            run_id,
            status,
            error,
            changes: Default::default(),
        },
    );
    assert!(state.is_at_rest());
}
