//! What a stage makes of the changes to its parent's files: false alarms, other branches, and a check's view.

use depute_workspace::Planned;

use crate::site::{Agent, GATE, Shell, Site, changes, left_out, merge, rebase, text, tick};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";
const TWO_BRANCHES: &str = "git init -qb main; git add .; git commit -qm first
    git checkout -qb other; echo more >> z; git commit -qam second; git checkout -q main";

#[test]
fn a_file_whose_bytes_are_the_same_is_no_conflict_but_an_edited_one_is() {
    for shell in Shell::all() {
        let site = Site::new(&[
            ("touched", LINES),
            ("saved again", LINES),
            ("edited", LINES),
        ]);
        let stage = site.begun_stage("a");
        shell.run(&stage, "cat *");
        site.sh("touch touched; cp 'saved again' new; mv new 'saved again'; echo user >> edited");
        shell.run(&stage, "sed -i s/1/one/ *");
        assert_eq!(merge(&stage).unwrap_err(), ["edited"]);
    }
}

#[test]
fn in_a_large_checkout_a_look_at_another_branch_is_no_conflict_but_a_new_commit_is() {
    let site = Site::new(&[("y", LINES), ("z", LINES)]);
    // These come first, and are more than a baseline holds.
    site.sh(&format!(
        "mkdir many; cd many; seq 2100 | xargs touch; cd ..; {TWO_BRANCHES}"
    ));
    let stage = site.begun_stage("a");
    site.sh("git checkout -q other; git checkout -q main; echo user >> y; git commit -qam third");
    Shell::confined()[0].run(&stage, "sed -i s/1/one/ y z");
    assert_eq!(merge(&stage).unwrap_err(), ["y"]);
}

#[test]
fn a_file_that_the_user_deletes_during_a_command_does_not_come_back() {
    for shell in Shell::all() {
        let site = Site::new(&[("f", LINES)]);
        let stage = site.begun_stage("a");
        std::thread::scope(|scope| {
            scope.spawn(|| shell.run(&stage, &format!("echo agent >> f; {GATE}")));
            site.at_gate("a", || drop(site.sh("rm f")));
        });
        assert_eq!(merge(&stage).unwrap_err(), ["f"]);
    }
}

#[test]
fn a_look_by_someone_else_is_no_proof_that_the_agent_saw_a_change() {
    let site = Site::new(&[("f", "1")]);
    let stage = site.begun_stage("a");
    site.set("f", "user");
    stage.peek("f", None, None).unwrap();
    Shell::confined()[0].run(&stage, "echo agent > f");
    assert_eq!(merge(&stage).unwrap_err(), ["f"]);
}

#[test]
fn work_is_refused_once_on_another_branch() {
    let site = Site::new(&[("z", LINES)]);
    site.sh(TWO_BRANCHES);
    let stage = site.begun_stage("a");
    site.sh("git checkout -q other");
    stage.put("new", b"work").unwrap();
    let refusal = Planned::OtherBranch {
        from: "main".into(),
        to: "other".into(),
    };
    assert_eq!(stage.catch_up(None).unwrap(), Err(refusal.clone()));
    assert_eq!(
        stage
            .plan_merge(&site.workspace.lock_merges().unwrap(), None)
            .unwrap(),
        refusal
    );
    merge(&stage).unwrap();
    assert_eq!(site.get("new").unwrap(), "work");
}

#[test]
fn a_stage_that_has_caught_up_shows_what_its_merge_gives() {
    let look = "find . -type f | LC_ALL=C sort | xargs tail";
    for shell in Shell::all() {
        let site = Site::new(&[
            ("both", LINES),
            ("touched", LINES),
            ("same", "1"),
            ("dir/a", "1"),
        ]);
        let stage = site.begun_stage("a");
        shell.run(
            &stage,
            "sed -i s/1/one/ both; touch touched; echo 2 > same; rm -r dir; mkdir node_modules; touch node_modules/a",
        );
        let first = stage.catch_up(None).unwrap().unwrap();
        assert_eq!(stage.parent_state().unwrap(), first);
        tick();
        site.sh("sed -i s/7/seven/ both touched; echo 2 > same; echo later > dir/b; mkdir node_modules; touch node_modules/b");
        assert_ne!(stage.parent_state().unwrap(), first);

        let second = stage
            .catch_up(Some(&stage.diff().unwrap().fingerprint))
            .unwrap()
            .unwrap();
        let seen = shell.run(&stage, look);
        let diff = stage.diff().unwrap();
        assert_eq!(
            (stage.parent_state().unwrap(), left_out(&diff)),
            (second, vec!["node_modules"])
        );
        assert_eq!(
            (changes(&stage), diff.files[0].added),
            (vec!["modified both".into(), "deleted dir/a".into()], 1)
        );
        merge(&stage).unwrap();
        assert_eq!(site.sh(look), seen);
    }
}

#[test]
fn a_conflicting_change_is_listed_and_readable_until_it_is_redone() {
    let site = Site::new(&[("text", "1"), ("binary", "\0old")]);
    let agent = Agent::new(site.begun_stage("a"));
    agent.view.put("text", b"agent").unwrap();
    agent.view.put("binary", b"\0agent").unwrap();
    site.sh("echo user | tee text binary");
    let (paths, _) = agent.view.conflicting().unwrap();
    assert_eq!(text(&agent.view, "text").unwrap(), "agent");
    rebase(&agent.view);
    agent.view.give_up(&paths).unwrap();
    assert_eq!(left_out(&agent.view.diff().unwrap()), ["binary", "text"]);

    agent.edit("text", "user", "user and agent").unwrap();
    assert_eq!(left_out(&agent.view.diff().unwrap()), ["binary"]);
    let plan = merge(&agent.view).unwrap();
    let kept = site
        .lead()
        .kept_by(plan.id())
        .unwrap()
        .open("binary")
        .unwrap()
        .0;
    assert_eq!(std::io::read_to_string(kept).unwrap(), "\0agent");
}
