use std::time::SystemTime;

use depute_workspace::{Applied, Planned, Workspace};

use crate::site::{Agent, Site, assert_has, changes, land, merge, rebase, text, tick};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

#[test]
fn a_stage_that_only_reads_costs_nothing_on_disk() {
    let site = Site::new(&[("a", "1")]);
    let stage = site.stage("a");
    site.set("a", "2");
    assert_eq!(text(&stage, "a").unwrap(), "2");
    assert!(stage.is_untouched() && changes(&stage).is_empty() && rebase(&stage).is_empty());
    stage.discard().unwrap();
    assert!(!site.outside.join("home").exists());
}

#[test]
fn a_stage_survives_a_restart_and_goes_with_those_below_it() {
    let site = Site::new(&[]);
    site.stage("outer")
        .stage("inner", SystemTime::now())
        .put("a", b"1")
        .unwrap();
    let workspace = Workspace::open(&site.at(""), &site.outside.join("home")).unwrap();
    let inner = workspace
        .view()
        .stage("outer", SystemTime::now())
        .stage("inner", SystemTime::now());
    assert_eq!(
        (changes(&inner), workspace.stages().unwrap()),
        (vec!["added a".into()], vec!["outer".into()])
    );
    workspace
        .view()
        .stage("outer", std::time::UNIX_EPOCH)
        .discard()
        .unwrap();
    assert!(inner.is_untouched() && workspace.stages().unwrap().is_empty());
    inner.put("b", b"1").unwrap();
    assert_eq!(changes(&inner), ["added b"]);
}

#[test]
fn git_can_apply_the_patches() {
    let site = Site::new(&[("a", LINES), ("no end", "x"), ("crlf", "a\r\nb\rc\r\n")]);
    let stage = site.stage("a");
    let new = [
        ("a", "1\n2\nthree\n4\n5\n6\n7\n"),
        ("no end", "y"),
        ("crlf", "a\r\nb\rd\r\n"),
        ("d/line\nbreak", "n\n"),
    ];
    new.iter()
        .for_each(|(path, content)| drop(stage.put(path, content.as_bytes()).unwrap()));
    let diff = stage.diff().unwrap();
    assert_eq!((diff.files[0].added, diff.files[0].removed), (1, 1));
    site.set(
        "../patch",
        diff.files
            .iter()
            .map(|file| &*file.patch)
            .collect::<String>(),
    );
    site.sh("git apply ../patch");
    new.iter()
        .for_each(|(path, content)| assert_eq!(site.get(path).unwrap(), *content));
}

#[test]
fn twelve_writers_of_one_file_all_land() {
    let site = Site::new(&[(
        "f",
        &(10..22)
            .map(|number| format!("{number}\n-\n"))
            .collect::<String>(),
    )]);
    let agents: Vec<_> = (10..22)
        .map(|number| (number, Agent::new(site.stage(&format!("s{number}")))))
        .collect();
    agents
        .iter()
        .for_each(|(number, agent)| drop(agent.edit("f", &number.to_string(), "x").unwrap()));
    std::thread::scope(|scope| {
        for (_, agent) in agents {
            scope.spawn(move || merge(&agent.view).unwrap());
        }
    });
    assert_eq!(site.get("f").unwrap(), "x\n-\n".repeat(12));
    assert!(site.snapshot().len() == 1 && site.workspace.stages().unwrap().is_empty());
}

#[test]
fn a_conflict_changes_nothing_and_a_rebase_lets_the_agent_redo_it() {
    let site = Site::new(&[("f", LINES)]);
    let agent = Agent::new(site.stage("a"));
    agent.edit("f", "3", "agent").unwrap();
    agent.write("fine", "kept").unwrap();
    agent.write("shape/inner", "x").unwrap();
    tick();
    site.set("f", LINES.replace('3', "user"));
    site.set("shape", "a file");
    let before = site.snapshot();
    assert_eq!(merge(&agent.view).unwrap_err(), ["f", "shape"]);
    assert_eq!(site.snapshot(), before);

    let forgotten = rebase(&agent.view);
    assert_has(&forgotten[0].patch, "+agent");
    assert_eq!(forgotten.last().unwrap().path, "shape/inner");
    assert!(rebase(&agent.view).is_empty());
    assert_eq!(
        (changes(&agent.view), agent.read("shape")),
        (vec!["added fine".into()], "a file".into())
    );
    agent.edit("f", "user", "user and agent").unwrap();
    merge(&agent.view).unwrap();
    assert_eq!(site.get("f").unwrap(), LINES.replace('3', "user and agent"));
}

