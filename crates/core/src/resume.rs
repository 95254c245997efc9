//! Carrying on the runs that a failure cut short.

use depute_text::text;

use crate::{
    event::{Assignment, Ending, Event, Fact, Origin},
    id::AgentId,
    orders::Granted,
    report,
    run::Run,
    state::State,
};

impl State {
    /// Carries on the lead's failed run and all failed background work. Cancelled work stays cancelled.
    pub fn order_resume(&self) -> Granted {
        let has_lead_failed =
            matches!(self.ending, Ending::Failed { .. }) && self.live_run(&self.lead).is_none();
        let failed: Vec<_> = (self.goals.iter())
            .filter_map(|goal| Some((goal, self.run_of(goal.work.as_ref()?))))
            .filter(|(_, run)| run.status.is_resumable() && self.ending != Ending::Cancelled)
            .collect();
        if failed.is_empty() && !has_lead_failed {
            let answer = if self.is_at_rest() {
                text!("session-nothing-interrupted")
            } else {
                text!("session-carrying-on")
            };
            return Granted {
                facts: Vec::new(),
                answer,
            };
        }
        let mut facts = vec![(AgentId::lead(), Event::Resumed)];
        facts.extend(self.queue_again(&self.lead, failed.iter().map(|(_, run)| *run)));
        let goals: Vec<_> = failed
            .iter()
            .map(|(goal, _)| goal.fields.name.as_str())
            .collect();
        facts.push(report::note(
            &self.lead,
            &report::resumed(has_lead_failed, &goals),
            has_lead_failed,
        ));
        Granted {
            facts,
            answer: text!("session-trying-again"),
        }
    }

    /// For a resumed agent whose model never read that its sub-agents failed: has those carry on, and answer anew.
    pub fn resume_sub_agents(&self, id: &AgentId) -> Option<Vec<Fact>> {
        let agent = self.agent(id);
        let failed = agent.failed_calls.as_ref().filter(|_| agent.is_resumed)?;
        let calls = failed.resumable().map(|(call, _)| call).collect();
        let runs = failed
            .resumable()
            .filter_map(|(_, child)| self.latest_run(child));
        Some(
            [(id.clone(), Event::CallsReopened { calls })]
                .into_iter()
                .chain(self.queue_again(id, runs))
                .collect(),
        )
    }

    fn queue_again<'a>(&self, parent: &AgentId, runs: impl Iterator<Item = &'a Run>) -> Vec<Fact> {
        let queue = |(run, number): (&Run, usize)| {
            let mut origin = run.origin.clone()?;
            if let Origin::Background { send_back, .. } = &mut origin {
                *send_back = false;
            }
            let assignment = Assignment {
                run_id: self.mint("run", number),
                parent: parent.clone(),
                role: run.role.clone(),
                title: run.title.clone(),
                text: report::carry_on().into(),
                origin,
                resumed: true,
            };
            Some((run.agent_id.clone(), Event::RunQueued(assignment)))
        };
        runs.zip(self.runs_ever..).filter_map(queue).collect()
    }
}
