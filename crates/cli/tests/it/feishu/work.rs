//! Watching and steering sub-agents.

use super::*;

/// Delegates to a worker, and passes on whatever comes back.
fn lead(asked: &Asked) -> Answer {
    match asked.step {
        0 => calls(assign("notes", "WORKER")),
        1 => say("on it"),
        _ => say("it is ready"),
    }
}

#[tokio::test]
async fn one_progress_card_shows_the_work_and_only_the_asker_can_stop_it() {
    let worker = [calls([call("glob", json!({ "pattern": "*.md" }))]), never()];
    let (office, _node) =
        Office::open(Cast::new().part("WORKER", worker).part_fn("", lead), "").await;
    let card = office
        .ask(
            B,
            GROUP,
            "@_user_1 go",
            "notes · worker · working · glob *.md",
        )
        .await;
    holds(&card.text(), &["notes · r1 · under way"]);
    assert_eq!(
        office.click(A, &card, "Stop", json!({})).await,
        "This card is someone else's."
    );
    holds(
        &office.click(B, &card, "Stop", json!({})).await,
        &["Stopping"],
    );
    let stopped = office.shown(GROUP, "Stopped").await;
    holds(&stopped.text(), &["notes · worker · cancelled"]);
    assert!(stopped.id == card.id && stopped.control("Stop").is_none() && stopped.updates <= 3);
    assert_eq!(office.texts(GROUP).len(), 2);
}

#[tokio::test]
async fn a_goal_revised_in_mid_flight_delivers_only_the_new_result() {
    let revised = Gate::new();
    let delegate = delegate_with("notes", "SECOND", json!({}));
    let revise = calls([
        call(
            "goal",
            json!({ "name": "notes", "intent": "in French", "done": "it is done" }),
        ),
        delegate,
    ]);
    let lead = move |asked: &Asked| match asked.step {
        0 => calls(assign("notes", "FIRST")),
        1 => say("on it"),
        2 => revise.clone(),
        3 => say("changed"),
        4 => calls([call(
            "review",
            json!({ "goal": "notes", "verdict": "accept" }),
        )]),
        _ => say(["old-result", "new-result"]
            .map(|result| {
                if asked.raw.contains(result) {
                    result
                } else {
                    ""
                }
            })
            .concat()),
    };
    let cast = Cast::new()
        .part("FIRST", [say("old-result").when(&revised)])
        .part("SECOND", [say("new-result").when(&revised)]);
    let (office, _node) = Office::open(cast.part_fn("", lead), "").await;
    office.ask(A, DM_A, "write notes", "on it").await;
    office.site.until_asked("FIRST", 1).await;
    office.ask(A, DM_A, "no, in French", "changed").await;
    office.shown(DM_A, "notes · r2").await;
    revised.open();
    office.shown(DM_A, "Finished").await;
    let results: Vec<_> = office
        .texts(DM_A)
        .into_iter()
        .filter(|text| text.contains("-result"))
        .collect();
    assert_eq!(results, ["new-result"]);
}

#[tokio::test]
async fn a_background_result_reaches_the_chat_that_asked_after_a_restart_and_merges_once_its_diff_arrived()
 {
    let restarted = Gate::new();
    let worker = [
        calls([write("a.txt", "<at id=all></at>\n")]).when(&restarted),
        say("done"),
    ];
    let (office, node) = Office::open(
        Cast::new()
            .part("WORKER", worker)
            .part("hello", [say("hi")])
            .part_fn("", lead),
        "",
    )
    .await;
    office.ask(A, DM_A, "go", "on it").await;
    office.ask(A, GROUP, "@_user_1 hello", "hi").await;
    office.shown(DM_A, "Working").await;
    office.kill(node).await;
    restarted.open();
    let _node = office.node(&[]).await;
    holds(
        &office.shown(DM_A, "Waiting for you").await.text(),
        &["notes · worker · completed"],
    );
    let texts = office.texts(DM_A);
    let count = |words| texts.iter().filter(|text| text.contains(words)).count();
    assert!(
        count("on it") == 1 && count("Sub-agents") == 1 && count("it is ready") > 0,
        "{texts:?}"
    );
    assert_eq!(office.texts(GROUP), ["hi"]);
    office.feishu.cause(Trouble {
        matching: "Not merged yet",
        code: 230028,
        times: 2,
    });
    office.ask(A, DM_A, "/diff", "cannot be shown here").await;
    office.ask(A, DM_A, "/accept", "Not merged yet").await;
    office.ask(A, DM_A, "/accept", "Accepted").await;
}

#[tokio::test]
async fn a_leads_failure_is_told_while_background_work_goes_on_and_resume_tries_again() {
    let lead = |asked: &Asked| match asked.step {
        0 => calls(assign("job", "JOB")),
        _ if asked.news.contains("carry on") => say("going again"),
        _ => refuse(402, "balance-is-empty"),
    };
    let (office, _node) =
        Office::open(Cast::new().part_fn("LEAD", lead).part("JOB", [never()]), "").await;
    office.ask(A, DM_A, "LEAD", "balance-is-empty").await;
    office.ask(A, DM_A, "/resume", "going again").await;
    office.ask(A, DM_A, "/cancel", "Stopped. Goals").await;
    office.at_rest().await;
    assert_eq!(
        office
            .texts(DM_A)
            .iter()
            .filter(|text| text.contains("balance-is-empty"))
            .count(),
        1
    );
}
