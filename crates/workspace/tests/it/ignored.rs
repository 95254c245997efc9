//! What commands do to ignored paths and empty folders is part of the work.

use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use depute_workspace::{Change, Workspace};

use crate::site::{
    GATE, Shell, Site, assert_has, changes, left_out, merge, rebase, sums, text, tick, undo,
};

const RULES: (&str, &str) = (".gitignore", "dist/\ndata/\n.env\n*.bak\n*.o\n");
const FILES: [(&str, &str); 7] = [
    RULES,
    ("notes.txt", "only copy"),
    (".env", "KEY=1"),
    ("data/set.csv", "1,2"),
    ("data/other.csv", "3,4"),
    ("node_modules/old/index.js", "old"),
    ("pkg/dist/built", "old"),
];
const WORK: &str = "mv notes.txt notes.bak; echo KEY=2 > .env; rm data/set.csv; touch data/other.csv; rm -r pkg
    mkdir -p dist src/a node_modules/pad/lib; echo page > dist/report.html; echo x | tee src/a/one.o src/two.o
    echo pad > node_modules/pad/lib/index.js; ln -s lib node_modules/pad/link";
const SUMS: [&str; 7] = [
    ".env +0 ~1 -0",
    "data/ +0 ~0 -1",
    "dist/ +1 ~0 -0",
    "node_modules/ +2 ~0 -0",
    "notes.bak +1 ~0 -0",
    "pkg/dist/ +0 ~0 -1",
    "src/ +2 ~0 -0",
];

fn is_newer(site: &Site, path: &str, than: &str) -> bool {
    let [first, second] =
        [path, than].map(|path| site.at(path).metadata().unwrap().modified().unwrap());
    first > second
}

#[test]
fn ignored_changes_are_summed_up_land_and_can_be_undone_and_redone() {
    let expected = Site::new(&FILES);
    expected.sh(WORK);
    for (shell, nested) in Shell::all()
        .iter()
        .flat_map(|shell| [(shell, false), (shell, true)])
    {
        let site = Site::new(&FILES);
        let before = site.snapshot();
        let outer = site.begun_stage("outer");
        let worker = if nested {
            outer.stage("inner", SystemTime::now())
        } else {
            outer.clone()
        };
        shell.run(&worker, WORK);
        if nested {
            merge(&worker).unwrap();
        }
        let diff = outer.diff().unwrap();
        assert_eq!(
            (sums(&diff), changes(&outer)),
            (
                SUMS.map(String::from).to_vec(),
                vec!["deleted notes.txt".into()]
            )
        );
        assert_eq!(
            diff.ignored[1].replaced,
            [("data/set.csv".to_owned(), Change::Deleted)]
        );
        assert_eq!(site.snapshot(), before);

        let plan = merge(&outer).unwrap();
        assert_eq!(site.snapshot(), expected.snapshot());
        assert_eq!(site.workspace.diff_of(plan.id()).unwrap(), Some(diff));
        let undone = undo(&site.workspace, plan.id());
        assert_eq!(site.snapshot(), before);
        undo(&site.workspace, &undone);
        assert_eq!(site.snapshot(), expected.snapshot());
    }
}

#[test]
fn they_land_and_are_undone_across_file_systems() {
    let site = Site::new(&FILES);
    let expected = Site::new(&FILES);
    let home = tempfile::tempdir_in("/dev/shm").unwrap();
    assert_ne!(
        home.path().metadata().unwrap().dev(),
        site.at("").metadata().unwrap().dev()
    );
    let workspace = Workspace::open(&site.at(""), home.path()).unwrap();
    let before = site.snapshot();
    tick();
    let stage = workspace.view().stage("a", SystemTime::now());
    Shell::confined()[1].run(&stage, WORK);
    let plan = merge(&stage).unwrap();
    expected.sh(WORK);
    assert_eq!(site.snapshot(), expected.snapshot());
    undo(&workspace, plan.id());
    assert_eq!(site.snapshot(), before);
}

#[test]
fn a_new_folder_lands_by_being_moved() {
    let site = Site::new(&[]);
    let stage = site.begun_stage("a");
    Shell::confined()[0].run(&stage, "mkdir -p node_modules/a; echo x > node_modules/a/f");
    let inode = stage
        .open("node_modules/a/f")
        .unwrap()
        .0
        .metadata()
        .unwrap()
        .ino();
    assert_eq!(merge(&stage).unwrap().paths(), ["node_modules"]);
    assert_eq!(site.at("node_modules/a/f").metadata().unwrap().ino(), inode);
}

#[test]
fn a_python_environment_lands_whole_though_it_is_tagged_as_a_cache() {
    for shell in Shell::all() {
        let site = Site::new(&[]);
        let stage = site.begun_stage("a");
        shell.run(
            &stage,
            "mkdir -p env/lib target; touch env/{CACHEDIR.TAG,pyvenv.cfg,lib/m.py} target/{CACHEDIR.TAG,o}",
        );
        assert_eq!(sums(&stage.diff().unwrap()), ["env/ +3 ~0 -0"]);
        merge(&stage).unwrap();
        assert!(site.at("env/lib/m.py").exists() && !site.at("target").exists());
    }
}

