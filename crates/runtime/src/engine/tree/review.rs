//! Reviews. Work whose check passed on other files than today's is checked again before it is merged.

use std::sync::atomic::Ordering::SeqCst;

use depute_core::{
    command::{Review, Verdict},
    event::{Asker, Event},
    id::{AgentId, GoalId, RunId},
    orders::{Granted, Ruling},
    report,
    settings::Reviewer,
    state::State,
    text::{fenced, headline},
};
use depute_text::text;
use depute_workspace::View;

use super::{
    Lost, Tree, answered,
    merge::{Attempt, Expected, Purpose, not_merged},
};
use crate::{engine::tree::shell, services::stages, support::threads::blocking};

/// After this many passes, the files are taken never to hold still, as when a program keeps a log among them.
const MAX_RECHECKS: usize = 3;

/// The finished work that an accept is about.
struct Work {
    goal_id: GoalId,
    agent: AgentId,
    run_id: RunId,
    fingerprint: String,
    is_empty: bool,
    /// The check that must still hold, and the state of the parent's files that it passed on.
    check: Option<(String, Option<String>)>,
}

impl Work {
    fn find(state: &State, review: &Review, asker: &Asker) -> Ruling<Self> {
        let (goal, run) = state.reviewable(review, asker)?;
        let checked = run
            .check
            .as_ref()
            .and_then(|outcome| outcome.parent_state.clone());
        Ok(Self {
            goal_id: goal.id.clone(),
            agent: run.agent_id.clone(),
            run_id: run.run_id.clone(),
            fingerprint: run.changes.fingerprint.clone(),
            is_empty: run.changes.is_empty(),
            check: run
                .check_to_uphold()
                .map(|command| (command.to_owned(), checked)),
        })
    }

    fn still_stands(&self, state: &State) -> bool {
        let work = state
            .goal(self.goal_id.as_str())
            .ok()
            .and_then(|goal| goal.work.as_ref());
        work.is_some_and(|work| state.run_of(work).run_id == self.run_id)
    }
}

impl Tree {
    /// Whether a review may have to wait for a check.
    pub fn may_take_long(&self, review: &Review, asker: &Asker) -> bool {
        let has_check =
            |state: &State| Work::find(state, review, asker).is_ok_and(|work| work.check.is_some());
        review.verdict == Verdict::Accept && self.read(has_check)
    }

    /// How often the whole tree has been stopped in this process.
    pub fn cancels(&self) -> u64 {
        self.cancels.load(SeqCst)
    }

    /// Carries out a review by the lead or a person, and answers them. A stop beyond the first `cancels` ends its check.
    pub async fn review(&self, review: Review, asker: Asker, cancels: u64) -> Result<(), Lost> {
        if review.verdict == Verdict::Accept {
            if let Attempt::Refused(refusal) = self.accept(cancels, &review, &asker).await? {
                self.grant(&asker, |_| Err(refusal));
            }
            return Ok(());
        }
        let _turn = self.reviewing.lock().await;
        self.grant(&asker, |state| match review.verdict {
            Verdict::Drop => state.order_drop(&review, &asker),
            _ => state.order_send_back(&review, &asker, &self.budget),
        });
        Ok(())
    }

