//! Commands that only look: `sessions`, `goals`, `show` and `roles`.

use std::collections::HashMap;

use depute::{
    Activity, Overview, Result, Role, Session, SessionSummary, User,
    core::{id::RunId, run::Run, settings::Language, text::headline},
    tr,
};

use crate::{exit::Exit, output};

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
    let language = user.settings().await?.language;
    let row = |session: &SessionSummary| {
        let time = jiff::Timestamp::from_millisecond(session.updated_at as i64).unwrap_or_default();
        let time = time
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%F %R")
            .to_string();
        vec![
            session.name.clone(),
            state(session, language),
            time,
            session.folder.clone(),
            headline(&session.title, 50),
        ]
    };
    output::text(&output::table(
        &sessions.iter().map(row).collect::<Vec<_>>(),
    ));
    match (sessions.is_empty(), cursor) {
        (true, _) => output::note(&tr!(language, "cli-no-sessions")),
        (_, Some(_)) => output::note(&tr!(language, "cli-earlier-sessions")),
        _ => {}
    }
    Ok(())
}

fn state(session: &SessionSummary, language: Language) -> String {
    match session.state {
        _ if session.set_aside => tr!(language, "cli-session-set-aside"),
        Activity::Idle => tr!(language, "cli-session-idle"),
        Activity::Working => tr!(language, "cli-session-working"),
    }
}

pub async fn goals(session: &Session) -> Result<()> {
    match session.goal_document().await? {
        document if document.is_empty() => {
            let language = session.user().settings().await?.language;
            output::note(&tr!(language, "slash-no-goals"));
        }
        document => output::text(&document),
    }
    Ok(())
}

pub async fn show(session: &Session, json: bool) -> Result<()> {
    let overview = session.overview().await?;
    if json {
        output::json(&overview)
    } else {
        let language = session.user().settings().await?.language;
        output::text(&run_tree(&overview, language))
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
    language: Language,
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
            run.cached.then(|| tr!(language, "cli-cached")),
            run.error
                .as_ref()
                .map(|error| headline(&error.translate(language), 120)),
        ];
        rows.push(vec![
            format!("{}{}", "  ".repeat(depth), run.agent_id),
            run.run_id.to_string(),
            run.role.to_string(),
            run.status.label().translate(language),
            took.unwrap_or_default(),
            output::usage(&run.usage, language),
            notes.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        ]);
    }
    format!(
        "{} · {} · {}\n{}{}\n",
        summary.name,
        state(summary, language),
        summary.folder,
        output::table(&rows),
        tr!(
            language,
            "cli-total",
            usage = output::usage(usage, language)
        )
    )
}

pub async fn roles(user: &User, json: bool) -> Result<Exit> {
    let roles = user.roles().await?;
    if json {
        output::json(&roles);
    } else {
        let language = user.settings().await?.language;
        for role in &roles.roles {
            output::line(&describe_role(role, language));
        }
        for problem in &roles.problems {
            let problem = problem.text();
            output::line(&tr!(language, "cli-role-problem", problem));
        }
    }
    Ok(Exit::Done)
}

fn describe_role(role: &Role, language: Language) -> String {
    let notes = [
        Some(role.source.clone()),
        role.lead.then(|| tr!(language, "cli-role-lead")),
        role.model.clone(),
        role.cache.then(|| tr!(language, "cli-cached")),
        role.broken
            .as_ref()
            .map(|_| tr!(language, "cli-role-broken")),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let description = headline(&role.description, 110);
    let heading = format!("{} ({notes})\n  {description}", role.name);
    match role.broken {
        Some(_) => heading,
        None => format!("{heading}\n  {}", describe_tools(role, language)),
    }
}

fn describe_tools(role: &Role, language: Language) -> String {
    let tools = match role.tools.as_deref() {
        None => tr!(language, "cli-role-all-tools"),
        Some([]) => tr!(language, "cli-role-no-tools"),
        Some(tools) => tools.join(", "),
    };
    match &role.disallowed_tools[..] {
        [] => tr!(language, "cli-role-tools", tools),
        except => tr!(
            language,
            "cli-role-tools-except",
            tools,
            except = except.join(", ")
        ),
    }
}
