use std::fs;

use crate::site::{Agent, Site, assert_has, merge, text, tick};

#[test]
fn an_edit_keeps_every_other_byte() {
    let cases: [(&[u8], &str, &str, &[u8]); 9] = [
        (b"\xef\xbb\xbfone\ntwo", "one", "1", b"\xef\xbb\xbf1\ntwo"),
        (
            b"a\r\nb\r\nc\r\n",
            "a\nb",
            "a\nx\ny",
            b"a\r\nx\r\ny\r\nc\r\n",
        ),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", b"a\r\nB\nc\r\n"),
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"caf\xe9 x=1\n", "x=1", "x=2", b"caf\xe9 x=2\n"),
        (b"\xd6\xd0\xce\xc4x=1", "x=1", "y", b"\xd6\xd0\xce\xc4y"),
        (
            b"\xfe\xff\0a\0\r\0\n\0b",
            "a\nb",
            "中\nb",
            b"\xfe\xff\x4e\x2d\0\r\0\n\0b",
        ),
    ];
    for (before, old, new, after) in cases {
        let site = Site::new(&[]);
        site.set("f", before);
        site.sh("chmod 751 f");
        Agent::new(site.lead()).edit("f", old, new).unwrap();
        assert_eq!(
            site.snapshot().into_values().collect::<Vec<_>>(),
            [format!("751 {}", after.escape_ascii())]
        );
    }
}

#[test]
fn an_edit_of_a_crlf_file_is_the_same_edit_with_crlf() {
    let site = Site::new(&[]);
    let mut random = fastrand::Rng::with_seed(2);
    let mut some = |most| {
        (0..random.usize(1..most))
            .map(|_| ["a", "b", "\n", "汉"][random.usize(..4)])
            .collect()
    };
    for _ in 0..300 {
        let whole: String = some(30) + "\n";
        let old: String = some(4);
        let new: String = some(5);
        site.set("f", whole.replace('\n', "\r\n"));
        let edited = Agent::new(site.lead()).edit_all("f", &old, &new);
        assert_eq!(edited.is_ok(), whole.contains(&old) && old != new);
        assert_eq!(
            site.get("f").unwrap(),
            whole.replace(&old, &new).replace('\n', "\r\n")
        );
    }
}

#[test]
fn a_doubtful_edit_is_refused_with_the_cause() {
    let cases: [(&[u8], &str, &str, &str); 8] = [
        (b"aaa", "aa", "b", "more than once"),
        (b"a\n\na", "a", "b", "more than once, at lines 1, 3;"),
        (b"abc", "x", "y", "is not in it"),
        (b"abc", "", "y", "is empty"),
        (b"abc", "a", "a", "the same"),
        (b"a\0b\0", "a", "c", "UTF-16"),
        (b"caf\xe9 x", "x", "中", "has no 中 (U+4E2D)"),
        (b"\xff\xfex\0\0\xd8", "x", "y", "would not be the same"),
    ];
    for (before, old, new, cause) in cases {
        let site = Site::new(&[]);
        site.set("f", before);
        assert_has(
            Agent::new(site.lead()).edit("f", old, new).unwrap_err(),
            cause,
        );
        assert_eq!(fs::read(site.at("f")).unwrap(), before);
    }
}

#[test]
fn no_write_undoes_a_change_that_the_agent_has_not_seen() {
    for staged in [false, true] {
        let site = Site::new(&[
            ("read", "1"),
            ("unread", "1"),
            ("quiet", "1"),
            ("edited", "a\n"),
        ]);
        let agent = Agent::new(if staged { site.stage("a") } else { site.lead() });
        agent.read("read");
        agent.read("edited");
        tick();
        for (path, content) in [("read", "2"), ("unread", "2"), ("edited", "a\nuser\n")] {
            site.set(path, content);
        }
        assert_has(
            agent.edit("edited", "a", "b").unwrap(),
            "changes that you have not read",
        );
        assert_eq!(text(&agent.view, "edited").unwrap(), "b\nuser\n");
        for path in ["read", "unread", "edited"] {
            assert_has(agent.write(path, "mine").unwrap_err(), "read it again");
            agent.read(path);
            agent.write(path, "mine").unwrap();
        }
        agent.write("quiet", "mine").unwrap();
        agent.write("quiet", "mine again").unwrap();
        merge(&agent.view).unwrap();
        assert_eq!(
            (site.get("read").unwrap(), site.get("quiet").unwrap()),
            ("mine".into(), "mine again".into())
        );
    }
}

