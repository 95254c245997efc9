//! Running a reply's reads and writes. Every call gets exactly one result, and a true one.

use std::{sync::Arc, time::Duration};

use depute_core::{
    calls::{CallState, Phase},
    event::{Event, SeenFile},
    message::{Reply, ToolCall},
    state::State,
    text,
};
use futures_util::StreamExt;
use tokio::time::Instant;

use super::{Stepped, Worker};
use crate::{
    clock, images,
    threads::blocking,
    tools::{self, BuiltIn, Caller, Output, ToolContext, ToolResult},
};

const READS_AT_ONCE: usize = 8;
const CUSTOM_TOOL_TIMEOUT: Duration = Duration::from_secs(600);
/// The most of one result that the journal keeps.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

impl Worker<'_> {
    pub(super) fn phase_of(&self, state: &State, call: &ToolCall) -> Phase {
        // A call that will be refused has no effect, so it needs no place among the writes.
        if !state.may_use(self.id, &call.name) {
            return Phase::Read;
        }
        match BuiltIn::named(&call.name) {
            Some(BuiltIn::SubAgent) if self.needs_no_files(call) => Phase::Detached,
            Some(tool) => tool.phase(),
            None if self.tools().custom(&call.name).is_none_or(|tool| tool.is_read_only()) => Phase::Read,
            None => Phase::Write,
        }
    }

    pub(super) fn open_reply(&self) -> Arc<Reply> {
        self.tree.read(|state| {
            state.agent(self.id).open_calls().expect("a step runs calls only while some are open").reply.clone()
        })
    }

    pub(super) async fn run_reads(&self, calls: Vec<usize>) -> Stepped {
        let reply = &self.open_reply();
        // Reading a file is quick enough for the reply and its results to share one commit.
        if calls.iter().any(|call| reply.calls[*call].name != "read") {
            self.tree.save().await?;
        }
        let read = |index: usize| async move {
            let began = Instant::now();
            let result = self.read(&reply.calls[index]).await;
            self.answer(index, result, began);
        };
        self.unless_stopped(futures_util::stream::iter(calls).for_each_concurrent(READS_AT_ONCE, read)).await
    }

    async fn read(&self, call: &ToolCall) -> ToolResult<Output> {
        let (may_use, offered) =
            self.tree.read(|state| (state.may_use(self.id, &call.name), state.agent(self.id).setup.clone()));
        if !may_use {
            let tools = offered.iter().flat_map(|setup| &setup.prefix.tools).map(|tool| tool.name.as_str());
            let tools: Vec<_> = tools.filter(|name| *name != call.name).collect();
            return Err(format!(
                "You have no tool {:?}. Yours are: {}.",
                text::headline(&call.name, 80),
                tools.join(", ")
            ));
        }
        match BuiltIn::named(&call.name) {
            Some(tool) => tools::read(self.caller()?, tool, &call.arguments).await,
            None if self.tools().is_read_only(&call.name) => Box::pin(self.custom(call)).await,
            None => Err("This tool is not available now.".into()),
        }
    }

    pub(super) async fn run_write(&self, index: usize) -> Stepped {
        let (reply, began) = (self.open_reply(), Instant::now());
        let call = &reply.calls[index];
        let started = self.tree.read(|state| match &state.agent(self.id).open_calls()?.states[index] {
            CallState::Started { before } => Some(before.clone()),
            _ => None,
        });
        let result = match (BuiltIn::named(&call.name), started) {
            (Some(tool), _) if tool.is_for_leads() => return self.lead_call(tool, index, &call.arguments).await,
            // The same content can safely be written again, and so can an edit that has not touched its file.
            (Some(BuiltIn::Write), _) => {
                self.begin(index, None).await?;
                tools::files::write(self.caller()?, &call.arguments).await
            }
            (Some(BuiltIn::Edit), started) => {
                let before = tools::files::version(self.caller()?, &call.arguments).await;
                if started.is_some_and(|then| then != before) {
                    Err("The runtime was interrupted during this edit, and the file has changed: it was probably made. \
                         It was not run again; read the file to see."
                        .into())
                } else {
                    self.begin(index, before).await?;
                    tools::files::edit(self.caller()?, &call.arguments).await
                }
            }
            (_, Some(_)) => {
                let view = self.view()?.clone();
                blocking(move || view.after_changes()).await;
                Err("The runtime was interrupted while this ran, so its outcome is unknown. It was not run again: \
                                 check what it did before you repeat it."
                    .into())
            }
            (Some(_), None) => self.run_command(index, call).await?,
            (None, None) if !self.may_write_with(&call.name) => {
                Err("This tool is no longer read-only, and your role does not name it.".into())
            }
            (None, None) => {
                self.begin(index, None).await?;
                self.unless_stopped(self.custom(call)).await?
            }
        };
        if let Some(change_id) = self.view.as_ref().and_then(|view| view.take_news()) {
            self.record(Event::FilesChanged { change_id });
        }
        self.answer(index, result, began);
        Ok(())
    }

    async fn run_command(&self, index: usize, call: &ToolCall) -> Stepped<ToolResult<Output>> {
        let command: tools::shell::Command = match tools::parse(&call.arguments) {
            Ok(command) => command,
            Err(refusal) => return Ok(Err(refusal)),
        };
        if command.needs_approval() {
            // The user reads what the lead said with its request, and may take long to answer.
            self.tree.save().await?;
            if let Err(refusal) = self.unless_stopped(command.ask_approval(self.caller()?)).await? {
                return Ok(Err(refusal));
            }
        }
        self.begin(index, None).await?;
        self.unless_stopped(command.run(self.caller()?)).await
    }

    /// A sub-agent may have been offered a tool as read-only, which its server has since changed.
    fn may_write_with(&self, tool: &str) -> bool {
        let role = self.tree.read(|state| state.agent(self.id).role.clone());
        self.id.is_lead() || self.tree.project().roles.find(&role, false).is_ok_and(|role| role.names(tool))
    }

    /// Journals that a side effect is about to happen.
    async fn begin(&self, call: usize, before: Option<String>) -> Stepped {
        self.record(Event::CallStarted { call, before });
        Ok(self.tree.save().await?)
    }

    async fn custom(&self, call: &ToolCall) -> ToolResult<Output> {
        let tool = self.tools().custom(&call.name).ok_or("This tool is no longer configured.")?;
        let context = ToolContext {
            user: self.tree.row.user.clone(),
            session: self.tree.row.name.clone(),
            agent: self.id.clone(),
            account: self.tree.tenant.account(),
        };
        let outcome = clock::timeout(CUSTOM_TOOL_TIMEOUT, tool.call(&call.arguments, context)).await;
        let timed_out =
            || format!("The tool gave no answer in {} s, so its outcome is unknown.", CUSTOM_TOOL_TIMEOUT.as_secs());
        Ok(Output { content: images::fit_all(outcome.ok_or_else(timed_out)??).await, seen: None })
    }

    pub(super) fn caller(&self) -> Result<Caller<'_>, String> {
        Ok(Caller { tree: self.tree, agent: self.id, view: self.view()? })
    }

    fn answer(&self, call: usize, result: ToolResult<Output>, began: Instant) {
        let failed = result.is_err();
        let Output { mut content, seen } = result.unwrap_or_else(Output::from);
        if content.text.len() > MAX_OUTPUT_BYTES {
            content.text = text::shorten(&content.text, MAX_OUTPUT_BYTES, None).into();
        }
        let seen = seen.map(|seen| SeenFile { path: seen.path, hash: seen.hash });
        self.record(Event::CallEnded { call, content, ms: began.elapsed().as_millis() as u64, failed, seen });
    }

    /// Answers the calls that a stopped run will not finish.
    pub(super) fn abandon(&self, calls: Vec<usize>) {
        self.tree.decide(|state| {
            let open = state.agent(self.id).open_calls();
            let reason = state.live_run(self.id).and_then(|run| run.stop.as_ref()).map_or("", |stop| &stop.reason);
            let abandoned = |call: usize| {
                let text = match open.map(|open| &open.states[call]) {
                    Some(CallState::Started { .. }) => {
                        format!("Stopped while it ran, so its outcome is unknown. {reason}")
                    }
                    _ => format!("Not run: it was cancelled, and had no effect. {reason}"),
                };
                (self.id.clone(), Event::CallEnded { call, content: text.into(), ms: 0, failed: true, seen: None })
            };
            (calls.into_iter().map(abandoned).collect(), ())
        });
    }
}
