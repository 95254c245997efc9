use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use depute_workspace::{
    Applied, Conflict, Isolation, Known, Output, Plan, Planned, Result, Sandbox, SandboxConfig,
    Seen, View, Workspace,
};

/// Holds a stage's command up for [`Site::at_gate`].
pub const GATE: &str = "echo shut > gate; while grep -q shut gate; do sleep 0.01; done; rm gate";

/// A workspace and a data folder, side by side.
pub struct Site {
    pub outside: PathBuf,
    pub workspace: Workspace,
    _folder: tempfile::TempDir,
}

/// Waits until the file system's coarse clock is past now, so that a change is plainly later than what came before.
pub fn tick() {
    std::thread::sleep(Duration::from_millis(12));
}

impl Site {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with_home("home", files)
    }

    pub fn with_home(home: &str, files: &[(&str, &str)]) -> Self {
        // Not under /tmp, which the sandbox replaces and so would hide by accident.
        let folder = tempfile::tempdir_in("/var/tmp").unwrap();
        let outside = folder.path().canonicalize().unwrap();
        fs::create_dir(outside.join("work")).unwrap();
        let workspace = Workspace::open(&outside.join("work"), &outside.join(home)).unwrap();
        let site = Self {
            outside,
            workspace,
            _folder: folder,
        };
        files
            .iter()
            .for_each(|(path, content)| site.set(path, content));
        site
    }

    pub fn at(&self, path: &str) -> PathBuf {
        self.workspace.root().join(path)
    }

    pub fn set(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    pub fn get(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.at(path)).ok()
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.at(path)).unwrap();
    }

    /// Runs a command on the real files, as their owner would.
    pub fn sh(&self, command: &str) -> String {
        let identity = [
            "GIT_AUTHOR_NAME",
            "GIT_AUTHOR_EMAIL",
            "GIT_COMMITTER_NAME",
            "GIT_COMMITTER_EMAIL",
        ];
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", command])
            .current_dir(self.at(""))
            .envs(identity.map(|name| (name, "test")));
        let output = shell.output().unwrap();
        assert!(
            output.status.success(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn lead(&self) -> View {
        self.workspace.view()
    }

    pub fn stage(&self, id: &str) -> View {
        self.lead().stage(id, SystemTime::now())
    }

    /// A stage whose agent is about to start, as the runtime opens it.
    pub fn begun_stage(&self, id: &str) -> View {
        tick();
        let stage = self.stage(id);
        stage.note_baseline(true);
        tick();
        stage
    }

    /// Runs `act` while a command in the stage with this id waits at [`GATE`], and then lets it go on.
    pub fn at_gate(&self, id: &str, act: impl FnOnce()) {
        let gate = format!("../home/trees/*/stages/{id}/*/gate");
        self.sh(&format!("until [ -s {gate} ]; do sleep 0.01; done"));
        act();
        tick();
        self.sh(&format!("truncate -s 0 {gate}"));
    }

    pub fn snapshot(&self) -> BTreeMap<String, String> {
        snapshot(self.workspace.root())
    }
}

/// Overlays leave folders that only `discard` can remove for a user other than root.
impl Drop for Site {
    fn drop(&mut self) {
        for id in self.workspace.stages().unwrap_or_default() {
            let _ = self
                .workspace
                .view()
                .stage(&id, std::time::UNIX_EPOCH)
                .discard();
        }
    }
}

/// Every file's mode and content, every symlink's target and every empty folder.
pub fn snapshot(root: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    let mut todo = vec![root.to_owned()];
    while let Some(path) = todo.pop() {
        let meta = path.symlink_metadata().unwrap();
        let description = if meta.is_dir() {
            let waiting = todo.len();
            todo.extend(
                fs::read_dir(&path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
            if todo.len() > waiting || path == root {
                continue;
            }
            "empty folder".to_owned()
        } else if meta.is_symlink() {
            format!("link {}", fs::read_link(&path).unwrap().display())
        } else {
            format!(
                "{:o} {}",
                meta.permissions().mode() & 0o777,
                fs::read(&path).unwrap().escape_ascii()
            )
        };
        found.insert(
            path.strip_prefix(root)
                .unwrap()
                .to_string_lossy()
                .into_owned(),
            description,
        );
    }
    found
}

pub fn text(view: &View, path: &str) -> Option<String> {
    view.read(path, None, None).ok().map(|read| read.text)
}

/// Each line is a change and its path.
pub fn changes(view: &View) -> Vec<String> {
    view.diff()
        .unwrap()
        .files
        .iter()
        .map(|file| format!("{} {}", file.change, file.path))
        .collect()
}

pub fn land(
    workspace: &Workspace,
    plan: impl Fn(&depute_workspace::MergeLock) -> Planned,
) -> Result<Plan, Vec<Conflict>> {
    let lock = workspace.lock_merges().unwrap();
    match plan(&lock) {
        Planned::Ready(plan) => {
            assert_eq!(workspace.apply(&lock, &plan).unwrap(), Applied::Merged);
            Ok(plan)
        }
        Planned::Conflict(conflicts) => Err(conflicts),
        other => panic!("{other:?}"),
    }
}

/// Merges a stage and discards it, or gives the paths that conflict.
pub fn merge(view: &View) -> Result<Plan, Vec<String>> {
    let landed = land(view.workspace(), |lock| {
        view.plan_merge(lock, None).unwrap()
    });
    landed
        .inspect(|_| view.discard().unwrap())
        .map_err(|all| all.into_iter().map(|conflict| conflict.path).collect())
}

/// Reverses a change, and gives the id that reverses that in turn.
#[track_caller]
pub fn undo(workspace: &Workspace, id: &str) -> String {
    land(workspace, |lock| workspace.plan_undo(lock, id).unwrap())
        .unwrap()
        .id()
        .to_owned()
}

/// Each line is a top path, and how many files under it were added, modified and deleted.
pub fn sums(diff: &depute_workspace::Diff) -> Vec<String> {
    diff.ignored
        .iter()
        .map(|sum| {
            format!(
                "{} +{} ~{} -{}",
                sum.path, sum.added, sum.modified, sum.deleted
            )
        })
        .collect()
}

pub fn left_out(diff: &depute_workspace::Diff) -> Vec<&str> {
    diff.left_out.iter().map(|left| &*left.path).collect()
}

/// Takes the conflicting changes out of a stage, as a send-back does, and gives them.
pub fn rebase(view: &View) -> Vec<depute_workspace::FileDiff> {
    let (paths, files) = view.conflicting().unwrap();
    view.give_up(&paths).unwrap();
    files
}

/// Uses the file tools and remembers what it saw, as the runtime does for an agent.
pub struct Agent {
    pub view: View,
    since: SystemTime,
    seen: RefCell<HashMap<String, u64>>,
}

impl Agent {
    pub fn new(view: View) -> Self {
        Self {
            view,
            since: SystemTime::now(),
            seen: RefCell::default(),
        }
    }

    fn note(&self, seen: Option<Seen>) {
        self.seen
            .borrow_mut()
            .extend(seen.map(|seen| (seen.path, seen.hash)));
    }

    pub fn read(&self, path: &str) -> String {
        let read = self.view.read(path, None, None).unwrap();
        self.note(read.seen);
        read.text
    }

    fn change(
        &self,
        act: impl FnOnce(Known) -> Result<depute_workspace::Written>,
    ) -> Result<String, String> {
        let known = Known {
            seen: &|path| self.seen.borrow().get(path).copied(),
            since: self.since,
        };
        let written = act(known).map_err(|error| error.to_string())?;
        self.note(written.seen);
        Ok(written.summary)
    }

    pub fn write(&self, path: &str, content: &str) -> Result<String, String> {
        self.change(|known| self.view.write(path, content.as_bytes(), known))
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Result<String, String> {
        self.change(|known| self.view.edit(path, old, new, false, known))
    }

    pub fn edit_all(&self, path: &str, old: &str, new: &str) -> Result<String, String> {
        self.change(|known| self.view.edit(path, old, new, true, known))
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

pub const TEST_TIMEOUT: Duration = Duration::from_secs(60);

pub fn until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < TEST_TIMEOUT, "gave up waiting");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(future)
}

pub struct Shell(pub Sandbox);

impl Shell {
    pub fn new(isolation: Isolation) -> Self {
        Self(Sandbox::new(SandboxConfig {
            isolation,
            ..SandboxConfig::default()
        }))
    }

    /// One for each way of running a stage in the sandbox. `Auto` is an overlay where the machine has them.
    pub fn confined() -> [Self; 2] {
        [Isolation::Auto, Isolation::Copy].map(Self::new)
    }

    pub fn all() -> [Self; 3] {
        [Isolation::Auto, Isolation::Copy, Isolation::Off].map(Self::new)
    }

    pub fn attempt(&self, view: &View, command: &str) -> Output {
        block_on(self.0.run(view, command, TEST_TIMEOUT)).unwrap()
    }

    #[track_caller]
    pub fn run(&self, view: &View, command: &str) -> String {
        let output = self.attempt(view, &format!("set -e; {command}"));
        assert!(output.exit.success(), "{command}: {output:?}");
        output.text
    }
}
