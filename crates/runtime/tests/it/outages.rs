//! A provider that goes down, runs out of money, or is left for another.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use depute::{
    PersonalModel,
    core::{event::Ending, run::Status},
};
use depute_core::event::{Entry, Event};

use crate::{script::*, site::*};

/// A provider that gives `failure` while the returned flag is set, and sets that itself at the first `trigger`.
async fn failing(
    cast: Cast,
    trigger: impl Fn(&Asked) -> bool + Send + Sync + 'static,
    failure: Answer,
) -> (Provider, Arc<AtomicBool>) {
    let is_down = Arc::new(AtomicBool::new(false));
    let is_armed = AtomicBool::new(true);
    let flag = is_down.clone();
    let provider = Provider::start(move |asked| {
        if trigger(&asked) && is_armed.swap(false, SeqCst) {
            flag.store(true, SeqCst);
        }
        std::future::ready(if flag.load(SeqCst) {
            failure.clone()
        } else {
            cast.answer(&asked)
        })
    });
    (provider.await, is_down)
}

fn is_waiting_out(entry: &Entry) -> bool {
    matches!(
        entry.event,
        Event::Retrying {
            outage_left_ms: Some(_),
            ..
        }
    )
}

fn bad_gateway() -> Answer {
    refuse(502, "bad-gateway").header("retry-after-ms", "1")
}

#[tokio::test]
async fn a_session_that_has_had_an_answer_waits_out_an_outage_also_after_a_restart_and_can_be_cancelled()
 {
    let cast = Cast::new().part_fn("", |_| say("answered"));
    let (provider, is_down) = failing(cast, |asked| asked.step == 1, bad_gateway()).await;
    let mut site = begin_with(provider, &[], |builder| builder).await;
    site.run("one").await;
    site.restart().await;
    site.session.send("two").await.unwrap();
    site.until_journaled(1, is_waiting_out).await;

    let new = site.session.user().new_session();
    holds(
        &new.ask("never answered").await.unwrap_err().to_string(),
        &["bad-gateway"],
    );
    is_down.store(false, SeqCst);
    assert_eq!(site.rest().await.replies, ["answered"]);

    is_down.store(true, SeqCst);
    let receipt = site.session.send("three").await.unwrap();
    site.until_journaled(1, |entry| {
        entry.seq > receipt.position && is_waiting_out(entry)
    })
    .await;
    site.session.cancel().await.unwrap();
    assert_eq!(site.rest().await.ending, Ending::Cancelled);
}

#[tokio::test]
async fn once_one_call_has_waited_in_vain_the_others_do_not_each_wait_again() {
    let cast = Cast::new().part("LEAD", [calls((0..3).map(|_| spawn("JOB")))]);
    let (provider, _) = failing(cast, |asked| asked.task == "JOB", bad_gateway()).await;
    let site = begin_with(
        provider,
        &[("config.toml", "budget.outage_s = 2")],
        |builder| builder,
    )
    .await;
    site.set(json!({ "subagent_max_concurrent": 1 })).await;
    assert!(matches!(
        site.run("LEAD").await.ending,
        Ending::Failed { .. }
    ));
    let mut feed = site
        .session
        .follow(0, depute::Detail::Everything)
        .await
        .unwrap();
    let mut waited = Vec::new();
    while let entry = crate::site::next_entry(&mut feed).await
        && !matches!(entry.event, Event::Rested { .. })
    {
        waited.extend(is_waiting_out(&entry).then(|| entry.agent.clone()));
    }
    waited.dedup();
    assert_eq!(waited, [site.sub_runs().await[0].agent_id.clone()]);
}

