use std::{
    fs,
    path::Path,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::io::Errno;

use super::{answer::Stop, listen::intercept};
use crate::{
    Isolation, Output, Sandbox, SandboxConfig, Workspace,
    disk::{BeforeChange, Touch},
    sandbox::{
        bubblewrap::Bubblewrap,
        mounts::Files,
        process::{Ending, Task},
    },
    workspace::stages_in,
};

const TEST_TIMEOUT: Duration = Duration::from_secs(60);

/// A workspace that holds `dir/old`.
fn site() -> (tempfile::TempDir, Workspace) {
    let folder = tempfile::tempdir_in("/var/tmp").unwrap();
    fs::create_dir_all(folder.path().join("work/dir")).unwrap();
    fs::write(folder.path().join("work/dir/old"), "1").unwrap();
    let workspace =
        Workspace::open(&folder.path().join("work"), &folder.path().join("home")).unwrap();
    (folder, workspace)
}

fn read(workspace: &Workspace, path: &str) -> String {
    fs::read_to_string(workspace.root().join(path)).unwrap_or("-".into())
}

fn brokered(workspace: &Workspace, script: &str, before_change: BeforeChange) -> String {
    let config = SandboxConfig::default();
    let command = Bubblewrap::probe(&config, None)
        .unwrap()
        .command(&config, workspace, &Files::Real, &[], false)
        .unwrap();
    let task = Task {
        script,
        timeout: TEST_TIMEOUT,
        cancelled: &AtomicBool::new(false),
    };
    match super::run(workspace, before_change, || task.run(command))
        .unwrap()
        .0
    {
        Ending::Ran(output) => output.text,
        Ending::NotStarted(why) => panic!("{why}"),
    }
}

/// Runs a lead's command from a thread that has a listener already, so that the sandbox cannot have its own.
fn unbrokered(workspace: &Workspace, isolation: Isolation, script: &str) -> Output {
    let sandbox = Sandbox::new(SandboxConfig {
        isolation,
        ..SandboxConfig::default()
    });
    let view = workspace.view();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    intercept(
        || Ok(runtime.block_on(sandbox.run(&view, script, TEST_TIMEOUT))),
        |_| Err(Stop::Pass),
    )
    .unwrap()
    .unwrap()
}

#[test]
fn word_of_each_change_comes_before_it_and_of_nothing_else() {
    let (_folder, workspace) = site();
    let heard = Mutex::new(Vec::new());
    let script = "ln -s dir link; printf 2 >> link/old; chmod +x dir/old; mv link/old new; ln new hard; rm hard
        mkdir dir/sub; mv dir moved
        mkdir moved; rm missing; rmdir moved; mv -T missing new; chmod 700 moved; touch moved; chmod +x new; cat new
        test -w new; : > /tmp/outside; mkdir .git
        rmdir moved/sub";
    brokered(&workspace, script, &|path, touch| {
        heard
            .lock()
            .push(format!("{touch:?} {path} {}", read(&workspace, path)));
        Ok(())
    });
    let expected = "Write link -, Write dir/old 1, Write dir/old 12, Move dir/old 12, Remove new -, Write new 12, \
        Write hard -, Remove hard 12, Write dir/sub -, Move dir -, Remove moved -, Remove moved/sub -";
    assert_eq!(heard.lock().join(", "), expected);
}

#[test]
fn an_error_from_the_hook_stops_the_change() {
    let (_folder, workspace) = site();
    let refuse = |_: &str, _: Touch| Err(Errno::NOSPC.into());
    let printed = brokered(
        &workspace,
        "echo 2 > dir/old; rm dir/old; mv dir/old new",
        &refuse,
    );
    assert_eq!(
        printed.matches("No space left on device").count(),
        3,
        "{printed}"
    );
    assert_eq!(read(&workspace, "dir/old"), "1");
}

#[test]
fn without_a_broker_a_command_lands_when_it_ends() {
    for isolation in [Isolation::Auto, Isolation::Copy] {
        let (_folder, workspace) = site();
        let output = unbrokered(
            &workspace,
            isolation,
            "printf 2 >> dir/old; mkdir dir/.git; : > dir/.git/config",
        );
        assert!(output.exit.success() && output.hint.unwrap().contains("dir/.git"));
        assert_eq!(
            [
                read(&workspace, "dir/old"),
                read(&workspace, "dir/.git/config")
            ],
            ["12", "-"]
        );
        assert!(workspace.stages().unwrap().is_empty());
    }
}

#[test]
fn without_a_broker_a_conflict_keeps_both_sides() {
    for isolation in [Isolation::Auto, Isolation::Copy] {
        let (_folder, workspace) = site();
        // The merge lock is the gate: the user saves after the command's change and before its merge.
        let lock = workspace.lock_merges().unwrap();
        let hint = std::thread::scope(|scope| {
            let command =
                scope.spawn(|| unbrokered(&workspace, isolation, "printf agent > dir/old"));
            let layer = |id: &String| stages_in(&workspace.0.data).join(id).join("files/dir/old");
            let began = Instant::now();
            while !workspace
                .stages()
                .unwrap()
                .iter()
                .any(|id| fs::read(layer(id)).is_ok_and(|it| it == b"agent"))
            {
                assert!(began.elapsed() < TEST_TIMEOUT, "gave up waiting");
                std::thread::sleep(Duration::from_millis(5));
            }
            fs::write(workspace.root().join("dir/old"), "user").unwrap();
            drop(lock);
            command.join().unwrap().hint.unwrap()
        });
        let kept = Path::new(hint.split_once("kept in ").unwrap().1.trim_end_matches('.'));
        assert_eq!(
            [
                read(&workspace, "dir/old"),
                fs::read_to_string(kept.join("dir/old")).unwrap()
            ],
            ["user", "agent"]
        );
        Workspace::discard_stages(workspace.root(), &workspace.0.home, "").unwrap();
    }
}
