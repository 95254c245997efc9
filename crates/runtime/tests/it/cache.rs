//! The result cache.

use crate::{script::*, site::*};

const READER: (&str, &str) = (
    ".depute/agents/reader.md",
    "---\ntools: read, grep, glob, chat_history\ncache: true\n---\n",
);

fn lead(copies: usize, role: &'static str) -> Cast {
    Cast::new().part_fn("LEAD", move |asked| {
        if asked.results.is_empty() {
            calls(vec![spawn_as(role, "JOB"); copies])
        } else {
            say("ok")
        }
    })
}

/// Runs the task again, and returns whether the model was spared.
async fn hits(site: &Site) -> bool {
    let before = site.seen("JOB").len();
    site.run("LEAD").await;
    let is_marked = site.seen("LEAD").pop().unwrap().results[0].contains("from the result cache");
    assert_eq!(
        (
            site.seen("JOB").len() == before,
            site.sub_runs().await.pop().unwrap().cached
        ),
        (is_marked, is_marked)
    );
    is_marked
}

#[tokio::test]
async fn an_answer_is_reused_until_anything_that_it_read_listed_or_searched_changes() {
    let looks = [
        read("a.txt"),
        read("absent"),
        call("glob", json!({ "pattern": "*.md" })),
        call("grep", json!({ "pattern": "needle" })),
    ];
    let site = begin(
        lead(1, "reader").part("JOB", [calls(looks), say("the answer")]),
        &[READER, ("a.txt", "1")],
    )
    .await;
    assert!(!hits(&site).await);
    for (name, content, still_hits) in [
        ("other", "hay", true),
        ("a.txt", "2", false),
        ("absent", "", false),
        ("new.md", "", false),
        ("other", "needle", false),
    ] {
        site.write(name, content);
        assert_eq!(
            [hits(&site).await, hits(&site).await],
            [still_hits, true],
            "{name}"
        );
    }
    site.set(json!({ "model": "openai/other" })).await;
    assert!(!hits(&site).await);
}

#[tokio::test]
async fn identical_tasks_at_one_moment_run_once() {
    let site = begin(
        lead(4, "reader").part("JOB", [calls([read("a.txt")]), say("the answer")]),
        &[READER, ("a.txt", "1")],
    )
    .await;
    site.run("LEAD").await;
    assert_eq!(site.seen("JOB").len(), 2);
    assert!(
        site.seen("LEAD")[1]
            .results
            .iter()
            .all(|result| result.ends_with("the answer"))
    );
}

#[tokio::test]
async fn failures_unverifiable_sources_and_roles_that_write_are_not_cached() {
    let writer = (
        ".depute/agents/writer.md",
        "---\ntools: read, write\ncache: true\n---\n",
    );
    for (role, job) in [
        ("reader", vec![say("half").truncated()]),
        (
            "reader",
            vec![
                calls([call("chat_history", json!({ "query": "nothing" }))]),
                say("none"),
            ],
        ),
        ("writer", vec![say("the answer")]),
    ] {
        let site = begin(lead(1, role).part("JOB", job), &[READER, writer]).await;
        assert_eq!([hits(&site).await, hits(&site).await], [false, false]);
    }
}