#[tokio::test]
async fn one_resume_carries_on_every_run_that_an_empty_balance_failed() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls(
            [
                assign("job", "BACKGROUND"),
                vec![spawn("QUICK"), spawn("PARENT")],
            ]
            .concat(),
        ),
        _ if asked.news.contains("background-done") => calls([review("job", "accept")]),
        _ => say("ok"),
    };
    let background = |asked: &Asked| match asked.step {
        0 => calls([write("b", "2"), spawn("HELPER")]),
        _ => say("background-done"),
    };
    let ready = Gate::new();
    let cast = Cast::new()
        .part_fn("LEAD", lead)
        .part_fn("BACKGROUND", background)
        .part("QUICK", [say("quick-done")])
        .part(
            "PARENT",
            [calls([write("a", "1"), spawn("CHILD")]), say("parent-done")],
        )
        .part(
            "CHILD",
            [calls([write("c", "3")]).when(&ready), say("child-done")],
        )
        .part(
            "HELPER",
            [calls([write("h", "4")]).when(&ready), say("helper-done")],
        );
    let (provider, is_down) = failing(cast, |_| false, refuse(402, "balance-is-empty")).await;
    let mut site = begin_with(provider, &[], |builder| builder).await;
    site.session.send("LEAD").await.unwrap();
    for mark in ["QUICK", "CHILD", "HELPER"] {
        site.until_asked(mark, 1).await;
    }
    is_down.store(true, SeqCst);
    ready.open();
    assert!(matches!(site.rest().await.ending, Ending::Failed { .. }));
    assert_eq!(
        site.statuses()
            .await
            .iter()
            .filter(|status| **status == Status::Failed)
            .count(),
        4
    );

    site.restart().await;
    is_down.store(false, SeqCst);
    site.session.resume().await.unwrap();
    let outcome = site.rest().await;
    assert_eq!((outcome.ending, outcome.open_goals), (Ending::Done, 0));
    assert_eq!(
        ["a", "b", "c", "h"]
            .map(|name| site.read(name).unwrap())
            .concat(),
        "1234"
    );
    assert_eq!(
        (site.seen("QUICK").len(), &site.statuses().await[5..]),
        (1, &[Status::Completed; 4][..])
    );
    let read = site
        .seen("LEAD")
        .into_iter()
        .rfind(|asked| asked.step == 1)
        .unwrap();
    holds(
        &read.results[2..].join("\n"),
        &["quick-done", "parent-done"],
    );
}

#[tokio::test]
async fn a_new_message_after_a_failure_starts_no_old_sub_agent() {
    let cast = Cast::new().part("LEAD", [calls([spawn("JOB")]), say("ok")]);
    let (provider, is_down) =
        failing(cast, |asked| asked.task == "JOB", refuse(402, "empty")).await;
    let site = begin_with(provider, &[], |builder| builder).await;
    site.run("LEAD").await;
    is_down.store(false, SeqCst);
    assert_eq!(site.run("never mind").await.replies, ["ok"]);
    assert_eq!(site.statuses().await, [Status::Failed]);
}

#[tokio::test]
async fn calls_that_wait_or_retry_stop_using_a_personal_key_once_it_is_removed() {
    let script = |asked: &Asked| match (asked.key.as_str(), asked.task.as_str(), asked.step) {
        ("own-key", "JOB", _) => refuse(502, "bad-gateway").header("retry-after", "200"),
        (_, "JOB", _) => say("worked"),
        (_, _, 0) => calls([spawn("JOB"), spawn("JOB")]),
        _ => say("finished"),
    };
    let site = begin(
        Cast::new().part_fn("", script),
        &[("config.toml", "allow_private_urls = true")],
    )
    .await;
    let own = PersonalModel {
        model: "openai/own".into(),
        base_url: Some(site.provider.url()),
        api_key: "own-key".into(),
    };
    site.session
        .user()
        .set_personal_model(Some(own))
        .await
        .unwrap();
    site.session.send("LEAD").await.unwrap();
    site.until_journaled(2, |entry| matches!(entry.event, Event::Retrying { .. }))
        .await;
    site.session.user().set_personal_model(None).await.unwrap();
    assert_eq!(site.rest().await.replies, ["finished"]);
    assert_eq!(
        site.provider
            .log()
            .iter()
            .filter(|asked| asked.key == "own-key")
            .count(),
        3
    );
}
