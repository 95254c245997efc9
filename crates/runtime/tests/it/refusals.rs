//! What a provider refuses, or a model repeats, does not end the session.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use depute_core::{
    command::Command,
    event::{Ending, Event},
    run::Status,
};

use crate::{script::*, site::*};

const FILTER: &str = "Input data may contain inappropriate content";

/// A provider that refuses with `words` every request that `is_refused`, and otherwise follows `script`.
fn refusing(
    words: &'static str,
    is_refused: impl Fn(&Asked) -> bool + Send + Sync + 'static,
    script: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
) -> Cast {
    Cast::new().part_fn("", move |asked| match asked {
        _ if is_refused(asked) => refuse(400, words),
        _ if asked.task.starts_with("Reply with the word OK") => say("OK"),
        _ if asked.tools.is_empty() => say("the-summary"),
        _ => script(asked),
    })
}

fn has_bad_words(asked: &Asked) -> bool {
    asked.raw.contains("bad-words")
}

fn error(outcome: depute::Outcome) -> String {
    let Ending::Failed { error } = outcome.ending else {
        panic!("it did not fail: {outcome:?}")
    };
    error.to_string()
}

#[tokio::test]
async fn only_the_results_that_a_filter_refuses_are_withdrawn_and_the_run_goes_on() {
    let script = |asked: &Asked| match asked.step {
        0 => calls(["a", "b", "c", "d", "e"].map(read)),
        _ => say("finished"),
    };
    let files = [
        ("a", "fine-a"),
        ("b", "bad-words"),
        ("c", "fine-c"),
        ("d", "fine-d"),
        ("e", "more bad-words"),
    ];
    let mut site = begin(refusing(FILTER, has_bad_words, script), &files).await;
    assert_eq!(site.run("LEAD").await.replies, ["finished"]);
    let results = site.provider.log().pop().unwrap().results.clone();
    let left_out: Vec<_> = results
        .iter()
        .map(|result| result.contains("left out"))
        .collect();
    assert_eq!(left_out, [false, true, false, false, true]);
    let names_them = |error: &str| {
        error.contains(FILTER) && error.ends_with(r#"the result of “read {"path":"e"}”"#)
    };
    site.until_journaled(
        1,
        |entry| matches!(&entry.event, Event::Withdrawn { error, .. } if names_them(error)),
    )
    .await;

    site.restart().await;
    let asked = site.provider.log().len();
    assert_eq!(site.run("next").await.replies, ["finished"]);
    assert_eq!(site.provider.log().len(), asked + 1);
}

#[tokio::test]
async fn a_refused_message_fails_alone_and_no_compaction_brings_it_back() {
    let script = |asked: &Asked| {
        if asked.news.contains("big") {
            calls([read("big")])
        } else {
            say("answered")
        }
    };
    let site = begin(
        refusing(FILTER, has_bad_words, script),
        &[("big", &"word\n".repeat(6_000))],
    )
    .await;
    holds(
        &error(site.run("bad-words").await),
        &["content filter", FILTER, "other words"],
    );
    assert_eq!(site.run("read big").await.replies, ["answered"]);
    site.session.submit(&Command::Compact).await.unwrap();
    site.rest().await;
    site.run("next").await;
    assert_eq!(
        site.provider
            .log()
            .iter()
            .filter(|asked| has_bad_words(asked))
            .count(),
        2
    );
}

#[tokio::test]
async fn of_several_peoples_messages_only_the_refused_one_goes() {
    let first = Gate::new();
    let gate = first.clone();
    let site = begin(
        refusing(FILTER, has_bad_words, move |_| say("answered").when(&gate)),
        &[],
    )
    .await;
    site.session.send("first").await.unwrap();
    site.until_asked("", 1).await;
    for text in ["second", "bad-words", "fourth"] {
        site.session.send(text).await.unwrap();
    }
    site.until_journaled(4, |entry| matches!(entry.event, Event::UserSaid { .. }))
        .await;
    first.open();
    assert_eq!(site.rest().await.ending, Ending::Done);
    holds(
        &site.provider.log().pop().unwrap().news,
        &["second", "left out", "fourth"],
    );
}

#[tokio::test]
async fn after_a_400_of_unknown_cause_the_next_message_works() {
    type Rule = fn(&Asked) -> bool;
    let rules: [(Rule, &str); 4] = [
        (has_bad_words, "its result is left out"),
        (
            |asked| asked.raw.contains("odd-argument"),
            "arguments are left out",
        ),
        (
            |asked| asked.raw.contains(r#""role":"tool""#),
            "the-summary",
        ),
        (
            |asked| asked.raw.matches("word").count() > 3_000,
            "the-summary",
        ),
    ];
    for (rule, remains) in rules {
        let script = |asked: &Asked| match asked.raw.contains("SECOND") {
            true => say("answered"),
            false => calls([
                read("a"),
                read("b"),
                read("b"),
                call(
                    "read",
                    json!({ "path": "b", "limit": 1, "odd-argument": 1 }),
                ),
            ]),
        };
        let site = begin(
            refusing("Request rejected: E1234", rule, script),
            &[("a", "bad-words"), ("b", &"word\n".repeat(2_000))],
        )
        .await;
        let error = error(site.run("LEAD").await);
        assert!(
            error.contains("E1234") && !error.contains("model's name"),
            "{error}"
        );
        assert_eq!(site.provider.log().len(), 2);
        assert_eq!(site.run("SECOND").await.replies, ["answered"], "{remains}");
        holds(
            &site.provider.log().pop().unwrap().raw,
            &[remains, "SECOND"],
        );
    }
}

#[tokio::test]
async fn a_400_that_the_history_did_not_cause_changes_nothing() {
    static IS_MISCONFIGURED: AtomicBool = AtomicBool::new(true);
    let cast = refusing(
        "Unknown parameter: x",
        |_| IS_MISCONFIGURED.load(SeqCst),
        |_| say("answered"),
    );
    let site = begin(cast, &[]).await;
    for text in ["first", "second", "third"] {
        holds(&error(site.run(text).await), &["Unknown parameter: x"]);
    }
    IS_MISCONFIGURED.store(false, SeqCst);
    site.session.resume().await.unwrap();
    assert_eq!(site.rest().await.replies, ["answered"]);
    holds(
        &site.provider.log().pop().unwrap().news,
        &["first", "second", "third"],
    );
}

#[tokio::test]
async fn a_model_that_repeats_a_failing_call_is_warned_and_then_stopped() {
    let stuck = || calls([edit("a", "absent", "x")]);
    let lead = move |asked: &Asked| match asked.step {
        0 => calls([spawn("JOB")]),
        _ if asked.news.contains("try this") => say("finished"),
        _ => stuck(),
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part_fn("JOB", move |_| stuck()),
        &[("a", "text")],
    )
    .await;
    holds(
        &error(site.run("LEAD").await),
        &["kept making calls that failed"],
    );
    let warned: Vec<_> = site
        .seen("JOB")
        .iter()
        .map(|asked| asked.news.contains("keep failing"))
        .collect();
    assert_eq!(warned, [false, false, false, true, false, false]);
    assert_eq!(site.statuses().await, [Status::Stuck]);
    assert_eq!(site.run("try this").await.replies, ["finished"]);
}

#[tokio::test]
async fn a_refused_summary_loses_only_the_refused_line() {
    let cast = Cast::new().part_fn("", |asked| match asked {
        _ if has_bad_words(asked) => refuse(400, FILTER),
        _ if asked.tools.is_empty() => say("first-fact\nbad-words\nlast-fact"),
        _ => say("answered"),
    });
    let site = begin(cast, &[]).await;
    site.run(&"word ".repeat(4_000)).await;
    site.session.submit(&Command::Compact).await.unwrap();
    site.rest().await;
    assert_eq!(site.run("next").await.replies, ["answered"]);
    holds(
        &site.provider.log().pop().unwrap().raw,
        &["first-fact", "A line is left out", "last-fact", "next"],
    );
}

#[tokio::test]
async fn refused_instructions_are_named_and_their_fix_is_taken_up() {
    let site = begin(
        refusing(FILTER, has_bad_words, |_| say("answered")),
        &[("AGENTS.md", "bad-words")],
    )
    .await;
    holds(&error(site.run("first").await), &[FILTER, "AGENTS.md"]);
    site.write("AGENTS.md", "good-words");
    assert_eq!(site.run("second").await.replies, ["answered"]);
    holds(
        &site.provider.log().pop().unwrap().raw,
        &["good-words", "first", "second"],
    );
}

#[tokio::test]
async fn a_lead_cannot_accept_work_whose_result_was_refused() {
    let script = |asked: &Asked| match (asked.task.contains("JOB"), asked.step) {
        (true, 0) => calls([write("a", "new")]),
        (true, _) => say("bad-words"),
        (false, 0) => calls(assign("job", "JOB")),
        _ if asked.news.contains("has ended with the status completed") => {
            calls([review("job", "accept")])
        }
        _ => say("answered"),
    };
    let site = begin(refusing(FILTER, has_bad_words, script), &[]).await;
    assert_eq!(site.run("LEAD").await.open_goals, 1);
    holds(
        &site.provider.log().pop().unwrap().results[0],
        &["you have not seen it"],
    );
    assert_eq!(site.read("a"), None);
}
