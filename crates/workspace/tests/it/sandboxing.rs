//! What commands can reach, and that they end.

use std::fs::File;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use depute_workspace::{
    Audience, Exit, Isolation, Planned, Sandbox, SandboxConfig, SandboxStatus, Workspace,
};

use crate::site::{Shell, Site, TEST_TIMEOUT, assert_has, block_on, changes, text, until};

fn shell(change: impl FnOnce(&mut SandboxConfig)) -> Shell {
    let mut config = SandboxConfig::default();
    change(&mut config);
    Shell(Sandbox::new(config))
}

/// A `sleep` that can be told from every other process on the machine.
struct Sleeper(String);

impl Sleeper {
    fn new() -> Self {
        Self(format!("sleep 100.{}", fastrand::u64(..)))
    }

    fn count(&self) -> usize {
        let lines = std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|it| std::fs::read(it.path().join("cmdline")));
        lines
            .flatten()
            .filter(|line| *line == format!("{}\0", self.0.replace(' ', "\0")).as_bytes())
            .count()
    }
}

/// Runs the calling test again in a process of its own, where [`site_of_parent`] gives `site`'s workspace.
pub fn rerun(site: &Site) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("PARENT_SITE", &site.outside);
    command
}

pub fn site_of_parent() -> Option<Workspace> {
    let outside = std::path::PathBuf::from(std::env::var_os("PARENT_SITE")?);
    Some(Workspace::open(&outside.join("work"), &outside.join("home")).unwrap())
}

#[test]
fn output_is_interleaved_and_the_exit_is_true() {
    let site = Site::new(&[]);
    for shell in Shell::all() {
        let output = shell.attempt(&site.stage("a"), "echo 1; echo 2 >&2; echo 3; exit 7");
        assert_eq!(
            (&*output.text, output.exit, output.hint),
            ("1\n2\n3\n", Exit::Code(7), None)
        );
        assert_has(
            block_on(shell.0.run(&site.lead(), "a\0", TEST_TIMEOUT)).unwrap_err(),
            "NUL",
        );
    }
    assert_eq!(
        block_on(Shell::new(Isolation::Copy).0.status()),
        SandboxStatus::Copy
    );
}

#[test]
fn commands_that_linger_wait_or_flood_return() {
    let site = Site::new(&[]);
    for shell in Shell::confined() {
        for view in [site.lead(), site.stage("a")] {
            let sleeper = Sleeper::new();
            assert_eq!(
                shell.run(
                    &view,
                    &format!("{0} & setsid {0} & cat; echo left", sleeper.0)
                ),
                "left\n"
            );
            let waiting = format!("trap '' TERM; setsid {0} & exec setsid {0}", sleeper.0);
            assert_eq!(
                block_on(shell.0.run(&view, &waiting, Duration::from_millis(100)))
                    .unwrap()
                    .exit,
                Exit::TimedOut
            );
            until(|| sleeper.count() == 0);
        }
        let flood = shell.attempt(&site.stage("a"), "yes");
        assert!(flood.exit == Exit::Flooded && flood.text.len() < 3 << 20);
        let long = shell.run(
            &site.stage("a"),
            "echo head; yes 汉字 | head -n 500000; echo tail",
        );
        assert!(
            long.starts_with("head\n")
                && long.ends_with("汉字\ntail\n")
                && !long.contains('\u{fffd}')
        );
        assert_has(long, "bytes are left out");
    }
}

#[test]
fn an_unconfined_command_reaches_outside_and_still_ends() {
    let site = Site::new(&[("../note", "outside")]);
    let sleeper = Sleeper::new();
    let detached =
        "setsid sh -c \"trap '' TERM; : > detached; exec $0\" & until [ -e detached ]; do :; done";
    let command = format!(
        "{} & {}; cat - ../note",
        sleeper.0,
        detached.replace("$0", &sleeper.0)
    );
    let output = block_on(Shell::new(Isolation::Auto).0.run_unconfined(
        &site.workspace,
        &command,
        TEST_TIMEOUT,
    ))
    .unwrap();
    assert_eq!((&*output.text, output.exit), ("outside", Exit::Code(0)));
    until(|| sleeper.count() == 0);
}

