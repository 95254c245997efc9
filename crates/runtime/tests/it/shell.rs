//! Commands and checks, through the runtime.

use std::sync::{Arc, Mutex};

use depute::Detail;
use depute_core::event::Event;
use depute_testkit::Provider;

use crate::{script::*, site::*};

fn checked(check: &str) -> Cast {
    let assign = [
        goal("job", "do it"),
        delegate_with("job", "JOB", json!({ "check": check })),
    ];
    Cast::new().part(
        "LEAD",
        [
            calls(assign),
            say("Started."),
            calls([review("job", "accept")]),
            say("Merged."),
        ],
    )
}

#[tokio::test]
async fn a_check_that_never_passes_goes_back_a_bounded_number_of_times_and_the_lead_sees_its_last_outcome()
 {
    let site = begin(
        checked("echo broken-$((6*7)); exit 3").part_fn("JOB", |_| say("all good")),
        &[],
    )
    .await;
    site.run("LEAD").await;
    assert_eq!(
        (
            site.seen("JOB").len(),
            site.seen("LEAD").len(),
            site.sub_runs().await.len()
        ),
        (4, 4, 1)
    );
    holds(
        &site.seen("LEAD")[2].news,
        &["did NOT pass", "broken-42", "all good"],
    );
}

#[tokio::test]
async fn a_check_runs_in_the_stage_and_its_ignored_output_is_listed_and_lands() {
    let cast = checked("mkdir out && cp made out/ && cat out/made")
        .part("JOB", [calls([write("made", "staged-text")]), say("done")]);
    let site = begin(cast, &[(".gitignore", "out/\n")]).await;
    site.run("LEAD").await;
    holds(
        &site.seen("LEAD")[2].news,
        &["passed", "staged-text", "out/ (ignored: 1 added"],
    );
    assert_eq!(site.read("out/made").unwrap(), "staged-text");
}

#[tokio::test]
async fn a_long_output_keeps_its_head_and_tail_and_the_rest_can_be_read() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls([shell("seq 100000; exit 7")]),
        1 => calls([call(
            "read",
            json!({ "path": word(&asked.results[0], "output:"), "offset": 50_000, "limit": 1 }),
        )]),
        _ => say("ok"),
    };
    let site = begin(Cast::new().part_fn("LEAD", lead), &[]).await;
    site.run("LEAD").await;
    let lead = site.seen("LEAD");
    assert!(lead[1].results[0].starts_with("1\n2\n") && lead[1].results[0].len() < 100_000);
    holds(&lead[1].results[0], &["\n100000\n", "7]"]);
    assert!(lead[2].results[0].starts_with("50000\n"));
}

#[tokio::test]
async fn only_a_lead_leaves_the_sandbox_and_only_with_the_command_that_the_user_approved() {
    let outside = |name: &str| {
        call(
            "shell",
            json!({ "command": format!("echo x > ../{name}"), "unsandboxed": true }),
        )
    };
    let cast = Cast::new()
        .part(
            "LEAD",
            [
                calls([
                    outside("yes"),
                    outside("no"),
                    shell("echo x > ../confined"),
                    spawn("JOB"),
                ]),
                say("ok"),
            ],
        )
        .part("JOB", [calls([outside("yes-from-below")]), say("ok")]);
    let shown = Arc::new(Mutex::new(Vec::new()));
    let log = shown.clone();
    let approve = move |depute::Approval { command, .. }| {
        log.lock().unwrap().push(command.clone());
        std::future::ready(command.contains("yes"))
    };
    let site = begin_with(Provider::cast(cast).await, &[], |builder| {
        builder.approver(approve)
    })
    .await;
    site.run("LEAD").await;
    assert_eq!(
        *shown.lock().unwrap(),
        ["echo x > ../yes", "echo x > ../no"]
    );
    assert_eq!(
        ["../yes", "../no", "../confined", "../yes-from-below"].map(|name| site.at(name).exists()),
        [true, false, false, false]
    );
}

#[tokio::test]
async fn one_users_long_commands_hold_up_no_other_users() {
    let cast = Cast::new()
        .part("HOG", [calls([shell("sleep 600")])])
        .part("OTHER", [calls([shell("echo $((6*7))")]), say("finished")]);
    let config = [("config.toml", "sandbox.max_commands = 3")];
    let site = begin_with(
        Provider::cast(cast).await,
        &config,
        depute::Builder::serving,
    )
    .await;
    let user = async |name| {
        site.runtime
            .authenticate(&site.runtime.add_user(name, None).await.unwrap())
            .await
            .unwrap()
    };
    let hog = user("hog").await.unwrap();
    let other = user("other").await.unwrap();
    for _ in 0..3 {
        let session = hog.new_session();
        session.send("HOG").await.unwrap();
        let mut feed = session.follow(0, Detail::Everything).await.unwrap();
        while !matches!(
            crate::site::next_entry(&mut feed).await.event,
            Event::CallStarted { .. }
        ) {}
    }
    soon(other.new_session().ask("OTHER")).await.unwrap();
    holds(&site.seen("OTHER")[1].results[0], &["42"]);
    site.runtime.shutdown().await;
}

#[tokio::test]
async fn changes_that_cannot_be_read_are_not_reported_as_none() {
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        calls([review("job", "drop")]),
        say("Dropped."),
    ];
    let job = [
        calls([shell("mkdir -p $(printf 'd/%.0s' $(seq 200))")]),
        say("done"),
    ];
    let site = begin(Cast::new().part("LEAD", lead).part("JOB", job), &[]).await;
    site.run("LEAD").await;
    holds(
        &site.seen("LEAD")[2].news,
        &["cannot be read", "no diff to show"],
    );
    assert_eq!(site.stages(), 0);
}
