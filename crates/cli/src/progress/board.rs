//! What each agent is doing now, and a line of news for each thing worth noting.

use std::{collections::HashMap, sync::Arc};

use depute::{
    Update,
    core::{
        event::{Changes, Entry, Event, Origin},
        id::{AgentId, GoalId},
        message::{Reply, ToolCall, Usage},
        run::Status,
        settings::Language,
        text::headline,
    },
    slash::{self, Merges, Section},
};

use crate::output;

pub struct Board {
    pub language: Language,
    agents: HashMap<AgentId, Row>,
    goals: HashMap<GoalId, String>,
    merges: Merges,
    calls: u64,
    usage: Usage,
    pub(super) ended_runs: usize,
}

/// An agent whose run has yet to end.
#[derive(Default)]
struct Row {
    order: u64,
    parent: Option<AgentId>,
    title: String,
    started_at: Option<u64>,
    usage: Usage,
    doing: Doing,
    /// Whether its merge has said what was left out.
    has_told_left_out: bool,
}

#[derive(Default)]
enum Doing {
    #[default]
    Queued,
    Waiting,
    Asking,
    Retrying,
    /// Its model is down. That holds until it answers, whatever the probes do meanwhile.
    WaitingOut,
    Checking,
    /// The reply, and which of its calls have ended.
    Calls(Arc<Reply>, Vec<bool>),
}