#[test]
fn dropping_the_future_ends_the_command_and_keeps_its_changes() {
    for shell in Shell::all() {
        let site = Site::new(&[]);
        let sleeper = Sleeper::new();
        let stage = site.stage("a");
        let command = format!("touch made; {0} & {0}", sleeper.0);
        block_on(async {
            let started = async {
                while sleeper.count() < 2 {
                    tokio::time::sleep(Duration::from_millis(5)).await;
                }
            };
            tokio::select! { ended = shell.0.run(&stage, &command, TEST_TIMEOUT) => panic!("{ended:?}"), () = started => {} }
        });
        assert_eq!(changes(&stage), ["added made"]);
        until(|| sleeper.count() == 0);
    }
}

#[test]
fn commands_die_with_depute() {
    if let Some(workspace) = site_of_parent() {
        let isolation = if std::env::var("OFF").unwrap() == "true" {
            Isolation::Off
        } else {
            Isolation::Auto
        };
        Shell::new(isolation).run(
            &workspace.view().stage("a", SystemTime::now()),
            &std::env::var("SCRIPT").unwrap(),
        );
        return;
    }
    for off in ["false", "true"] {
        let site = Site::new(&[]);
        let sleeper = Sleeper::new();
        let script = format!("setsid {0} & {0}", sleeper.0);
        let mut depute = rerun(&site)
            .env("OFF", off)
            .env("SCRIPT", script)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        until(|| sleeper.count() == 2);
        depute.kill().unwrap();
        depute.wait().unwrap();
        until(|| sleeper.count() == 0);
    }
}

#[test]
fn commands_at_once_are_bounded() {
    let site = Site::new(&[]);
    let shell = shell(|config| config.max_commands = 2);
    let command = "mine=$(mktemp -p .); ls | wc -l; sleep 0.05; rm $mine";
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(matches!(shell.run(&site.lead(), command).trim(), "1" | "2")));
        }
    });
}

