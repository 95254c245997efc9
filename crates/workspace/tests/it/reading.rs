use depute_workspace::{grep_text, page};

use crate::site::{Site, assert_has, text};

#[test]
fn pages_join_up_to_the_whole_text() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let whole: String = (0..random.usize(1..3000))
            .map(|_| "汉a".repeat(random.usize(..30)) + "\n")
            .collect();
        let mut joined = String::new();
        let mut offset = None;
        let limit = random.bool().then(|| random.usize(50..900));
        loop {
            let next = page(&whole, offset, limit);
            let Some((lines, note)) = next.split_once("[Lines ") else {
                break joined += &next;
            };
            joined += lines;
            offset = Some(
                note.split_once("offset=")
                    .unwrap()
                    .1
                    .trim_end_matches(".]")
                    .parse()
                    .unwrap(),
            );
        }
        assert_eq!(joined, whole);
    }
    assert_eq!(
        page("a\nb\n", Some(9), None),
        "[There is no line 9: the text ends at line 2.]"
    );
}

#[test]
fn long_lines_are_cut_between_characters() {
    for lead in ["", "a", "ab"] {
        let line = format!("{lead}{}needle{}", "汉".repeat(40_000), "字".repeat(999));
        let shown = page(&line, None, None);
        let found = grep_text(&line, "needle").unwrap();
        assert_has(&shown, "汉\n[Line 1 is cut");
        assert_has(&found, "汉needle字");
        assert!(shown.len() < 50_000 && found.len() < 500 && !found.contains('\u{fffd}'));
    }
}

#[test]
fn what_is_not_plain_text_is_named() {
    let site = Site::new(&[("empty", ""), ("dir/inner", "")]);
    site.set("data.bin", b"a\0b");
    site.set("dot.png", b"\x89PNG\r\n\x1a\n\0");
    site.set("wide.txt", b"\xff\xfeh\0i\0");
    site.set("latin.txt", b"caf\xe9\n");
    site.sh("mkfifo pipe");
    let view = site.stage("a");
    assert_has(text(&view, "data.bin").unwrap(), "binary file of 3 bytes");
    assert!(
        view.read("dot.png", None, None)
            .unwrap()
            .image
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    assert_eq!(text(&view, "wide.txt").unwrap(), "hi");
    assert_has(text(&view, "latin.txt").unwrap(), "not UTF-8");
    assert_has(text(&view, "empty").unwrap(), "is empty");
    assert_has(text(&view, ".").unwrap(), "data.bin\ndir/\ndot.png\n");
    assert_has(view.read("pipe", None, None).unwrap_err(), "is a pipe");
    assert_has(
        view.read("nothing/here", None, None).unwrap_err(),
        "does not exist",
    );
    assert_eq!(view.grep("hi", None).unwrap(), "wide.txt:1:hi\n");
    assert!(!site.outside.join("home").exists());
}

#[test]
fn a_huge_file_is_paged_but_not_edited() {
    let site = Site::new(&[]);
    site.set(
        "huge.log",
        ("x".repeat(1023) + "\n").repeat(33 * 1024) + "end\n",
    );
    assert_eq!(
        site.lead()
            .read("huge.log", Some(33 * 1024 + 1), None)
            .unwrap()
            .text,
        "end\n"
    );
    assert_has(
        crate::site::Agent::new(site.lead())
            .edit("huge.log", "end", "x")
            .unwrap_err(),
        "over 32 MiB",
    );
}

#[test]
fn searches_obey_ignore_files_and_see_the_stage() {
    let site = Site::new(&[
        (".gitignore", "deps/\n*.log\n"),
        (".git/config", "word"),
        ("deps/lib/x.rs", "word"),
        ("src/.gitignore", "!kept.log\n"),
        ("src/kept.log", "word\r\n"),
        ("src/old.rs", "word"),
        ("z.log", "word"),
    ]);
    let view = site.stage("a");
    view.put("src/old.rs", b"gone").unwrap();
    view.put("new.rs", b"\nword").unwrap();
    assert_eq!(
        view.grep("^word$", None).unwrap(),
        "new.rs:2:word\nsrc/kept.log:1:word\n"
    );
    assert_eq!(
        view.grep("word", Some("deps")).unwrap(),
        "deps/lib/x.rs:1:word\n"
    );
    assert_eq!(view.grep("word", Some("z.log")).unwrap(), "z.log:1:word\n");
    assert_eq!(view.glob("*.rs", None).unwrap(), "new.rs\nsrc/old.rs\n");
    assert_eq!(view.glob("*/*.{rs,c}", None).unwrap(), "src/old.rs\n");
    assert_eq!(view.glob("**/*.rs", Some("src")).unwrap(), "src/old.rs\n");
    assert_eq!(
        view.glob(site.at("deps/**/*.rs").to_str().unwrap(), None)
            .unwrap(),
        "deps/lib/x.rs\n"
    );
    assert_eq!(view.glob("none/*", None).unwrap(), "No files.");
    assert_has(view.grep("(", None).unwrap_err(), "unclosed group");
    assert_has(view.glob("[", None).unwrap_err(), "not a glob");
}

#[test]
fn searches_are_bounded_and_say_so() {
    let site = Site::new(&[("many", &"word\n".repeat(201))]);
    (0..501).for_each(|number| site.set(&format!("d/{number}"), ""));
    assert_has(
        site.lead().grep("word", None).unwrap(),
        "many:200:word\n[The first 200 matches",
    );
    assert_has(site.lead().glob("*", None).unwrap(), "[The first 500 files");
}

#[test]
fn a_file_with_a_nul_is_searched_only_when_it_is_named() {
    let site = Site::new(&[("log", "\0\nfailed\n")]);
    assert_eq!(site.lead().grep("failed", None).unwrap(), "No matches.");
    assert_eq!(
        site.lead().grep("failed", Some("log")).unwrap(),
        "log:2:failed\n"
    );
}
