//! One model call, within the budget and the limits, with its retries.

use std::time::Duration;

use depute_core::{
    event::{Event, Stop, Timing},
    id::AgentId,
    run::Status,
    state::State,
};
use depute_models::{Completion, ModelError, Request};
use depute_text::{Text, text};
use tokio::time::Instant;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::worker::{Halt, Stepped, unless_stopped};
use crate::{
    engine::tree::Tree,
    services::{
        gateway::{Priority, Progress, Terms},
        profile::Choice,
    },
    support::clock,
};

/// What a model call is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The agent's next reply. Readers get a lead's text as it comes.
    Reply,
    /// Something that the run needs before it can ask for a reply, such as a summary.
    Preparation,
    /// Choosing a lead. The run can go on without it, so it never waits for an outage to end.
    Routing,
}

pub(super) async fn call_model(
    tree: &Tree,
    agent: &AgentId,
    choice: &Choice,
    request: Request<'_>,
    purpose: Purpose,
) -> Stepped<Result<(Completion, Timing), ModelError>> {
    let under_way = tree.begin_call(agent);
    if let Some(reason) = spent_budget(tree, choice, under_way.others) {
        let stop = Event::Stopping(Stop {
            status: Status::OutOfBudget,
            reason,
        });
        let is_stopping =
            |state: &State| state.live_run(agent).is_some_and(|run| run.stop.is_some());
        tree.decide(|state| {
            (
                if is_stopping(state) {
                    Vec::new()
                } else {
                    vec![(AgentId::lead(), stop)]
                },
                (),
            )
        });
        return Err(Halt::Again);
    }
    tree.save().await?;

    let is_streamed = purpose == Purpose::Reply && agent.is_lead();
    let mut clock = Clock {
        asked: Instant::now(),
        started: None,
    };
    let mut has_waited_out = false;
    let mut observe = |progress: Progress<'_>| match progress {
        Progress::Queued => under_way.queue(),
        Progress::Started => {
            clock.started = Some(Instant::now());
            under_way.start(match is_streamed {
                true => tree.read(|state| state.position),
                false => 0,
            });
        }
        Progress::Text(text) if is_streamed => under_way.write(text),
        Progress::Text(_) => {}
        Progress::Backoff { delay, error, left } => {
            under_way.back_off();
            has_waited_out = left.is_some();
            let event = Event::Retrying {
                error: error.message.clone(),
                delay_ms: delay.as_millis() as u64,
                timing: clock.timing(),
                outage_left_ms: left.map(|left| left.as_millis() as u64),
                usage: None,
            };
            tree.record([(agent.clone(), event)]);
            clock = Clock {
                asked: Instant::now() + delay,
                started: None,
            };
        }
    };
    let endpoint = endpoint(tree, choice);
    let terms = Terms {
        priority: if agent.is_lead() {
            Priority::Lead
        } else {
            Priority::SubAgent
        },
        timeout: if purpose == Purpose::Routing {
            Duration::ZERO
        } else {
            outage_timeout(tree, endpoint)
        },
        until: tree.tenant.until_model_changes(&choice.profile),
    };
    let call = choice
        .lane
        .call(terms, &choice.model, request, &mut observe);
    let unless_unsure = async {
        tokio::select! {
            biased;
            () = tree.journals.store.until_unsure() => None,
            outcome = call => Some(outcome),
        }
    };
    let Some(outcome) = unless_stopped(tree, agent, unless_unsure).await? else {
        // Another node may take this user and their limit. Saving this entry shows whether one has.
        let error = text!("run-lost-database");
        tree.record([(agent.clone(), Event::retrying_now(error, None))]);
        unless_stopped(tree, agent, tree.journals.store.until_sure()).await?;
        return Err(Halt::Again);
    };
    // With no outcome, the user has chosen another model or key, and the step starts over with that.
    let outcome = outcome.ok_or(Halt::Again)?;
    match &outcome {
        Ok(completion) => {
            tree.given_up_on.lock().retain(|down| *down != endpoint);
            if choice.daily_allowance().is_some() {
                tree.tenant
                    .count_tokens(&clock::today(), completion.usage.tokens());
            }
        }
        Err(error) if has_waited_out && error.kind.is_temporary() => {
            tree.given_up_on.lock().push(endpoint)
        }
        Err(_) => {}
    }
    Ok(outcome.map(|completion| (completion, clock.timing())))
}

/// Stands for a model with its address and key. It is journaled, so it is too short to say anything about the key.
pub(super) fn endpoint(tree: &Tree, choice: &Choice) -> u16 {
    let model = choice.model.info();
    xxh3_64_with_seed(
        model.id.as_bytes(),
        model.key_id ^ xxh3_64(tree.row.id.as_bytes()),
    ) as u16
}

/// An endpoint that has never answered in this session is more likely wrong than down, so it is not waited for.
fn outage_timeout(tree: &Tree, endpoint: u16) -> Duration {
    let has_answered = tree.read(|state| state.endpoints.contains(&endpoint));
    let is_awaited = has_answered && !tree.given_up_on.lock().contains(&endpoint);
    Duration::from_secs(if is_awaited {
        tree.budget.outage_s.into()
    } else {
        0
    })
}

fn spent_budget(tree: &Tree, choice: &Choice, under_way: u64) -> Option<Text> {
    tree.read(|state| tree.budget.exhausted(&state.spent, under_way))
        .or_else(|| {
            let allowance = choice.daily_allowance()?;
            (tree.tenant.count_tokens(&clock::today(), 0) >= allowance)
                .then(|| text!("run-allowance-spent", limit = allowance))
        })
}

struct Clock {
    asked: Instant,
    started: Option<Instant>,
}

impl Clock {
    fn timing(&self) -> Timing {
        // A call that hears of an outage while it is queued has not started.
        let started = self.started.unwrap_or_else(Instant::now);
        let queued = started.saturating_duration_since(self.asked);
        Timing {
            queued_ms: queued.as_millis() as u64,
            model_ms: started.elapsed().as_millis() as u64,
        }
    }
}