#[test]
fn secrets_are_out_of_reach_and_toolchains_are_not() {
    if let Some(workspace) = site_of_parent() {
        let look = "env; cat /proc/*/environ ~/.ssh/id ~/notes ~/.cargo/credentials.toml ../home/key ../other/file; tool";
        for view in [
            workspace.view(),
            workspace.view().stage("a", SystemTime::now()),
        ] {
            for shell in Shell::confined() {
                let output = shell.attempt(&view, look);
                assert!(
                    output.text.ends_with("tool ran\n") && !output.text.contains("private"),
                    "{output:?}"
                );
                assert_has(output.hint.unwrap(), "shows only the workspace");
            }
            let server = |toolchains| {
                shell(|config| {
                    config.audience = Audience::Server;
                    config.toolchains = toolchains;
                })
            };
            assert_eq!(
                server(Vec::new()).attempt(&view, look).exit,
                Exit::Code(127)
            );
            assert_eq!(
                server(vec![workspace.root().join("../user/.cargo/bin")]).run(&view, "tool"),
                "tool ran\n"
            );
        }
        let off = shell(|config| {
            config.isolation = Isolation::Off;
            config.secret_env = vec!["ODD_NAME".into()];
        });
        return assert!(!off.run(&workspace.view(), "env").contains("private"));
    }
    let secrets = [
        "user/.ssh/id",
        "user/notes",
        "user/.cargo/credentials.toml",
        "home/key",
        "other/file",
    ];
    let site = Site::new(&[("../user/.cargo/bin/tool", "#!/bin/sh\necho tool ran")]);
    secrets
        .iter()
        .for_each(|path| site.set(&format!("../{path}"), "private"));
    site.sh("chmod +x ../user/.cargo/bin/tool");
    let home = site.outside.join("user");
    let mut test = rerun(&site);
    test.env(
        "PATH",
        format!("{0}/.cargo/bin:{0}:/usr/bin:/bin", home.display()),
    )
    .env("HOME", home);
    let output = test
        .envs([("OPENAI_API_KEY", "private"), ("ODD_NAME", "private")])
        .output()
        .unwrap();
    assert_has(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
}

#[test]
fn nothing_outside_the_workspace_changes() {
    let site = Site::new(&[
        ("../tools/file", "kept"),
        ("../tools/config/key", "private"),
    ]);
    let shell = shell(|config| {
        config.toolchains = vec![site.outside.join("tools")];
        config.hidden = vec![site.outside.join("tools/config")];
    });
    for view in [site.lead(), site.stage("a")] {
        let output = shell.attempt(
            &view,
            "cat ../tools/file ../tools/config/key; echo x | tee ../new ../tools/file",
        );
        assert!(output.text.starts_with("kept") && !output.text.contains("private"));
        assert_has(
            output.hint.unwrap(),
            "only the workspace and a temporary /tmp can be written",
        );
    }
    assert_eq!(
        (site.get("../new"), site.get("../tools/file").unwrap()),
        (None, "kept".into())
    );
}

#[test]
fn a_data_folder_inside_the_workspace_is_masked() {
    for shell in Shell::confined() {
        let site = Site::with_home("work/.data/depute", &[(".data/depute/key", "private")]);
        let outer = site.stage("outer");
        for view in [
            site.lead(),
            outer.clone(),
            outer.stage("inner", SystemTime::now()),
        ] {
            let output = shell.attempt(
                &view,
                "grep -r private .; echo x > .data/depute/key; echo done >> made",
            );
            assert_eq!((&*output.text, output.hint), ("", None));
        }
        shell.attempt(&site.lead(), "mv .data elsewhere");
        assert_eq!(site.get(".data/depute/key").unwrap(), "private");
        assert_eq!(
            text(&outer.stage("inner", SystemTime::now()), "made").unwrap(),
            "done\ndone\ndone\n"
        );
    }
}

#[test]
fn commands_cannot_change_git_or_configuration() {
    let kept = [
        ".git/config",
        "sub/.git/config",
        ".claude/agents/a.md",
        "conf/mcp.json",
    ];
    let script = "for file in .git/config sub/.git/config .claude/agents/a.md .mcp.json; do echo x > $file; done
        mkdir -p .git/hooks .depute new/.git; touch .git/hooks/pre-commit .depute/x new/.git/config new/fine
        rm .mcp.json; echo x > .mcp.json";
    for (shell, staged) in Shell::confined()
        .iter()
        .flat_map(|shell| [(shell, false), (shell, true)])
    {
        let site = Site::new(&kept.map(|path| (path, "kept")));
        site.link(".mcp.json", "conf/mcp.json");
        let view = if staged { site.stage("a") } else { site.lead() };
        assert_has(
            shell.attempt(&view, script).hint.unwrap(),
            "cannot be changed",
        );
        assert_eq!(
            changes(&view),
            if staged {
                vec!["added new/fine"]
            } else {
                vec![]
            }
        );
        for path in kept.into_iter().chain([".mcp.json"]) {
            assert_eq!(text(&view, path).unwrap(), "kept", "{path}");
        }
        for path in [".git/hooks/pre-commit", ".depute", "new/.git"] {
            assert_eq!(text(&view, path), None, "{path}");
        }
    }
}

#[test]
fn a_merge_into_a_read_only_mount_is_a_conflict() {
    if let Some(workspace) = site_of_parent() {
        let stage = workspace.view().stage("a", SystemTime::now());
        ["a", "mount/b"]
            .iter()
            .for_each(|path| drop(stage.put(path, b"new").unwrap()));
        let lock = workspace.lock_merges().unwrap();
        let Ok(Planned::Ready(plan)) = stage.plan_merge(&lock, None) else {
            panic!("nothing conflicts yet")
        };
        return assert_has(
            format!("{:?}", workspace.apply(&lock, &plan).unwrap()),
            "Read-only file system",
        );
    }
    let site = Site::new(&[("a", "old"), ("mount/b", "old")]);
    let before = site.snapshot();
    let test = rerun(&site);
    let mut mounted = Command::new("bwrap");
    mounted
        .args(["--dev-bind", "/", "/", "--ro-bind"])
        .args([site.at("mount"), site.at("mount")]);
    mounted
        .arg(test.get_program())
        .args(test.get_args())
        .env("PARENT_SITE", &site.outside);
    assert!(mounted.stdout(Stdio::null()).status().unwrap().success());
    assert_eq!(
        (site.snapshot(), changes(&site.stage("a")).len()),
        (before, 2)
    );
}

#[test]
fn git_can_be_read_in_a_linked_worktree() {
    let site = Site::new(&[("../main/file", "")]);
    site.sh(
        "cd ../main; git init -q; git add .; git commit -qm first; git worktree add -q ../work",
    );
    for shell in Shell::confined() {
        assert_eq!(
            shell.run(
                &site.stage("a"),
                "echo x > file; git status -s; git log --format=%s"
            ),
            " M file\nfirst\n"
        );
    }
}

#[test]
fn git_can_be_read_in_one_folder_of_a_checkout() {
    let site = Site::new(&[("package/file", "")]);
    site.sh("git init -q; git add .; git commit -qm first");
    let package = Workspace::open(&site.at("package"), &site.outside.join("home")).unwrap();
    for shell in Shell::confined() {
        let stage = package.view().stage("a", SystemTime::now());
        assert_eq!(
            shell.run(&stage, "echo x > file; git status -s; git log --format=%s"),
            " M file\nfirst\n"
        );
        stage.discard().unwrap();
    }
}

#[test]
fn the_network_is_off_until_allowed_and_sockets_stay_out_of_reach() {
    let site = Site::new(&[]);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        ": < /dev/tcp/127.0.0.1/{}",
        server.local_addr().unwrap().port()
    );
    assert_has(
        shell(|_| ()).attempt(&site.lead(), &connect).hint.unwrap(),
        "localhost has only",
    );
    let online = shell(|config| config.network = true);
    online.run(&site.stage("a"), &connect);

    let _socket = UnixListener::bind(site.outside.join("socket")).unwrap();
    online.run(&site.lead(), "test ! -e ../socket");
}

