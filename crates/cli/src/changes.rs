//! `diff` and `changes`. Standard output gets only the patch, so that a program can apply it.

use depute::{
    Result, Session,
    core::{event::Changes, settings::Language},
    slash::{self, Section},
    tr,
};

use crate::output;

pub async fn diff(session: &Session, goal: &str, json: bool) -> Result<()> {
    let (run_id, changes) = session.diff(goal).await?;
    if json {
        let mut diff = serde_json::json!(changes);
        diff["run_id"] = run_id.as_str().into();
        output::json(&diff);
        return Ok(());
    }
    let language = session.user().settings().await?.language;
    print(&changes, language);
    let session = output::quoted(session.name());
    let goal = output::quoted(goal);
    let files = slash::file_count(&changes, language);
    let run = run_id.as_str();
    output::note(&tr!(
        language,
        "cli-how-to-merge",
        files,
        session,
        goal,
        run
    ));
    Ok(())
}

pub async fn list(session: &Session, json: bool) -> Result<()> {
    let changes = slash::numbered_changes(session).await?;
    let language = session.user().settings().await?.language;
    if json {
        output::json(&changes.iter().map(|(_, change)| change).collect::<Vec<_>>());
    } else if changes.is_empty() {
        output::note(&tr!(language, "slash-no-changes"));
    } else {
        let rows = changes.iter().map(|(number, change)| {
            [
                vec![number.to_string()],
                slash::change_row(change, language),
            ]
            .concat()
        });
        output::text(&output::table(&rows.collect::<Vec<_>>()));
    }
    Ok(())
}

pub async fn show(session: &Session, given: &str, json: bool) -> Result<()> {
    let change = session
        .change(&slash::change_id(session, given).await?)
        .await?;
    if json {
        output::json(&change);
        return Ok(());
    }
    let language = session.user().settings().await?.language;
    print(&change.changes, language);
    output::note(&slash::change_row(&change, language).join(" · "));
    slash::missing_diff(&change, language)
        .into_iter()
        .for_each(|line| output::note(&line));
    Ok(())
}

/// Prints the patch, and names on standard error all that it does not show.
fn print(changes: &Changes, language: Language) {
    for (file, line) in changes
        .files
        .iter()
        .zip(slash::file_lines(changes, language))
    {
        match file.patch.as_deref() {
            None | Some("") => output::note(&line),
            Some(patch) => output::exact(patch),
        }
    }
    Section::beside_patch(changes, language).for_each(|section| output::note(&section.to_string()));
}
