//! Long histories, long results and what changes after a prefix is fixed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use depute_core::{
    agent::Turn,
    command::Command,
    compaction,
    event::{Ending, Event},
    id::AgentId,
    message::Message,
};

use crate::{script::*, site::*};

fn is_summary(asked: &Asked) -> bool {
    asked.tools.is_empty()
}

/// A lead that reads `big` for `steps` calls after doing `first`, whatever becomes of its history.
fn reader(
    first: Vec<Call>,
    steps: usize,
    summary: &'static str,
) -> impl Fn(&Asked) -> Answer + Send + Sync + 'static {
    let taken = AtomicUsize::new(0);
    move |asked| match if is_summary(asked) {
        None
    } else {
        Some(taken.fetch_add(1, SeqCst))
    } {
        None => say(summary),
        Some(0) => calls(first.clone()),
        Some(step) if step <= steps => calls([read("big"), read("big")]),
        Some(_) => say("finished"),
    }
}

#[tokio::test]
async fn ten_huge_results_share_a_quarter_of_the_context_and_can_be_read_in_full() {
    let huge: String = (0..10_000).map(|n| format!("第{n}行待办事项\n")).collect();
    let lead = |asked: &Asked| match asked.step {
        0 => calls((0..10).map(|_| spawn("JOB"))),
        1 => calls([call(
            "grep",
            json!({ "pattern": "第5000行", "path": word(&asked.results[9], "output:") }),
        )]),
        _ => say("finished"),
    };
    let site = begin(
        Cast::new().part_fn("LEAD", lead).part(
            "JOB",
            [depute_testkit::deltas([json!({ "content": huge })], "stop")],
        ),
        &[],
    )
    .await;
    site.run("LEAD").await;
    let lead = site.seen("LEAD");
    assert!(lead[1].results.iter().map(String::len).sum::<usize>() <= 128_000 / 4 * 3);
    lead[1]
        .results
        .iter()
        .for_each(|result| holds(result, &["completed", "第0行", "第9999行"]));
    holds(&lead[2].results[0], &["第5000行待办事项"]);
}

#[tokio::test]
async fn goals_and_briefs_survive_compaction_word_for_word_despite_a_useless_summary() {
    for (mode, summary) in [("summarize", "lorem ipsum"), ("trim", "")] {
        let goals = [
            vec![goal("a", "整理最近两周的待办")],
            vec![delegate_with("a", "JOB brief-of-a", json!({}))],
            assign("b", "JOB brief-of-b"),
        ];
        let lead = reader(goals.concat(), 12, summary);
        let provider = depute_testkit::Provider::start(move |asked| {
            std::future::ready(if asked.task.starts_with("{\"assignment") {
                never()
            } else {
                lead(&asked)
            })
        });
        let site = begin_with(
            provider.await,
            &[("big", &"word\n".repeat(3_000))],
            |builder| builder,
        )
        .await;
        site.set(json!({ "max_context": 12_000, "context_mode": mode }))
            .await;
        site.session.send("LEAD the-request").await.unwrap();
        site.until_lead_ends(1).await;

        let log = site.provider.log();
        assert!(log.iter().all(|asked| asked.raw.len() < 12_000 * 4));
        assert_eq!(
            log.iter().any(|asked| is_summary(asked)),
            mode == "summarize"
        );
        let last = &log.last().unwrap().raw;
        holds(
            last,
            &[
                "was shortened",
                "the-request",
                "intent: 整理最近两周的待办",
                "brief-of-a",
                "brief-of-b",
            ],
        );
        assert_eq!(site.session.overview().await.unwrap().ending, Ending::Done);
    }
}

