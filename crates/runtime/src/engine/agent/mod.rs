//! The one agent loop. It serves leads and sub-agents, first runs and send-backs, live work and recovery.

mod ask;
mod cache;
mod calls;
mod command_lines;
mod compact;
mod finish;
mod host;
mod instructions;
mod model_call;
mod open;
mod orders;
mod prefix;
mod refusal;
mod worker;

use std::sync::Arc;

use depute_core::{
    calls::Batch,
    event::{Event, Stop},
    id::AgentId,
    report,
    run::Status,
    state::State,
    step::Step,
};
use depute_workspace::View;

use self::worker::{Halt, Stepped, Worker, change_id};
use crate::engine::tree::{Lost, Tree};

/// Takes an agent's run to its end.
pub(crate) async fn work(tree: &Arc<Tree>, id: &AgentId) -> Result<(), Lost> {
    let record = |view: View| match change_id(tree).filter(|_| id.is_lead()) {
        Some(change) => view.workspace().recorded_view(&change),
        None => view,
    };
    let view = tree.view(id).map(record);
    let mut worker = Worker {
        tree,
        id,
        view,
        conversation: Default::default(),
        cache_claim: None,
    };
    let server_tools = &tree.toolkit.toolbox.server_tools;
    if server_tools.is_starting() {
        // The run would otherwise lack a slow MCP server's tools. If it is stopped meanwhile, its steps end it.
        let _ = worker
            .unless_stopped(Box::pin(server_tools.until_started()))
            .await;
    }
    while let Some(step) = tree.read(|state| worker.next_step(state)) {
        match worker.take(step).await {
            // The agent's next run, if one is queued already, gets a task of its own.
            Err(Halt::Ended) => break,
            Ok(()) | Err(Halt::Again) => {}
            Err(Halt::Failed(reason)) => worker.record(Event::Stopping(Stop {
                status: Status::Failed,
                reason,
            })),
            Err(Halt::Lost) => return Err(Lost),
        }
    }
    Ok(())
}

impl Worker<'_> {
    /// The rarer steps are boxed, so that a thousand sub-agents do not each hold room for them.
    async fn take(&mut self, step: Step) -> Stepped {
        match step {
            Step::Route => Box::pin(self.route()).await?,
            Step::RunCommandLines => Box::pin(self.run_command_lines()).await?,
            Step::Open => Box::pin(self.open()).await?,
            Step::Deliver => self.deliver(None),
            Step::Compact => Box::pin(self.compact_on_request()).await?,
            Step::Ask => self.ask().await?,
            Step::Run(Batch::Reads(calls)) => self.run_reads(calls).await?,
            Step::Run(Batch::Write(call)) => Box::pin(self.run_write(call)).await?,
            Step::Run(Batch::SubAgents(calls)) => Box::pin(self.start_sub_agents(calls)).await?,
            Step::Abandon(calls) => self.abandon(calls),
            Step::Wait => {
                self.tree
                    .after_runs(|state| state.agent(self.id).open_calls().is_none())
                    .await
            }
            Step::Remind => self.tree.decide(|state| (report::reminder(state), ())),
            Step::Prompt => self.deliver(Some(report::SAY_SOMETHING)),
            Step::Warn => self.deliver(Some(report::REPEATING)),
            Step::Check(command) => Box::pin(self.check(command)).await?,
            Step::LoseCheck => self.lose_check(),
            Step::Merge | Step::End(..) => Box::pin(self.finish(step)).await?,
        }
        Ok(())
    }

    fn next_step(&self, state: &State) -> Option<Step> {
        state.next_step(self.id, &self.tree.budget, |call| {
            self.phase_of(state, call)
        })
    }
}
