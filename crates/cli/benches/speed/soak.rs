//! Mixed work for a long time, to see whether anything leaks.

use std::time::{Duration, Instant};

use depute_testkit::{Asked, call, calls, json, say};
use futures_util::future::join_all;
use reqwest::Method;

use crate::{
    Figures,
    setting::{Setting, mib, request, script},
};

fn mixed(asked: &Asked) -> depute_testkit::Answer {
    let goal = call(
        "goal",
        json!({ "name": "g", "intent": "write", "done": "written" }),
    );
    let delegate = call(
        "delegate",
        json!({ "goal": "g", "title": "t", "task": "WRITE", "acceptance_criteria": [], "check": "true" }),
    );
    match (asked.task.split_whitespace().next(), asked.step) {
        (Some("LEAD" | "JOB"), _) => script(asked),
        (Some("HANG"), 0) => calls([call("shell", json!({ "command": "sleep 600 & sleep 600" }))]),
        (Some("BACKGROUND"), 0) => calls([goal, delegate]),
        (Some("BACKGROUND"), 2) => {
            calls([call("review", json!({ "goal": "g", "verdict": "accept" }))])
        }
        (_, 0) => calls([call(
            "shell",
            json!({ "command": format!("date +%N > made-{}", fastrand::u8(..)) }),
        )]),
        _ => say("ALL DONE"),
    }
}

/// Reads, commands, merges, event streams and deletions, over and over. Figures are for the end less the first tenth.
pub async fn soak(minutes: f64) -> Figures {
    let setting = Setting::new(mixed, "").await;
    setting.provider.forget();
    let server = setting.serve(4).await;
    let began = Instant::now();
    let round = async |user: usize| {
        let _events = (
            server.ask(user, "a", &request(4, 4, 20)).await,
            server
                .call(user, Method::GET, "sessions/a/events")
                .send()
                .await,
        );
        server
            .call(user, Method::POST, "sessions/c/messages")
            .json(&json!({ "text": "HANG" }))
            .send()
            .await
            .unwrap();
        server.ask(user, "b", "BACKGROUND").await;
        for session in ["a", "b", "c"] {
            server
                .call(user, Method::DELETE, &format!("sessions/{session}"))
                .send()
                .await
                .unwrap()
                .error_for_status()
                .unwrap();
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    let mut snapshots = Vec::new();
    for until in [minutes * 6.0, minutes * 60.0] {
        while began.elapsed().as_secs_f64() < until {
            tokio::time::timeout(Duration::from_secs(120), join_all((0..4).map(round)))
                .await
                .expect("a round is stuck");
        }
        let process = std::path::PathBuf::from(format!("/proc/{}", server.child.id().unwrap()));
        let children = |task: std::fs::DirEntry| {
            std::fs::read_to_string(task.path().join("children"))
                .unwrap_or_default()
                .split_whitespace()
                .count()
        };
        let stages = |user| {
            depute_workspace::Workspace::open(
                &setting.workspace(&format!("u{user}")),
                &setting.home(),
            )
            .unwrap()
            .stages()
            .unwrap()
            .len()
        };
        let counts = [
            process.join("fd").read_dir().unwrap().count(),
            process
                .join("task")
                .read_dir()
                .unwrap()
                .flatten()
                .map(children)
                .sum(),
            (0..4).map(stages).sum(),
        ];
        snapshots.push([
            mib(&server.child, "VmRSS"),
            counts[0] as f64,
            counts[1] as f64,
            counts[2] as f64,
        ]);
    }
    let gains = snapshots[1]
        .iter()
        .zip(snapshots[0])
        .map(|(end, start)| end - start);
    let gains = ["+MiB", "+descriptors", "+processes", "+stages"]
        .into_iter()
        .zip(gains);
    gains
        .chain([("calls", setting.provider.admitted() as f64)])
        .collect()
}
