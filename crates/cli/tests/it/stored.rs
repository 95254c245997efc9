//! Data that an earlier version wrote must open whole. `fixtures/format-N` is written by a version with
//! that format, once for each database.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{cluster::Cluster, site::*};

/// Where the fixtures' sessions work.
const FOLDER: &str = "/var/tmp/depute-fixture";
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// The sub-agent `SLOW` answers once the gate opens.
fn script(gate: &Gate) -> Cast {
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
        .part("KILLED", [calls([spawn("SLOW")]), say("It went on.")])
        .part(
            "SLOW",
            [calls([write("slow.txt", "2")]), say("late").when(gate)],
        )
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

/// Has the site keep its data in a new PostgreSQL database, and returns that database's URL.
async fn on_postgres(site: Site) -> (Site, String) {
    let Cluster { site, url } = Cluster::new(site).await;
    site.write("../home/config.toml", format!("database_url = \"{url}\""));
    (site, url)
}

fn empty_the_folder() {
    let _ = fs::remove_dir_all(FOLDER);
    fs::create_dir_all(FOLDER).unwrap();
}

/// Leaves one session with work to review and another that was killed, and records what was seen of them.
async fn write_sessions(site: &Site, fixture: &Path) {
    empty_the_folder();
    fs::create_dir_all(fixture.join("home")).unwrap();
    site.ok(&["settings", "set", "llm_max_concurrent", "7"])
        .await;
    let start = |name, message| {
        let mut command = site.command(&["run", "-s", name, message]);
        command.current_dir(FOLDER).spawn().unwrap()
    };
    assert_eq!(finish(start("会话", "LEAD 写笔记")).await.code, Some(3));
    let shown = site.ok(&["show", "会话", "--json"]).await;
    fs::write(fixture.join("show.json"), shown).unwrap();
    let request = site.provider.seen("LEAD").pop().unwrap();
    fs::write(
        fixture.join("messages.json"),
        request.body["messages"].to_string(),
    )
    .unwrap();

    let mut killed = start("killed", "KILLED");
    site.until_asked("SLOW", 2).await;
    killed.kill().await.unwrap();
    let _ = fs::remove_file(site.at("../home/config.toml"));
    copy(&site.at("../home"), &fixture.join("home"));
}

#[tokio::test]
#[ignore = "writes the fixture of a new format, in the folder that DEPUTE_NEW_FIXTURE names"]
async fn write_a_fixture() {
    let fixture = Path::new(FIXTURES).join(std::env::var("DEPUTE_NEW_FIXTURE").unwrap());
    let site = Site::new(script(&Gate::default())).await;
    write_sessions(&site, &fixture.join("sqlite")).await;

    let (site, url) = on_postgres(Site::new(script(&Gate::default())).await).await;
    write_sessions(&site, &fixture.join("postgres")).await;
    let mut dump = std::process::Command::new("pg_dump");
    dump.args(["--no-owner", "--no-comments", &url, "--file"]);
    assert!(
        dump.arg(fixture.join("postgres/dump.sql"))
            .status()
            .unwrap()
            .success()
    );
}

/// Whether `now` says all that `then` did. It may say more.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now.as_array(), then.as_array(), then.as_object()) {
        (Some(now), Some(then), _) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        (.., Some(then)) => then.iter().all(|(key, value)| keeps(&now[key], value)),
        _ => now == then,
    }
}

/// Each format's fixture for one database. The lock keeps other tests out of the fixtures' workspace.
fn fixtures(database: &str) -> (fs::File, Vec<PathBuf>) {
    let lock = fs::File::open(FIXTURES).unwrap();
    lock.lock().unwrap();
    let folders = fs::read_dir(FIXTURES).unwrap();
    let fixtures: Vec<_> = folders
        .map(|entry| entry.unwrap().path().join(database))
        .collect();
    assert!(!fixtures.is_empty());
    (lock, fixtures)
}

async fn site_with_home_of(fixture: &Path) -> Site {
    let gate = Gate::default();
    gate.open();
    let site = Site::new(script(&gate)).await;
    copy(&fixture.join("home"), &site.at("../home"));
    site
}

async fn check_sessions(site: &Site, fixture: &Path) {
    empty_the_folder();
    let json = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let recorded = |name| json(fs::read_to_string(fixture.join(name)).unwrap());
    let in_folder = |name| fs::read_to_string(Path::new(FOLDER).join(name)).ok();
    let now = json(site.ok(&["show", "会话", "--json"]).await);
    assert!(keeps(&now, &recorded("show.json")), "{now}");
    let settings = site.ok(&["settings", "--json"]).await;
    holds(&settings, &["\"llm_max_concurrent\":7"]);

    site.ok(&["run", "-s", "会话", "accept it"]).await;
    let (then, now) = (
        recorded("messages.json"),
        &site.provider.log()[0].body["messages"],
    );
    let then = then.as_array().unwrap();
    assert_eq!(
        now.as_array().unwrap()[..then.len()],
        *then,
        "the history was reworded"
    );
    assert_eq!(in_folder("notes.md").unwrap(), "final\n");
    let found = site.ok(&["run", "-s", "会话", "search"]).await;
    holds(&found, &["LEAD 写笔记"]);

    // The merge that the fixture's own version made can still be read and taken back.
    fs::write(Path::new(FOLDER).join("quick.txt"), "1").unwrap();
    holds(
        &site.ok(&["changes", "会话", "1"]).await,
        &["+++ b/quick.txt"],
    );
    site.ok(&["undo", "会话", "1"]).await;
    assert_eq!(in_folder("quick.txt"), None);

    holds(&site.ok(&["resume", "killed"]).await, &["It went on."]);
    assert_eq!(in_folder("slow.txt").unwrap(), "2");
    assert_eq!(
        site.provider.seen("SLOW").len(),
        1,
        "a stored reply was asked for again"
    );
    fs::remove_dir_all(FOLDER).unwrap();
}

#[tokio::test]
async fn every_format_opens_whole_with_its_unreviewed_and_interrupted_work() {
    let (_lock, fixtures) = fixtures("sqlite");
    for fixture in fixtures {
        check_sessions(&site_with_home_of(&fixture).await, &fixture).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_format_opens_whole_on_postgres() {
    let (_lock, fixtures) = fixtures("postgres");
    for fixture in fixtures {
        let (site, url) = on_postgres(site_with_home_of(&fixture).await).await;
        let mut restore = std::process::Command::new("psql");
        restore.args(["--quiet", "--set", "ON_ERROR_STOP=1", &url, "--file"]);
        let restored = restore.arg(fixture.join("dump.sql")).output().unwrap();
        assert!(restored.status.success(), "{restored:?}");
        check_sessions(&site, &fixture).await;
    }
}
