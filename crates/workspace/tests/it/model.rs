//! Random work in nested stages, checked against maps from path to content.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use depute_workspace::View;

use crate::site::{Shell, Site, changes, merge, rebase, tick};

type Files = BTreeMap<String, String>;

fn overlaps(a: &str, b: &str) -> bool {
    a == b || a.starts_with(&format!("{b}/")) || b.starts_with(&format!("{a}/"))
}

fn visible(view: &View) -> Files {
    let paths = view.glob("*", None).unwrap();
    let read = |path: &str| (path.to_owned(), view.read(path, None, None).unwrap().text);
    paths
        .lines()
        .filter(|line| *line != "No files.")
        .map(read)
        .collect()
}

fn changed(base: &Files, new: &Files) -> BTreeSet<String> {
    base.keys()
        .chain(new.keys())
        .filter(|path| base.get(*path) != new.get(*path))
        .cloned()
        .collect()
}

/// Every content is one line and unlike any other, so two changes to a file always conflict.
fn three_way(base: &Files, current: &Files, new: &Files) -> Option<Files> {
    let mut merged = current.clone();
    for path in changed(base, new) {
        if ![base.get(&path), new.get(&path)].contains(&current.get(&path)) {
            return None;
        }
        merged.remove(&path);
        merged.extend(new.get(&path).map(|content| (path, content.clone())));
    }
    merged
        .keys()
        .all(|a| merged.keys().all(|b| a == b || !overlaps(a, b)))
        .then_some(merged)
}

/// Makes a few random changes both to `view` and to `files`.
fn work(shell: &Shell, view: &View, files: &mut Files, random: &mut fastrand::Rng) {
    let mut script = Vec::new();
    for _ in 0..random.usize(1..6) {
        let path = (0..random.usize(1..4))
            .map(|_| ["a", "b", "c"][random.usize(..3)])
            .collect::<Vec<_>>()
            .join("/");
        let content = format!("{}\n", random.u64(..));
        let blocker = files
            .keys()
            .find(|file| path.starts_with(&format!("{file}/")))
            .cloned();
        let clear = format!("rm -rf {}", blocker.as_ref().unwrap_or(&path));
        files.retain(|file, _| !overlaps(file, &path));
        match random.usize(..3) {
            0 => script.push(clear),
            1 => script.push(format!(
                "{clear}; mkdir -p $(dirname {path}); printf '{content}' > {path}"
            )),
            _ => {
                if !script.is_empty() || view.put(&path, b"").is_err() {
                    script.push(clear);
                    shell.run(view, &std::mem::take(&mut script).join("\n"));
                }
                view.put(&path, content.as_bytes()).unwrap();
                files.insert(path, content);
                continue;
            }
        }
        files.extend(
            script
                .last()
                .unwrap()
                .contains("printf")
                .then_some((path, content)),
        );
    }
    shell.run(view, &(script.join("\n") + "\n:"));
    assert_eq!(visible(view), *files);
}

#[test]
fn stages_and_merges_behave_like_maps() {
    let shells = Shell::all();
    let mut outcomes = [0; 2];
    let seeds = std::env::var("SEEDS").map_or(45, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let site = Site::new(&[]);
        let shell = &shells[seed % 3];
        let mut random = fastrand::Rng::with_seed(seed as u64);
        let mut base = Files::new();
        (0..2).for_each(|_| work(&shells[2], &site.lead(), &mut base, &mut random));
        let real = base.clone();
        let parent = if random.bool() {
            site.stage("parent")
        } else {
            site.lead()
        };
        work(shell, &parent, &mut base, &mut random);
        let real = if parent.is_untouched() {
            base.clone()
        } else {
            real
        };

        let siblings = ["one", "two"].map(|id| {
            let stage = parent.stage(id, SystemTime::now());
            let mut files = base.clone();
            work(shell, &stage, &mut files, &mut random);
            let paths = changes(&stage)
                .into_iter()
                .map(|line| line.split_once(' ').unwrap().1.to_owned());
            let paths = paths.filter(|path| !path.ends_with('/'));
            assert_eq!(paths.collect::<BTreeSet<_>>(), changed(&base, &files));
            (stage, files)
        });
        assert_eq!(visible(&site.lead()), real);
        tick();

        let mut current = base.clone();
        for (stage, files) in siblings {
            let expected = three_way(&base, &current, &files);
            assert_eq!(merge(&stage).is_ok(), expected.is_some());
            outcomes[usize::from(expected.is_some())] += 1;
            assert_eq!(visible(&parent), *expected.as_ref().unwrap_or(&current));
            if expected.is_none() {
                assert!(!rebase(&stage).is_empty());
                merge(&stage).unwrap();
                let after = visible(&parent);
                assert!(
                    changed(&base, &current)
                        .iter()
                        .all(|path| after.get(path) == current.get(path))
                );
            }
            current = visible(&parent);
        }
        merge(&parent).unwrap();
        assert_eq!(visible(&site.lead()), current);
    }
    assert!(outcomes.iter().all(|&count| count > 5), "{outcomes:?}");
}
