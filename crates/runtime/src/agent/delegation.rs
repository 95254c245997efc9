//! The tools that hand out work and answer for it.

use depute_core::{
    command::{Review, Steer},
    event::{Asker, Event},
    goal::{Brief, GoalFields},
    id::AgentId,
    message::ToolCall,
    orders::{self, Granted, Ruling},
};
use serde::Deserialize;

use super::{Stepped, Worker};
use crate::{
    roles::DEFAULT_WORKER,
    sent_files,
    tools::{BuiltIn, files, given, parse},
};

#[derive(Deserialize)]
struct Staffing {
    role: Option<String>,
    agent_id: Option<String>,
}

#[derive(Deserialize)]
struct SubAgentArguments {
    task: String,
}

#[derive(Deserialize)]
struct DelegateArguments {
    goal: String,
    title: String,
    task: String,
    constraints: Option<Vec<String>>,
    acceptance_criteria: Vec<String>,
    check: Option<String>,
}

#[derive(Deserialize)]
struct HandoffArguments {
    agent: String,
}

impl Worker<'_> {
    pub(super) async fn start_sub_agents(&self, calls: Vec<usize>) -> Stepped {
        let reply = self.open_reply();
        let limit = self.tree.shared.config.budget.subagents_per_reply;
        let starts =
            |call: &ToolCall| matches!(BuiltIn::named(&call.name), Some(BuiltIn::SubAgent | BuiltIn::Delegate));
        let first_refused =
            reply.calls.iter().enumerate().filter(|(_, call)| starts(call)).nth(limit).map(|(index, _)| index);
        for index in calls {
            let call = &reply.calls[index];
            let worker = match first_refused {
                Some(first) if index >= first => {
                    Err(format!("One reply may start {limit} sub-agents. Start this one in a later reply."))
                }
                _ => self.staff(&call.arguments),
            };
            if let Ok(orders::Worker::Earlier(earlier)) = &worker {
                // A run that this very reply stopped, by revising its goal, ends first.
                let is_ending = |state: &depute_core::state::State| {
                    state.find_agent(earlier).is_some_and(|agent| agent.parent.as_ref() == Some(self.id))
                        && state.live_run(earlier).is_some_and(|run| run.stop.is_some())
                };
                self.tree.after_runs(|state| !is_ending(state)).await;
            }
            match BuiltIn::named(&call.name) {
                Some(BuiltIn::Delegate) => self.delegate(index, &call.arguments, worker).await,
                _ => self.start_blocking(index, &call.arguments, worker),
            }
        }
        Ok(())
    }

    fn staff(&self, arguments: &str) -> Ruling<orders::Worker> {
        let Staffing { role, agent_id } = parse(arguments)?;
        if let Some(id) = given(agent_id) {
            return Ok(orders::Worker::Earlier(id.trim().into()));
        }
        let project = self.tree.project();
        let role = project.roles.find(given(role).as_deref().map_or(DEFAULT_WORKER, str::trim), false)?;
        Ok(orders::Worker::New(role.name.as_str().into()))
    }

    /// Whether a `subagent` call starts a role that cannot see files, and so need not wait for any write.
    pub(super) fn needs_no_files(&self, call: &ToolCall) -> bool {
        let Ok(Staffing { role: Some(role), agent_id: None }) = parse(&call.arguments) else { return false };
        let is_blind = |tool: &String| ["chat_history", "web_search", "web_fetch"].contains(&tool.as_str());
        self.tree
            .project()
            .roles
            .find(&role, false)
            .is_ok_and(|role| role.tools.as_ref().is_some_and(|tools| tools.iter().all(is_blind)))
    }

    fn start_blocking(&self, call: usize, arguments: &str, worker: Ruling<orders::Worker>) {
        let asked = parse(arguments).and_then(|SubAgentArguments { task }| Ok((task, worker?)));
        self.tree.decide(|state| {
            let budget = &self.tree.shared.config.budget;
            let fact = asked.and_then(|(task, worker)| state.order_subagent(self.id, call, &task, worker, budget));
            let refuse = |refusal: String| {
                (self.id.clone(), Event::CallEnded { call, content: refusal.into(), ms: 0, failed: true, seen: None })
            };
            (vec![fact.unwrap_or_else(refuse)], ())
        });
    }

    async fn delegate(&self, call: usize, arguments: &str, worker: Ruling<orders::Worker>) {
        let _turn = self.tree.reviewing.lock().await;
        self.tree.grant(&Asker::Call(call), |state| {
            let DelegateArguments { goal, title, task, constraints, acceptance_criteria, check } = parse(arguments)?;
            let check = given(check);
            if check.is_some() && !state.may_use(self.id, "shell") {
                return Err("A check is a command, and you have no shell. Leave it out.".into());
            }
            let brief = Brief { title, task, constraints: constraints.unwrap_or_default(), acceptance_criteria };
            state.order_delegate(&goal, &brief, check, worker?, &self.tree.shared.config.budget)
        });
    }

    /// One of the writes that only a lead has. Each is journaled together with its result.
    pub(super) async fn lead_call(&self, tool: BuiltIn, call: usize, arguments: &str) -> Stepped {
        let (tree, asker, budget) = (self.tree, Asker::Call(call), &self.tree.shared.config.budget);
        match tool {
            BuiltIn::Review => match parse::<Review>(arguments) {
                Ok(review) => {
                    let cancels = tree.cancels();
                    // A stop that came before the count was taken would not end a check.
                    self.unless_stopped(async {}).await?;
                    tree.review(Review { run_id: None, ..review }, asker, cancels).await?
                }
                Err(refusal) => tree.grant(&asker, |_| Err(refusal)),
            },
            BuiltIn::Goal => {
                let _turn = tree.reviewing.lock().await;
                tree.grant(&asker, |state| state.order_goal(parse::<GoalFields>(arguments)?, budget));
            }
            BuiltIn::Steer => tree.grant(&asker, |state| state.order_steer(&parse::<Steer>(arguments)?, &asker)),
            BuiltIn::Handoff => tree.grant(&asker, |state| {
                let HandoffArguments { agent } = parse(arguments)?;
                state.order_handoff(&tree.project().roles.find(agent.trim(), true)?.name.as_str().into(), budget)
            }),
            _ => {
                let sent = self.send_file(arguments).await;
                tree.grant(&asker, |_| sent);
            }
        }
        Ok(())
    }

    async fn send_file(&self, arguments: &str) -> Ruling {
        let (file, path) = files::open(self.caller()?, arguments).await?;
        // Each file that is sent adds to the journal, so no two have the same position.
        let position = self.tree.read(|state| state.position);
        let copy = Some(sent_files::keep(&self.tree.shared, &self.tree.row, position, file, &path).await?);
        Ok(Granted { answer: format!("Sent {path}."), facts: vec![(AgentId::lead(), Event::FileSent { path, copy })] })
    }
}
