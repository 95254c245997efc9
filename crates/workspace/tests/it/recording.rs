//! All that a lead's tools and commands do in one run can be shown and undone.

use depute_workspace::{Diff, Workspace};

use crate::site::{Agent, Shell, Site, assert_has, left_out, merge, sums, undo};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

fn listed(diff: &Diff) -> Vec<String> {
    diff.files.iter().map(|file| format!("{} {}", file.change, file.path)).collect()
}

#[test]
fn tools_and_commands_of_one_run_are_undone_and_redone_together() {
    for shell in Shell::confined() {
        let names =
            ["edit", "gone", "old", "tool", "dir/a", "dir/deep/b", "to-dir", "same", ".env", "data/set", "data/b"];
        let site = Site::new(&[&names.map(|name| (name, name))[..], &[(".gitignore", ".env\ndata/\n")]].concat());
        let (before, lead) = (site.snapshot(), Agent::new(site.workspace.recorded_view("run")));
        shell.run(&lead.view, "cat edit; touch same; echo x > passing; rm passing");
        assert!(!lead.view.take_news());
        lead.write("new/deep/file", "1").unwrap();
        assert!(lead.view.take_news());
        shell.run(
            &lead.view,
            "echo more >> edit; rm gone data/set; mv old renamed; chmod +x tool; ln -s edit link; mv dir moved",
        );
        shell.run(
            &lead.view,
            "rm to-dir; mkdir to-dir empty; echo x > to-dir/x; echo 2 >> .env; rm -r data; mkdir data",
        );
        shell.run(&lead.view, "mkdir -p node_modules/a; echo a | tee node_modules/a/i data/fresh; echo x >> moved/a");
        shell.run(&lead.view, "echo b > node_modules/a/j");
        lead.edit("edit", "more", "most").unwrap();
        let (diff, after) = (lead.view.finish_recording().unwrap(), site.snapshot());

        assert_eq!(sums(&diff), [".env +0 ~1 -0", "data/ +0 ~1 -1", "node_modules/ +2 ~0 -0"]);
        assert_eq!(diff.files.len(), 14, "{:?}", listed(&diff));
        assert_has(&diff.files.iter().find(|file| file.path == "edit").unwrap().patch, "+editmost");
        assert_eq!(lead.view.finish_recording().unwrap(), diff);
        let undone = undo(&site.workspace, "run");
        assert_eq!(site.snapshot(), before);
        undo(&site.workspace, &undone);
        assert_eq!(site.snapshot(), after);
        assert_eq!(site.workspace.diff_of("run").unwrap(), Some(diff));
    }
}

#[test]
fn what_others_do_during_and_after_the_run_is_kept() {
    let site = Site::new(&[("f", LINES)]);
    let lead = Agent::new(site.workspace.recorded_view("run"));
    lead.edit("f", "1", "lead").unwrap();
    let helper = Agent::new(site.stage("a"));
    helper.edit("f", "3", "merged").unwrap();
    merge(&helper.view).unwrap();
    site.set("mine", "the user's");
    Shell::confined()[0].run(&lead.view, "sed -i s/5/lead/ f");
    assert_eq!(listed(&lead.view.finish_recording().unwrap()), ["modified f"]);
    site.sh("sed -i s/7/user/ f");
    undo(&site.workspace, "run");
    assert_eq!((site.get("f").unwrap(), site.snapshot().len()), ("1\n2\nmerged\n4\n5\n6\nuser\n".into(), 2));
}

#[test]
fn a_command_that_died_with_depute_can_be_undone_after_a_restart() {
    if let Some(workspace) = crate::sandboxing::site_of_parent() {
        return drop(Shell::confined()[0].run(&workspace.recorded_view("run"), "rm notes; touch began; sleep 600"));
    }
    let site = Site::new(&[("notes", "only copy")]);
    let mut child = crate::sandboxing::rerun(&site).spawn().unwrap();
    site.sh("until [ -e began ]; do sleep 0.01; done");
    child.kill().and_then(|()| child.wait()).unwrap();

    let workspace = Workspace::open(&site.at(""), &site.outside.join("home")).unwrap();
    assert_eq!(listed(&workspace.recorded_view("run").finish_recording().unwrap()), ["added began", "deleted notes"]);
    undo(&workspace, "run");
    assert_eq!((site.get("notes").unwrap(), site.snapshot().len()), ("only copy".into(), 1));
}

#[test]
fn a_file_too_large_to_keep_is_named_and_is_not_deleted_by_the_undo() {
    let site = Site::new(&[(".gitignore", "*.db\n")]);
    site.sh("truncate -s 300M big.db");
    let lead = site.workspace.recorded_view("run");
    Shell::confined()[0].run(&lead, "echo row >> big.db; touch made");
    assert_eq!(left_out(&lead.finish_recording().unwrap()), ["big.db"]);
    let undone = undo(&site.workspace, "run");
    assert_eq!(left_out(&site.workspace.diff_of(&undone).unwrap().unwrap()), ["big.db"]);
    assert!(site.at("big.db").exists() && !site.at("made").exists());
}

#[test]
fn a_run_that_changes_nothing_or_only_caches_leaves_no_record() {
    let site = Site::new(&[("target/CACHEDIR.TAG", ""), ("target/old", "1")]);
    let lead = site.workspace.recorded_view("run");
    Shell::confined()[0].run(&lead, "echo 2 > target/old; mkdir __pycache__; touch __pycache__/a");
    assert_eq!((lead.take_news(), lead.finish_recording().unwrap()), (false, Diff::default()));
    assert!(!lead.has_recorded());
}

/// Random commands on a few names, some of them ignored, with the real files as the judge.
#[test]
fn any_run_is_undone_and_redone_exactly() {
    let shell = &Shell::confined()[0];
    for seed in 0..std::env::var("SEEDS").map_or(25, |seeds| seeds.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut script = || {
            let mut line = || {
                let mut path = || {
                    let names = (0..random.usize(1..4)).map(|_| ["a", "b", "out"][random.usize(..3)]);
                    names.collect::<Vec<_>>().join("/")
                };
                let (one, other, text) = (path(), path(), random.u32(..));
                match random.usize(..7) {
                    0 => format!("rm -rf {one}"),
                    1 => format!("mv {one} {other}"),
                    2 => format!("mkdir -p {one}"),
                    3 => format!("cp -r {one} {other}"),
                    _ => format!("mkdir -p $(dirname {one}); echo {text} >> {one}"),
                }
            };
            format!("set +e; {}; :", [(); 6].map(|()| line()).join("; "))
        };
        let site = Site::new(&[(".gitignore", "out\n")]);
        site.sh(&(script() + "; " + &script()));
        let (before, lead, scripts) =
            (site.snapshot(), site.workspace.recorded_view("run"), [(); 3].map(|()| script()));
        scripts.iter().for_each(|script| drop(shell.run(&lead, script)));
        let after = site.snapshot();
        if lead.finish_recording().unwrap() != Diff::default() {
            let undone = undo(&site.workspace, "run");
            assert_eq!(site.snapshot(), before, "seed {seed}: {scripts:#?}");
            undo(&site.workspace, &undone);
        }
        assert_eq!(site.snapshot(), after, "seed {seed}: {scripts:#?}");
    }
}
