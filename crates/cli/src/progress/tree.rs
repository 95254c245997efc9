//! The agents at work, and what they have cost.

use std::iter;

use depute::{
    core::{settings::Language, text::headline},
    tr,
    view::{AgentView, SpanKind, Spending, View},
};

use crate::output;

/// The model calls and tokens since `earlier`.
pub fn totals(view: &View, earlier: &Spending, language: Language) -> String {
    let Spending { calls, usage } = view.status.spending.since(earlier);
    let usage = output::usage(&usage, language);
    tr!(language, "terminal-totals", calls, usage)
}

/// The agents at work, each under its parent, in at most `height` dim rows. Titles shrink with the window.
pub fn rows(view: &View, height: usize, columns: u16, language: Language) -> Vec<String> {
    let now = jiff::Timestamp::now().as_millisecond() as u64;
    let mut started: Vec<_> = view
        .agents
        .values()
        .filter_map(|agent| {
            let run = agent.live_run()?;
            Some((agent, run.started_at?, run.usage))
        })
        .collect();
    started.sort_by_cached_key(|(agent, ..)| ancestry(view, agent));
    started.truncate(height.saturating_sub(1).max(1));

    let mut rows = Vec::new();
    for &(agent, started_at, usage) in &started {
        let title = if agent.id.is_lead() { "" } else { &agent.title };
        let title = output::escape_controls(&headline(title, 40)).into_owned();
        let title = console::truncate_str(&title, usize::from(columns / 4).clamp(6, 40), "…");
        rows.push(format!(
            "{}● {} · {} · {} · {}",
            "  ".repeat(ancestry(view, agent).len()),
            format!("{} {title}", agent.id).trim_end(),
            output::duration(now.saturating_sub(started_at)),
            output::count(usage.tokens()),
            activity(agent, language)
        ));
    }
    if let Some(recheck) = &view.status.recheck {
        let took = output::duration(now.saturating_sub(recheck.since));
        let doing = tr!(language, "terminal-doing-recheck");
        rows.push(format!("  ● {} · {took} · {doing}", recheck.agent_id));
    }
    let count = (view.status.clock.live_runs as usize).saturating_sub(started.len());
    if count > 0 {
        rows.push(format!(
            "  {}",
            tr!(language, "terminal-more-agents", count)
        ));
    }
    rows.iter().map(|row| fit(row, columns)).collect()
}

/// A row that is dim and no wider than the terminal.
pub fn fit(row: &str, columns: u16) -> String {
    let row = output::escape_controls(row);
    let row = console::truncate_str(&row, usize::from(columns).saturating_sub(1), "…");
    console::style(row).for_stderr().dim().to_string()
}

/// The order of each sub-agent from the top down to this one, which sorts it right after its parent.
fn ancestry(view: &View, agent: &AgentView) -> Vec<u64> {
    let upward = iter::successors(Some(agent), |agent| view.agents.get(agent.parent.as_ref()?));
    let mut orders: Vec<_> = upward
        .filter(|agent| !agent.id.is_lead())
        .map(|agent| agent.order)
        .collect();
    orders.reverse();
    orders
}

fn activity(agent: &AgentView, language: Language) -> String {
    match (agent.doing.map(|doing| doing.kind), &agent.latest_call) {
        _ if agent.is_model_down => tr!(language, "terminal-doing-outage"),
        (Some(SpanKind::Slot | SpanKind::Permit), _) => tr!(language, "terminal-doing-permit"),
        (Some(SpanKind::Model), _) => tr!(language, "terminal-doing-model"),
        (Some(SpanKind::Backoff), _) => tr!(language, "terminal-doing-backoff"),
        (Some(SpanKind::Check), _) => tr!(language, "terminal-doing-check"),
        (Some(SpanKind::Children), _) => tr!(language, "terminal-doing-sub-agents"),
        (Some(SpanKind::Tool), Some(call)) => call.to_string(),
        _ => tr!(language, "terminal-doing-other"),
    }
}