#[test]
fn only_the_diff_that_was_shown_merges() {
    let site = Site::new(&[("f", LINES)]);
    let stage = site.stage("a");
    let lock = site.workspace.lock_merges().unwrap();
    let untouched = stage.diff().unwrap();
    Agent::new(stage.clone()).edit("f", "1", "one").unwrap();
    assert_eq!(
        stage
            .plan_merge(&lock, Some(&untouched.fingerprint))
            .unwrap(),
        Planned::Changed
    );
    let shown = stage.diff().unwrap();
    site.set("f", LINES.replace('7', "seven"));
    assert!(matches!(
        stage.plan_merge(&lock, Some(&shown.fingerprint)).unwrap(),
        Planned::Ready(_)
    ));
    stage.put("more", b"").unwrap();
    assert_eq!(
        stage.plan_merge(&lock, Some(&shown.fingerprint)).unwrap(),
        Planned::Changed
    );
}

#[test]
fn a_plan_outlives_its_stage_and_is_applied_once() {
    let site = Site::new(&[]);
    let stage = site.stage("a");
    let lock = site.workspace.lock_merges().unwrap();
    stage.put("f", b"agent").unwrap();
    let Planned::Ready(plan) = stage.plan_merge(&lock, None).unwrap() else {
        panic!()
    };
    let plan = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
    stage.discard().unwrap();
    assert_eq!(
        (site.get("f"), site.workspace.apply(&lock, &plan).unwrap()),
        (None, Applied::Merged)
    );
    assert_eq!(site.get("f").unwrap(), "agent");
    site.set("f", "user");
    assert_eq!(site.workspace.apply(&lock, &plan).unwrap(), Applied::Merged);
    assert_eq!(site.get("f").unwrap(), "user");
}

#[test]
fn a_nested_stage_merges_only_into_its_parent() {
    let site = Site::new(&[("f", LINES)]);
    let outer = Agent::new(site.stage("outer"));
    let inner = Agent::new(outer.view.stage("inner", SystemTime::now()));
    inner.edit("f", "7", "seven").unwrap();
    outer.edit("f", "1", "one").unwrap();
    merge(&inner.view).unwrap();
    assert_eq!(site.get("f").unwrap(), LINES);
    site.set("f", LINES.replace('4', "four"));
    merge(&outer.view).unwrap();
    assert_eq!(site.get("f").unwrap(), "one\n2\n3\nfour\n5\n6\nseven\n");
}

#[test]
fn undo_reverses_a_merge_and_keeps_later_edits() {
    let site = Site::new(&[("f", LINES)]);
    let agent = Agent::new(site.stage("a"));
    agent.edit("f", "1", "one").unwrap();
    agent.write("new/file", "x").unwrap();
    let plan = merge(&agent.view).unwrap();
    let undo = || {
        land(&site.workspace, |lock| {
            site.workspace.plan_undo(lock, plan.id()).unwrap()
        })
    };
    site.set("new/file", "user");
    assert_eq!(undo().unwrap_err()[0].path, "new/file");
    site.set("new/file", "x");
    site.set("f", "one\n2\n3\n4\n5\n6\nseven\n");
    undo().unwrap();
    assert_eq!(
        (site.get("f").unwrap(), site.snapshot().len()),
        (LINES.replace('7', "seven"), 1)
    );
}

#[test]
fn long_texts_merge_and_binary_files_conflict() {
    let long: String = (0..20_000)
        .map(|number| format!("line {number}.\n"))
        .collect();
    let site = Site::new(&[("long", &long), ("binary", &format!("\0{LINES}"))]);
    let stage = site.stage("a");
    stage
        .put("long", long.replace("line 5.", "agent").as_bytes())
        .unwrap();
    stage
        .put("binary", format!("\0{LINES}agent").as_bytes())
        .unwrap();
    site.set("long", long.replace("line 19000.", "user"));
    site.set("binary", format!("user\0{LINES}"));
    assert_eq!(merge(&stage).unwrap_err(), ["binary"]);
    rebase(&stage);
    merge(&stage).unwrap();
    assert_eq!(
        site.get("long").unwrap(),
        long.replace("line 5.", "agent")
            .replace("line 19000.", "user")
    );
}

