//! Commands that only look: `sessions`, `goals`, `show` and `roles`.

use std::collections::HashMap;

use depute::{
    Activity, Overview, Result, Role, Session, SessionSummary, User,
    core::{id::RunId, run::Run, text::headline},
};

use crate::{Exit, output};

pub async fn sessions(user: &User, limit: u64, json: bool) -> Result<()> {
    let mut sessions = Vec::new();
    let mut cursor = None;
    while (sessions.len() as u64) < limit {
        let page = user
            .sessions(cursor.as_deref(), limit - sessions.len() as u64)
            .await?;
        sessions.extend(page.sessions);
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    if json {
        output::json(&sessions);
        return Ok(());
    }
    let row = |session: &SessionSummary| {
        let time = jiff::Timestamp::from_millisecond(session.updated_at as i64).unwrap_or_default();
        let time = time
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%F %R")
            .to_string();
        vec![
            session.name.clone(),
            state(session).into(),
            time,
            session.folder.clone(),
            headline(&session.title, 50),
        ]
    };
    output::text(&output::table(
        &sessions.iter().map(row).collect::<Vec<_>>(),
    ));
    match (sessions.is_empty(), cursor) {
        (true, _) => output::note("There are no sessions yet. Start one with: depute run \"…\""),
        (_, Some(_)) => output::note("There are earlier ones; list them with a higher --limit."),
        _ => {}
    }
    Ok(())
}

fn state(session: &SessionSummary) -> &'static str {
    match session.state {
        _ if session.set_aside => "set aside",
        Activity::Idle => "idle",
        Activity::Working => "working",
    }
}

pub async fn goals(session: &Session) -> Result<()> {
    match session.inspect(|state| state.goal_document()).await? {
        document if document.is_empty() => output::note("No goals are open."),
        document => output::text(&document),
    }
    Ok(())
}

pub async fn show(session: &Session, json: bool) -> Result<()> {
    let overview = session.overview().await?;
    if json {
        output::json(&overview)
    } else {
        output::text(&run_tree(&overview))
    }
    Ok(())
}

/// Every run, under the run that started it.
pub fn run_tree(
    Overview {
        summary,
        runs,
        usage,
        ..
    }: &Overview,
) -> String {
    let mut children: HashMap<Option<&RunId>, Vec<&Run>> = HashMap::new();
    runs.iter().for_each(|run| {
        children
            .entry(run.parent_run_id.as_ref())
            .or_default()
            .push(run)
    });
    let below = |parent, depth: usize| {
        children
            .get(&parent)
            .into_iter()
            .flatten()
            .rev()
            .map(move |run| (depth, *run))
    };
    let mut rows = Vec::new();
    let mut unvisited = below(None, 0).collect::<Vec<_>>();
    while let Some((depth, run)) = unvisited.pop() {
        unvisited.extend(below(Some(&run.run_id), depth + 1));
        let took = run
            .started_at
            .zip(run.ended_at)
            .map(|(start, end)| output::duration(end.saturating_sub(start)));
        let notes = [
            Some(headline(&run.title, 50)).filter(|title| !title.is_empty()),
            run.progress_binding
                .as_ref()
                .map(|binding| format!("{} r{}", binding.goal_id, binding.goal_revision)),
            run.cached.then(|| "cached".into()),
            run.error.as_ref().map(|error| headline(error, 120)),
        ];
        rows.push(vec![
            format!("{}{}", "  ".repeat(depth), run.agent_id),
            run.run_id.to_string(),
            run.role.to_string(),
            run.status.to_string(),
            took.unwrap_or_default(),
            output::usage(&run.usage),
            notes.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        ]);
    }
    format!(
        "{} · {} · {}\n{}total {}\n",
        summary.name,
        state(summary),
        summary.folder,
        output::table(&rows),
        output::usage(usage)
    )
}

pub async fn roles(user: &User, json: bool) -> Result<Exit> {
    let roles = user.roles().await?;
    if json {
        output::json(&roles);
    } else {
        roles
            .roles
            .iter()
            .for_each(|role| output::line(&describe_role(role)));
        roles
            .problems
            .iter()
            .for_each(|problem| output::line(&format!("problem: {problem}")));
    }
    Ok(Exit::Done)
}

fn describe_role(role: &Role) -> String {
    let tools = match role.tools.as_deref() {
        None => "all".to_owned(),
        Some([]) => "none".to_owned(),
        Some(tools) => tools.join(", "),
    };
    let notes = [
        Some(role.source.clone()),
        role.lead.then(|| "lead".into()),
        role.model.clone(),
        role.cache.then(|| "cached".into()),
        role.broken.is_some().then(|| "NOT USABLE".into()),
    ];
    let except = if role.disallowed_tools.is_empty() {
        String::new()
    } else {
        format!(", except {}", role.disallowed_tools.join(", "))
    };
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let tools = if role.broken.is_some() {
        String::new()
    } else {
        format!("\n  tools: {tools}{except}")
    };
    format!(
        "{} ({notes})\n  {}{tools}",
        role.name,
        headline(&role.description, 110)
    )
}
