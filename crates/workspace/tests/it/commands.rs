//! What commands do to a stage, the same on an overlay, on a copy and with no sandbox.

use std::time::SystemTime;

use crate::site::{
    Agent, Shell, Site, TEST_TIMEOUT, assert_has, block_on, changes, land, merge, rebase, text,
    tick,
};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n";

#[test]
fn a_stage_sees_what_the_lead_sees_and_nothing_lands_early() {
    for shell in Shell::confined() {
        let site = Site::new(&[
            (".gitignore", "deps/\n"),
            ("tracked", "1\n"),
            ("../library/code", "sub\n"),
        ]);
        site.sh("git -C ../library init -q; git -C ../library add .; git -C ../library commit -qm first
             git init -q; git -c protocol.file.allow=always submodule -q add ../library; git add .; git commit -qm first
             git checkout -qb side; echo dirty > tracked; echo new > untracked; mkdir deps; echo dep > deps/lib");
        let stage = site.stage("a");
        let before = site.snapshot();
        let look =
            "pwd; git status -sb; git log --oneline; cat tracked untracked deps/lib library/code";
        assert_eq!(shell.run(&stage, look), shell.run(&site.lead(), look));
        assert!(changes(&stage).is_empty());

        shell.run(
            &stage,
            &format!(
                "echo x > {}; echo y >> library/code",
                site.at("absolute").display()
            ),
        );
        assert_eq!(changes(&stage), ["added absolute", "modified library/code"]);
        stage.discard().unwrap();
        assert_eq!(site.snapshot(), before);
        assert!(
            crate::site::snapshot(&site.outside.join("home"))
                .values()
                .all(|left| left == "empty folder")
        );
    }
}

#[test]
fn every_kind_of_change_merges_as_if_made_in_place() {
    let script = r"echo more >> edit; rm gone; mv old new; chmod +x tool; ln -s edit link; printf '\0\1' > binary
        mv dir moved; rm -r remade; mkdir -p remade/sub; echo fresh > remade/sub/b; rm to-dir; mkdir to-dir
        echo x > to-dir/x; rm -r to-file; echo x > to-file; echo gbk > $(printf '\326\320'); touch same
        mkdir locked; echo x > locked/x; chmod 400 locked/x; chmod 500 locked; chmod 700 locked";
    let names = [
        "edit",
        "gone",
        "old",
        "tool",
        "dir/a",
        "dir/deep/b",
        "remade/a",
        "remade/sub/c",
        "to-dir",
        "same",
    ];
    let files: Vec<_> = names
        .into_iter()
        .chain(["to-file/x"])
        .map(|name| (name, name))
        .collect();
    let expected = Site::new(&files);
    expected.sh(script);
    for (shell, nested) in Shell::all()
        .iter()
        .flat_map(|shell| [(shell, false), (shell, true)])
    {
        let site = Site::new(&files);
        let before = site.snapshot();
        let outer = site.stage("outer");
        let worker = if nested {
            outer.stage("inner", SystemTime::now())
        } else {
            outer.clone()
        };
        shell.run(&worker, script);
        let diff = worker.diff().unwrap();
        assert_eq!(diff.files.len(), 20, "{:?}", changes(&worker));
        if nested {
            merge(&worker).unwrap();
            assert_eq!(outer.diff().unwrap(), diff);
        }
        assert_eq!(
            shell.run(&outer, "find . | LC_ALL=C sort | cat -v"),
            expected.sh("find . | LC_ALL=C sort | cat -v")
        );
        assert_eq!(site.snapshot(), before);
        let plan = merge(&outer).unwrap();
        assert_eq!(site.snapshot(), expected.snapshot());
        land(&site.workspace, |lock| {
            site.workspace.plan_undo(lock, plan.id()).unwrap()
        })
        .unwrap();
        assert_eq!(site.snapshot(), before);
    }
}

#[test]
fn tools_and_commands_see_each_other_through_nested_stages() {
    for shell in Shell::all() {
        let site = Site::new(&[("dir/a", "a"), ("dir/b", "b"), ("live", "1")]);
        let outer = site.stage("outer");
        let inner = outer
            .stage("idle", SystemTime::now())
            .stage("inner", SystemTime::now());
        shell.run(&outer, "rm -r dir; ln -s /etc out; ln -s .git door");
        outer.put("dir/c", b"c").unwrap();
        inner.put("d", b"d").unwrap();
        assert_eq!(shell.run(&inner, "cat dir/* d live; echo e > dir/e"), "cd1");
        site.set("live", "2");
        assert_eq!(shell.run(&inner, "cat live"), "2");
        assert_eq!(
            (text(&inner, "dir").unwrap(), text(&outer, "dir").unwrap()),
            ("c\ne\n".into(), "c\n".into())
        );
        assert_has(
            inner.read("out/passwd", None, None).unwrap_err(),
            "outside the workspace",
        );
        assert_has(
            inner.put("door/config", b"").unwrap_err(),
            "cannot be changed",
        );
    }
}

#[test]
fn ignored_output_is_summed_up_unless_git_tracks_it_or_a_tool_wrote_it() {
    for shell in Shell::all() {
        let site = Site::new(&[
            (".gitignore", "build/\n*.log\n.env\n"),
            ("build/old", "1"),
            ("build/tracked", "1"),
        ]);
        site.sh("git init -q; git add -f build/tracked");
        let stage = site.stage("a");
        shell.run(
            &stage,
            "echo 2 | tee build/{old,new,tracked} a.log late; mkdir -p p/__pycache__; : > p/__pycache__/c",
        );
        shell.run(
            &stage,
            "mkdir cache; touch cache/{CACHEDIR.TAG,x}; echo late >> .gitignore",
        );
        stage.put(".env", b"on purpose").unwrap();
        assert_eq!(
            shell.run(&stage, "cat build/old build/new a.log"),
            "2\n2\n2\n"
        );
        assert_eq!(
            changes(&stage),
            [
                "added .env",
                "modified .gitignore",
                "modified build/tracked"
            ]
        );
        merge(&stage).unwrap();
        assert_eq!(
            (site.get("build/old").unwrap(), site.get("build/new")),
            ("2\n".into(), Some("2\n".into()))
        );
        assert!(!site.at("cache").exists() && !site.at("p").exists());
    }
}

#[test]
fn a_checkout_that_ignores_the_whole_workspace_hides_no_work() {
    let site = Site::new(&[("../.gitignore", "*\n")]);
    site.sh("git -C .. init -q");
    Shell::confined()[0].run(&site.stage("a"), "touch made");
    assert_eq!(changes(&site.stage("a")), ["added made"]);
}

#[test]
fn a_command_never_undoes_a_merge_that_came_after_its_stage_began() {
    for shell in Shell::all() {
        let site = Site::new(&[("f", LINES)]);
        let [first, rewriter, editor, creator] = ["a", "b", "c", "d"].map(|id| site.stage(id));
        tick();
        shell.run(&first, "sed -i.bak s/1/one/ f; rm f.bak; echo first > new");
        merge(&first).unwrap();
        shell.run(&rewriter, r"printf '1\n2\n3\nfour\n5\n6\n7\n' > f");
        shell.run(&editor, "sed -i.bak s/7/seven/ f; rm f.bak");
        shell.run(&creator, "echo second > new");
        assert_eq!(editor.diff().unwrap().files[0].added, 1);
        merge(&rewriter).unwrap();
        merge(&editor).unwrap();
        assert_eq!(site.get("f").unwrap(), "one\n2\n3\nfour\n5\n6\nseven\n");
        assert_eq!(merge(&creator).unwrap_err(), ["new"]);
    }
}

#[test]
fn an_unknown_base_conflicts_until_the_file_is_read_or_rebased() {
    for shell in Shell::all() {
        let site = Site::new(&[("blind", "1"), ("read", "1")]);
        let agent = Agent::new(site.stage("a"));
        tick();
        site.sh("echo user | tee blind read");
        agent.read("read");
        shell.run(&agent.view, "echo agent | tee blind read");
        assert_eq!(merge(&agent.view).unwrap_err(), ["blind"]);
        rebase(&agent.view);
        shell.run(&agent.view, "echo agent >> blind");
        merge(&agent.view).unwrap();
        assert_eq!(site.get("blind").unwrap(), "user\nagent\n");
    }
}

#[test]
fn deleting_a_folder_spares_what_was_added_and_conflicts_with_what_was_changed() {
    for shell in Shell::all() {
        let site = Site::new(&[("dir/a", "1"), ("dir/sub/b", "1")]);
        let stage = site.stage("a");
        shell.run(&stage, "rm -r dir");
        tick();
        site.sh("echo user | tee dir/later dir/sub/later dir/sub/b");
        shell.run(&stage, "mkdir -p dir/sub; touch dir/sub/mine");
        assert_eq!(
            changes(&stage),
            ["deleted dir/a", "deleted dir/sub/b", "added dir/sub/mine"]
        );
        assert_eq!(merge(&stage).unwrap_err(), ["dir/sub/b"]);
        rebase(&stage);
        assert_eq!(shell.run(&stage, "cat dir/sub/b"), "user\n");
        merge(&stage).unwrap();
        let left: Vec<_> = site.snapshot().into_keys().collect();
        assert_eq!(
            left,
            ["dir/later", "dir/sub/b", "dir/sub/later", "dir/sub/mine"]
        );
    }
}

#[test]
fn the_parents_later_build_does_not_pass_for_the_stages() {
    for shell in Shell::all() {
        let site = Site::new(&[(".gitignore", "out\n"), ("source", "old")]);
        let stage = site.stage("a");
        let build = "[ out -nt source ] || cp source out; cat out";
        stage.put("source", b"new").unwrap();
        tick();
        assert_eq!(site.sh(build), "old");
        assert_eq!(shell.run(&stage, build), "new");
    }
}

#[test]
fn a_stage_that_a_command_left_unreadable_can_be_diffed_and_discarded() {
    for shell in Shell::all() {
        let site = Site::new(&[(".gitignore", "cache\n")]);
        let stage = site.stage("a");
        shell.run(
            &stage,
            "mkdir -p d cache/x; touch d/f cache/x/y; mkfifo pipe; chmod 0 d/f d cache/x .",
        );
        assert_eq!(changes(&stage), ["added d/f"]);
        shell.run(&stage, "true");
        stage.discard().unwrap();
        assert!(site.workspace.stages().unwrap().is_empty());
    }
}

#[test]
fn folders_nested_without_end_are_refused_and_can_be_removed() {
    for shell in Shell::all() {
        let site = Site::new(&[]);
        let stage = site.stage("a");
        let deep = format!("mkdir -p {}", "d/".repeat(400));
        let attempt = || block_on(shell.0.run(&stage, &deep, TEST_TIMEOUT)).unwrap_err();
        assert_has(attempt(), "nested more than 128 deep");
        shell.run(&stage, "rm -rf d");
        assert!(changes(&stage).is_empty());
        attempt();
        stage.discard().unwrap();
        assert!(site.workspace.stages().unwrap().is_empty());
    }
}

#[test]
fn a_workspace_too_big_to_copy_is_refused_at_once() {
    let site = Site::new(&[]);
    std::fs::File::create(site.at("sparse"))
        .unwrap()
        .set_len(33 << 30)
        .unwrap();
    let shell = Shell::new(depute_workspace::Isolation::Copy);
    let stage = site.stage("a");
    assert_has(
        block_on(shell.0.run(&stage, "true", TEST_TIMEOUT)).unwrap_err(),
        "needs a copy",
    );
}

#[test]
fn the_ignore_rules_around_a_submodule_have_no_say_in_it() {
    for shell in Shell::all() {
        let site = Site::new(&[
            (".gitignore", "lib/"),
            ("sub/.git", ""),
            ("sub/.gitignore", "*.o"),
            ("sub/lib/a", ""),
        ]);
        let stage = site.stage("a");
        shell.run(
            &stage,
            "mkdir lib; echo x | tee lib/a sub/lib/a sub/lib/a.o",
        );
        assert_eq!(changes(&stage), ["modified sub/lib/a"]);
        assert_eq!(
            stage.grep("x", None).unwrap(),
            "sub/lib/a:1:x\n[Left out as ignored: lib/, sub/lib/a.o. Give one as path, or set include_ignored.]"
        );
    }
}