#[test]
fn a_plan_that_is_no_longer_kept_ends_as_a_conflict_and_can_be_made_again() {
    let site = Site::new(&[]);
    let stage = site.stage("a");
    stage.put("file", b"new").unwrap();
    let plan = crate::site::land(&site.workspace, |lock| {
        stage.plan_merge(lock, None).unwrap()
    })
    .unwrap();
    site.sh("rm -r ../home/trees/*/merges/*-merge-*");
    let applied = site
        .workspace
        .apply(&site.workspace.lock_merges().unwrap(), &plan)
        .unwrap();
    assert_has(format!("{applied:?}"), "may have landed");
    merge(&stage).unwrap();
}

#[test]
fn a_file_that_is_replaced_keeps_its_extended_attributes() {
    let site = Site::new(&[("file", "1")]);
    let mut value = [0; 4];
    rustix::fs::setxattr(
        site.at("file"),
        "user.note",
        b"kept",
        rustix::fs::XattrFlags::empty(),
    )
    .unwrap();
    site.lead().put("file", b"2").unwrap();
    let stage = site.stage("a");
    stage.put("file", b"3").unwrap();
    merge(&stage).unwrap();
    rustix::fs::getxattr(site.at("file"), "user.note", &mut value).unwrap();
    assert_eq!((&value, site.get("file").unwrap()), (b"kept", "3".into()));
}

#[test]
fn work_lands_in_the_folder_that_is_at_the_workspaces_path_now() {
    let site = Site::new(&[("a", "old")]);
    let stage = site.stage("a");
    stage.put("b", b"staged").unwrap();
    std::fs::rename(site.at(""), site.outside.join("backup")).unwrap();
    assert_has(site.lead().put("c", b"lead's").unwrap_err(), "is gone");

    site.set("a", "cloned again");
    assert_eq!(text(&stage, "a").unwrap(), "cloned again");
    merge(&stage).unwrap();
    assert_eq!(
        (site.get("b").as_deref(), site.get("../backup/b")),
        (Some("staged"), None)
    );
}

#[test]
fn a_large_file_that_a_merge_deletes_comes_back_and_costs_no_earlier_merge_its_undo() {
    let site = Site::new(&[]);
    site.sh("truncate -s 65M large");
    let [first, second] = ["a", "b"].map(|id| site.begun_stage(id));
    first.put("new", b"1").unwrap();
    crate::site::Shell::confined()[0].run(&second, "rm large");
    for plan in [merge(&first).unwrap(), merge(&second).unwrap()] {
        crate::site::undo(&site.workspace, plan.id());
    }
    assert_eq!(site.sh("wc -c *"), format!("{} large\n", 65 << 20));
}

#[test]
#[ignore = "mounts a small disk, which needs root"]
fn a_merge_that_does_not_fit_changes_nothing_keeps_its_stage_and_holds_up_no_other() {
    let site = Site::new(&[]);
    site.sh("mount -t tmpfs -o size=2m small \"$PWD\"");
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        for path in ["big", "node_modules/big"] {
            let [big, small] = ["big", "small"].map(|id| site.begun_stage(id));
            let script = format!("mkdir node_modules; touch a z; head -c 3M /dev/urandom > {path}");
            crate::site::Shell::confined()[0].run(&big, &script);
            let diff = big.diff().unwrap();
            let lock = site.workspace.lock_merges().unwrap();
            let Planned::Ready(plan) = big.plan_merge(&lock, None).unwrap() else {
                panic!()
            };
            assert_eq!(
                site.workspace.apply(&lock, &plan).unwrap(),
                Applied::DiskFull
            );
            drop(lock);
            assert_eq!((site.snapshot().len(), big.diff().unwrap()), (0, diff));
            small.put("fits", b"1").unwrap();
            merge(&small).unwrap();

            site.sh("mount -o remount,size=8m \"$PWD\"");
            merge(&big).unwrap();
            assert_eq!(site.at(path).metadata().unwrap().len(), 3 << 20);
            site.sh("rm -r *; mount -o remount,size=2m \"$PWD\"");
        }
    }));
    site.sh("umount -l \"$PWD\"");
    outcome.unwrap();
}
