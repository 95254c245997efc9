//! The end of a run: its check, its merge or its diff, and its true status.

use depute_core::{
    agent::Turn,
    event::{Changes, CheckOutcome, Event},
    report,
    run::Status,
    step::Step,
};
use depute_text::text;

use super::worker::{Halt, Stepped, Worker};
use crate::{
    engine::tree::shell,
    services::{stages, tenant::worded_for},
    support::threads::blocking,
};

impl Worker<'_> {
    pub(super) async fn check(&self, command: String) -> Stepped {
        let view = self.view()?;
        // Where that fails, as for a conflict, the check runs on the stage as it is, and an accept says why.
        let stage = view.clone();
        let parent_state = blocking(move || stage.catch_up(None))
            .await
            .ok()
            .and_then(Result::ok);
        self.record(Event::CheckStarted);
        self.tree.save().await?;
        let ran = self
            .unless_stopped(shell::check(self.tree, view, &command, parent_state))
            .await?;
        let retries = self
            .tree
            .read(|state| state.live_run(self.id).map_or(0, |run| run.check_retries));
        let retry = ran.as_ref().is_ok_and(|outcome| !outcome.passed)
            && retries < self.tree.budget.check_retries;
        let (Ok(outcome) | Err(outcome)) = ran;
        let mut news = None;
        if retry {
            let stage = view.clone();
            let changes = blocking(move || stages::changes(&stage, 0))
                .await
                .unwrap_or_default();
            let failure = report::check(&command, &outcome, shell::CHECK_OUTPUT_BYTES);
            news = Some(report::note(
                self.id,
                &report::failed_check(&failure, &changes, self.id),
                false,
            ));
        }
        self.tree.record(
            [(self.id.clone(), Event::CheckEnded { outcome, retry })]
                .into_iter()
                .chain(news),
        );
        Ok(())
    }

    pub(super) fn lose_check(&self) {
        let outcome = CheckOutcome::unknown(
            "It was cut short, so its outcome is unknown. It was not run again.".into(),
        );
        self.record(Event::CheckEnded {
            outcome,
            retry: false,
        });
    }

    /// Ends the record of what the lead has changed in this run. Its work stands even if that fails.
    async fn own_changes(&self) -> Changes {
        let Some(view) = self.view.clone().filter(|view| view.has_recorded()) else {
            return Changes::default();
        };
        let finished = blocking(move || view.finish_recording()).await;
        let finished = finished
            .inspect_err(|error| tracing::error!(session = self.tree.row.id, %error, "a change cannot be undone"));
        let mut recorded = finished.unwrap_or_default().into_iter().peekable();
        while let Some((change_id, diff)) = recorded.next() {
            // A call that a stop or a crash cut short has not said that it changed files.
            if self.tree.read(|state| state.change(&change_id).is_err()) {
                self.record(Event::FilesChanged {
                    change_id: change_id.clone(),
                });
            }
            let changes = stages::to_changes(diff, 0);
            if recorded.peek().is_none() {
                return changes;
            }
            self.record(Event::ChangeListed { change_id, changes });
        }
        Changes::default()
    }

    /// Takes a `Merge` or `End` step. The run goes on if a stop or a steer has come meanwhile.
    pub(super) async fn finish(&mut self, step: Step) -> Stepped {
        let untouched =
            self.id.is_lead() || self.view.as_ref().is_none_or(|view| view.is_untouched());
        let (mut status, mut error) = match &step {
            Step::End(status, error) => (*status, error.clone()),
            _ if untouched => (Status::Completed, None),
            _ => {
                self.tree.merge_run(self.id).await??;
                return Ok(());
            }
        };
        let (merged, is_blocking) = self.tree.read(|state| {
            let merged = if let Turn::Merged(changes) = &state.agent(self.id).turn {
                Some(changes.clone())
            } else {
                None
            };
            (
                merged,
                state
                    .live_run(self.id)
                    .is_some_and(|run| run.blocked_call().is_some()),
            )
        });
        let changes = match (merged, self.view.clone()) {
            _ if self.id.is_lead() => Ok(self.own_changes().await),
            (Some(merged), _) => Ok(merged),
            (None, Some(view)) if !untouched => {
                blocking(move || {
                    stages::changes(
                        &view,
                        if is_blocking {
                            0
                        } else {
                            stages::JOURNALED_PATCH_BYTES
                        },
                    )
                })
                .await
            }
            (None, _) => Ok(Changes::default()),
        };
        let changes = changes.unwrap_or_else(|cause| {
            status = Status::Failed;
            error = Some(text!("run-changes-unreadable", cause = cause.text()));
            Changes::unreadable()
        });
        if status == Status::Completed {
            self.remember_answer().await;
        }
        // The parent's model may repeat the error to the user.
        let error = error.map(|error| worded_for(&self.tree.row.user, &error));
        self.tree.decide(|state| {
            let run = state
                .live_run(self.id)
                .filter(|_| self.next_step(state) == Some(step));
            let ended = run.map(|run| report::run_ended(state, run, status, error, changes));
            (
                ended.into_iter().collect(),
                if run.is_some() {
                    Err(Halt::Ended)
                } else {
                    Ok(())
                },
            )
        })
    }
}