#[test]
fn two_installs_are_not_blended_and_the_second_stays_readable() {
    for (shell, existed) in Shell::all()
        .iter()
        .flat_map(|shell| [(shell, false), (shell, true)])
    {
        let site = Site::new(if existed {
            &[("node_modules/old/i", "old")]
        } else {
            &[]
        });
        let [first, second] = ["a", "b"].map(|id| site.begun_stage(id));
        for (stage, name) in [(&first, "a"), (&second, "b")] {
            shell.run(
                stage,
                &format!("mkdir -p node_modules/{name}; echo {name} | tee node_modules/{name}/i {name}.js"),
            );
        }
        second.put("node_modules/patch", b"on purpose").unwrap();
        tick();
        merge(&first).unwrap();
        let plan = merge(&second).unwrap();

        assert_eq!(
            (
                site.get("b.js").unwrap(),
                site.get("node_modules/a/i").unwrap()
            ),
            ("b\n".into(), "a\n".into())
        );
        assert_eq!(
            (
                site.get("node_modules/b/i"),
                site.get("node_modules/patch").unwrap()
            ),
            (None, "on purpose".into())
        );
        assert_eq!(
            left_out(&site.workspace.diff_of(plan.id()).unwrap().unwrap()),
            ["node_modules"]
        );
        assert_eq!(
            text(&site.lead().kept_by(plan.id()).unwrap(), "node_modules/b/i").unwrap(),
            "b\n"
        );
    }
}

#[test]
fn an_install_on_top_of_a_merged_one_lands_whatever_caches_the_parent_writes() {
    for shell in Shell::all() {
        let site = Site::new(&[("node_modules/old/i", "old")]);
        let [first, second] = ["a", "b"].map(|id| site.begun_stage(id));
        shell.run(
            &first,
            "mkdir node_modules/a; echo a | tee node_modules/a/i node_modules/lock",
        );
        merge(&first).unwrap();
        tick();
        shell.run(
            &second,
            "mkdir node_modules/b; echo b | tee -a node_modules/b/i node_modules/lock",
        );
        tick();
        site.sh(
            "mkdir node_modules/.cache node_modules/old/__pycache__; touch node_modules/.cache/x",
        );
        merge(&second).unwrap();
        assert_eq!(site.get("node_modules/lock").unwrap(), "a\nb\n");
    }
}

#[test]
fn what_undo_could_not_restore_and_the_users_repositories_stay() {
    let site = Site::new(&[RULES, ("dist/clone/file", "1"), (".env", "KEY=1")]);
    site.sh("git -C dist/clone init -q; mkdir data; truncate -s 9G data/huge");
    let stage = site.begun_stage("a");
    site.set(".env", "KEY=user");
    tick();
    Shell::confined()[0].run(
        &stage,
        "rm -rf data dist; echo KEY=agent > .env; touch made",
    );
    let plan = merge(&stage).unwrap();
    assert_eq!(
        left_out(&site.workspace.diff_of(plan.id()).unwrap().unwrap()),
        [".env", "data", "dist"]
    );
    assert!(
        ["made", "data/huge", "dist/clone/.git/HEAD"]
            .iter()
            .all(|path| site.at(path).exists())
    );
    assert_eq!(site.get(".env").unwrap(), "KEY=user");
}

#[test]
fn no_repository_lands_inside_an_ignored_folder() {
    for shell in Shell::all() {
        let site = Site::new(&[RULES]);
        let stage = site.begun_stage("a");
        shell.run(
            &stage,
            "git init -q dist/deep/clone; git init -q --bare dist/bare; touch dist/deep/clone/file",
        );
        assert_eq!(
            left_out(&stage.diff().unwrap()),
            ["dist/bare/HEAD", "dist/deep/clone/.git"]
        );
        merge(&stage).unwrap();
        assert_eq!(
            site.sh("find dist -name HEAD -o -name .git -o -name file"),
            "dist/deep/clone/file\n"
        );
    }
}

#[test]
fn undo_leaves_an_ignored_folder_that_has_changed_since_and_takes_back_the_rest() {
    let site = Site::new(&[]);
    let stage = site.begun_stage("a");
    Shell::confined()[0].run(
        &stage,
        "mkdir -p node_modules/a; touch node_modules/a/i main.js",
    );
    let plan = merge(&stage).unwrap();
    site.set("node_modules/mine/i", "the user's");
    let undone = undo(&site.workspace, plan.id());
    assert_eq!(
        site.snapshot().into_keys().collect::<Vec<_>>(),
        ["node_modules/a/i", "node_modules/mine/i"]
    );
    assert_has(
        &site.workspace.diff_of(&undone).unwrap().unwrap().left_out[0],
        "node_modules: it has changed since",
    );
}

