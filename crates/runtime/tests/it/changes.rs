//! What becomes of work at and after its merge: checks on today's files, conflicts, ignored files and undo.

use depute::{
    Error, Receipt,
    core::command::{Command, Review, Verdict},
};
use depute_core::event::Event;
use serde_json::json;

use crate::{script::*, site::*};

const CHECK: &str = "for script in use-*.sh; do sh $script || exit 1; done";
const LIBRARY: [(&str, &str); 2] = [("lib.sh", ":\n"), ("use-old.sh", ". ./lib.sh\n")];
const RENAME: &str = "mv lib.sh util.sh && echo '. ./util.sh' > use-old.sh";

fn checked(name: &str, task: &str, check: &str) -> Vec<Call> {
    vec![
        goal(name, "it works"),
        delegate_with(name, task, json!({ "check": check })),
    ]
}

/// Says these, and then only that it has finished.
fn then(
    answers: impl IntoIterator<Item = Answer>,
) -> impl Fn(&Asked) -> Answer + Send + Sync + 'static {
    let answers: Vec<_> = answers.into_iter().collect();
    move |asked| {
        answers
            .get(asked.step)
            .cloned()
            .unwrap_or_else(|| say("Nothing more."))
    }
}

async fn submit(site: &Site, goal: &str, verdict: Verdict) -> Receipt {
    let run_id = site
        .session
        .overview()
        .await
        .unwrap()
        .goals
        .into_iter()
        .find(|open| open.fields.name == goal)
        .unwrap()
        .run_id;
    site.session
        .submit(&Command::Review(Review {
            goal: goal.into(),
            verdict,
            reason: None,
            run_id,
        }))
        .await
        .unwrap()
}

async fn accept(site: &Site, goal: &str) -> Result<depute::Text, Error> {
    soon(
        site.session
            .answer(&submit(site, goal, Verdict::Accept).await),
    )
    .await
}

async fn count(site: &Site, matches: impl Fn(&Event) -> bool) -> usize {
    let end = site.session.position().await.unwrap();
    let mut found = 0;
    let mut feed = site
        .session
        .follow(0, depute::Detail::Everything)
        .await
        .unwrap();
    for _ in 0..end {
        found += usize::from(matches(&crate::site::next_entry(&mut feed).await.event));
    }
    found
}

