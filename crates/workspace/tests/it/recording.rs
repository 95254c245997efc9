//! All that a lead's tools and commands do in one run can be shown and undone.

use depute_workspace::{Diff, Planned, View, Workspace};

use crate::site::{Agent, Shell, Site, assert_has, left_out, merge, sums, undo};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

/// The one change of a run that nobody else has built on.
fn finish(view: &View) -> Diff {
    let mut changes = view.finish_recording().unwrap();
    assert!(changes.len() <= 1, "{changes:?}");
    changes.pop().unwrap_or_default().1
}

fn listed(diff: &Diff) -> Vec<String> {
    diff.files
        .iter()
        .map(|file| format!("{} {}", file.change, file.path))
        .collect()
}

#[test]
fn tools_and_commands_of_one_run_are_undone_and_redone_together() {
    for shell in Shell::confined() {
        let names = [
            "edit",
            "gone",
            "old",
            "tool",
            "dir/a",
            "dir/deep/b",
            "to-dir",
            "same",
            ".env",
            "data/set",
            "data/b",
        ];
        let site = Site::new(
            &[
                &names.map(|name| (name, name))[..],
                &[(".gitignore", ".env\ndata/\n")],
            ]
            .concat(),
        );
        let before = site.snapshot();
        let lead = Agent::new(site.workspace.recorded_view("run"));
        shell.run(
            &lead.view,
            "cat edit; touch same; echo x > passing; rm passing",
        );
        assert_eq!(lead.view.take_news(), None);
        lead.write("new/deep/file", "1").unwrap();
        assert_eq!(lead.view.take_news().unwrap(), "run");
        shell.run(
            &lead.view,
            "echo more >> edit; rm gone data/set; mv old renamed; chmod +x tool; ln -s edit link; mv dir moved",
        );
        shell.run(
            &lead.view,
            "rm to-dir; mkdir to-dir empty; echo x > to-dir/x; echo 2 >> .env; rm -r data; mkdir data",
        );
        shell.run(
            &lead.view,
            "mkdir -p node_modules/a; echo a | tee node_modules/a/i data/fresh; echo x >> moved/a",
        );
        shell.run(&lead.view, "echo b > node_modules/a/j");
        lead.edit("edit", "more", "most").unwrap();
        let diff = finish(&lead.view);
        let after = site.snapshot();

        assert_eq!(
            sums(&diff),
            [".env +0 ~1 -0", "data/ +0 ~1 -1", "node_modules/ +2 ~0 -0"]
        );
        assert_eq!(diff.files.len(), 14, "{:?}", listed(&diff));
        assert_has(
            &diff
                .files
                .iter()
                .find(|file| file.path == "edit")
                .unwrap()
                .patch,
            "+editmost",
        );
        assert_eq!(finish(&lead.view), diff);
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
    assert_eq!(listed(&finish(&lead.view)), ["modified f"]);
    site.sh("sed -i s/7/user/ f");
    undo(&site.workspace, "run");
    assert_eq!(
        (site.get("f").unwrap(), site.snapshot().len()),
        ("1\n2\nmerged\n4\n5\n6\nuser\n".into(), 2)
    );
}

#[test]
fn a_command_that_died_with_depute_can_be_undone_after_a_restart() {
    if let Some(workspace) = crate::sandboxing::site_of_parent() {
        return drop(Shell::confined()[0].run(
            &workspace.recorded_view("run"),
            "rm notes; touch began; sleep 600",
        ));
    }
    let site = Site::new(&[("notes", "only copy")]);
    let mut child = crate::sandboxing::rerun(&site).spawn().unwrap();
    site.sh("until [ -e began ]; do sleep 0.01; done");
    child.kill().and_then(|()| child.wait()).unwrap();

    let workspace = Workspace::open(&site.at(""), &site.outside.join("home")).unwrap();
    assert_eq!(
        listed(&finish(&workspace.recorded_view("run"))),
        ["added began", "deleted notes"]
    );
    undo(&workspace, "run");
    assert_eq!(
        (site.get("notes").unwrap(), site.snapshot().len()),
        ("only copy".into(), 1)
    );
}

#[test]
fn a_file_too_large_to_keep_is_named_and_is_not_deleted_by_the_undo() {
    let site = Site::new(&[(".gitignore", "*.db\n")]);
    site.sh("truncate -s 300M big.db");
    let lead = site.workspace.recorded_view("run");
    Shell::confined()[0].run(&lead, "echo row >> big.db; touch made");
    assert_eq!(left_out(&finish(&lead)), ["big.db"]);
    let undone = undo(&site.workspace, "run");
    assert_eq!(
        left_out(&site.workspace.diff_of(&undone).unwrap().unwrap()),
        ["big.db"]
    );
    assert!(site.at("big.db").exists() && !site.at("made").exists());
}

#[test]
fn a_run_that_changes_nothing_or_only_caches_leaves_no_record() {
    let site = Site::new(&[("target/CACHEDIR.TAG", ""), ("target/old", "1")]);
    let lead = site.workspace.recorded_view("run");
    Shell::confined()[0].run(
        &lead,
        "echo 2 > target/old; mkdir __pycache__; touch __pycache__/a",
    );
    assert_eq!((lead.take_news(), finish(&lead)), (None, Diff::default()));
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
                    let names =
                        (0..random.usize(1..4)).map(|_| ["a", "b", "out"][random.usize(..3)]);
                    names.collect::<Vec<_>>().join("/")
                };
                let one = path();
                let other = path();
                let text = random.u32(..);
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
        let before = site.snapshot();
        let lead = site.workspace.recorded_view("run");
        let scripts = [(); 3].map(|()| script());
        scripts
            .iter()
            .for_each(|script| drop(shell.run(&lead, script)));
        let after = site.snapshot();
        if finish(&lead) != Diff::default() {
            let undone = undo(&site.workspace, "run");
            assert_eq!(site.snapshot(), before, "seed {seed}: {scripts:#?}");
            undo(&site.workspace, &undone);
        }
        assert_eq!(site.snapshot(), after, "seed {seed}: {scripts:#?}");
    }
}

