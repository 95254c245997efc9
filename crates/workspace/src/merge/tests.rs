use std::{
    collections::BTreeMap,
    fs,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::Path,
    process::Command,
    time::SystemTime,
};

use super::checkpoint::AT_CHECKPOINT;
use crate::{Applied, Plan, Planned, View, Workspace, change::merge_text, stage::Editor};

type Files = BTreeMap<String, String>;

const BEFORE: [(&str, &str); 7] = [
    ("a", "1"),
    ("dir/gone", "2"),
    ("was-file", "3"),
    ("was-dir/x", "4"),
    ("z", "5"),
    ("node_modules/old/i", "a"),
    ("node_modules/lock", "b"),
];
const AFTER: [(&str, &str); 7] = [
    ("a", "6"),
    ("new/deep/b", "7"),
    ("was-file/y", "8"),
    ("was-dir", "9"),
    ("z", "0"),
    ("node_modules/new/i", "c"),
    ("node_modules/lock", "dd"),
];

fn files(list: &[(&str, &str)]) -> Files {
    list.iter()
        .map(|(path, content)| (path.to_string(), content.to_string()))
        .collect()
}

/// Drafts count too.
fn on_disk(root: &Path) -> Files {
    let listing = Command::new("find")
        .args([".", "-type", "f"])
        .current_dir(root)
        .output()
        .unwrap()
        .stdout;
    let read = |path: &str| {
        (
            path[2..].to_owned(),
            fs::read_to_string(root.join(path)).unwrap(),
        )
    };
    String::from_utf8(listing)
        .unwrap()
        .lines()
        .map(read)
        .collect()
}

/// A planned merge with every kind of step.
struct Scene {
    workspace: Workspace,
    target: View,
    view: View,
    plan: Plan,
    _folder: tempfile::TempDir,
}

impl Scene {
    fn new(into_stage: bool) -> Self {
        // In memory where possible, as hundreds of scenes are flushed.
        let folder = tempfile::tempdir_in("/dev/shm")
            .or_else(|_| tempfile::tempdir())
            .unwrap();
        fs::create_dir(folder.path().join("work")).unwrap();
        let workspace =
            Workspace::open(&folder.path().join("work"), &folder.path().join("home")).unwrap();
        BEFORE.iter().for_each(|(path, content)| {
            drop(workspace.view().put(path, content.as_bytes()).unwrap())
        });
        // The stages begin plainly later than those files.
        std::thread::sleep(std::time::Duration::from_millis(5));
        let target = if into_stage {
            workspace.view().stage("outer", SystemTime::now())
        } else {
            workspace.view()
        };
        let view = target.stage("inner", SystemTime::now());
        for path in ["dir", "was-file", "was-dir", "node_modules/old"] {
            let mut editor = Editor::open(view.stage.as_ref().unwrap()).unwrap();
            editor.delete(path).and_then(|()| editor.scan()).unwrap();
        }
        let (reviewed, ignored) = AFTER.split_at(5);
        reviewed
            .iter()
            .for_each(|(path, content)| drop(view.put(path, content.as_bytes()).unwrap()));
        for (path, content) in ignored {
            // As a command would leave it: a tool's write is never ignored.
            let file = view.stage.as_ref().unwrap().layer_path.join(path);
            fs::create_dir_all(file.parent().unwrap())
                .and_then(|()| fs::write(file, content))
                .unwrap();
        }
        let Planned::Ready(plan) = view
            .plan_merge(&workspace.lock_merges().unwrap(), None)
            .unwrap()
        else {
            panic!()
        };
        Self {
            workspace,
            target,
            view,
            plan,
            _folder: folder,
        }
    }

    /// Applies the plan, calling `hook` with the number of each checkpoint. `None` if the hook stopped it.
    fn apply(&self, mut hook: impl FnMut(usize) + 'static) -> Option<Applied> {
        let mut numbers = 0..;
        AT_CHECKPOINT.set(Box::new(move || hook(numbers.next().unwrap())));
        let apply = || {
            self.workspace
                .apply(&self.workspace.lock_merges().unwrap(), &self.plan)
                .unwrap()
        };
        let applied =
            catch_unwind(AssertUnwindSafe(apply)).map_err(|cause| assert!(cause.is::<Killed>()));
        AT_CHECKPOINT.set(Box::new(|| ()));
        applied.ok()
    }