#[tokio::test]
async fn a_check_that_fails_on_the_merged_files_goes_back_and_the_fixed_work_lands() {
    let results = Gate::new();
    let lead = [
        calls([checked("a", "RENAME", CHECK), checked("b", "CALL", CHECK)].concat()),
        say("Started.").when(&results),
        calls([review("a", "accept"), review("b", "accept")]),
        say("Waiting."),
        calls([review("b", "accept")]),
        say("Merged."),
    ];
    let call = [
        calls([write("use-new.sh", ". ./lib.sh\n")]),
        say("done"),
        calls([edit("use-new.sh", "lib", "util")]),
        say("fixed"),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part("RENAME", [calls([shell(RENAME)]), say("done")])
        .part("CALL", call);
    let site = begin(cast, &LIBRARY).await;
    site.session.send("LEAD").await.unwrap();
    site.until_sub_agents_end(2).await;
    results.open();
    assert_eq!(site.rest().await.open_goals, 0);

    holds(
        &site.seen("CALL")[0].raw,
        &["this check is run on your work", "for script in use-"],
    );
    holds(
        &site.seen("LEAD")[3].results[1],
        &["Nothing was merged", "did NOT pass", "lib.sh", "Sent back"],
    );
    holds(
        &site.seen("CALL")[2].news,
        &["Other files have changed", "did NOT pass"],
    );
    assert_eq!(site.read("use-new.sh").unwrap(), ". ./util.sh\n");
    // Neither the first accept nor the last had other files under it than its check had seen.
    assert_eq!(
        count(&site, |event| matches!(event, Event::RecheckStarted { .. })).await,
        1
    );
}

#[tokio::test]
async fn a_check_sees_both_sides_edits_to_one_file() {
    let cast = Cast::new()
        .part_fn(
            "LEAD",
            then([calls(checked(
                "job",
                "JOB",
                "cat list; ! grep -q poison list",
            ))]),
        )
        .part_fn("JOB", then([calls([edit("list", "1", "one")])]));
    let site = begin(cast, &[("list", "1\n2\n3\n4\n5\n")]).await;
    site.run("LEAD").await;
    site.write("list", "1\n2\n3\n4\npoison\n");
    holds(
        &accept(&site, "job").await.unwrap_err().to_string(),
        &["one\n2\n3\n4\npoison"],
    );
    assert_eq!(site.read("list").unwrap(), "1\n2\n3\n4\npoison\n");
    site.rest().await;
    assert!(!site.sub_runs().await[1].check.as_ref().unwrap().passed);
}

#[tokio::test]
async fn a_long_check_at_an_accept_gives_way_to_a_cancel_a_drop_and_a_restart() {
    for interruption in ["cancel", "drop", "restart"] {
        let cast = Cast::new()
            .part_fn(
                "LEAD",
                then([calls(checked("job", "JOB", "[ ! -e slow ] || sleep 600"))]),
            )
            .part_fn("JOB", then([calls([write("made", "1")])]));
        let mut site = begin(cast, &[]).await;
        site.run("LEAD").await;
        site.write("slow", "");
        let accepting = submit(&site, "job", Verdict::Accept).await;
        site.until_journaled(1, |entry| {
            matches!(entry.event, Event::RecheckStarted { .. })
        })
        .await;
        assert_eq!(site.sub_runs().await[0].check, None);

        if interruption == "restart" {
            site.runtime.shutdown().await;
            std::fs::remove_file(site.at("slow")).unwrap();
            site.restart().await;
            site.session.resume().await.unwrap();
            holds(
                &soon(site.session.answer(&accepting)).await.unwrap(),
                &["Accepted"],
            );
            assert_eq!(
                count(&site, |event| matches!(event, Event::RecheckEnded { .. })).await,
                1
            );
            continue;
        }
        let (receipt, refusal) = match interruption {
            "cancel" => (
                site.session.cancel().await.unwrap(),
                "Stopped before the check",
            ),
            _ => (submit(&site, "job", Verdict::Drop).await, "no open goal"),
        };
        soon(site.session.answer(&receipt)).await.unwrap();
        holds(
            &soon(site.session.answer(&accepting))
                .await
                .unwrap_err()
                .to_string(),
            &[refusal],
        );
        site.rest().await;
        assert_eq!(site.read("made"), None);
        if interruption == "cancel" {
            std::fs::remove_file(site.at("slow")).unwrap();
            holds(&accept(&site, "job").await.unwrap(), &["Accepted"]);
            assert_eq!(
                count(&site, |event| matches!(event, Event::RecheckEnded { .. })).await,
                1
            );
        }
    }
}

#[tokio::test]
async fn a_checks_outcome_is_not_shown_beside_files_that_changed_after_it() {
    let job = [
        say("done"),
        calls([write("later", "1")]),
        refuse(400, "the model broke"),
    ];
    let cast = Cast::new()
        .part_fn(
            "LEAD",
            then([calls(checked("job", "JOB", "echo old-outcome; false"))]),
        )
        .part("JOB", job);
    let site = begin(cast, &[]).await;
    site.run("LEAD").await;
    let result = site
        .seen("LEAD")
        .into_iter()
        .map(|asked| asked.news)
        .find(|news| news.contains("to review"))
        .unwrap();
    holds(&result, &["not been run on these files", "later"]);
    assert!(!result.contains("old-outcome") && site.sub_runs().await[0].check.is_none());
}

#[tokio::test]
async fn a_long_conflict_can_be_read_whole_and_is_named_if_it_is_not_redone() {
    let long: String = (0..40_000)
        .map(|number| format!("line {number}\n"))
        .collect();
    let edited = Gate::new();
    let script = "seq -f 'line %g' 0 39999 > long; touch other";
    let lead = [
        calls(assign("job", "JOB")),
        say("Started."),
        calls([review("job", "accept"), review("job", "send_back")]),
        say("Again."),
        calls([review("job", "accept")]),
    ];
    let gate = edited.clone();
    let cast = Cast::new()
        .part_fn("LEAD", then(lead))
        .part_fn("JOB", move |asked| match asked.step {
            0 => calls([shell(script)]),
            1 => say("done").when(&gate),
            2 => {
                let search =
                    |path: &str| call("grep", json!({ "pattern": "line 20000$", "path": path }));
                calls([
                    search(word(&asked.news, "output:")),
                    search(&format!("{}/long", word(&asked.news, "kept:"))),
                ])
            }
            _ => say("I did not redo it."),
        });
    let site = begin(cast, &[("long", "old\n"), ("config.toml", "")]).await;
    site.set(json!({ "max_context": 100_000 })).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("JOB", 2).await;
    site.write("long", "the user's\n");
    edited.open();
    site.rest().await;

    let job = site.seen("JOB");
    let lead = site.seen("LEAD");
    assert!(job[2].news.len() < long.len() / 2 && !job[2].news.contains("still in place"));
    job[3]
        .results
        .iter()
        .for_each(|result| holds(result, &["line 20000"]));
    for told in [&lead[4].news, &lead[5].results[0]] {
        holds(
            told,
            &[
                "Left out",
                "long: it conflicted, and the change was not redone",
            ],
        );
    }
    assert_eq!(
        (site.read("long").unwrap(), site.read("other")),
        ("the user's\n".into(), Some(String::new()))
    );
}

#[tokio::test]
async fn the_second_of_two_installs_is_named_to_the_lead_and_can_be_read() {
    let both = Gate::new();
    let install = |name: &str| {
        let script =
            format!("mkdir -p node_modules/x; echo from-{name} | tee node_modules/x/i {name}.js");
        [calls([shell(&script)]), say("done").when(&both)]
    };
    let cast = Cast::new()
        .part("ONE", install("one"))
        .part("TWO", install("two"))
        .part_fn("LEAD", |asked| match asked.step {
            0 => calls([spawn("ONE"), spawn("TWO")]),
            1 => calls([read(&format!(
                "{}/node_modules/x/i",
                word(&asked.results.concat(), "kept:")
            ))]),
            _ => say("Done."),
        });
    let site = begin(cast, &[]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("ONE", 2).await;
    site.until_asked("TWO", 2).await;
    both.open();
    site.rest().await;

    let lead = site.seen("LEAD");
    holds(
        &lead[1].results.concat(),
        &[
            "node_modules/ (ignored: 1 added",
            "node_modules: both sides changed it",
        ],
    );
    let mut versions = [
        site.read("node_modules/x/i").unwrap(),
        lead[2].results[0].replace("1|", ""),
    ];
    versions.sort();
    assert_eq!(versions, ["from-one\n", "from-two\n"]);
    assert!(site.at("one.js").exists() && site.at("two.js").exists());
}

#[tokio::test]
async fn undo_goes_back_change_by_change_and_redo_forward_and_the_goal_and_the_lead_follow() {
    let lead = [
        calls(assign("feature", "JOB")),
        say("Started."),
        calls([review("feature", "accept")]),
        say("Merged."),
        calls([write("a.txt", "spoilt\n"), shell("rm notes.txt")]),
        say("Tidied."),
    ];
    let cast = Cast::new().part_fn("LEAD", then(lead)).part(
        "JOB",
        [calls([write("feature.txt", "kept\n")]), say("done")],
    );
    let mut site = begin(cast, &[("a.txt", "mine\n"), ("notes.txt", "only copy\n")]).await;
    site.run("LEAD").await;
    site.run("Tidy up.").await;
    site.restart().await;
    let files = || {
        ["a.txt", "notes.txt", "feature.txt"]
            .map(|name| site.read(name).unwrap_or_default())
            .concat()
    };
    let open_goals = async || site.session.overview().await.unwrap().goals.len();

    holds(
        &site.session.undo(None).await.unwrap(),
        &["the lead changed", "modified a.txt", "added notes.txt"],
    );
    assert_eq!(
        (files(), open_goals().await),
        ("mine\nonly copy\nkept\n".into(), 0)
    );
    holds(
        &site.session.undo(None).await.unwrap(),
        &["deleted feature.txt", "feature is open again"],
    );
    assert_eq!(
        (files(), open_goals().await),
        ("mine\nonly copy\n".into(), 1)
    );
    assert!(matches!(
        site.session.undo(None).await,
        Err(Error::Refused(_))
    ));

    let asked = site.seen("LEAD").len();
    site.run("What happened?").await;
    assert_eq!(
        site.seen("LEAD").len(),
        asked + 1,
        "the lead was reminded of the goal"
    );
    holds(
        &site.seen("LEAD")[asked].news,
        &[
            "The user undid what the lead changed",
            "undid the merge of the goal feature",
        ],
    );
    let changes = site.session.changes().await.unwrap();
    let shown = site.session.change(&changes[0].change_id).await.unwrap();
    assert!(changes.len() == 2 && shown.undone);
    holds(
        shown.changes.files[0].patch.as_ref().unwrap(),
        &["-mine\n+spoilt"],
    );

    holds(
        &site.session.redo(None).await.unwrap(),
        &["added feature.txt", "closed again"],
    );
    site.session.redo(None).await.unwrap();
    assert_eq!((files(), open_goals().await), ("spoilt\nkept\n".into(), 0));
    site.session
        .undo(Some(&changes[1].change_id))
        .await
        .unwrap();
    assert_eq!(files(), "spoilt\n");

    site.session.delete().await.unwrap();
    let left = std::process::Command::new("grep")
        .args(["-rl", "only copy"])
        .arg(site.runtime.config().home.join("trees"))
        .output();
    assert_eq!(String::from_utf8(left.unwrap().stdout).unwrap(), "");
}

#[tokio::test]
async fn what_a_cancelled_command_changed_can_be_undone_but_not_while_the_lead_is_at_work() {
    let lead = [calls([
        write("first", "1"),
        shell("rm notes.txt; touch began; sleep 600"),
    ])];
    let site = begin(
        Cast::new().part("LEAD", lead),
        &[("notes.txt", "only copy")],
    )
    .await;
    site.session.send("LEAD").await.unwrap();
    eventually(async || site.read("began")).await;
    holds(
        &site.session.undo(None).await.unwrap_err().to_string(),
        &["still at work"],
    );
    site.session
        .wait(&site.session.cancel().await.unwrap())
        .await
        .unwrap();
    site.session.undo(None).await.unwrap();
    assert_eq!(
        [
            site.read("notes.txt"),
            site.read("first"),
            site.read("began")
        ],
        [Some("only copy".into()), None, None]
    );
}

#[tokio::test]
async fn what_a_second_check_does_to_reviewed_files_does_not_land() {
    let check = "echo run >> report; [ ! -e other ] || { rm made; echo check | tee extra old; }";
    let cast = Cast::new()
        .part_fn("LEAD", then([calls(checked("job", "JOB", check))]))
        .part_fn("JOB", then([calls([write("made", "1")])]));
    let site = begin(cast, &[("old", "mine")]).await;
    site.run("LEAD").await;
    site.write("other", "");
    holds(&accept(&site, "job").await.unwrap(), &["Accepted"]);
    let files = ["made", "report", "old", "extra"].map(|name| site.read(name).unwrap_or_default());
    assert_eq!(files, ["1", "run\n", "mine", ""]);
}

#[tokio::test]
async fn an_install_that_is_left_out_is_shown_so_and_can_be_redone_on_the_users() {
    let install = || {
        calls([shell(
            "mkdir -p node_modules/pad; touch node_modules/pad/i; ls node_modules",
        )])
    };
    let cast = Cast::new()
        .part_fn("LEAD", then([calls(assign("job", "JOB"))]))
        .part_fn("JOB", then([install(), say("done"), install()]));
    let site = begin(cast, &[]).await;
    site.run("LEAD").await;
    std::fs::create_dir_all(site.at("node_modules/mine")).unwrap();
    let (run_id, changes) = site.session.diff("job").await.unwrap();
    assert_eq!(
        (changes.ignored.len(), &*changes.left_out[0].path),
        (0, "node_modules")
    );

    let reason = Some("Install it again.".into());
    let review = Review {
        goal: "job".into(),
        verdict: Verdict::SendBack,
        reason,
        run_id: Some(run_id),
    };
    site.session.review(review).await.unwrap();
    site.rest().await;
    assert!(!accept(&site, "job").await.unwrap().contains("Left out"));
    assert!(site.at("node_modules/pad/i").exists() && site.at("node_modules/mine").exists());
}

#[tokio::test]
async fn a_turn_that_a_sub_agent_builds_on_is_undone_step_by_step() {
    let lead = [
        calls([write("a", "lead\n")]),
        calls([spawn("JOB")]),
        calls([edit("a", "job", "again")]),
        say("done"),
    ];
    let cast = Cast::new()
        .part("LEAD", lead)
        .part("JOB", [calls([edit("a", "lead", "job")]), say("done")]);
    let site = begin(cast, &[("a", "mine\n")]).await;
    site.run("LEAD").await;
    assert!(
        site.session
            .changes()
            .await
            .unwrap()
            .iter()
            .all(|change| change.changes.files.len() == 1)
    );
    for expected in ["job\n", "lead\n", "mine\n"] {
        site.session.undo(None).await.unwrap();
        assert_eq!(site.read("a").unwrap(), expected);
    }
}

#[tokio::test]
async fn an_undo_that_finds_nothing_to_do_does_not_use_the_change_up() {
    let site = begin(
        Cast::new().part("LEAD", [calls([write("a", "lead")]), say("done")]),
        &[("a", "mine")],
    )
    .await;
    site.run("LEAD").await;
    site.write("a", "mine");
    holds(
        &site.session.undo(None).await.unwrap(),
        &["No file had to change"],
    );
    site.write("a", "lead");
    site.session.redo(None).await.unwrap();
    site.session.undo(None).await.unwrap();
    assert_eq!(site.read("a").unwrap(), "mine");
}

#[tokio::test]
async fn a_look_at_part_of_a_changed_file_does_not_allow_overwriting_it() {
    let saved = Gate::new();
    let look = call("read", json!({ "path": "a", "limit": 3 }));
    let lead = [
        calls([read("a")]),
        calls([look]).when(&saved),
        calls([write("a", LIST)]),
        say("done"),
    ];
    let site = begin(Cast::new().part("LEAD", lead), &[("a", LIST)]).await;
    site.session.send("LEAD").await.unwrap();
    site.until_asked("LEAD", 2).await;
    site.write("a", LIST.replace("nine", "mine"));
    saved.open();
    site.rest().await;
    holds(&site.read("a").unwrap(), &["mine"]);
}

#[tokio::test]
async fn a_sub_agent_that_is_carried_on_is_told_that_its_merge_was_undone() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls([spawn("JOB")]),
        2 => calls([call(
            "subagent",
            json!({ "task": "more", "agent_id": &word(&asked.raw, "[sub-")[1..] }),
        )]),
        _ => say("Done."),
    };
    let job = [calls([write("a.txt", "1")]), say("Written."), say("Seen.")];
    let site = begin(Cast::new().part_fn("LEAD", lead).part("JOB", job), &[]).await;
    site.run("LEAD").await;
    site.session.undo(None).await.unwrap();
    site.run("Go on.").await;
    holds(&site.seen("JOB")[2].news, &["more", "has undone"]);
}
