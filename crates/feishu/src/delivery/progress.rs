//! The one card that shows a stretch of work, from a session's waking to its rest.

use depute::{
    Result,
    core::{event::Ending, settings::Language, text::headline},
    view::{AgentView, GoalView, RunView, View},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Courier;
use crate::{
    cards::{self, Action, Controls, Holder},
    platform::{retry_briefly, uuid},
};

const MAX_GOALS: usize = 15;
const MAX_AGENTS: usize = 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The position and time of the stretch's first entry.
    pub since: Option<(u64, u64)>,
    /// Set before the card is sent, so that a crash cannot leave one that is never finished.
    pub is_begun: bool,
    /// The card's message, once it is sent.
    pub message: Option<String>,
    /// Set when Feishu will not take the card.
    is_refused: bool,
}

impl Courier<'_> {
    /// Brings the card up to date, and returns false if that should be tried again. Work without sub-agents gets none.
    pub(super) async fn show_progress(
        &mut self,
        view: &View,
        ending: Option<&Ending>,
    ) -> Result<bool> {
        let Progress {
            since: Some((first, since)),
            is_begun,
            is_refused: false,
            ..
        } = self.route.progress.clone()
        else {
            return Ok(true);
        };
        if ending.is_some() && !is_begun {
            return Ok(true);
        }
        let language = self.language().await?;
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
            return Ok(true);
        }
        runs.sort_by_key(|(agent, run)| (!run.status.is_live(), run.from, agent.order));

        let open_goals = view.open_goals();
        let goals = open_goals.iter().map(|goal| goal_line(goal, language));
        let agents = runs
            .iter()
            .map(|(agent, run)| agent_line(view, agent, run, language));
        let mut elements = section(language.say("Goals", "目标"), goals, MAX_GOALS);
        elements.extend(section(
            language.say("Sub-agents", "子代理"),
            agents,
            MAX_AGENTS,
        ));
        let facts = json!([elements, ending]).to_string();
        if facts == self.shown {
            return Ok(true);
        }
        let api = &self.bot.api;
        let occasion = format!("{} progress", self.occasion(first));
        let (title, colour) = match ending {
            None => (language.say("Working", "进行中"), "blue"),
            Some(Ending::Done) if open_goals.is_empty() => {
                (language.say("Finished", "已完成"), "green")
            }
            Some(Ending::Done) => (language.say("Waiting for you", "等你决定"), "orange"),
            Some(Ending::Cancelled) => (language.say("Stopped", "已停止"), "grey"),
            Some(Ending::Failed { .. }) => (language.say("Failed", "失败"), "red"),
        };
        if ending.is_none() {
            elements.push(Controls::new(&uuid(&occasion)).button(
                language.say("Stop", "停止"),
                "danger",
                &Action::Stop,
            ));
        }
        let card = cards::titled(title, colour, elements);

        if self.route.progress.message.is_none() {
            self.send_progress(&occasion, &card).await?;
        }
        let outcome = match self.route.progress.message.as_ref().filter(|_| is_begun) {
            Some(message) if ending.is_some() => {
                retry_briefly(|| api.replace_card(message, &card)).await
            }
            Some(message) => api.replace_card(message, &card).await,
            None => Ok(()),
        };
        if ending.is_some() {
            self.bot.holders.remove(&uuid(&occasion)).await?;
        }
        let is_settled = !outcome.is_err_and(|fault| fault.is_passing());
        self.shown = if is_settled { facts } else { String::new() };
        Ok(is_settled)
    }

    async fn send_progress(&mut self, occasion: &str, card: &Value) -> Result<()> {
        if !std::mem::replace(&mut self.route.progress.is_begun, true) {
            let person = self.route.asker.person.clone();
            let chat = self.route.chat.clone();
            Holder {
                person,
                chat,
                session: Some(self.session.name().into()),
            }
            .register(self.bot, occasion)
            .await?;
            self.save().await?;
        }
        let sent = self
            .bot
            .api
            .send(self.address(), occasion, "interactive", card)
            .await;
        self.route.progress.is_refused = sent.is_err();
        self.route.progress.message = sent.ok();
        self.save().await
    }
}

fn agent_line(view: &View, agent: &AgentView, run: &RunView, language: Language) -> String {
    let recheck = view.status.recheck.as_ref();
    let detail = if run.status.is_live() {
        agent.latest_call.as_deref().map(str::to_owned)
    } else if recheck.is_some_and(|recheck| recheck.agent_id == agent.id) {
        Some(language.say("running its check again", "重新检查中").into())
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

fn section(
    heading: &'static str,
    lines: impl ExactSizeIterator<Item = String>,
    most: usize,
) -> Vec<Value> {
    let count = lines.len();
    let more = (count > most).then(|| format!("… +{}", count - most));
    let lines: Vec<_> = lines.take(most).chain(more).collect();
    if count == 0 {
        Vec::new()
    } else {
        vec![cards::heading(heading), cards::paragraph(&lines.join("\n"))]
    }
}
