//! The real loop, limiter, journal and stages, driven from a seed on virtual time and crashed at random writes.
//! Half of the crashes are power cuts, in which the files survive and the journal loses what was not flushed.
//!
//! `DEPUTE_SEEDS=17` replays one seed and prints its journals, and `DEPUTE_SEEDS=0..100000` runs a range.

mod actors;
mod audit;
mod checkpoints;
mod commands;
mod model;
mod world;

use std::{
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
    time::Duration,
};

use depute_core::{
    budget::Budget,
    event::{Entry, Event},
};
use depute_store::{Fate, SimulatedDisk};
use futures_util::FutureExt;

pub(crate) use self::commands::run as run_command;
use self::world::{SESSIONS, World};
use crate::{Config, Role, Runtime, engine::journal::Journals};

const QUICK_BATCH: std::ops::Range<u64> = 0..300;
/// Far longer than any work that the budget allows.
const FOR_EVER: Duration = Duration::from_secs(3_600);

thread_local!(static WORLD: RefCell<Option<Arc<World>>> = const { RefCell::new(None) });

/// Whether file work must stay on this thread, for the seed to decide the order of everything.
pub(crate) fn is_running() -> bool {
    WORLD.with_borrow(Option::is_some)
}

/// Only one process is ever alive here, so an owner that loses its journal has dropped entries.
pub(crate) fn report_lost_journal() {
    if let Some(world) = WORLD.with_borrow(Clone::clone) {
        world
            .facts()
            .faults
            .push("invariant 1: entries were recorded and never saved".into());
    }
}

fn budget() -> Budget {
    Budget {
        depth: 2,
        steps: 7,
        subagents_per_reply: 3,
        send_backs: 2,
        calls: 45,
        ..Budget::default()
    }
}

fn new_tokio() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
}

async fn start(world: &Arc<World>, disk: &SimulatedDisk, root: &Path) -> Runtime {
    let mut config = Config::default();
    config.budget = budget();
    let reader = Role::new("reader", "", "").tools(["read", "subagent"]);
    let mut builder = Runtime::builder()
        .with_everything()
        .config(config)
        .home(root.join("home"))
        .serving()
        .role(reader);
    let fates = world.clone();
    builder.store = Some(disk.open(move || fates.fate_of_write()));
    let approvals = world.clone();
    builder = builder.approver(move |_| {
        let facts = &mut *approvals.facts();
        let is_approved = facts.chance.bool();
        tokio::time::sleep(facts.pause(200)).map(move |()| is_approved)
    });
    builder
        .model(model::Improviser::new(world))
        .tool(model::effect(world))
        .build()
        .await
        .unwrap()
}

/// Runs one seed to its end and audits it. Returns its journals.
fn simulate(seed: u64) -> Vec<Vec<Entry>> {
    fastrand::seed(seed);
    let root = tempfile::tempdir_in("/dev/shm")
        .or_else(|_| tempfile::tempdir())
        .unwrap();
    let world = Arc::new(World::new(seed));
    let disk = SimulatedDisk::default();
    WORLD.set(Some(world.clone()));
    new_tokio().block_on(actors::set_up(
        &disk.open(|| Fate::Commit(Duration::ZERO)),
        root.path(),
    ));
    // Each pass is the life of one process. Dropping its tasks where they stand is the crash.
    let life = || {
        world.revive();
        new_tokio().block_on(async {
            let runtime = start(&world, &disk, root.path()).await;
            tokio::select! {
                biased;
                () = world.died() => false,
                () = actors::play(&world, &runtime) => true,
                () = tokio::time::sleep(FOR_EVER) => panic!("invariant 7: the work never came to rest"),
            }
        })
    };
    while !life() {
        let facts = &mut *world.facts();
        if facts.chance.bool() {
            disk.cut_power(facts.chance.usize(..3));
            // The latest replies may be lost, so a request need not extend the one before.
            facts.requests.clear();
        }
        read_journals(&disk);
    }
    let journals = read_journals(&disk);
    if std::env::var("DEPUTE_SEEDS") == Ok(seed.to_string()) {
        let shown = journals
            .iter()
            .flatten()
            .filter(|entry| !matches!(entry.event, Event::PrefixDefined { .. }));
        shown.for_each(|entry| println!("{}", serde_json::json!(entry)));
    }
    audit::audit(&world.facts(), &journals, root.path());
    journals.into()
}

/// Reads each session's journal, and checks its checkpoint against it.
fn read_journals(disk: &SimulatedDisk) -> [Vec<Entry>; SESSIONS.len()] {
    let store = disk.open(|| Fate::Fail);
    SESSIONS.map(|(user, name)| {
        new_tokio().block_on(async {
            let mut entries: Vec<Entry> = Vec::new();
            let Some(row) = store.session(user, name).await.unwrap() else {
                return entries;
            };
            while (entries.len() as u64) < row.position {
                entries.extend(
                    Journals::new(store.clone())
                        .read(&row.id, entries.len() as u64)
                        .await
                        .unwrap(),
                );
            }
            checkpoints::check(&store, &row, &entries).await;
            entries
        })
    })
}

#[test]
fn every_invariant_holds_and_all_work_ends() {
    let seeds =
        std::env::var("DEPUTE_SEEDS").map_or(QUICK_BATCH, |seeds| match seeds.split_once("..") {
            Some((from, to)) => from.parse().unwrap()..to.parse().unwrap(),
            None => seeds.parse().map(|seed| seed..seed + 1).unwrap(),
        });
    let mut seen = std::collections::BTreeMap::<String, u64>::new();
    for seed in seeds.clone() {
        let journals = catch_unwind(AssertUnwindSafe(|| simulate(seed)));
        for entry in journals
            .unwrap_or_else(|_| panic!("replay this failure with DEPUTE_SEEDS={seed}"))
            .iter()
            .flatten()
        {
            *seen.entry(audit::kind(entry)).or_default() += 1;
        }
    }
    println!("{seen:#?}");
    // A simulation that never gets anywhere would pass too.
    for kind in audit::MUST_OCCUR
        .iter()
        .filter(|_| seeds.clone().count() >= QUICK_BATCH.count())
    {
        assert!(seen.contains_key(*kind), "no seed led to {kind}");
    }
}

#[test]
fn a_seed_replays_the_same_events() {
    let outline = |seed| {
        let journals = simulate(seed);
        journals
            .iter()
            .flatten()
            .map(|entry| (entry.agent.clone(), audit::kind(entry)))
            .collect::<Vec<_>>()
    };
    for seed in 0..20 {
        assert_eq!(outline(seed), outline(seed), "seed {seed}");
    }
}