    async fn accept(&self, cancels: u64, review: &Review, asker: &Asker) -> Result<Attempt, Lost> {
        let is_cancelled = || self.cancels() != cancels;
        // Checked work takes turns, or each merge would make every check under way stale again.
        let _checking = match self.may_take_long(review, asker) {
            true => tokio::select! {
                biased;
                () = self.until(&self.stops, |_| is_cancelled()) => return Ok(Attempt::Refused(text!("goal-check-stopped"))),
                turn = self.checking.lock() => Some(turn),
            },
            false => None,
        };
        let mut rechecks = 0;
        loop {
            let turn = self.reviewing.lock().await;
            let work = match self.read(|state| Work::find(state, review, asker)) {
                Ok(work) => work,
                Err(refusal) => return Ok(Attempt::Refused(refusal)),
            };
            let is_users = self.tenant.profile().settings.review == Reviewer::User;
            if is_users && !work.is_empty && matches!(asker, Asker::Call(_)) {
                return Ok(self.recommend(work.goal_id, asker));
            }
            let goal_id = Some(work.goal_id.clone());
            let purpose = Purpose {
                agent: work.agent.clone(),
                asker: asker.clone(),
                goal_id,
                undoes: None,
            };
            // No state is the empty one, so a check that names none is stale.
            let check = work.check.as_ref().filter(|_| rechecks < MAX_RECHECKS);
            let parent_state = check.map(|(_, checked)| checked.clone().unwrap_or_default());
            let expected = Expected {
                fingerprint: Some(work.fingerprint.clone()),
                parent_state,
            };
            let command = match (self.merge_stage(&purpose, expected).await?, check) {
                (Attempt::Stale, Some((command, _))) => command,
                (attempt, _) => return Ok(attempt),
            };

            let (view, parent_state) = match self.prepare_recheck(&work, &purpose).await {
                Ok(prepared) => prepared,
                Err(attempt) => return Ok(attempt),
            };
            self.save().await?;
            // A check can take minutes, in which people must be able to drop, send back and cancel.
            drop(turn);
            let ran = tokio::select! {
                biased;
                () = self.until(&self.stops, |_| is_cancelled()) => return Ok(Attempt::Refused(text!("goal-check-stopped"))),
                () = self.until(&self.stops, |state| !work.still_stands(state)) => continue,
                ran = shell::check(self, &view, command, Some(parent_state)) => ran,
            };
            if !self.end_recheck(&work, command, ran, asker).await {
                return Ok(Attempt::Ended);
            }
            rechecks += 1;
        }
    }

    fn recommend(&self, goal_id: GoalId, asker: &Asker) -> Attempt {
        let answer = "Not merged yet: this user accepts changes themselves. Tell them that it is ready for their review.";
        let facts = vec![(AgentId::lead(), Event::Recommended { goal_id })];
        self.grant(asker, |_| {
            Ok(Granted {
                facts,
                answer: answer.into(),
            })
        });
        Attempt::Ended
    }

    /// Brings today's files into the work's stage, and journals that it is to be checked.
    async fn prepare_recheck(
        &self,
        work: &Work,
        purpose: &Purpose,
    ) -> Result<(View, String), Attempt> {
        let view = self.stage_of(&work.agent).map_err(Attempt::Refused)?;
        let stage = view.clone();
        let fingerprint = work.fingerprint.clone();
        let caught_up = blocking(move || match stage.catch_up(Some(&fingerprint))? {
            Ok(parent_state) => stages::changes(&stage, stages::JOURNALED_PATCH_BYTES)
                .map(|now| Ok((parent_state, now))),
            Err(obstacle) => Ok(Err(obstacle)),
        });
        match caught_up.await {
            Ok(Ok((parent_state, changes))) => {
                self.record([(work.agent.clone(), Event::RecheckStarted { changes })]);
                Ok((view, parent_state))
            }
            Ok(Err(obstacle)) => Err(self.refuse_merge(purpose, obstacle)),
            Err(error) => Err(not_merged(&error)),
        }
    }

    /// Journals how a check went, and says whether the accept goes on. A failure goes back to the sub-agent.
    async fn end_recheck(
        &self,
        work: &Work,
        command: &str,
        ran: shell::Checked,
        asker: &Asker,
    ) -> bool {
        let _turn = self.reviewing.lock().await;
        let budget = &self.budget;
        let could_run = ran.is_ok();
        let (Ok(outcome) | Err(outcome)) = ran;
        self.decide(|state| {
            if !work.still_stands(state) {
                return (Vec::new(), true);
            }
            let mut facts = vec![(
                work.agent.clone(),
                Event::RecheckEnded {
                    outcome: outcome.clone(),
                },
            )];
            if outcome.passed {
                return (facts, true);
            }
            let failure = report::check(command, &outcome, shell::CHECK_OUTPUT_BYTES);
            let may_retry = could_run && budget.check_retries > 0;
            let retry = may_retry
                .then(|| state.order_fix(&work.goal_id, &failure, asker, budget).ok())
                .flatten();
            let next = retry
                .as_ref()
                .map_or(text!("goal-stays-open"), |retry| retry.answer.clone());
            let refusal = text!(
                "change-stale-check",
                command = headline(command, 300),
                output = fenced("", &outcome.output),
                next
            );
            facts.extend(retry.into_iter().flat_map(|retry| retry.facts));
            (answered(facts, asker, refusal, true), false)
        })
    }
}
