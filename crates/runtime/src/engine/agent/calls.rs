//! The one path of a tool call: policy, recovery, approval, the call itself, and its result.
//!
//! Every call gets exactly one result, and a true one.

use std::sync::Arc;

use depute_core::{
    calls::{CallState, Phase},
    event::{Event, SeenFile, Source},
    message::{Content, Reply, ToolCall},
    report::FROM_RUNTIME,
    state::State,
    text,
};
use futures_util::{StreamExt, TryStreamExt};
use tokio::time::Instant;

use super::worker::{Halt, Stepped, Worker};
use crate::{
    Approval,
    support::{clock, images, threads::blocking},
    tools::{self, AfterCrash, Output, Tool, ToolResult, built_in::sub_agents},
};

const READS_AT_ONCE: usize = 8;
/// The most of one result that the journal keeps.
const MAX_OUTPUT_BYTES: usize = 4 << 20;
const OUTCOME_UNKNOWN: &str = "The runtime was interrupted while this ran, so its outcome is unknown. It was not run \
                               again: check what it did before you repeat it.";
const PROBABLY_DONE: &str = "The runtime was interrupted during this call, and what it changes has changed: it was \
                             probably made. It was not run again; look to see.";

/// Why a call does not get to its result by itself.
enum Interruption {
    /// This is its result, which the model reads as a failure.
    Refused(String),
    Halted(Halt),
}

