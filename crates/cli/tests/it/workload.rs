//! A piece of work with every kind of step in it, and what must hold however often it is interrupted.

use std::{collections::HashMap, path::Path, time::Duration};

use crate::site::*;

const PARTS: [&str; 4] = ["near", "far", "left", "right"];
const FILES_PER_PART: usize = 5;
/// The lead's, at the least and at the most, and the sub-agents'.
const LEAD_STEPS: std::ops::RangeInclusive<u64> = 5..=7;
const SUB_AGENT_STEPS: u64 = 3;

/// The request for the piece of work in the folder `id`.
pub fn request(id: &str) -> String {
    format!("LEAD {id} please")
}

pub fn prepare(workspace: &Path, id: &str) {
    std::fs::create_dir_all(workspace.join(id)).unwrap();
    std::fs::write(
        workspace.join(id).join("list"),
        PARTS.map(|part| format!("{part}\n-\n-\n")).concat(),
    )
    .unwrap();
}

/// The model. It has no memory, so a request that is made again gets the same answer.
pub fn answer(asked: &Asked, pause: Duration) -> Answer {
    let (_, words) = asked
        .task
        .split_once("JOB ")
        .or(asked.task.split_once("LEAD "))
        .unwrap();
    let mut words = words.split(' ');
    let id = words.next().unwrap();
    let part = words.next().unwrap();
    let job = |part| format!("JOB {id} {part} ");
    let shown = PARTS
        .iter()
        .filter(|part| asked.news.contains(&format!("answer-of-{part}")));
    let reviews: Vec<_> = shown
        .map(|part| call("review", json!({ "goal": part, "verdict": "accept" })))
        .collect();
    match (asked.task.contains("JOB "), asked.step) {
        (true, 0) => {
            let edit = call(
                "edit",
                json!({ "path": format!("{id}/list"), "old": part, "new": format!("{part}!") }),
            );
            calls(
                (0..FILES_PER_PART)
                    .map(|n| write(&format!("{id}/{part}/{n}"), part))
                    .chain([edit]),
            )
        }
        (true, 1) => calls([call(
            "shell",
            json!({ "command": format!("echo ran >> {id}/{part}.log") }),
        )]),
        (true, _) => say(format!("answer-of-{part}")),
        (false, 0) => calls([spawn(job("near")), spawn(job("far"))]),
        (false, 1) => {
            calls([assign("left", &job("left")), assign("right", &job("right"))].concat())
        }
        _ if !reviews.is_empty() => calls(reviews),
        _ if asked.raw.matches("Accepted, and").count() == 2 => say("ALL DONE"),
        _ => say("Waiting."),
    }
    .after(pause)
}

/// Checks the files, the session as `show --json` has it, and what the provider saw.
pub fn verify(workspace: &Path, id: &str, overview: &serde_json::Value, provider: &Provider) {
    let read = |name: &str| std::fs::read_to_string(workspace.join(id).join(name)).ok();
    let requests = provider.seen(&format!(" {id} "));
    assert_eq!(
        read("list").unwrap(),
        PARTS.map(|part| format!("{part}!\n-\n-\n")).concat(),
        "{id}: each edit lands once"
    );
    let lead = requests
        .iter()
        .rfind(|asked| !asked.task.contains("JOB "))
        .unwrap();
    for part in PARTS {
        assert!(
            (0..FILES_PER_PART).all(|n| read(&format!("{part}/{n}")).as_deref() == Some(part)),
            "{id}: a merge ends whole"
        );
        assert_eq!(
            lead.raw.matches(&format!("answer-of-{part}")).count(),
            1,
            "{id}: each result reaches the lead once"
        );
        let told = &requests
            .iter()
            .rfind(|asked| asked.task.contains(&format!("{id} {part} ")))
            .unwrap()
            .results[0];
        let log = read(&format!("{part}.log")).unwrap_or_default();
        assert!(
            log == "ran\n" || (log.is_empty() && told.contains("unknown")),
            "{id}: {log:?} after {told:?}"
        );
    }
    let entries = std::fs::read_dir(workspace.join(id))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert!(
        !entries
            .into_iter()
            .any(|name| name.to_string_lossy().starts_with('.')),
        "{id}: no litter"
    );

    let runs = overview["runs"].as_array().unwrap();
    let steps = |of_lead| {
        runs.iter()
            .filter(|run| (run["agent_id"] == "lead") == of_lead)
            .map(|run| run["steps"].as_u64().unwrap())
            .sum::<u64>()
    };
    assert!(
        runs.iter().all(|run| run["status"] == "completed") && overview["goals"] == json!([]),
        "{overview}"
    );
    assert!(
        LEAD_STEPS.contains(&steps(true)) && steps(false) == 4 * SUB_AGENT_STEPS,
        "{overview}"
    );
    // An agent asks for its next step only once its last reply is journaled, so no earlier step may be asked again.
    let mut latest = HashMap::new();
    for asked in &requests {
        assert!(
            latest
                .insert(&asked.task, asked.step)
                .is_none_or(|before| before <= asked.step),
            "{id}: a reply was paid for twice"
        );
    }
    assert_eq!(provider.faults(), [""; 0]);
}