#[test]
fn the_merge_lock_excludes_other_processes() {
    let site = Site::new(&[]);
    let lock = site.workspace.lock_merges().unwrap();
    let file = crate::site::snapshot(&site.outside)
        .into_keys()
        .find(|path| path.ends_with("merges.lock"))
        .unwrap();
    let other = File::open(site.outside.join(file)).unwrap();
    assert!(other.try_lock().is_err());
    drop(lock);
    other.lock().unwrap();
}

#[test]
fn root_can_change_files_of_other_owners_but_not_the_kernels_settings() {
    for shell in Shell::confined() {
        let site = Site::new(&[("dir/file", "")]);
        site.sh("if [ $(id -u) = 0 ]; then chown -R 4321 dir; fi");
        for view in [site.stage("a"), site.lead()] {
            shell.run(
                &view,
                "echo x >> dir/file; touch dir/new; test ! -w /proc/sys/kernel/core_pattern",
            );
            assert_eq!(text(&view, "dir/file").unwrap(), "x\n");
        }
    }
}

#[test]
fn without_a_sandbox_commands_are_refused_with_the_cause_and_the_cure() {
    if let Some(workspace) = site_of_parent() {
        let shell = Shell::new(Isolation::Auto);
        let refusal = block_on(shell.0.run(&workspace.view(), ": > made", TEST_TIMEOUT))
            .unwrap_err()
            .to_string();
        assert_has(&refusal, &std::env::var("CAUSE").unwrap());
        assert_eq!(
            block_on(shell.0.status()),
            SandboxStatus::Unavailable(refusal.into())
        );
        return assert_eq!(
            Shell::new(Isolation::Off).run(&workspace.view(), "echo *"),
            "bin\n"
        );
    }
    let broken = "#!/bin/sh\necho no namespaces >&2; exit 1";
    let site = Site::new(&[("../bin/bwrap", broken), ("bin/bwrap", broken)]);
    site.sh("chmod +x ../bin/bwrap bin/bwrap");
    // One in the workspace could be an agent's, so it is never run.
    for (folder, cause) in [
        ("work/bin", "missing; install it"),
        ("bin", "(no namespaces); allow"),
    ] {
        let output = rerun(&site)
            .env("PATH", site.outside.join(folder))
            .env("CAUSE", cause)
            .output()
            .unwrap();
        assert_has(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
    }
}