    fn visible(&self) -> Files {
        let read = |path: &str| {
            (
                path.to_owned(),
                self.target.read(path, None, None).unwrap().text,
            )
        };
        let listed = [None, Some("node_modules")].map(|path| self.target.glob("*", path).unwrap());
        listed
            .iter()
            .flat_map(|paths| paths.lines())
            .filter(|line| !line.starts_with('['))
            .map(read)
            .collect()
    }
}

struct Killed;

fn kill_if(now: bool) {
    if now {
        resume_unwind(Box::new(Killed));
    }
}

#[test]
fn a_merge_stopped_after_any_step_rolls_forward_whole() {
    for into_stage in [false, true] {
        for stop in 0.. {
            let scene = Scene::new(into_stage);
            let finished = scene.apply(move |number| kill_if(number == stop)).is_some();
            scene.apply(move |number| kill_if(number == stop / 2));
            assert_eq!(scene.apply(drop), Some(Applied::Merged));
            assert_eq!(scene.visible(), files(&AFTER), "stopped at {stop}");
            assert_eq!(
                on_disk(scene.workspace.root()),
                files(if into_stage { &BEFORE } else { &AFTER })
            );
            assert_eq!(
                scene.target.diff().unwrap().files.len(),
                if into_stage { 8 } else { 0 }
            );
            if finished {
                assert!(stop > 8);
                break;
            }
        }
    }
}

#[test]
fn taking_the_lock_finishes_a_half_done_merge() {
    let scene = Scene::new(false);
    let root = scene.workspace.root().to_owned();
    assert_eq!(
        scene.apply(move |_| kill_if(root.join("new").exists())),
        None
    );
    scene.workspace.lock_merges().unwrap();
    assert_eq!(on_disk(scene.workspace.root()), files(&AFTER));
}

#[test]
fn an_edit_at_any_moment_of_a_merge_is_kept_also_if_the_merge_is_then_stopped() {
    let mut conflicts = 0;
    for (moment, stop) in (0..60)
        .map(|moment| (moment, usize::MAX))
        .chain((25..75).map(|stop| (14, stop)))
    {
        let scene = Scene::new(false);
        let last = scene.workspace.root().join("z");
        let edited = std::rc::Rc::new(std::cell::Cell::new(false));
        let flag = edited.clone();
        scene.apply(move |number| {
            if number == moment {
                fs::write(&last, "user").unwrap();
                flag.set(true);
            }
            kill_if(number == stop);
        });
        let merged = scene.apply(drop) == Some(Applied::Merged);
        let mut expected = files(if merged { &AFTER } else { &BEFORE });
        expected.extend(edited.get().then(|| ("z".to_owned(), "user".to_owned())));
        assert_eq!(
            on_disk(scene.workspace.root()),
            expected,
            "edited at {moment}, stopped at {stop}"
        );
        if !merged {
            conflicts += 1;
            let kept = scene
                .view
                .read("node_modules/new/i", None, None)
                .unwrap()
                .text;
            assert_eq!(kept, "c", "edited at {moment}, stopped at {stop}");
        }
    }
    assert!((65..110).contains(&conflicts), "{conflicts}");
}

/// With no line repeated there is one shortest diff, so both must find the same changes.
#[test]
fn text_merges_as_git_merge_file_does() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut clean = 0;
    for _ in 0..400 {
        let lines = random.usize(..14);
        let end = ["\n", "\r\n"][random.usize(..2)];
        let sides = [0, 12, 12].map(|percent| {
            let mut text = String::new();
            for line in 0..=lines {
                let change = (random.usize(..100) < percent).then(|| random.usize(..3));
                if matches!(change, Some(0 | 1)) {
                    text += &format!("new {line} {}{end}", random.usize(..2));
                }
                if line < lines && matches!(change, None | Some(0)) {
                    text += &format!("line {line}{end}");
                }
            }
            if random.usize(..10) == 0 {
                text.trim_end().to_owned()
            } else {
                text
            }
        });
        ["base", "ours", "theirs"]
            .iter()
            .zip(&sides)
            .for_each(|(name, text)| {
                fs::write(folder.path().join(name), text).unwrap();
            });
        let mut git = Command::new("git");
        let git = git
            .args(["merge-file", "-p", "ours", "base", "theirs"])
            .current_dir(&folder)
            .output()
            .unwrap();
        let merged = merge_text(
            sides[0].as_bytes(),
            sides[1].as_bytes(),
            sides[2].as_bytes(),
        )
        .ok();
        assert_eq!(
            merged,
            git.status.success().then_some(git.stdout),
            "{sides:?}"
        );
        clean += usize::from(merged.is_some());
    }
    assert!((100..380).contains(&clean), "{clean}");
}