impl From<String> for Interruption {
    fn from(refusal: String) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Halt> for Interruption {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl Worker<'_> {
    pub(super) fn tool(&self, name: &str) -> Option<Arc<dyn Tool>> {
        let is_lead = self.id.is_lead();
        // Most calls are to built-in tools, and need no list of the user's MCP tools.
        let fixed = self.tree.toolkit.toolbox.find_fixed(name, is_lead);
        fixed.or_else(|| self.tools().find(name, is_lead))
    }

    pub(super) fn phase_of(&self, state: &State, call: &ToolCall) -> Phase {
        // A call that will be refused has no effect, so it needs no place among the writes.
        let tool = self
            .tool(&call.name)
            .filter(|_| state.may_use(self.id, &call.name));
        match tool.map_or(Phase::Read, |tool| tool.properties().phase) {
            Phase::SubAgent if self.starts_role_without_files(call) => Phase::Detached,
            phase => phase,
        }
    }

    /// Such a sub-agent need not wait for any write.
    fn starts_role_without_files(&self, call: &ToolCall) -> bool {
        let Some(role) = sub_agents::new_role(call) else {
            return false;
        };
        let project = self.tree.project();
        let tools = self.tools();
        let is_blind = |name: &String| {
            tools
                .find(name, false)
                .is_some_and(|tool| !tool.properties().sees_files)
        };
        project.roles.find(&role, false).is_ok_and(|role| {
            role.tools
                .as_ref()
                .is_some_and(|all| all.iter().all(is_blind))
        })
    }

    fn open_reply(&self) -> Arc<Reply> {
        self.tree.read(|state| {
            state
                .agent(self.id)
                .open_calls()
                .expect("a step runs calls only while some are open")
                .reply
                .clone()
        })
    }

    pub(super) async fn run_reads(&self, calls: Vec<usize>) -> Stepped {
        let reply = &self.open_reply();
        let is_quick = |index: &usize| {
            self.tool(&reply.calls[*index].name)
                .is_some_and(|tool| tool.properties().is_quick)
        };
        if !calls.iter().all(is_quick) {
            self.tree.save().await?;
        }
        let read = |index| self.run_call(reply, index, Phase::Read);
        futures_util::stream::iter(calls)
            .map(Ok)
            .try_for_each_concurrent(READS_AT_ONCE, read)
            .await
    }

    pub(super) async fn run_write(&self, index: usize) -> Stepped {
        self.run_call(&self.open_reply(), index, Phase::Write).await
    }

    pub(super) async fn start_sub_agents(&self, calls: Vec<usize>) -> Stepped {
        let reply = self.open_reply();
        let limit = self.tree.budget.subagents_per_reply;
        let starts_one = |index: &usize| {
            self.tool(&reply.calls[*index].name)
                .is_some_and(|tool| tool.properties().phase == Phase::SubAgent)
        };
        let first_refused = (0..reply.calls.len())
            .filter(starts_one)
            .nth(limit)
            .unwrap_or(usize::MAX);
        for index in calls {
            if index < first_refused {
                self.run_call(&reply, index, Phase::SubAgent).await?;
            } else {
                let refusal = format!(
                    "One reply may start {limit} sub-agents. Start this one in a later reply."
                );
                self.record(call_ended(index, refusal.into(), true));
            }
        }
        Ok(())
    }

    async fn run_call(&self, reply: &Reply, index: usize, phase: Phase) -> Stepped {
        let began = Instant::now();
        let (mut content, seen, failed) = match self.invoke(&reply.calls[index], index, phase).await
        {
            Ok(Output(tools::Reply::Said { content, seen })) => {
                (images::fit_all(content).await, seen, false)
            }
            Ok(Output(tools::Reply::Ordered(order))) => {
                return Box::pin(self.carry_out(*order, index)).await;
            }
            Err(Interruption::Refused(refusal)) => (refusal.into(), None, true),
            Err(Interruption::Halted(halt)) => return Err(halt),
        };
        self.note_changed_files();
        let file = seen.as_ref().map(|seen| seen.path.as_str());
        Box::pin(self.give_instructions(&reply.calls[index], file)).await;
        if content.text.len() > MAX_OUTPUT_BYTES {
            content.text = text::shorten(&content.text, MAX_OUTPUT_BYTES, None).into();
        }
        let seen = seen.map(|seen| SeenFile {
            path: seen.path,
            hash: seen.hash,
        });
        self.record(Event::CallEnded {
            call: index,
            content,
            ms: began.elapsed().as_millis() as u64,
            failed,
            seen,
        });
        Ok(())
    }

    pub(super) fn note_changed_files(&self) {
        if let Some(change_id) = self.view.as_ref().and_then(|view| view.take_news()) {
            self.record(Event::FilesChanged { change_id });
        }
    }

    async fn invoke(
        &self,
        call: &ToolCall,
        index: usize,
        phase: Phase,
    ) -> Result<Output, Interruption> {
        let tool = self.admit(call, phase);
        if phase == Phase::Write {
            Box::pin(self.prepare(tool.as_deref(), call, index)).await?;
        }
        let tool = tool?;
        let result = match tool.properties().is_cancellable {
            true => {
                self.unless_stopped(self.call_tool(&*tool, &call.arguments))
                    .await?
            }
            false => self.call_tool(&*tool, &call.arguments).await,
        };
        Ok(result?)
    }

    pub(super) async fn call_tool(&self, tool: &dyn Tool, arguments: &str) -> ToolResult {
        let result = self.call_in_time(tool, arguments).await;
        let Some(note) = tools::note_on_unknown(tool, arguments) else {
            return result;
        };
        // An order's result may come much later, from another agent, so the note follows it as a message.
        if let Ok(Output(tools::Reply::Ordered(_))) = result {
            self.record(Event::Posted {
                text: format!("{FROM_RUNTIME} {note}").into(),
                source: Source::Runtime,
                wakes: false,
                once: None,
            });
        }
        tools::with_note(result, &note)
    }

    async fn call_in_time(&self, tool: &dyn Tool, arguments: &str) -> ToolResult {
        let running = tool.call(arguments, self.context_for(tool));
        let Some(limit) = tool.properties().timeout else {
            return running.await;
        };
        let timed_out = || {
            format!(
                "The tool gave no answer in {} s, so its outcome is unknown.",
                limit.as_secs()
            )
        };
        Box::pin(clock::timeout(limit, running))
            .await
            .ok_or_else(timed_out)?
    }

    /// The tool that a call names, if this agent may call it in this phase.
    fn admit(&self, call: &ToolCall, phase: Phase) -> ToolResult<Arc<dyn Tool>> {
        let role = self
            .tree
            .read(|state| match state.may_use(self.id, &call.name) {
                true => Ok(state.agent(self.id).role.clone()),
                false => Err(self.no_such_tool(state, &call.name)),
            })?;
        // An MCP server can remove a tool, or change whether it is read-only, after it was offered.
        let tool = self
            .tool(&call.name)
            .filter(|tool| tool.properties().phase == phase);
        let tool = tool.ok_or("This tool is not available now.")?;
        if tool.properties().audience == tools::Audience::RolesThatNameIt && !self.id.is_lead() {
            let project = self.tree.project();
            if !project
                .roles
                .find(&role, false)
                .is_ok_and(|role| tools::is_allowed(&*tool, role, false))
            {
                return Err(
                    "This tool is no longer read-only, and your role does not name it.".into(),
                );
            }
        }
        Ok(tool)
    }

    fn no_such_tool(&self, state: &State, name: &str) -> String {
        let offered = state
            .agent(self.id)
            .setup
            .iter()
            .flat_map(|setup| &setup.prefix.tools);
        let others: Vec<_> = offered
            .map(|tool| tool.name.as_str())
            .filter(|offered| *offered != name)
            .collect();
        format!(
            "You have no tool {:?}. Yours are: {}.",
            text::headline(name, 80),
            others.join(", ")
        )
    }

    /// Does all that comes before a side effect, and then journals that it is about to happen.
    async fn prepare(
        &self,
        tool: Result<&dyn Tool, &String>,
        call: &ToolCall,
        index: usize,
    ) -> Result<(), Interruption> {
        let interrupted =
            self.tree.read(
                |state| match &state.agent(self.id).open_calls()?.states[index] {
                    CallState::Started { before } => Some(before.clone()),
                    _ => None,
                },
            );
        let after_crash = tool.map_or(AfterCrash::Report, |tool| tool.properties().after_crash);
        if interrupted.is_some() {
            if let Some(view) = self.view.clone() {
                blocking(move || view.after_changes()).await;
            }
            if after_crash == AfterCrash::Report {
                return Err(OUTCOME_UNKNOWN.to_owned().into());
            }
        }
        let tool = tool.map_err(String::clone)?;
        let mut before = None;
        if after_crash == AfterCrash::RepeatIfUnchanged {
            before = tool
                .fingerprint(&call.arguments, self.context_for(tool))
                .await;
            if interrupted.is_some_and(|then| then != before) {
                return Err(PROBABLY_DONE.to_owned().into());
            }
        }
        if let Some(command) = tool.approval(&call.arguments) {
            self.ask_approval(command).await?;
        }
        if after_crash != AfterCrash::Run {
            self.record(Event::CallStarted {
                call: index,
                before,
            });
            self.tree.save().await.map_err(Halt::from)?;
        }
        Ok(())
    }

    async fn ask_approval(&self, command: String) -> Result<(), Interruption> {
        let Some(approver) = self
            .tree
            .toolkit
            .approver
            .as_ref()
            .filter(|_| self.id.is_lead())
        else {
            let refusal = "Nobody here can approve a command outside the sandbox. Ask the user to run it themselves.";
            return Err(refusal.to_owned().into());
        };
        // The user reads what the lead said with its request, and may take long to answer.
        self.tree.save().await.map_err(Halt::from)?;
        let session = self.tree.row.name.clone();
        let folder = self.tree.row.folder.clone();
        match self
            .unless_stopped(approver(Approval {
                session,
                folder,
                command,
            }))
            .await?
        {
            true => Ok(()),
            false => Err("The user declined to run this outside the sandbox."
                .to_owned()
                .into()),
        }
    }

    /// Answers the calls that a stopped run will not finish.
    pub(super) fn abandon(&self, calls: Vec<usize>) {
        self.tree.decide(|state| {
            let open = state.agent(self.id).open_calls();
            let reason = state
                .live_run(self.id)
                .and_then(|run| run.stop.as_ref())
                .map_or("", |stop| &stop.reason);
            let abandoned = |call: usize| {
                let text = match open.map(|open| &open.states[call]) {
                    Some(CallState::Started { .. }) => {
                        format!("Stopped while it ran, so its outcome is unknown. {reason}")
                    }
                    _ => format!("Not run: it was cancelled, and had no effect. {reason}"),
                };
                (self.id.clone(), call_ended(call, text.into(), true))
            };
            (calls.into_iter().map(abandoned).collect(), ())
        });
    }
}

/// The result of a call that took no time.
pub(super) fn call_ended(call: usize, content: Content, failed: bool) -> Event {
    Event::CallEnded {
        call,
        content,
        ms: 0,
        failed,
        seen: None,
    }
}
