//! Background work with review: the program follows the session, and has the last word on the diff.

mod support;

use depute::{
    BuiltIn, Detail,
    core::{
        command::{Review, Verdict},
        message::Reply,
        settings::Reviewer,
    },
    view::{GoalStepKind, ViewChange},
};
use futures_util::TryStreamExt;
use serde_json::json;
use support::{call, say};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let user = support::builder(script)
        .built_in([BuiltIn::Delegation, BuiltIn::WriteFiles])
        .build()
        .await?
        .local(folder.path())?;
    user.edit_settings(|settings| settings.review = Reviewer::User)
        .await?;

    let session = user.new_session();
    let receipt = session.send("Write the release notes").await?;
    let mut feed = session.follow(receipt.position, Detail::Everything).await?;
    'following: while let Some(update) = feed.try_next().await? {
        for change in update.view.changes {
            let ViewChange::GoalStep { goal_id, step } = change else {
                continue;
            };
            match step.kind {
                GoalStepKind::Delegated { title } => println!("delegated: {title}"),
                GoalStepKind::Recommended => {
                    let (run_id, changes) = session.diff(goal_id.as_str()).await?;
                    for patch in changes.files.iter().filter_map(|file| file.patch.as_ref()) {
                        print!("{patch}");
                    }
                    assert!(!folder.path().join("NOTES.md").exists());
                    let review = Review {
                        goal: goal_id.to_string(),
                        verdict: Verdict::Accept,
                        reason: None,
                        run_id: Some(run_id),
                    };
                    println!("{}", session.review(review).await?);
                }
                GoalStepKind::Accepted => break 'following,
                _ => {}
            }
        }
    }
    assert!(folder.path().join("NOTES.md").exists());
    Ok(())
}

fn script(_: &str, news: &str) -> Reply {
    let brief = json!({ "goal": "notes", "title": "Release notes", "task": "Write NOTES.md", "acceptance_criteria": ["it has a heading"] });
    match news {
        _ if news.starts_with("Write the release notes") => call([
            (
                "goal",
                json!({ "name": "notes", "intent": "write them", "done": "NOTES.md exists" }),
            ),
            ("delegate", brief),
        ]),
        _ if news.starts_with("{\"assignment\"") => call([(
            "write",
            json!({ "path": "NOTES.md", "content": "# Notes\n" }),
        )]),
        _ if news.contains("A result to review") => {
            call([("review", json!({ "goal": "notes", "verdict": "accept" }))])
        }
        _ => say("Noted."),
    }
}
