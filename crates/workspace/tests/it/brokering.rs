//! What a lead's command does to the real files.

use std::os::unix::fs::PermissionsExt;

use depute_workspace::{Isolation, Sandbox, SandboxConfig};

use crate::sandboxing::{rerun, site_of_parent};
use crate::site::{Shell, Site, assert_has, until};

/// Runs `script` plainly and as a lead's command, and holds that it prints and leaves the same.
fn compare(files: &[(&str, &str)], script: &str) -> String {
    let plain = Site::new(files);
    let script = format!("exec 2>&1; {script}");
    let expected = plain.sh(&script);
    for shell in Shell::confined() {
        let site = Site::new(files);
        let printed = shell.run(&site.lead(), &script);
        printed
            .lines()
            .zip(expected.lines())
            .for_each(|(printed, expected)| assert_eq!(printed, expected));
        assert_eq!(printed, expected);
        let without_root = |site: &Site| {
            format!("{:#?}", site.snapshot()).replace(site.at("").to_str().unwrap(), "")
        };
        assert_eq!(without_root(&site), without_root(&plain));
    }
    expected
}

#[test]
fn file_calls_end_as_they_do_without_a_sandbox() {
    let script = "export OUTSIDE=$(mktemp -d); python3 calls.py; rm -r $OUTSIDE";
    let printed = compare(&[("calls.py", include_str!("file_calls.py"))], script);
    assert_has(printed, "put(\"orphan\") fails with ENOENT");
}

#[test]
fn programs_work_as_they_do_without_a_sandbox() {
    let script = r"mkdir -p a/b/c; echo one > a/b/f; ln -s b/f a/l; ln a/b/f a/h; chmod 750 a/b; touch -d @7 a/b/f a/b
        cp -a a copy; tar cf /dev/stdout a | (mkdir t; cd t; tar xf -); cp -a a/. .; sed -i s/one/two/ h
        install -D -m 711 h bin/tool; mv copy moved; rm -r a; flock lock true; mv $(mktemp) from-tmp
        cc -o hello hello.c; ./hello; stat -c '%n %a %h %Y' moved/b moved/b/f t/a/b t/a/b/f";
    let program = "int puts(const char *); int main(void) { puts(\"hello\"); }";
    assert_has(
        compare(&[("hello.c", program)], script),
        "hello\nmoved/b 750 3 7",
    );
}

#[test]
fn a_program_can_be_run_the_moment_it_is_written() {
    let script = ": > tool; chmod +x tool; for i in $(seq 300); do (echo '#!/bin/true' > tool; exec ./tool); done";
    if let Some(workspace) = site_of_parent() {
        return drop(Shell::new(Isolation::Auto).run(&workspace.view(), script));
    }
    // A process that another test starts would hold the broker's open files for a moment.
    let site = Site::new(&[]);
    assert_has(
        String::from_utf8_lossy(&rerun(&site).output().unwrap().stdout),
        "ok. 1 passed",
    );
}

#[test]
fn processes_that_make_the_same_folders_at_once_all_succeed() {
    let script = "for i in $(seq 60); do for j in 1 2 3 4; do echo $i/a/b/c/$j; done; done | xargs -P8 -n1 mkdir -p
        find . -type d | wc -l";
    assert_eq!(
        Shell::new(Isolation::Auto).run(&Site::new(&[]).lead(), script),
        "481\n"
    );
}

#[test]
fn a_repository_that_the_user_makes_meanwhile_is_seen_and_left_alone() {
    for shell in Shell::confined() {
        let site = Site::new(&[]);
        let script = "touch began; until [ -e go ]; do sleep 0.01; done; cat .mcp.json; echo x >> mine/.git/config";
        let (output, expected) = std::thread::scope(|scope| {
            let command = scope.spawn(|| shell.attempt(&site.lead(), script));
            until(|| site.at("began").exists());
            site.sh("git init -q; git init -q mine; echo live > .mcp.json");
            let mut expected = site.snapshot();
            site.set("go", "");
            expected.insert("go".into(), expected["began"].clone());
            (command.join().unwrap(), expected)
        });
        assert!(output.text.starts_with("live\n"), "{output:?}");
        assert_has(
            output.hint.unwrap(),
            "refused: mine/.git/config. A repository can be made under /tmp",
        );
        assert_eq!(site.snapshot(), expected);
    }
}

