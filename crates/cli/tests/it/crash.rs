//! The real program, killed and starved.

use std::{process::Stdio, time::Duration};

use tokio::io::{AsyncBufReadExt, BufReader};

use crate::{site::*, workload};

fn stages_on_disk(site: &Site) -> usize {
    let workspace = depute_workspace::Workspace::open(&site.at(""), &site.at("../home")).unwrap();
    workspace.stages().unwrap().len()
}

/// `DEPUTE_KILLS` sets how many.
#[tokio::test(flavor = "multi_thread")]
async fn killed_at_random_moments_it_loses_and_repeats_nothing() {
    let wanted: u32 = std::env::var("DEPUTE_KILLS").map_or(25, |kills| kills.parse().unwrap());
    let mut chance = fastrand::Rng::with_seed(1);
    let mut kills = 0;
    // The first piece of work is left alone, and shows how long one takes on this machine.
    let mut whole: Option<Duration> = None;
    while kills < wanted {
        let site =
            Site::new(Cast::new().part_fn("", |asked| workload::answer(asked, Duration::ZERO)))
                .await;
        workload::prepare(&site.at(""), "w");
        let began = std::time::Instant::now();
        for attempt in 0.. {
            let shown = site.run(&["show", "s", "--json"]).await.stdout;
            let is_stored = shown.contains("\"working\"") || shown.contains("run_id");
            let request = workload::request("w");
            let mut child = site.start(&if is_stored {
                vec!["resume", "s"]
            } else {
                vec!["run", "-s", "s", &request]
            });
            let patience = whole.map_or(Duration::MAX, |whole| {
                whole.mul_f64(chance.f64() * (0.4 + 0.02 * f64::from(attempt)))
            });
            if tokio::time::timeout(patience, child.wait()).await.is_ok() {
                let ran = finish(child).await;
                assert!(
                    ran.code == Some(0) && ran.stdout.ends_with("ALL DONE\n"),
                    "{ran:?}"
                );
                break;
            }
            child.kill().await.unwrap();
            kills += 1;
        }
        whole.get_or_insert(began.elapsed());
        let overview = serde_json::from_str(&site.ok(&["show", "s", "--json"]).await).unwrap();
        workload::verify(&site.at(""), "w", &overview, &site.provider);
        assert_eq!(stages_on_disk(&site), 0);
    }
}

/// A limit on the size of files fails writes as a full disk does, and can be lifted from outside.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn when_the_database_cannot_grow_nothing_is_acknowledged_and_work_goes_on_once_it_can() {
    let full = Gate::new();
    let site = Site::new(Cast::new().part(
        "LEAD",
        [calls([write("a", "1")]).when(&full), say("finished")],
    ))
    .await;
    let limited = |limit: &str, arguments: &str| {
        let script =
            format!("trap '' XFSZ; exec prlimit --fsize={limit}:unlimited \"$0\" {arguments}");
        let mut command = tokio::process::Command::new("sh");
        command
            .args(["-c", &script, env!("CARGO_BIN_EXE_depute")])
            .current_dir(site.at(""))
            .env_clear()
            .envs(site.env());
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap()
    };
    let mut child = limited("unlimited", "run -s s LEAD");
    let pid = child.id().unwrap().to_string();
    let set_limit = async |limit| {
        let arguments = ["--pid", &pid, &format!("--fsize={limit}:unlimited")];
        assert!(
            tokio::process::Command::new("prlimit")
                .args(arguments)
                .status()
                .await
                .unwrap()
                .success()
        );
    };
    site.until_asked("LEAD", 1).await;
    let refused = finish(limited("0", "run -s s never-stored")).await;
    assert_eq!(refused.code, Some(1));
    holds(
        &refused.stderr,
        &["The database cannot be used", "disk has room"],
    );

    set_limit("0").await;
    full.open();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    holds(
        &soon(progress.next_line()).await.unwrap().unwrap(),
        &["The database cannot be used"],
    );
    assert_eq!(
        site.read("a"),
        None,
        "no side effect before its entry is stored"
    );
    set_limit("unlimited").await;
    assert_eq!(
        (finish(child).await.stdout.as_str(), site.read("a")),
        ("finished\n", Some("1".into()))
    );
    assert!(site.provider.log().len() == 2 && !site.provider.log()[1].raw.contains("never-stored"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_that_takes_the_server_down_each_time_is_set_aside_and_the_others_go_on() {
    let set_aside = Gate::new();
    let site = Site::new(
        Cast::new()
            .part("POISON", [never()])
            .part("INNOCENT", [say("fine").when(&set_aside)]),
    )
    .await;
    let token = site.ok(&["user", "add", "ann"]).await;
    let mut node = Node::start(site.command(&[])).await;
    for name in ["POISON", "INNOCENT"] {
        node.post(&token, name, name).await.unwrap();
    }
    site.until_asked("INNOCENT", 1).await;
    for life in 1..=6 {
        site.until_asked("POISON", life).await;
        node.child.kill().await.unwrap();
        if life == 3 {
            set_aside.open();
        }
        node = Node::start(site.command(&[])).await;
    }
    assert_eq!(
        node.at_rest(&token, "INNOCENT").await["ending"]["kind"],
        "done"
    );
    assert_eq!(node.get(&token, "POISON").await.unwrap()["set_aside"], true);
    assert_eq!(site.provider.seen("POISON").len(), 6);
}
