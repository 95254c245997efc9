//! Compares a stage with a git worktree on a tree of 50,000 files, and times a read.
//!
//! Run with `cargo bench -p depute-workspace`. It needs git and bubblewrap.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use depute_workspace::{Sandbox, SandboxConfig, Workspace};

const FILES: usize = 50_000;
const ROUNDS: usize = 5;
const READS: u32 = 20_000;
const TIMEOUT: Duration = Duration::from_secs(600);

type Outcome<T> = Result<T, Box<dyn Error>>;

fn sh(folder: &Path, script: &str) -> Outcome<Duration> {
    let began = Instant::now();
    let succeeded = Command::new("sh")
        .args(["-ec", script])
        .current_dir(folder)
        .status()?
        .success();
    if succeeded {
        Ok(began.elapsed())
    } else {
        Err(format!("`{script}` failed").into())
    }
}

fn report(what: &str, mut times: Vec<Duration>) -> Duration {
    times.sort();
    let median = times[times.len() / 2];
    println!(
        "{what:<28}{median:>10.1?}  ({:.1?} to {:.1?})",
        times[0],
        times[times.len() - 1]
    );
    median
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let root = scratch.path().join("project");
    for number in 0..FILES {
        let folder = root.join(format!("{}/{}", number / 1000, number / 50 % 20));
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join(format!("{number}.txt")),
            format!("line of file {number}\n").repeat(20),
        )?;
    }
    fs::write(
        root.join("0/page.txt"),
        format!("{:63}\n", "text").repeat(64),
    )?;
    sh(
        &root,
        "git init -q; git add .; git -c user.name=b -c user.email=b -c gc.auto=0 commit -qm all; sync",
    )?;

    let workspace = Workspace::open(&root, &scratch.path().join("home"))?;
    let [mut stages, mut worktrees, mut leads] = [const { Vec::new() }; 3];
    for round in 0..ROUNDS {
        // A new sandbox each time, so that its probe is counted.
        let began = Instant::now();
        let sandbox = Sandbox::new(SandboxConfig::default());
        let stage = workspace
            .view()
            .stage(&format!("round-{round}"), SystemTime::now());
        sandbox
            .run(&stage, "echo more >> 0/0/0.txt", TIMEOUT)
            .await?;
        assert_eq!(stage.diff()?.files.len(), 1);
        stages.push(began.elapsed());

        let began = Instant::now();
        assert!(
            sandbox
                .run(&workspace.view(), "true", TIMEOUT)
                .await?
                .exit
                .success()
        );
        leads.push(began.elapsed());

        worktrees.push(sh(
            &root,
            &format!("git worktree add -q --detach ../worktree-{round}"),
        )?);
        sh(&root, "sync")?;
    }
    println!(
        "{FILES} files; sandbox: {}; medians of {ROUNDS}",
        Sandbox::new(SandboxConfig::default()).status().await
    );
    let stage = report("stage, command and diff", stages);
    let worktree = report("git worktree add", worktrees);
    println!("{:<28}{:>10.3}", "ratio", stage.div_duration_f64(worktree));
    report("a lead's command", leads);

    let stage = workspace.view().stage("reader", SystemTime::now());
    let began = Instant::now();
    for _ in 0..READS {
        assert_eq!(stage.read("0/page.txt", None, None)?.text.len(), 4096);
    }
    println!(
        "{:<28}{:>10.1?}",
        "read 4 KiB through a stage",
        began.elapsed() / READS
    );
    Ok(())
}