#[test]
fn an_output_never_passes_for_newer_than_a_source_that_it_was_not_built_from() {
    for shell in Shell::all() {
        let sources = ["merged", "restored", "conflicted", "saved", "untouched"];
        let site = Site::new(&[&[RULES][..], &sources.map(|name| (name, "old"))].concat());
        let stage = site.begun_stage("a");
        std::thread::scope(|scope| {
            let build = format!("echo new | tee merged restored conflicted; {GATE}; touch out.o");
            let shell = &shell;
            let stage = &stage;
            scope.spawn(move || shell.run(stage, &build));
            site.at_gate("a", || drop(site.sh("echo user | tee saved conflicted")));
        });
        shell.run(&stage, "printf old > restored");
        rebase(&stage);
        tick();
        merge(&stage).unwrap();
        let stale: Vec<&str> = sources
            .into_iter()
            .filter(|source| is_newer(&site, source, "out.o"))
            .collect();
        assert_eq!(stale, ["merged", "restored", "conflicted", "saved"]);
    }
}

#[test]
fn empty_folders_are_made_kept_and_removed_as_the_command_left_them() {
    let script = "mkdir -p uploads/tmp; rm logs/a; rm -r old; rmdir unused";
    for shell in Shell::all() {
        let [site, expected] = [(); 2].map(|()| Site::new(&[("logs/a", "1"), ("old/a", "1")]));
        [&site, &expected]
            .iter()
            .for_each(|site| drop(site.sh("mkdir unused old/empty")));
        let before = site.snapshot();
        let stage = site.begun_stage("a");
        shell.run(&stage, script);
        let listed = [
            "deleted logs/a",
            "deleted old/a",
            "deleted old/empty/",
            "deleted unused/",
            "added uploads/tmp/",
        ];
        assert_eq!(changes(&stage), listed);
        let plan = merge(&stage).unwrap();
        expected.sh(script);
        assert_eq!(site.snapshot(), expected.snapshot());
        undo(&site.workspace, plan.id());
        assert_eq!(site.snapshot(), before);
    }
}

#[test]
fn a_new_version_with_the_old_size_and_time_lands_and_is_undone() {
    let unpack = |version: &str| {
        format!("echo {version} > node_modules/version; touch -d 1985-10-26 node_modules/version")
    };
    for is_lead in [false, true] {
        let site = Site::new(&[("node_modules/other", "")]);
        site.sh(&unpack("1.0.1"));
        let view = if is_lead {
            site.workspace.recorded_view("run")
        } else {
            site.begun_stage("a")
        };
        Shell::confined()[0].run(&view, &unpack("1.0.2"));
        view.finish_recording().unwrap();
        let id = if is_lead {
            "run".to_owned()
        } else {
            merge(&view).unwrap().id().to_owned()
        };
        assert_eq!(site.get("node_modules/version").unwrap(), "1.0.2\n");
        undo(&site.workspace, &id);
        assert_eq!(site.get("node_modules/version").unwrap(), "1.0.1\n");
    }
}

#[test]
fn a_move_to_where_nothing_lands_is_a_conflict_and_not_a_deletion() {
    for (shell, folder) in Shell::confined()
        .iter()
        .flat_map(|shell| [(shell, "dist"), (shell, "target")])
    {
        let rules = (".gitignore", ".env\ndist/\ntarget/\n");
        let site = Site::new(&[
            rules,
            ("notes", "only copy"),
            (".env", "key"),
            ("old", "unwanted"),
            ("dist/a", "1"),
            ("target/CACHEDIR.TAG", ""),
        ]);
        let stage = site.begun_stage("a");
        shell.run(&stage, &format!("mv notes .env {folder}/; rm old"));
        crate::site::tick();
        site.set("dist/a", "rebuilt");
        assert_eq!(merge(&stage).unwrap_err(), [".env", "notes"], "{folder}");

        crate::site::rebase(&stage);
        merge(&stage).unwrap();
        assert_eq!(
            ["notes", ".env", "old"].map(|path| site.at(path).exists()),
            [true, true, false]
        );
    }
}

#[test]
fn a_private_folder_lands_private_and_others_as_usual() {
    for shell in Shell::confined() {
        let site = Site::new(&[]);
        let stage = site.begun_stage("a");
        stage.put("by-tool/a", b"1").unwrap();
        shell.run(
            &stage,
            "umask 022; mkdir -m 700 private; mkdir usual; touch private/a usual/a",
        );
        merge(&stage).unwrap();
        let usual = site.sh("mkdir mine; stat -c %a mine");
        assert_eq!(
            site.sh("stat -c %a private usual by-tool"),
            format!("700\n{usual}{usual}")
        );
    }
}
