//! The card that shows goals and sub-agents at work.

use depute::{
    core::{event::Ending, settings::Language, text::headline},
    tr,
    view::{AgentView, GoalView, RunView, View},
};
use serde_json::Value;

use super::{
    controls::{Action, Controls},
    elements::{heading, paragraph, titled},
};

const MAX_GOALS: usize = 15;
const MAX_AGENTS: usize = 20;

/// What the card says. Two that are equal look the same.
#[derive(PartialEq)]
pub struct ProgressCard {
    title: String,
    colour: &'static str,
    elements: Vec<Value>,
    stop_label: Option<String>,
}

impl ProgressCard {
    /// Shows the sub-agents that have worked since the time `since`. If none has, there is no card.
    pub fn new(
        view: &View,
        since: u64,
        ending: Option<&Ending>,
        language: Language,
    ) -> Option<Self> {
        let is_current = |run: &RunView| {
            run.ended_at.is_none_or(|end| end >= since) || run.rechecked_at >= Some(since)
        };
        let mut runs: Vec<_> = view
            .agents
            .values()
            .filter_map(|agent| Some((agent, agent.run.as_ref()?)))
            .filter(|(agent, run)| !agent.id.is_lead() && is_current(run))
            .collect();
        if runs.is_empty() {
            return None;
        }
        runs.sort_by_key(|(agent, run)| (!run.status.is_live(), run.from, agent.order));

        let open_goals = view.open_goals();
        let goals = open_goals.iter().map(|goal| goal_line(goal, language));
        let agents = runs
            .iter()
            .map(|(agent, run)| agent_line(view, agent, run, language));
        let elements = [
            section(&tr!(language, "feishu-progress-goals"), goals, MAX_GOALS),
            section(
                &tr!(language, "feishu-progress-sub-agents"),
                agents,
                MAX_AGENTS,
            ),
        ];
        let (title, colour) = match ending {
            None => (tr!(language, "feishu-progress-working"), "blue"),
            Some(Ending::Done) if open_goals.is_empty() => {
                (tr!(language, "feishu-progress-finished"), "green")
            }
            Some(Ending::Done) => (tr!(language, "feishu-progress-waiting"), "orange"),
            Some(Ending::Cancelled) => (tr!(language, "feishu-progress-stopped"), "grey"),
            Some(Ending::Failed { .. }) => (tr!(language, "feishu-progress-failed"), "red"),
        };
        Some(Self {
            title,
            colour,
            elements: elements.concat(),
            stop_label: ending
                .is_none()
                .then(|| tr!(language, "feishu-progress-stop")),
        })
    }

    /// The card with this id. While work is under way, it has a button that stops it.
    pub fn draw(&self, id: &str) -> Value {
        let stop = |label| Controls::new(id).button(label, "danger", &Action::Stop);
        let mut elements = self.elements.clone();
        elements.extend(self.stop_label.as_deref().map(stop));
        titled(&self.title, self.colour, elements)
    }
}

fn agent_line(view: &View, agent: &AgentView, run: &RunView, language: Language) -> String {
    let recheck = view.status.recheck.as_ref();
    let detail = if run.status.is_live() {
        agent.latest_call.as_deref().map(str::to_owned)
    } else if recheck.is_some_and(|recheck| recheck.agent_id == agent.id) {
        Some(tr!(language, "feishu-progress-recheck"))
    } else {
        run.error.as_ref().map(|error| error.translate(language))
    };
    let mut facts = vec![
        headline(&agent.title, 40),
        headline(&agent.role, 20),
        run.status.label().translate(language),
    ];
    facts.extend(detail.map(|detail| headline(&detail, 60)));
    facts.join(" · ")
}

fn goal_line(goal: &GoalView, language: Language) -> String {
    format!(
        "{} · r{} · {}",
        headline(&goal.fields.name, 40),
        goal.revision,
        goal.state.label().translate(language)
    )
}

fn section(title: &str, lines: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<Value> {
    let count = lines.len();
    let more = (count > most).then(|| format!("… +{}", count - most));
    let lines: Vec<_> = lines.take(most).chain(more).collect();
    if count == 0 {
        Vec::new()
    } else {
        vec![heading(title), paragraph(&lines.join("\n"))]
    }
}
