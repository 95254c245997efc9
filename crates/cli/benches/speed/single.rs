//! One person at the command line.

use std::time::Instant;

use depute_store::{Said, Search, Store};
use depute_testkit::{Asked, call, calls, json, say};

use crate::{
    Figures, median,
    setting::{Setting, UNLIMITED, ended_cpu_ms, request, script},
};

fn ms(time: std::time::Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

async fn ms_to_first_request(setting: &Setting, arguments: &[&str]) -> f64 {
    let earlier = setting.provider.admitted();
    let began = Instant::now();
    setting.depute(arguments).await;
    ms(setting.provider.log()[earlier].start - began)
}

pub async fn start() -> Figures {
    let setting = Setting::new(script, "").await;
    let text = request(0, 0, 0);
    setting.workspace("w");
    let mut times = Vec::new();
    for _ in 0..21 {
        times.push(ms_to_first_request(&setting, &["run", &text]).await);
    }
    vec![
        ("first ever ms", times.remove(0)),
        ("ms", median(times)),
        ("request bytes", setting.provider.log()[0].raw.len() as f64),
    ]
}

pub async fn fanout() -> Figures {
    let setting = Setting::new(script, "").await;
    let time = async |fan| {
        let began = Instant::now();
        setting.depute(&["run", &request(fan, 4, 200)]).await;
        ms(began.elapsed())
    };
    time(0).await;
    let one = time(1).await;
    let three = time(3).await;
    vec![("three/one", three / one), ("time/ideal", three / 1_200.0)]
}

/// One `depute run` with `fan` sub-agents of ten calls, and its progress going to a pipe.
pub async fn wide(fan: usize) -> Figures {
    let setting = Setting::new(script, UNLIMITED).await;
    setting.provider.forget();
    setting.workspace("w");
    let began = Instant::now();
    let cpu_before = ended_cpu_ms();
    assert!(
        setting
            .depute(&["run", &request(fan, 10, 0)])
            .await
            .contains("ALL DONE")
    );
    let calls = setting.provider.admitted() as f64;
    vec![
        ("cpu ms/call", (ended_cpu_ms() - cpu_before) / calls),
        ("calls/s", calls / began.elapsed().as_secs_f64()),
    ]
}

/// A lead delegates `goals` at once. Each sub-agent writes a file, and the lead accepts each result as it is shown.
pub async fn reviews(goals: usize) -> Figures {
    let assign = |name: String| {
        let brief = json!({ "goal": name, "title": name, "task": format!("JOB {name} "), "acceptance_criteria": [] });
        [
            call(
                "goal",
                json!({ "name": name, "intent": "write", "done": "written" }),
            ),
            call("delegate", brief),
        ]
    };
    let script = move |asked: &Asked| {
        let shown = asked
            .news
            .split("## @local ")
            .skip(1)
            .filter_map(|section| section.lines().next());
        let accepts: Vec<_> = shown
            .map(|name| call("review", json!({ "goal": name, "verdict": "accept" })))
            .collect();
        match (
            asked
                .task
                .split("JOB ")
                .nth(1)
                .and_then(|task| task.split(' ').next()),
            asked.step,
        ) {
            (Some(name), 0) => {
                calls([call("write", json!({ "path": name, "content": "written" }))])
            }
            (None, 0) => calls((0..goals).flat_map(|goal| assign(format!("g{goal}")))),
            (None, _) if !accepts.is_empty() => calls(accepts),
            _ => say("done"),
        }
    };
    let setting = Setting::new(script, UNLIMITED).await;
    setting.provider.forget();
    let workspace = setting.workspace("w");
    let began = Instant::now();
    let cpu_before = ended_cpu_ms();
    setting.depute(&["run", "LEAD"]).await;
    let wall = ms(began.elapsed());
    let cpu = ended_cpu_ms() - cpu_before;
    assert!((0..goals).all(|goal| workspace.join(format!("g{goal}")).exists()));
    vec![
        ("ms/goal", wall / goals as f64),
        ("cpu ms/goal", cpu / goals as f64),
    ]
}

/// A new message in a session that has had `messages` of 102 model calls each.
pub async fn long_session(messages: usize) -> Figures {
    let setting = Setting::new(script, "defaults.max_context = 1000000").await;
    setting.provider.forget();
    let arguments = ["run", "--session", "s", &request(10, 10, 0)];
    for _ in 0..messages {
        setting.depute(&arguments).await;
    }
    let began = Instant::now();
    setting.depute(&["goals", "s"]).await;
    let load = ms(began.elapsed());
    setting.depute(&arguments).await;
    vec![
        ("calls before", 102.0 * messages as f64),
        ("ms to load", load),
        ("ms for one more message", ms(began.elapsed()) - load),
    ]
}

/// A sub-agent searches a tree of `files`, changes one in fifty with a command, and is merged.
pub async fn repository(files: usize) -> Figures {
    let script = |asked: &Asked| match (asked.task.starts_with("LEAD"), asked.step) {
        (true, 0) => calls([call("subagent", json!({ "task": "JOB" }))]),
        (false, 0) => calls([call("grep", json!({ "pattern": "fn\\s+needle" }))]),
        (false, 1) => calls([call(
            "shell",
            json!({ "command": "sed -i s/hay/straw/ d*/0.rs" }),
        )]),
        _ => say("done"),
    };
    let setting = Setting::new(script, "").await;
    for file in 0..files {
        let folder = setting.workspace("w").join(format!("d{}", file / 50));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(
            folder.join(format!("{}.rs", file % 50)),
            format!("fn hay() {{}}\n{}", "// filler\n".repeat(200)),
        )
        .unwrap();
    }
    assert!(
        std::process::Command::new("sync")
            .status()
            .unwrap()
            .success()
    );
    setting.depute(&["run", "LEAD"]).await;
    assert!(
        std::fs::read_to_string(setting.workspace("w").join("d0/0.rs"))
            .unwrap()
            .contains("straw")
    );
    let log = setting.provider.log();
    let after = |call: usize| ms(log[call + 1].start - log[call].start);
    vec![
        ("grep ms", after(1)),
        ("command ms", after(2)),
        ("merge ms", after(3)),
    ]
}

/// The slowest of several searches over one user's messages, half of them in Chinese.
pub async fn history(messages: u64) -> Figures {
    let home = tempfile::tempdir().unwrap();
    let store = Store::sqlite(home.path()).unwrap();
    let mut chance = fastrand::Rng::with_seed(1);
    let mut text = |at: u64| match at % 2 {
        0 => (0..40)
            .map(|_| char::from_u32(0x4e00 + chance.u32(..40) * chance.u32(..40)).unwrap())
            .chain("待办".chars())
            .collect(),
        _ => {
            (0..25)
                .map(|_| format!("w{} ", chance.u32(..100) * chance.u32(..100)))
                .collect::<String>()
                + "the todos"
        }
    };
    for batch in 0..messages / 500 {
        let said = (batch * 500..(batch + 1) * 500).map(|at| Said {
            at,
            session: "s".into(),
            speaker: "user".into(),
            text: text(at),
        });
        futures_util::future::try_join_all(said.map(|said| store.add_said("ann", said)))
            .await
            .unwrap();
    }
    let mut slowest = 0_f64;
    for (query, until) in [
        ("待办", None),
        ("一", None),
        ("the todo", None),
        ("w1", None),
        ("the 待办", None),
        ("todo", Some(100)),
        ("absent", None),
    ] {
        let began = Instant::now();
        store
            .search(&Search {
                user: "ann".into(),
                query: query.into(),
                until,
                limit: 41,
                ..Search::default()
            })
            .await
            .unwrap();
        slowest = slowest.max(ms(began.elapsed()));
    }
    vec![("slowest ms", slowest)]
}
