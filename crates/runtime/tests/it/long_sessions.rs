//! A long session loads from a checkpoint, and behaves as if it had been folded whole.

use depute_testkit::script::*;

use crate::site::*;

/// Enough sub-agents for the journal to be worth a checkpoint.
const MANY: usize = 60;

async fn long_session() -> Site {
    let lead = |asked: &Asked| {
        let first = || &word(&asked.raw, "[sub-")[1..];
        if asked.step == 0 {
            let many = (0..MANY).map(|number| spawn(format!("JOB {number}")));
            calls(many.chain([shell("seq -f 'line %g' 60000")]))
        } else if asked.news.contains("GO ON") {
            calls([call(
                "subagent",
                json!({ "task": "more", "agent_id": first() }),
            )])
        } else if asked.news.contains("REPORT") {
            calls([read(&format!("report:{}", first()))])
        } else if asked.news.contains("OUTPUT") {
            let path = word(&asked.raw, "the path output:").trim_start_matches("the path ");
            calls([call(
                "grep",
                json!({ "pattern": "line 30000$", "path": path }),
            )])
        } else {
            say(asked.results.first().map_or("Done.", |result| result))
        }
    };
    let job = |asked: &Asked| {
        say(format!(
            "{} answer {}",
            word(&asked.task, "JOB "),
            asked.step
        ))
    };
    let cast = Cast::new().part_fn("LEAD", lead).part_fn("JOB", job);
    let site = begin(cast, &[]).await;
    site.run("LEAD").await;
    site
}

async fn agents_in_memory(site: &Site) -> usize {
    site.session.agents_in_memory().await.unwrap()
}

#[tokio::test]
async fn finished_agents_are_shed_and_their_runs_are_still_listed_in_order() {
    let site = long_session().await;
    assert_eq!(agents_in_memory(&site).await, 1);
    site.run("Thanks.").await;

    let runs = site.session.overview().await.unwrap().runs;
    let titles: Vec<_> = runs[1..=MANY].iter().map(|run| run.title.clone()).collect();
    assert_eq!(
        titles,
        (0..MANY)
            .map(|number| format!("JOB {number}"))
            .collect::<Vec<_>>()
    );
    assert_eq!(runs.len(), MANY + 2);
    assert_eq!(
        runs[MANY + 1].previous_run_id.as_ref(),
        Some(&runs[0].run_id)
    );
    assert_eq!(agents_in_memory(&site).await, 1);
}

#[tokio::test]
async fn a_lead_can_still_name_an_agent_a_report_or_an_output_that_was_shed() {
    let site = long_session().await;
    for (message, expected) in [
        ("REPORT", "answer 0"),
        ("OUTPUT", "line 30000"),
        ("GO ON", "answer 1"),
    ] {
        assert_eq!(agents_in_memory(&site).await, 1);
        holds(&site.run(message).await.replies.concat(), &[expected]);
    }
}
