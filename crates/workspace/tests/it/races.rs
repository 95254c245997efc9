//! Writers of every kind on one file, on real threads and in other processes, while its owner saves it.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use depute_workspace::{Applied, Isolation, Planned, View, Workspace};

use crate::sandboxing::{rerun, site_of_parent};
use crate::site::{Agent, Shell, Site};

const PROCESSES: usize = 2;
const THREADS: usize = 3;
const EDITS_PER_THREAD: usize = 16;
const SLOTS: usize = PROCESSES * THREADS * EDITS_PER_THREAD;
const ACKNOWLEDGED: &str = "acknowledged slot ";

fn slot(number: usize, is_done: bool) -> String {
    if is_done {
        format!("[done {number}]")
    } else {
        format!("<{number}>")
    }
}

fn content(is_done: impl Fn(usize) -> bool) -> String {
    (0..SLOTS)
        .map(|number| format!("{}\na{number}\nb{number}\n", slot(number, is_done(number))))
        .collect()
}

/// Whether the stage's changes landed.
fn merge(stage: &View) -> bool {
    let lock = stage.workspace().lock_merges().unwrap();
    let Planned::Ready(plan) = stage.plan_merge(&lock, None).unwrap() else {
        return false;
    };
    stage.workspace().apply(&lock, &plan).unwrap() == Applied::Merged
}

/// Fills one slot in `view`, in one of the ways that an agent can. Says whether the agent is told that it worked.
fn fill(view: &View, number: usize, shells: &[Shell], random: &mut fastrand::Rng) -> bool {
    let agent = Agent::new(view.clone());
    let old = slot(number, false);
    let new = slot(number, true);
    match random.usize(..if shells.is_empty() { 2 } else { 4 }) {
        0 => agent.edit("f", &old, &new).is_ok(),
        1 => agent
            .write("f", &agent.read("f").replace(&old, &new))
            .is_ok(),
        way => shells[way - 2]
            .attempt(view, &format!("sed -i 's/{old}/{new}/' f"))
            .exit
            .success(),
    }
}

fn work(workspace: &Workspace, first: usize, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let shells = [Isolation::Auto, Isolation::Copy].map(Shell::new);
    for number in first..first + EDITS_PER_THREAD {
        let outer = workspace
            .view()
            .stage(&format!("s{number}"), SystemTime::now());
        let is_acknowledged = match random.usize(..4) {
            // A lead's command is like the user's own: what it does to a file is up to the program.
            0 => fill(
                &workspace.recorded_view(&format!("lead{number}")),
                number,
                &[],
                &mut random,
            ),
            1 => {
                let inner = outer.stage("inner", SystemTime::now());
                fill(&inner, number, &shells, &mut random) && merge(&inner) && merge(&outer)
            }
            _ => fill(&outer, number, &shells, &mut random) && merge(&outer),
        };
        outer.discard().unwrap();
        if is_acknowledged {
            println!("\n{ACKNOWLEDGED}{number}");
        }
    }
}

/// Appends lines to the file until told to stop, and gives them.
fn save_meanwhile(site: &Site, stop: &AtomicBool, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut saved = String::new();
    while !stop.load(Ordering::Relaxed) {
        let line = format!("user {}\n", saved.len());
        let mut file = std::fs::File::options()
            .append(true)
            .open(site.at("f"))
            .unwrap();
        // The pauses only spread the saves over the others' steps. One falls between the open and the write.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..500)));
        file.write_all(line.as_bytes()).unwrap();
        drop(file);
        saved += &line;
        std::thread::sleep(std::time::Duration::from_millis(random.u64(5..80)));
    }
    saved
}

#[test]
fn every_acknowledged_change_is_in_the_file_and_nothing_else_is() {
    if let Some(workspace) = site_of_parent() {
        let [process, seed] =
            ["PROCESS", "SEED"].map(|name| std::env::var(name).unwrap().parse::<usize>().unwrap());
        return std::thread::scope(|scope| {
            for thread in (0..THREADS).map(|thread| process * THREADS + thread) {
                let workspace = &workspace;
                scope.spawn(move || {
                    work(
                        workspace,
                        thread * EDITS_PER_THREAD,
                        (seed * 100 + thread) as u64,
                    )
                });
            }
        });
    }
    for seed in 0..std::env::var("SEEDS").map_or(2, |seeds| seeds.parse().unwrap()) {
        let site = Site::new(&[("f", &content(|_| false))]);
        let stop = AtomicBool::new(false);
        let start = |process: usize| {
            let mut command = rerun(&site);
            command
                .arg("--nocapture")
                .envs([("PROCESS", process.to_string()), ("SEED", seed.to_string())]);
            command
                .stdout(std::process::Stdio::piped())
                .spawn()
                .unwrap()
        };
        let children: Vec<_> = (0..PROCESSES).map(start).collect();
        let (outputs, saved) = std::thread::scope(|scope| {
            let user = scope.spawn(|| save_meanwhile(&site, &stop, seed));
            let outputs: Vec<_> = children
                .into_iter()
                .map(|child| child.wait_with_output().unwrap())
                .collect();
            stop.store(true, Ordering::Relaxed);
            (outputs, user.join().unwrap())
        });
        assert!(outputs.iter().all(|output| output.status.success()));
        let printed: String = outputs
            .iter()
            .map(|output| String::from_utf8_lossy(&output.stdout))
            .collect();
        let done: Vec<usize> = printed
            .lines()
            .filter_map(|line| line.strip_prefix(ACKNOWLEDGED)?.parse().ok())
            .collect();

        // On a busy machine most attempts meet a save and are refused, which is right too.
        assert!(done.len() > 1, "seed {seed}: only {} landed", done.len());
        assert_eq!(
            site.snapshot().into_keys().collect::<Vec<_>>(),
            ["f"],
            "seed {seed}"
        );
        assert_eq!(
            site.get("f").unwrap(),
            content(|number| done.contains(&number)) + &saved,
            "seed {seed}"
        );
    }
}
