//! Runaways are stopped, and told how to go on.

use depute::core::{event::Ending, run::Status};

use crate::{script::*, site::*};

fn error(ending: Ending) -> String {
    let Ending::Failed { error } = ending else {
        panic!("it ended as {ending:?}")
    };
    error.to_string()
}

#[tokio::test]
async fn a_tree_that_only_spawns_stops_within_its_calls_even_with_no_limit_on_calls_at_once() {
    // The stop drops calls that have not been sent yet, so the third level waits until most of its calls have arrived.
    let held = Gate::new();
    let gate = held.clone();
    let script = move |asked: &Asked| {
        let depth = asked.task.matches("more").count();
        let spawns = calls((0..5).map(|_| spawn("more ".repeat(depth + 1))));
        if depth == 3 {
            spawns.when(&gate)
        } else {
            spawns
        }
    };
    let site = begin(
        Cast::new().part_fn("", script),
        &[("config.toml", "budget.calls = 200")],
    )
    .await;
    site.set(json!({ "llm_max_concurrent": 0 })).await;
    site.session.send("LEAD").await.unwrap();
    site.provider.until(|log| log.len() >= 100).await;
    held.open();
    holds(
        &error(site.rest().await.ending),
        &["200 model calls", "send another message"],
    );
    assert!(
        (100..=200).contains(&site.provider.log().len()),
        "{}",
        site.provider.log().len()
    );
    let statuses = site.statuses().await;
    assert!(statuses.contains(&Status::OutOfBudget), "{statuses:?}");
    assert!(
        statuses
            .iter()
            .all(|status| matches!(status, Status::OutOfBudget | Status::Stuck)),
        "{statuses:?}"
    );
}

#[tokio::test]
async fn spent_tokens_keep_goals_and_stages_and_a_message_goes_on() {
    let costly = Gate::new();
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        calls([review("job", "send_back")]),
        say("On."),
        calls([review("job", "accept")]),
        say("Merged."),
    ];
    let job = [
        calls([write("a", "1")]).usage(100, 5_000).when(&costly),
        say("done"),
    ];
    let site = begin(
        Cast::new().part("LEAD", lead).part("JOB", job),
        &[("config.toml", "budget.tokens = 5000")],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    site.until_lead_ends(1).await;
    costly.open();
    let stopped = site.rest().await;
    holds(&error(stopped.ending), &["5000 model tokens"]);
    assert_eq!(
        (stopped.open_goals, site.stages(), site.seen("LEAD").len()),
        (1, 1, 2)
    );
    assert_eq!(
        (site.run("go on").await.ending, site.read("a")),
        (Ending::Done, Some("1".into()))
    );
    assert_eq!(
        site.session.overview().await.unwrap().usage.output,
        5_000 + 7 * 20
    );
}

#[tokio::test]
async fn a_lead_that_always_sends_back_is_refused_in_the_end() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        _ if asked.news.contains("A result") => calls([review("job", "send_back")]),
        _ => say("ok"),
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part_fn("JOB", |_| say("done")),
        &[],
    )
    .await;
    assert_eq!(
        (site.run("LEAD").await.open_goals, site.seen("JOB").len()),
        (1, 11)
    );
    holds(
        &site.seen("LEAD").pop().unwrap().raw,
        &["sent back 10 times"],
    );
}

#[tokio::test]
async fn a_lead_that_delegates_again_on_every_result_is_stopped() {
    let lead = |asked: &Asked| {
        if asked.results.is_empty() {
            calls(assign("job", "JOB"))
        } else {
            say("ok")
        }
    };
    let site = begin(
        Cast::new()
            .part_fn("LEAD", lead)
            .part_fn("JOB", |_| say("done")),
        &[("config.toml", "budget.calls = 60")],
    )
    .await;
    holds(&error(site.run("LEAD").await.ending), &["60 model calls"]);
}

#[tokio::test]
async fn depth_and_width_refuse_only_the_calls_past_them() {
    let deep = |asked: &Asked| {
        if asked.step == 0 {
            calls([spawn("DEEP")])
        } else {
            say(asked.results[0].clone())
        }
    };
    let wide = calls(std::iter::once(spawn("DEEP")).chain((0..101).map(|_| spawn("JOB"))));
    let site = begin(
        Cast::new()
            .part("LEAD", [wide, say("finished")])
            .part_fn("DEEP", deep)
            .part("JOB", [say("worked")]),
        &[],
    )
    .await;
    assert_eq!(site.run("LEAD").await.ending, Ending::Done);
    let results = &site.seen("LEAD")[1].results;
    holds(&results[0], &["nest 3 deep"]);
    holds(&results[100], &["may start 100"]);
    assert_eq!((site.seen("DEEP").len(), site.seen("JOB").len()), (6, 99));
}
