//! What an agent does next. This is a function of the state alone, so a live run and a recovered one are the same.

use depute_text::{Text, text};

use crate::{
    agent::Turn,
    budget::Budget,
    calls::{Batch, Phase},
    goal::{Goal, Progress},
    id::AgentId,
    message::ToolCall,
    run::{Run, Status},
    state::State,
};

/// The next thing to do in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Choose the lead's role for this run.
    Route,
    /// Run the command lines of a message that waits for the lead.
    RunCommandLines,
    /// Take in all that waited for the run.
    Open,
    /// Take in what has arrived since the last model call.
    Deliver,
    /// Shorten the history, as the user asked.
    Compact,
    /// Call the model.
    Ask,
    /// Run these calls.
    Run(Batch),
    /// Answer these calls without running them, as the run must end.
    Abandon(Vec<usize>),
    /// Wait for the sub-agents that answer the remaining calls.
    Wait,
    /// Remind the lead of the goals that it left hanging.
    Remind,
    /// Ask the lead for the answer that it left out.
    Prompt,
    /// Tell the model that it is repeating calls that fail.
    Warn,
    /// Run the brief's check.
    Check(String),
    /// Note that a check was cut short.
    LoseCheck,
    /// Merge a blocking sub-agent's stage.
    Merge,
    /// End the run.
    End(Status, Option<Text>),
}

impl State {
    /// The next step of an agent's run, or nothing once it has ended.
    pub fn next_step(
        &self,
        id: &AgentId,
        budget: &Budget,
        phase_of: impl Fn(&ToolCall) -> Phase,
    ) -> Option<Step> {
        let agent = self.agent(id);
        let run = self.live_run(id)?;
        let end = |status, why| Step::End(status, Some(why));
        let lead_may_go_on = id.is_lead() && run.steps < budget.steps;
        Some(match (&agent.turn, &run.stop) {
            // The files have landed, so a late stop cannot change how this run ended.
            (Turn::Merged(_), _) => Step::End(Status::Completed, None),
            (Turn::Checking, _) => Step::LoseCheck,
            (Turn::Calls(open), Some(_)) if open.undone().next().is_some() => {
                Step::Abandon(open.undone().collect())
            }
            (Turn::Calls(open), _) => open.next_batch(phase_of).map_or(Step::Wait, Step::Run),
            (_, Some(stop)) => end(stop.status, stop.reason.clone()),
            (Turn::Routing | Turn::Model, _) if id.is_lead() && self.compaction_asked => {
                Step::Compact
            }
            (Turn::Routing, _) if self.wakes_lead() => Step::Route,
            (Turn::Routing, _) => Step::End(Status::Completed, None),
            _ if self.command_lines_due(id).is_some() => Step::RunCommandLines,
            (Turn::Opening, _) => Step::Open,
            (Turn::Model, _) if run.steps >= budget.steps => end(
                Status::StepLimit,
                text!("run-step-limit", limit = budget.steps),
            ),
            (Turn::Model, _) if agent.repetition.is_stuck() => {
                end(Status::Stuck, text!("run-stuck"))
            }
            (Turn::Model, _) if agent.repetition.needs_warning => Step::Warn,
            (Turn::Model, _) if agent.inbox.is_empty() => Step::Ask,
            (Turn::Model, _) => Step::Deliver,
            // A sub-agent has no next run for its inbox to wait for.
            _ if !id.is_lead() && !agent.inbox.is_empty() => Step::Deliver,
            (
                Turn::Answered {
                    truncated: true, ..
                },
                _,
            ) => end(Status::Truncated, text!("run-truncated")),
            _ if lead_may_go_on && self.neglected_goals().next().is_some() => Step::Remind,
            // Models often fall silent once their last call has worked, which is no reason to fail the request.
            (Turn::Answered { empty: true, .. }, _)
                if lead_may_go_on && agent.replied_to_results() =>
            {
                Step::Prompt
            }
            (Turn::Answered { empty: true, .. }, _) => end(Status::Empty, text!("run-empty")),
            (Turn::Answered { .. }, _) => conclude(run, !agent.conflicts.is_empty()),
            (Turn::Checked, _) => Step::End(Status::Completed, None),
        })
    }

    /// The present lead's goals that have no sub-agent or an unreviewed result, and that it was not reminded of.
    pub fn neglected_goals(&self) -> impl Iterator<Item = &Goal> {
        let role = &self.lead().role;
        let hanging = |goal: &Goal| matches!(goal.progress(), None | Some(Progress::Shown(_)));
        self.goals
            .iter()
            .filter(move |goal| goal.owner == *role && !goal.reminded && hanging(goal))
    }
}

fn conclude(run: &Run, conflicted: bool) -> Step {
    match (run.check_command(), run.blocked_call()) {
        (Some(command), _) => Step::Check(command.to_owned()),
        (_, Some(_)) if conflicted => Step::End(Status::Conflict, None),
        (_, Some(_)) => Step::Merge,
        _ => Step::End(Status::Completed, None),
    }
}
