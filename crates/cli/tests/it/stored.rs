//! Data that an earlier version wrote must open whole. `fixtures/format-N` is never rewritten; a new format adds one.

use std::{fs, path::Path};

use crate::site::*;

/// Where the fixtures' sessions work.
const FOLDER: &str = "/var/tmp/depute-fixture";
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn script() -> Cast {
    let review = |verdict| {
        calls([call(
            "review",
            json!({ "goal": "notes", "verdict": verdict, "reason": "加上日期" }),
        )])
    };
    let lead = move |asked: &Asked| match asked.step {
        0 => calls([spawn("QUICK"), call("read", json!({ "path": "absent" }))])
            .reasoning("pondering"),
        1 => calls(assign("notes", "JOB")),
        3 => review("send_back"),
        _ if asked.news.contains("accept it") => review("accept"),
        _ if asked.news.contains("search") => {
            calls([call("chat_history", json!({ "query": "笔记" }))])
        }
        _ => say(asked.results.first().map_or("好的", |result| result)),
    };
    let job = [
        calls([write("notes.md", "draft\n")]),
        say("draft"),
        calls([write("notes.md", "final\n")]),
        say("final"),
    ];
    Cast::new()
        .part_fn("LEAD", lead)
        .part("QUICK", [calls([write("quick.txt", "1")]), say("done")])
        .part("JOB", job)
}

fn copy(from: &Path, to: &Path) {
    assert!(
        std::process::Command::new("cp")
            .arg("-R")
            .args([from.join("."), to.into()])
            .status()
            .unwrap()
            .success()
    );
}

#[tokio::test]
#[ignore = "writes the fixture of a new format, in the folder that DEPUTE_NEW_FIXTURE names"]
async fn write_a_fixture() {
    let name = std::env::var("DEPUTE_NEW_FIXTURE").unwrap();
    let site = Site::new(script()).await;
    let fixture = Path::new(FIXTURES).join(name);
    let _ = fs::remove_dir_all(FOLDER);
    fs::create_dir_all(FOLDER)
        .and(fs::create_dir_all(FIXTURES))
        .and(fs::create_dir(&fixture))
        .unwrap();
    site.ok(&["settings", "set", "llm_max_concurrent", "7"])
        .await;
    let run = site
        .command(&["run", "-s", "会话", "LEAD 写笔记"])
        .current_dir(FOLDER)
        .spawn()
        .unwrap();
    assert_eq!(finish(run).await.code, Some(3));
    fs::write(
        fixture.join("show.json"),
        site.ok(&["show", "会话", "--json"]).await,
    )
    .unwrap();
    fs::create_dir(fixture.join("home")).unwrap();
    copy(&site.at("../home"), &fixture.join("home"));
}

/// Whether `now` says all that `then` did. It may say more.
fn keeps(now: &serde_json::Value, then: &serde_json::Value) -> bool {
    match (now.as_array(), then.as_array(), then.as_object()) {
        (Some(now), Some(then), _) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        (.., Some(then)) => then.iter().all(|(key, value)| keeps(&now[key], value)),
        _ => now == then,
    }
}

#[tokio::test]
async fn every_earlier_format_opens_whole_and_its_unreviewed_work_can_be_merged() {
    let turn = fs::File::open(FIXTURES).unwrap();
    turn.lock().unwrap();
    let fixtures: Vec<_> = fs::read_dir(FIXTURES)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!fixtures.is_empty());
    for fixture in fixtures {
        let site = Site::new(script()).await;
        copy(&fixture.join("home"), &site.at("../home"));
        let _ = fs::remove_dir_all(FOLDER);
        fs::create_dir_all(FOLDER).unwrap();
        let json = |text: String| serde_json::from_str(&text).unwrap();
        let now = site.ok(&["show", "会话", "--json"]).await;
        let then = fs::read_to_string(fixture.join("show.json")).unwrap();
        assert!(keeps(&json(now.clone()), &json(then)), "{now}");
        holds(
            &site.ok(&["settings", "--json"]).await,
            &["\"llm_max_concurrent\":7"],
        );
        site.ok(&["run", "-s", "会话", "accept it"]).await;
        holds(
            &site.provider.log()[0].raw,
            &["pondering", "加上日期", "+final"],
        );
        assert_eq!(
            fs::read_to_string(Path::new(FOLDER).join("notes.md")).unwrap(),
            "final\n"
        );
        holds(
            &site.ok(&["run", "-s", "会话", "search"]).await,
            &["LEAD 写笔记"],
        );

        // The merge that the fixture's own version made can still be read and taken back.
        fs::write(Path::new(FOLDER).join("quick.txt"), "1").unwrap();
        holds(
            &site.ok(&["changes", "会话", "1"]).await,
            &["+++ b/quick.txt"],
        );
        site.ok(&["undo", "会话", "1"]).await;
        assert!(!Path::new(FOLDER).join("quick.txt").exists());
        fs::remove_dir_all(FOLDER).unwrap();
    }
}