#[tokio::test]
async fn no_cut_parts_a_call_from_its_result() {
    let site = begin(
        Cast::new().part_fn("", reader(vec![read("big")], 4, "")),
        &[("big", &"x".repeat(150))],
    )
    .await;
    site.run("LEAD").await;
    let mut state = depute_core::state::State::new("local", "s", 0);
    let mut feed = site
        .session
        .follow(0, depute::Detail::Everything)
        .await
        .unwrap();
    for _ in 0..site.session.position().await.unwrap() {
        state.apply(&crate::site::next_entry(&mut feed).await);
    }
    let lead = state.agent(&AgentId::lead());
    assert!(matches!(lead.turn, Turn::Answered { .. }));
    let mut cuts: Vec<usize> = (0..5_000).map(|keep| compaction::cut(lead, keep)).collect();
    cuts.dedup();
    assert!(
        cuts.iter()
            .all(|cut| !matches!(lead.history.get(*cut), Some(Message::Result { .. })))
    );
    assert_eq!(cuts, [16, 15, 12, 9, 6, 3, 1, 0]);
}

#[tokio::test]
async fn an_overflow_from_the_provider_compacts_and_keeps_an_unreviewed_result_and_a_sub_agents_task()
 {
    let job = reader(vec![write("made", "the-diff-line\n")], 6, "notes");
    let lead = reader(vec![read("big")], 6, "notes");
    let script = move |asked: &Asked| match asked {
        _ if asked.raw.len() > 45_000 => {
            refuse(400, "This model's maximum context length is 9000 tokens.")
        }
        _ if asked.task.starts_with("{\"assignment") || is_summary(asked) => job(asked),
        _ if asked.raw.contains("A result to review") => lead(asked),
        _ if asked.step == 0 => calls(assign("job", "JOB the-task")),
        _ => say("Started."),
    };
    let site = begin(
        Cast::new().part_fn("", script),
        &[("big", &"word\n".repeat(1_000))],
    )
    .await;
    assert_eq!(site.run("LEAD").await.ending, Ending::Done);
    site.until_journaled(1, |entry| {
        !entry.agent.is_lead() && matches!(entry.event, Event::Compacted { .. })
    })
    .await;
    assert_eq!(
        site.statuses().await,
        [depute::core::run::Status::Completed]
    );
    holds(
        &site.provider.log().last().unwrap().raw,
        &["was shortened", "A result to review", "+the-diff-line"],
    );
}

#[tokio::test]
async fn with_compaction_off_a_full_context_fails_with_the_cure() {
    let site = begin(
        Cast::new().part_fn("", reader(vec![read("big")], 12, "")),
        &[("big", &"word\n".repeat(3_000))],
    )
    .await;
    site.set(json!({ "max_context": 12_000, "context_mode": "off" }))
        .await;
    holds(
        &site.session.ask("LEAD").await.unwrap_err().to_string(),
        &["max_context is 12000", "context_mode"],
    );
}

#[tokio::test]
async fn a_person_can_compact_an_idle_session() {
    let site = begin(
        Cast::new().part_fn("", reader(vec![read("big")], 3, "the-summary")),
        &[("big", &"word\n".repeat(3_000))],
    )
    .await;
    site.run("LEAD").await;
    site.session.submit(&Command::Compact).await.unwrap();
    assert_eq!(site.rest().await.replies, [""; 0]);
    site.run("next").await;
    let log = site.provider.log();
    assert!(
        log.len() == 7
            && log[6].raw.contains("the-summary")
            && log[6].raw.len() < log[4].raw.len() / 2
    );
}

#[tokio::test]
async fn changed_instructions_are_appended_and_only_a_new_model_starts_a_new_prefix() {
    let site = begin(
        Cast::new().part_fn("", |_| say("ok")),
        &[("AGENTS.md", "\u{feff}first-rule\r\n")],
    )
    .await;
    site.run("one").await;
    site.write("AGENTS.md", "second-rule");
    site.run("two").await;
    site.run("three").await;
    site.set(json!({ "model": "openai/other" })).await;
    site.run("four").await;
    let log = site.provider.log();
    holds(&log[0].system, &["\nfirst-rule\n"]);
    holds(&log[1].news, &["second-rule"]);
    assert!(log[2].system == log[0].system && !log[2].news.contains("rule"));
    assert!(
        log[3].system.contains("second-rule")
            && log[3].body["model"] == "other"
            && log[3].step == 3
    );
}