#[test]
fn a_run_that_a_merge_builds_on_is_undone_in_parts_back_to_the_original() {
    let shell = &Shell::confined()[0];
    for [first, between, last] in [
        [
            "echo lead > f",
            "echo merged >> f",
            "sed -i s/lead/again/ f",
        ],
        [
            "echo lead > x",
            "echo merged >> x; echo merged > y",
            "echo lead >> y",
        ],
        [
            "echo lead >> .env",
            "echo merged >> .env",
            "echo again >> .env",
        ],
        [
            "mkdir dist; echo lead > dist/a",
            "echo merged > dist/b",
            "echo lead > dist/c",
        ],
    ] {
        let site = Site::new(&[
            ("f", LINES),
            (".env", "mine\n"),
            (".gitignore", ".env\ndist/\n"),
        ]);
        let lead = site.workspace.recorded_view("run");
        let mut states = vec![site.snapshot()];
        shell.run(&lead, first);
        states.push(site.snapshot());
        let helper = site.begun_stage("a");
        shell.run(&helper, between);
        let merged = merge(&helper).unwrap();
        states.push(site.snapshot());
        shell.run(&lead, last);

        let ids: Vec<_> = lead
            .finish_recording()
            .unwrap()
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        assert_eq!(ids, ["run", "run-2"], "{first}");
        for id in ["run-2", merged.id(), "run"] {
            undo(&site.workspace, id);
            assert_eq!(site.snapshot(), states.pop().unwrap(), "{first}: {id}");
        }
    }
}

#[test]
fn what_the_user_does_between_a_crash_and_the_restart_is_not_the_leads() {
    if let Some(workspace) = crate::sandboxing::site_of_parent() {
        let command = "echo lead | tee -a f g .env; mkdir docs; touch docs/lead began; sleep 600";
        return drop(Shell::confined()[0].run(&workspace.recorded_view("run"), command));
    }
    let site = Site::new(&[
        ("f", "1\n"),
        ("g", "1\n"),
        (".env", "1\n"),
        (".gitignore", ".env\n"),
    ]);
    let mut child = crate::sandboxing::rerun(&site).spawn().unwrap();
    site.sh("until [ -e began ]; do sleep 0.01; done");
    child.kill().and_then(|()| child.wait()).unwrap();
    // Only the files' times tell the two apart, so real time has to pass.
    site.sh("sleep 0.4; echo mine | tee -a f .env docs/mine");

    assert_eq!(
        left_out(&finish(&site.workspace.recorded_view("run"))),
        [".env", "docs/mine", "f"]
    );
    undo(&site.workspace, "run");
    assert_eq!(
        site.sh("cat f g .env; ls docs"),
        "1\nlead\nmine\n1\n1\nlead\nmine\nmine\n"
    );
}

#[test]
fn an_undo_is_refused_on_a_branch_without_the_change_and_names_the_ignored_files_rightly() {
    let site = Site::new(&[
        (".gitignore", ".env*\n"),
        (".env", "1"),
        ("private/key", "1"),
    ]);
    site.sh(
        "chmod 700 private; git init -q -b main; git add .; git commit -qm first; git branch other",
    );
    let lead = site.workspace.recorded_view("run");
    Shell::confined()[0].run(&lead, "touch feature; mv .env .env.bak; rm -r private");
    finish(&lead);
    site.sh("git add .; git commit -qm second; git checkout -q other");
    let planned = site
        .workspace
        .plan_undo(&site.workspace.lock_merges().unwrap(), "run")
        .unwrap();
    assert_eq!(
        planned,
        Planned::OtherBranch {
            from: "main".into(),
            to: "other".into()
        }
    );

    site.sh("git checkout -q -b started-from-it main");
    let undone = site
        .workspace
        .diff_of(&undo(&site.workspace, "run"))
        .unwrap()
        .unwrap();
    assert_eq!(
        undone.ignored[1].replaced,
        [(".env.bak".into(), depute_workspace::Change::Deleted)]
    );
    assert_eq!(site.sh("stat -c %a private"), "700\n");
}