#[test]
fn a_change_repeated_after_a_crash_is_made_once() {
    let site = Site::new(&[("list", "one\n")]);
    let before = Agent::new(site.lead());
    let after = Agent::new(site.lead());
    before.read("list");
    after.read("list");
    before.edit("list", "one\n", "one\ntwo\n").unwrap();
    before.write("new", "text").unwrap();
    assert_has(
        after.edit("list", "one\n", "one\ntwo\n").unwrap_err(),
        "already holds",
    );
    assert_has(after.write("new", "text").unwrap(), "already holds");
    assert_eq!(site.get("list").unwrap(), "one\ntwo\n");
}

#[test]
fn edits_from_many_threads_all_survive() {
    for staged in [false, true] {
        let site = Site::new(&[("f", "0 1 2 3 4 5 6 7")]);
        let view = || if staged { site.stage("a") } else { site.lead() };
        std::thread::scope(|scope| {
            for number in 0..8 {
                scope.spawn(move || {
                    Agent::new(view())
                        .edit("f", &number.to_string(), "x")
                        .unwrap()
                });
            }
        });
        assert_eq!(text(&view(), "f").unwrap(), "x x x x x x x x");
    }
}

#[test]
fn write_keeps_the_encoding_that_read_did_not_show_and_refuses_to_lose_characters() {
    let site = Site::new(&[]);
    let agent = Agent::new(site.lead());
    for (before, after) in [
        (&b"\xef\xbb\xbfa"[..], &b"\xef\xbb\xbfab"[..]),
        (b"\xff\xfea\0", b"\xff\xfea\0b\0"),
    ] {
        site.set("file", before);
        agent.write("file", &(agent.read("file") + "b")).unwrap();
        assert_eq!(std::fs::read(site.at("file")).unwrap(), after);
    }
    site.set("file", b"\xef\xbb\xbfcaf\xe9\n");
    assert_has(agent.read("file"), "caf\u{fffd}");
    assert_has(
        agent.write("file", "caf\u{fffd}s\n").unwrap_err(),
        "use edit",
    );
    agent.write("file", "café\n").unwrap();
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let site = Site::new(&[("f", "kept")]);
    site.sh("chmod a-w f");
    for view in [site.lead(), site.stage("a")] {
        assert_has(view.put("f", b"lost").unwrap_err(), "read-only");
        assert_has(
            Agent::new(view.clone())
                .edit("f", "kept", "lost")
                .unwrap_err(),
            "read-only",
        );
        assert_eq!(text(&view, "f").unwrap(), "kept");
    }
}

#[test]
fn write_keeps_the_line_ends_that_most_of_a_file_has() {
    let cases = [
        ("a\r\nb\r\n", "x\ny\n", "x\r\ny\r\n"),
        ("\u{feff}a\r\nb\r\nc\n", "x\n", "\u{feff}x\r\n"),
        ("a\r\nb\r\n", "x\r\ny\n", "x\r\ny\n"),
        ("a\r\nb\nc\n", "x\n", "x\n"),
    ];
    for (before, written, after) in cases {
        let site = Site::new(&[("f", before)]);
        let agent = Agent::new(site.lead());
        agent.read("f");
        agent.write("f", written).unwrap();
        assert_eq!(site.get("f").unwrap(), after);
    }
}

#[test]
fn an_edit_that_nearly_matches_is_shown_the_real_text() {
    let file = "fn main() {\r\n\tsay(“hi”); \r\n\tlet total = a\u{a0}+ b;\r\n}\r\n";
    let site = Site::new(&[("f", file)]);
    for (old, shown) in [
        (
            "say(\"hi\")",
            "such as “ (U+201C); quote it exactly:\n2|\tsay(“hi”); ",
        ),
        (
            "“hi”);\n\tlet",
            "ends of lines; quote it exactly:\n2|\tsay(“hi”); \n3|\tlet",
        ),
        (
            "{\n    say",
            "indentation, which is by tabs; quote it exactly:\n1|fn main() {\n2|\t",
        ),
        ("a + b", "(U+00A0)"),
        ("let total = a - b;", "closest text is:\n3|\tlet total"),
        ("1|fn main() {\n2|\tsay", "numbers and bars"),
        (
            "fn main() {\n\tshout();",
            "closest text is:\n1|fn main() {\n2|\tsay",
        ),
        (" \n \n", "Read the file"),
    ] {
        assert_has(
            Agent::new(site.lead()).edit("f", old, "x").unwrap_err(),
            shown,
        );
    }
    assert_eq!(site.get("f").unwrap(), file);
}