#[tokio::test]
async fn a_thousand_sub_agents_share_one_journaled_prefix() {
    let lead = |asked: &Asked| {
        if asked.step < 10 {
            calls((0..100).map(|_| spawn("JOB")))
        } else {
            say("finished")
        }
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part("JOB", [say("worked")]),
        &[],
    )
    .await;
    site.run("LEAD").await;
    let mut feed = site
        .session
        .follow(0, depute::Detail::Everything)
        .await
        .unwrap();
    let mut defined = 0;
    loop {
        match crate::site::next_entry(&mut feed).await.event {
            Event::PrefixDefined { .. } => defined += 1,
            Event::Rested { .. } => break,
            _ => {}
        }
    }
    assert_eq!((defined, site.sub_runs().await.len()), (2, 1_000));
}

#[tokio::test]
async fn a_long_prefix_in_a_small_context_does_not_cost_a_compaction_at_every_step() {
    let rules = "Be good to the code. ".repeat(450);
    let big = "word\n".repeat(20);
    let cast = Cast::new().part_fn("", reader(vec![read("big")], 40, "the-summary"));
    let site = begin(cast, &[("AGENTS.md", &rules), ("big", &big)]).await;
    site.set(json!({ "max_context": 8_000 })).await;
    assert_eq!(site.run("LEAD").await.ending, Ending::Done);
    let (summaries, steps): (Vec<_>, Vec<_>) = site
        .provider
        .log()
        .into_iter()
        .partition(|asked| is_summary(asked));
    assert!(
        (1..=10).contains(&summaries.len()),
        "{} compactions in 42 steps",
        summaries.len()
    );
    let shown: String = (1..=20).map(|line| format!("{line}|word\n")).collect();
    assert!(
        steps[2..]
            .iter()
            .all(|asked| asked.results == [shown.as_str(); 2]),
        "each result is read before it goes"
    );
}

#[tokio::test]
async fn a_summary_that_fails_or_is_empty_or_cut_off_costs_no_context() {
    for (failure, cause) in [
        (refuse(402, "balance-is-empty"), "balance-is-empty"),
        (say(""), "no whole summary"),
        (say("half of").truncated(), "no whole summary"),
    ] {
        let lead = reader(vec![read("big")], 3, "");
        let script = move |asked: &Asked| {
            if is_summary(asked) {
                failure.clone()
            } else {
                lead(asked)
            }
        };
        let site = begin(
            Cast::new().part_fn("", script),
            &[("big", &"word\n".repeat(3_000))],
        )
        .await;
        site.run("LEAD").await;
        let before = site.provider.log().pop().unwrap();
        site.session.submit(&Command::Compact).await.unwrap();
        let Ending::Failed { error } = site.rest().await.ending else {
            panic!("the compaction should fail")
        };
        holds(&error, &[cause]);
        site.run("next").await;
        let after = site.provider.log().pop().unwrap();
        assert!(after.step == before.step + 1 && after.raw.len() > before.raw.len());
    }
}

#[tokio::test]
async fn a_cancelled_request_is_marked_and_no_compaction_brings_it_back() {
    let script = |asked: &Asked| match asked {
        _ if is_summary(asked) => say("the-summary"),
        _ if asked.news.contains("HELLO") => calls([read("big"), read("big"), read("big")]),
        _ if asked.news.contains("WIPE") => never(),
        _ => say("Hello."),
    };
    let site = begin(
        Cast::new().part_fn("", script),
        &[("big", &"word\n".repeat(3_000))],
    )
    .await;
    site.session.send("WIPE the logs").await.unwrap();
    site.until_asked("", 1).await;
    site.session.send("WIPE the backups").await.unwrap();
    site.session.cancel().await.unwrap();
    site.run("HELLO").await;
    let news = &site.provider.log()[1].news;
    assert!(
        ["the logs", "the backups", "cancelled", "HELLO"]
            .map(|word| news.find(word).unwrap())
            .is_sorted()
    );

    site.session.submit(&Command::Compact).await.unwrap();
    site.rest().await;
    site.run("next").await;
    let last = site.provider.log().pop().unwrap().raw.clone();
    assert!(
        last.contains("the-summary") && !last.contains("WIPE"),
        "{last}"
    );
}
