//! Power cuts. The files are on disk images, and a cut keeps only what has reached the image. Run by `power-check/run`.

use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use depute_workspace::{Applied, Isolation, Planned, View, Workspace};

use crate::site::{Shell, merge, snapshot};

/// A workspace and a data folder, each on a disk of its own so that flushing one does nothing for the other.
struct Machine {
    folder: tempfile::TempDir,
    began: SystemTime,
}

const MOUNT: &str = "mount -o loop,commit=600,noauto_da_alloc $disk.img $disk";

impl Machine {
    fn new(files: usize) -> Self {
        let mut machine = Self {
            folder: tempfile::tempdir_in("/var/tmp").unwrap(),
            began: SystemTime::now(),
        };
        machine.on_each_disk(&format!(
            "mkdir $disk; truncate -s 32M $disk.img; mkfs.ext4 -q $disk.img; {MOUNT}"
        ));
        (0..files).for_each(|number| {
            std::fs::write(machine.at("work").join(number.to_string()), "old\n").unwrap()
        });
        machine.on_each_disk("sync -f $disk");
        machine.began = SystemTime::now();
        machine
    }

    fn at(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    fn on_each_disk(&self, script: &str) {
        let script = format!("for disk in work home; do {script}; done");
        assert!(
            Command::new("sh")
                .args(["-ec", &script])
                .current_dir(&self.folder)
                .status()
                .unwrap()
                .success()
        );
    }

    fn cut_power(&self) {
        self.on_each_disk("cp $disk.img $disk.cut");
        self.on_each_disk(&format!("umount -l $disk; mv $disk.cut $disk.img; {MOUNT}"));
    }

    fn workspace(&self) -> Workspace {
        Workspace::open(&self.at("work"), &self.at("home")).unwrap()
    }

    fn stage(&self) -> View {
        self.workspace().view().stage("a", self.began)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.on_each_disk("umount -l $disk");
    }
}

#[test]
#[ignore = "needs root, to mount disk images"]
fn what_a_file_tool_wrote_survives_and_what_nobody_flushed_does_not() {
    let machine = Machine::new(1);
    machine.stage().put("0", b"staged\n").unwrap();
    machine.stage().put("new/staged", b"staged\n").unwrap();
    machine
        .workspace()
        .view()
        .put("deep/real", b"real\n")
        .unwrap();
    let diff = machine.stage().diff().unwrap();
    let files = snapshot(&machine.at("work"));
    std::fs::write(machine.at("work/unflushed"), "lost").unwrap();
    machine.cut_power();
    assert_eq!(
        (
            machine.stage().diff().unwrap(),
            snapshot(&machine.at("work"))
        ),
        (diff, files)
    );
}

#[test]
#[ignore = "needs root, to mount disk images"]
fn a_commands_changes_a_plan_a_merge_and_its_undoing_each_survive() {
    for (isolation, files) in [
        (Isolation::Auto, 2),
        (Isolation::Copy, 2),
        (Isolation::Copy, 100),
    ] {
        let machine = Machine::new(files);
        let before = snapshot(&machine.at("work"));
        let script =
            "rm 0; for file in [0-9]*; do echo new >> $file; done; mkdir -p a/b; echo new > a/b/c";
        Shell::new(isolation).run(&machine.stage(), script);
        let diff = machine.stage().diff().unwrap();
        assert_eq!(diff.files.len(), files + 1);
        machine.cut_power();
        assert_eq!(machine.stage().diff().unwrap(), diff);

        let apply = |planned| {
            let Planned::Ready(plan) = planned else {
                panic!("{planned:?}")
            };
            machine.cut_power();
            let workspace = machine.workspace();
            assert_eq!(
                workspace
                    .apply(&workspace.lock_merges().unwrap(), &plan)
                    .unwrap(),
                Applied::Merged
            );
            let merged = snapshot(&machine.at("work"));
            machine.cut_power();
            assert_eq!(snapshot(&machine.at("work")), merged);
            plan
        };
        let planned = machine
            .stage()
            .plan_merge(&machine.workspace().lock_merges().unwrap(), None)
            .unwrap();
        let plan = apply(planned);
        assert_eq!(
            std::fs::read_to_string(machine.at("work/1")).unwrap(),
            "old\nnew\n"
        );
        let planned = machine
            .workspace()
            .plan_undo(&machine.workspace().lock_merges().unwrap(), plan.id())
            .unwrap();
        apply(planned);
        assert_eq!(snapshot(&machine.at("work")), before);
    }
}

#[test]
#[ignore = "needs root, to mount disk images"]
fn a_merge_into_a_stage_survives() {
    let machine = Machine::new(1);
    let inner = machine.stage().stage("inner", machine.began);
    inner.put("0", b"new\n").unwrap();
    let diff = inner.diff().unwrap();
    merge(&inner).unwrap();
    machine.cut_power();
    assert_eq!(machine.stage().diff().unwrap(), diff);
}