#[test]
fn no_route_leads_to_a_protected_path() {
    let files = [
        ".git/config",
        "a/.git/config",
        "conf/mcp.json",
        "plain/agents/a.md",
        "ignored/b/c/.git/HEAD",
    ];
    let site = Site::new(&files.map(|path| (path, "kept")));
    site.link(".mcp.json", "conf/mcp.json");
    site.link("door", "a/.git");
    site.link("trap", "plain/.git");
    let attempts = "git init plain; mkdir plain/.GIT; echo > plain/.git; echo > trap; ln -s agents plain/.git
        mkfifo plain/.git; mv plain/agents plain/.git; ln plain/agents/a.md plain/.git; mkdir .depute
        echo >> door/config; echo >> plain/../a/.git/config; echo >> ignored/b/c/.git/HEAD; rm door/config
        (cd door && echo > new); truncate -s0 door/config; chmod 777 door/; touch door/config; mv a/.git a/away
        echo 3< door/config > /dev/fd/3; ln door/config alias; ln -L .mcp.json alias; mv door/config away
        echo > .mcp.json; rm .mcp.json; mv conf other; mv plain .claude; ln -s plain .claude; test -w door/config
        mv a moved";
    let shell = Shell::new(Isolation::Auto);
    let before = site.snapshot();
    for attempt in attempts.split([';', '\n']) {
        let output = shell.attempt(&site.lead(), attempt);
        assert!(!output.exit.success(), "{attempt}");
        assert!(
            attempt.contains("test -w") || output.text.contains("Read-only file system"),
            "{attempt}: {output:?}"
        );
        assert_eq!(site.snapshot(), before, "{attempt}");
    }
    shell.run(
        &site.lead(),
        "mv plain moved; mkdir .claude; echo > .claude/notes.md; git init -q /tmp/own",
    );
    assert_eq!(site.get("moved/agents/a.md").unwrap(), "kept");
}

#[test]
fn reading_git_earns_no_hint() {
    let site = Site::new(&[("file", "")]);
    site.sh("git init -q; git add .; git commit -qm first");
    let output = Shell::new(Isolation::Auto).attempt(
        &site.lead(),
        "echo x > file; git status -s; git diff --numstat",
    );
    assert_eq!(
        (&*output.text, output.hint),
        (" M file\n1\t0\tfile\n", None)
    );
}

#[test]
fn the_broker_reaches_nothing_that_the_sandbox_hides() {
    let site = Site::new(&[("../beside/file", "kept"), ("keys/own/key", "private")]);
    site.link("out", site.outside.join("beside"));
    let shell = Shell(Sandbox::new(SandboxConfig {
        hidden: vec![site.at("keys/own")],
        ..SandboxConfig::default()
    }));
    let script = "echo x | tee out/file out/new ../beside/file; rm out/file; ln out/file a; ln keys/own/key b
        cat 0<> keys/own/key; mv keys/own c; mv keys d
        python3 -c 'import os; print(os.listdir(\"/dev/fd/%d/..\" % os.open(\".\", os.O_PATH | os.O_RDWR)))'";
    let output = shell.attempt(&site.lead(), script);
    assert!(
        output.text.ends_with("['work']\n") && !output.text.contains("private"),
        "{output:?}"
    );
    assert_eq!(
        (site.get("out/file").unwrap(), site.get("out/new")),
        ("kept".into(), None)
    );
    assert_eq!(site.get("keys/own/key").unwrap(), "private");
    assert!(
        ["a", "b", "c/key", "d"]
            .iter()
            .all(|path| !site.at(path).exists())
    );
}

#[test]
fn the_broker_lends_a_command_no_rights() {
    let site = Site::new(&[("tool", "")]);
    let script = "chmod 6755 tool; python3 -c 'import os; os.open(\"new\", os.O_CREAT, 0o4700)'
        mknod device c 1 3 || echo no device
        python3 -c 'import os; os.setxattr(\"tool\", \"trusted.a\", b\"\")' || echo no attribute";
    let printed = Shell::new(Isolation::Auto).run(&site.lead(), script);
    ["no device", "no attribute"]
        .into_iter()
        .for_each(|line| assert_has(&printed, line));
    let modes =
        ["tool", "new"].map(|path| site.at(path).metadata().unwrap().permissions().mode() & 0o7777);
    assert_eq!(modes, [0o755, 0o700]);
}
