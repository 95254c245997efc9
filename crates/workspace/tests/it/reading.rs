use depute_workspace::{Query, Report, grep_text, page};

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
    assert_has(
        text(&view, "latin.txt").unwrap(),
        "café\n[The file is not UTF-8",
    );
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
        "new.rs:2:word\nsrc/kept.log:1:word\n[Left out as ignored: deps/, z.log. Give one as path, or set include_ignored.]"
    );
    assert_eq!(
        view.grep("word", Some("deps")).unwrap(),
        "deps/lib/x.rs:1:word\n"
    );
    assert_eq!(view.grep("word", Some("z.log")).unwrap(), "z.log:1:word\n");
    assert_has(
        view.glob("*.rs", None).unwrap(),
        "new.rs\nsrc/old.rs\n[Left out as ignored: deps/.",
    );
    assert!(
        view.glob("*/*.{rs,c}", None)
            .unwrap()
            .starts_with("src/old.rs\n[Left")
    );
    assert_has(
        view.glob("./z.log", None).unwrap(),
        "No files.\n[Left out as ignored: z.log.",
    );
    assert_eq!(
        view.glob_with_ignored("*.rs", None).unwrap(),
        "deps/lib/x.rs\nnew.rs\nsrc/old.rs\n"
    );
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
    assert_has(
        site.lead().grep("failed", None).unwrap(),
        "No matches.\n[Left out as binary: 1 of",
    );
    assert_eq!(
        site.lead().grep("failed", Some("log")).unwrap(),
        "log:2:failed\n"
    );
}

#[test]
fn lines_of_a_file_are_numbered_and_notes_are_not() {
    let site = Site::new(&[
        ("f", "a\n\tb\n\nd"),
        ("g", "[Lines 1 to 2 are shown. Go on with offset=3.]"),
    ]);
    let read = |path, offset, limit| site.lead().read(path, offset, limit).unwrap();
    assert_eq!(read("f", None, None).numbered(), "1|a\n2|\tb\n3|\n4|d");
    assert_eq!(
        read("f", Some(2), Some(2)).numbered(),
        "2|\tb\n3|\n[Lines 2 to 3 of 4 are shown. Go on with offset=4.]"
    );
    assert_eq!(read(".", None, None).numbered(), "f\ng\n");
    assert!(read("f", None, Some(1)).is_partial() && !read("g", None, None).is_partial());
}

#[test]
fn grep_filters_files_and_shapes_its_result() {
    let site = Site::new(&[
        (".gitignore", "out/\n"),
        ("a.rs", "one\nHit\ntwo\nthree\nfour\nhit\nfive\n"),
        ("out/c.rs", "hit\n"),
        ("tests/b.py", "hit\n"),
    ]);
    type Change = fn(&mut Query);
    let cases: [(Change, &str); 11] = [
        (|q| q.glob = Some("*.{py,c}".into()), "tests/b.py:1:hit\n"),
        (
            |q| q.glob = Some("*.py, *.rs !tests".into()),
            "a.rs:6:hit\n",
        ),
        (
            |q| q.glob = Some("*.go".into()),
            "No matches.\n[No file has that glob or type.]\n",
        ),
        (|q| q.file_type = Some("py".into()), "tests/b.py:1:hit\n"),
        (
            |q| (q.report, q.include_ignored) = (Report::Files, true),
            "a.rs\nout/c.rs\ntests/b.py\n",
        ),
        (
            |q| (q.report, q.ignore_case) = (Report::Counts, true),
            "a.rs:2\ntests/b.py:1\n",
        ),
        (|q| (q.report, q.skip) = (Report::Files, 1), "tests/b.py\n"),
        (
            |q| (q.before, q.after, q.ignore_case) = (1, 1, true),
            "a.rs-1-one\na.rs:2:Hit\na.rs-3-two\n--\na.rs-5-four\na.rs:6:hit\na.rs-7-five\n--\ntests/b.py:1:hit\n",
        ),
        (
            |q| (q.after, q.limit) = (1, Some(1)),
            "a.rs:6:hit\na.rs-7-five\n[The first 1 matches, and there are more; narrow the pattern or path.]",
        ),
        (|q| (q.after, q.skip) = (1, 1), "tests/b.py:1:hit\n"),
        (
            |q| (q.pattern, q.multiline) = (r"four\nh.t".into(), true),
            "a.rs:5:four\na.rs:6:hit\n",
        ),
    ];
    for (change, expected) in cases {
        let mut query = Query::from("hit");
        change(&mut query);
        let found = site.lead().grep(query.clone(), None).unwrap();
        assert_eq!(
            found.split("[Left out").next().unwrap(),
            expected,
            "{query:?}"
        );
    }
    assert_has(
        site.lead().grep(r"a\nb", None).unwrap_err(),
        "set multiline",
    );
}

#[test]
fn grep_finds_a_word_in_a_line_of_50_megabytes() {
    let site = Site::new(&[]);
    site.set("bundle.js", "x".repeat(50 << 20) + "needle\nneedle again\n");
    let found = site.lead().grep("needle", None).unwrap();
    assert_has(&found, "xneedle\nbundle.js:2:needle again\n");
    assert!(found.len() < 500);
}

#[test]
fn a_path_that_nearly_exists_is_answered_with_the_real_one() {
    let site = Site::new(&[
        ("Docs/README.md", ""),
        ("cafe\u{301}.txt", ""),
        ("at 1\u{202f}PM.txt", ""),
    ]);
    let view = site.stage("a");
    for (given, real) in [
        ("docs/readme.md", "but Docs/README.md does"),
        ("café.txt", r#""cafe\u0301.txt""#),
        ("at 1 PM.txt", r#""at 1\u202fPM.txt""#),
        ("README.md", "but Docs/README.md does"),
        ("docs/other.md", "find the file with glob"),
    ] {
        assert_has(view.read(given, None, None).unwrap_err(), real);
        assert_has(view.grep("x", Some(given)).unwrap_err(), real);
        assert_has(
            crate::site::Agent::new(view.clone())
                .edit(given, "a", "b")
                .unwrap_err(),
            real,
        );
    }
    assert_has(view.glob("D*", None).unwrap(), "letter case:\nDocs/\n");
    assert_has(view.glob("docs/*", None).unwrap_err(), "but Docs does");
    assert_has(
        view.glob("readme*", None).unwrap(),
        "letter case:\nDocs/README.md",
    );
    assert_has(
        crate::site::Agent::new(view)
            .write("Docs/readme.md", "x")
            .unwrap(),
        "Docs/README.md is another file",
    );
}

#[test]
fn grep_gives_no_false_absence_for_a_separate_accent_or_an_escaped_bar() {
    let site = Site::new(&[("f", "Jose\u{301}\nJosé\nJose\n")]);
    assert_eq!(
        site.lead().grep("José$", None).unwrap(),
        "f:1:Jose\u{301}\nf:2:José\n"
    );
    assert_has(site.lead().grep(r"Jose\|Ana", None).unwrap(), "Write a|b");
}