impl Board {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            agents: HashMap::new(),
            goals: HashMap::new(),
            merges: Merges::default(),
            calls: 0,
            usage: Usage::default(),
            ended_runs: 0,
        }
    }

    /// Takes in an entry that is not news, and that the totals leave out.
    pub fn recall(&mut self, entry: &Entry) {
        let totals = (self.calls, self.usage, self.ended_runs);
        self.enter(entry);
        (self.calls, self.usage, self.ended_runs) = totals;
    }

    /// Takes in an update, and returns its lines of news.
    pub fn take(&mut self, update: &Update) -> Vec<String> {
        match update {
            Update::Entry(entry) => return self.enter(entry),
            Update::Waiting { agent } | Update::Asking { agent } if self.is_waiting_out(agent) => {}
            Update::Waiting { agent } => self.set(agent, Doing::Waiting),
            Update::Asking { agent } => self.set(agent, Doing::Asking),
            Update::Text { .. } | Update::Trouble { .. } => {}
        }
        Vec::new()
    }

    fn set(&mut self, agent: &AgentId, doing: Doing) {
        if let Some(row) = self.agents.get_mut(agent) {
            row.doing = doing;
        }
    }

    fn is_waiting_out(&self, agent: &AgentId) -> bool {
        self.agents
            .get(agent)
            .is_some_and(|row| matches!(row.doing, Doing::WaitingOut))
    }

    fn enter(&mut self, entry: &Entry) -> Vec<String> {
        self.charge(&entry.agent, entry.event.usage());
        let mut news = self.news_of(entry);
        if let Some(left_out) = self.merges.take(entry) {
            news.push(format!(
                "{} {}",
                entry.agent,
                left_out.section(self.language)
            ));
            if let Some(row) = self.agents.get_mut(&entry.agent) {
                row.has_told_left_out = true;
            }
        }
        news
    }

    fn news_of(
        &mut self,
        Entry {
            seq,
            at,
            agent,
            event,
        }: &Entry,
    ) -> Vec<String> {
        let news = match event {
            Event::RunQueued(work) => {
                let row = Row {
                    order: *seq,
                    parent: Some(work.parent.clone()),
                    title: work.title.clone(),
                    ..Row::default()
                };
                self.agents.insert(agent.clone(), row);
                let how = match work.origin {
                    _ if work.resumed => self.language.say("carries on", "继续"),
                    Origin::Blocking { .. } => self.language.say("takes", "接手"),
                    Origin::Background {
                        send_back: false, ..
                    } => self.language.say("takes in the background", "后台接手"),
                    Origin::Background { .. } => self.language.say("is sent back", "被退回"),
                };
                format!("{how}: {}", work.title)
            }
            Event::RunStarted { .. } => {
                let row = self.agents.entry(agent.clone()).or_default();
                row.started_at = Some(*at);
                row.doing = Doing::Waiting;
                return Vec::new();
            }
            Event::Replied { reply, .. } => {
                self.set(
                    agent,
                    Doing::Calls(reply.clone(), vec![false; reply.calls.len()]),
                );
                let is_plain = |call: &&ToolCall| {
                    !["subagent", "delegate", "goal", "review"].contains(&call.name.as_str())
                };
                return reply
                    .calls
                    .iter()
                    .filter(is_plain)
                    .map(|call| format!("{agent} {}", call.summary()))
                    .collect();
            }
            Event::CallEnded {
                call,
                content,
                failed,
                ..
            } => {
                let Some(Row {
                    doing: Doing::Calls(reply, ended),
                    ..
                }) = self.agents.get_mut(agent)
                else {
                    return Vec::new();
                };
                ended[*call] = true;
                let name = reply.calls[*call].name.clone();
                let cause = if name == "shell" {
                    content.text.lines().last().unwrap_or_default()
                } else {
                    &content.text
                };
                return failed
                    .then(|| format!("{agent} ✗ {name}: {}", headline(cause, 160)))
                    .into_iter()
                    .collect();
            }
            Event::Retrying {
                outage_left_ms: Some(_),
                ..
            } => {
                self.set(agent, Doing::WaitingOut);
                return Vec::new();
            }
            Event::Retrying {
                error, delay_ms, ..
            } => {
                self.set(agent, Doing::Retrying);
                format!(
                    "{} {}: {}",
                    self.language.say("tries again in", "稍后重试"),
                    output::duration(*delay_ms),
                    self.cause(error)
                )
            }
            Event::CheckStarted => {
                self.set(agent, Doing::Checking);
                return Vec::new();
            }
            Event::RecheckStarted { .. } => self
                .language
                .say(
                    "is checked again, as other files have changed",
                    "其他文件有改动，重新检查",
                )
                .into(),
            Event::CheckEnded { outcome, .. } | Event::RecheckEnded { outcome }
                if outcome.passed =>
            {
                self.language.say("✓ check passed", "✓ 检查通过").into()
            }
            Event::CheckEnded { .. } | Event::RecheckEnded { .. } => {
                self.language.say("✗ check failed", "✗ 检查未通过").into()
            }
            Event::GoalSet {
                goal_id,
                revision,
                fields,
            } => {
                self.goals.insert(goal_id.clone(), fields.name.clone());
                format!(
                    "{} {} (r{revision}): {}",
                    self.language.say("goal", "目标"),
                    fields.name,
                    headline(&fields.intent, 100)
                )
            }
            Event::GoalReopened {
                goal_id, fields, ..
            } => {
                self.goals.insert(goal_id.clone(), fields.name.clone());
                return vec![format!(
                    "{} {}",
                    self.language.say("reopened", "已重新打开"),
                    fields.name
                )];
            }
            Event::Recommended { goal_id } => {
                let name = self
                    .goals
                    .get(goal_id)
                    .map_or(goal_id.as_str(), String::as_str);
                return vec![format!(
                    "{name} {}",
                    self.language.say("is ready for your review", "等你验收")
                )];
            }
            Event::GoalClosed { goal_id, accepted } => {
                let name = self
                    .goals
                    .remove(goal_id)
                    .unwrap_or_else(|| goal_id.to_string());
                let how = if *accepted {
                    self.language.say("✓ accepted", "✓ 已验收")
                } else {
                    self.language.say("dropped", "已放弃")
                };
                // A person may have done it, so no agent is named.
                return vec![format!("{how} {name}")];
            }
            Event::LeadChosen {
                role,
                handoff,
                usage,
            } if *handoff || usage.is_some() => format!("→ {role}"),
            Event::Compacted { .. } => self
                .language
                .say("shortened its history", "已压缩上下文")
                .into(),
            Event::RunEnded {
                status,
                error,
                changes,
                ..
            } => {
                self.ended_runs += 1;
                let Some(row) = self.agents.remove(agent).filter(|_| !agent.is_lead()) else {
                    return Vec::new();
                };
                let mark = if *status == Status::Completed {
                    '✓'
                } else {
                    '✗'
                };
                let took = output::duration(at.saturating_sub(row.started_at.unwrap_or(*at)));
                let files = slash::file_count(changes, self.language);
                let cause = error
                    .as_ref()
                    .map_or_else(String::new, |error| format!(" · {}", self.cause(error)));
                format!(
                    "{mark} {} · {took} · {} · {files}{cause}{}",
                    status.label().translate(self.language),
                    output::usage(&row.usage),
                    self.sections(changes, &row)
                )
            }
            _ => return Vec::new(),
        };
        vec![format!("{agent} {news}")]
    }

    /// What a count of files does not say, on lines of its own.
    fn sections(&self, changes: &Changes, row: &Row) -> String {
        let left_out = Section::left_out(changes, self.language).filter(|_| !row.has_told_left_out);
        let sections = Section::ignored(changes, self.language)
            .into_iter()
            .chain(left_out);
        sections.map(|section| format!("\n{section}")).collect()
    }

    pub fn is_anyone_working(&self) -> bool {
        !self.agents.is_empty() || self.merges.recheck().is_some()
    }

    fn cause(&self, error: &depute::Text) -> String {
        headline(&error.translate(self.language), 200)
    }

    fn charge(&mut self, agent: &AgentId, usage: Option<Usage>) {
        let Some(usage) = usage else { return };
        self.calls += 1;
        self.usage += usage;
        if let Some(row) = self.agents.get_mut(agent) {
            row.usage += usage;
        }
    }

    /// The model calls and tokens so far.
    pub fn totals(&self) -> String {
        format!(
            "{} {} · {}",
            self.language.say("model calls:", "模型调用："),
            self.calls,
            output::usage(&self.usage)
        )
    }

    /// The agents at work, each under its parent, in at most `rows` lines. Titles shrink with the window.
    pub fn tree(&self, rows: usize, columns: u16) -> Vec<String> {
        let path = |row: &Row| {
            let ancestors =
                std::iter::successors(Some(row), |row| self.agents.get(row.parent.as_ref()?));
            let mut path: Vec<u64> = ancestors
                .filter(|row| row.parent.is_some())
                .map(|row| row.order)
                .collect();
            path.reverse();
            path
        };
        let mut started: Vec<_> = self
            .agents
            .iter()
            .filter(|(_, row)| row.started_at.is_some())
            .map(|(id, row)| (path(row), id, row))
            .collect();
        started.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        started.truncate(rows.saturating_sub(1).max(1));
        let now = jiff::Timestamp::now().as_millisecond() as u64;
        let render = |(path, id, row): &(Vec<u64>, &AgentId, &Row)| {
            let took = output::duration(now.saturating_sub(row.started_at.unwrap_or(now)));
            let title = output::inert(&headline(&row.title, 40)).into_owned();
            let indent = "  ".repeat(path.len());
            let tokens = output::count(row.usage.tokens());
            let title = console::truncate_str(&title, usize::from(columns / 4).clamp(6, 40), "…");
            format!(
                "{indent}● {} · {took} · {tokens} · {}",
                format!("{id} {title}").trim_end(),
                self.activity(row)
            )
        };
        let more = self.agents.len() - started.len();
        let more = (more > 0).then(|| {
            format!(
                "  … {more} {}",
                self.language
                    .say("more, queued or at work", "个排队或进行中")
            )
        });
        let recheck = self.merges.recheck().map(|(id, since)| {
            let took = output::duration(now.saturating_sub(since));
            format!(
                "  ● {id} · {took} · {}",
                self.language.say("running its check again", "重新检查中")
            )
        });
        started
            .iter()
            .map(render)
            .chain(recheck)
            .chain(more)
            .collect()
    }

    fn activity(&self, row: &Row) -> String {
        match &row.doing {
            Doing::Queued | Doing::Waiting => self.language.say("waiting for a permit", "等待许可"),
            Doing::Asking => self.language.say("thinking", "思考中"),
            Doing::Retrying => self.language.say("backing off", "等待重试"),
            Doing::WaitingOut => self
                .language
                .say("waiting for the model to come back", "等待模型恢复"),
            Doing::Checking => self.language.say("running its check", "检查中"),
            Doing::Calls(reply, ended) => {
                let open = || {
                    reply
                        .calls
                        .iter()
                        .zip(ended)
                        .filter(|(_, ended)| !**ended)
                        .map(|(call, _)| call)
                };
                match open().find(|call| call.name != "subagent") {
                    Some(call) => return call.summary(),
                    None if open().next().is_some() => self
                        .language
                        .say("waiting for its sub-agents", "等待子代理"),
                    None => self.language.say("working", "进行中"),
                }
            }
        }
        .into()
    }
}
