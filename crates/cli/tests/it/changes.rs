//! Accepts that run a check again, and what becomes of merged work.

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::site::*;

async fn awaiting_review() -> (Site, String) {
    let site = Site::new(checked_job()).await;
    assert_eq!(site.run(&["run", "-s", "s", "LEAD"]).await.code, Some(3));
    let run = latest_run(&site).await;
    (site, run)
}

async fn latest_run(site: &Site) -> String {
    let diff: serde_json::Value =
        serde_json::from_str(&site.ok(&["diff", "s", "job", "--json"]).await).unwrap();
    diff["run_id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_merge_can_be_read_undone_and_redone() {
    let (site, run) = awaiting_review().await;
    holds(
        &site
            .ok(&["review", "s", "job", "accept", "--run", &run])
            .await,
        &["Accepted"],
    );
    holds(
        &site.ok(&["undo", "s"]).await,
        &["deleted a.txt", "open again"],
    );
    assert_eq!(site.read("a.txt"), None);
    holds(
        &site.ok(&["changes", "s"]).await,
        &["1  ", "the merge of the goal job  files changed: 1  undone"],
    );
    let patch = site.ok(&["changes", "s", "1"]).await;
    assert!(
        patch.starts_with("diff --git") && patch.ends_with("+work\n"),
        "{patch}"
    );
    for arguments in [&["undo", "s"][..], &["undo", "s", "1"], &["redo", "s", "2"]] {
        let ran = site.run(arguments).await;
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(1), ""), "{ran:?}");
    }
    let list: serde_json::Value =
        serde_json::from_str(&site.ok(&["changes", "s", "--json"]).await).unwrap();
    site.ok(&["redo", "s", list[0]["change_id"].as_str().unwrap()])
        .await;
    assert_eq!(site.read("a.txt").unwrap(), "work\n");
}

#[tokio::test]
async fn an_accept_whose_check_fails_sees_the_fix_through() {
    let (site, run) = awaiting_review().await;
    site.write("broken", "");
    let ran = site
        .run(&["review", "s", "job", "accept", "--run", &run])
        .await;
    holds(
        &ran.stderr,
        &[
            "is checked again",
            "✗ check failed",
            "depute: Nothing was merged",
            "✓ check passed",
        ],
    );
    assert_eq!((ran.code, site.read("a.txt")), (Some(1), None));
    site.ok(&[
        "review",
        "s",
        "job",
        "accept",
        "--run",
        &latest_run(&site).await,
    ])
    .await;
    assert!(site.read("a.txt").is_some() && site.read("fixed").is_some());
}

#[tokio::test]
async fn ctrl_c_stops_an_accept_that_waits_for_its_check() {
    let (site, run) = awaiting_review().await;
    site.write("slow", "");
    let mut accept = site.start(&["review", "s", "job", "accept", "--run", &run]);
    let mut progress = BufReader::new(accept.stderr.take().unwrap()).lines();
    while !soon(progress.next_line())
        .await
        .unwrap()
        .unwrap()
        .contains("is checked again")
    {}
    signal(&accept, "INT").await;
    assert_eq!(
        (finish(accept).await.code, site.read("a.txt")),
        (Some(130), None)
    );
    holds(&site.ok(&["sessions"]).await, &["idle"]);
}

#[tokio::test]
async fn a_run_names_the_ignored_files_that_it_replaced_and_left_out() {
    let saved = Gate::new();
    let site = Site::new(build_job(&saved)).await;
    site.write(".gitignore", "dist/\n.env\n");
    site.write(".env", "old");
    let run = site.start(&["run", "-s", "s", "LEAD"]);
    site.until_asked("JOB", 2).await;
    site.write("dist/app.js", "mine");
    saved.open();
    let progress = finish(run).await.stderr;
    holds(
        &progress,
        &[
            "merged without these:\n- dist",
            "ignored: 1",
            "- .env (overwritten)",
        ],
    );
    assert_eq!(
        progress.matches("both sides changed it").count(),
        1,
        "{progress}"
    );
    holds(
        &site.run(&["changes", "s", "1"]).await.stderr,
        &["Left out:\n- dist", "- .env (overwritten)"],
    );
}

#[tokio::test]
async fn what_a_command_did_before_a_kill_is_a_change_as_soon_as_its_run_goes_on() {
    let lead = [calls([shell("rm notes; touch began; sleep 600")]), never()];
    let site = Site::new(Cast::new().part("LEAD", lead)).await;
    site.write("notes", "only copy");
    for (arguments, asked) in [(&["run", "-s", "s", "LEAD"][..], 1), (&["resume", "s"], 2)] {
        let mut child = site.start(arguments);
        site.until_asked("LEAD", asked).await;
        eventually(async || site.read("began")).await;
        child.kill().await.unwrap();
        holds(
            &site.run(&["undo", "s"]).await.stderr,
            &["still at work", "resume it"],
        );
    }
}
