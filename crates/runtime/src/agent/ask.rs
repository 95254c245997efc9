//! Calling the model.

use depute_core::{
    event::{Event, Stop, Timing},
    id::AgentId,
    message::Message,
    run::Status,
};
use depute_models::{Completion, Encoded, ErrorKind, ModelError, Request};
use tokio::time::Instant;

use super::{Halt, Stepped, Worker, unless_stopped};
use crate::{
    Update, clock,
    gateway::{Priority, Progress},
    tenant::Choice,
    tree::Tree,
};

/// An agent's history as it goes to the model. Each message is copied and encoded once.
#[derive(Default)]
pub(super) struct Conversation {
    /// The agent's edition and the model's account that the encoding is for.
    edition: (u32, u64),
    messages: Vec<Message>,
    encoded: Encoded,
    /// Compactions since the model last answered.
    pub compactions: u32,
}

impl Worker<'_> {
    /// The model of this agent's role, else of the nearest role above it that names one, else the user's.
    pub(super) fn choose_model(&self) -> Result<Choice, String> {
        let (shared, project) = (&self.tree.shared, self.tree.project());
        let named = self.tree.read(|state| {
            state.lineage(self.id).find_map(|agent| {
                let role = project.roles.find(&agent.role, agent.parent.is_none()).ok()?;
                shared.models.of_role(role.model.as_deref()?)
            })
        });
        self.tree.tenant.choose(shared, named)
    }

    pub(super) async fn ask(&mut self) -> Stepped {
        let choice = self.choose_model()?;
        let setup = self.settle_prefix(&choice)?;
        if self.may_use_cache(&setup) && Box::pin(self.answer_from_cache(&setup, &choice)).await? {
            return Ok(());
        }
        if self.is_crowded(&choice)? {
            return Box::pin(self.make_room(&choice, None)).await;
        }
        let Conversation { edition, messages, encoded, .. } = &mut self.conversation;
        self.tree.read(|state| {
            let agent = state.agent(self.id);
            let latest = (agent.edition, choice.model.info().key_id);
            if *edition != latest {
                (*edition, *messages, *encoded) = (latest, Vec::new(), Encoded::default());
            }
            messages.extend_from_slice(&agent.history[messages.len()..]);
        });
        let mut request = Request::new(&setup.prefix, messages, encoded);
        (request.thinking, request.cache_key) = (choice.profile.settings.thinking_mode, &self.tree.row.id);
        request.edited = edition.0 > 0;
        match call_model(self.tree, self.id, &choice, request, self.id.is_lead()).await? {
            Ok((Completion { reply, usage, truncated, .. }, timing)) => {
                self.conversation.compactions = 0;
                let allowance = choice.allowance(4);
                self.record(Event::Replied { reply: reply.into(), usage, timing, allowance, truncated, cached: false });
                Ok(())
            }
            Err(error) if error.kind == ErrorKind::Overflow => Box::pin(self.make_room(&choice, Some(error))).await,
            Err(error) => Err(Halt::Failed(error.to_string())),
        }
    }
}

/// One model call, within the budget and the limits, with its retries. With `stream`, readers get its text as it comes.
pub(super) async fn call_model(
    tree: &Tree,
    agent: &AgentId,
    choice: &Choice,
    request: Request<'_>,
    stream: bool,
) -> Stepped<Result<(Completion, Timing), ModelError>> {
    let under_way = tree.begin_call(agent);
    if let Some(reason) = spent_budget(tree, choice, under_way.others) {
        let stop = Event::Stopping(Stop { status: Status::OutOfBudget, reason });
        let is_stopping =
            |state: &depute_core::state::State| state.live_run(agent).is_some_and(|run| run.stop.is_some());
        tree.decide(|state| (if is_stopping(state) { Vec::new() } else { vec![(AgentId::lead(), stop)] }, ()));
        return Err(Halt::Again);
    }
    tree.save().await?;

    let mut clock = Clock { asked: Instant::now(), started: Instant::now() };
    let (mut offset, mut since) = (0, 0);
    let mut observe = |progress: Progress<'_>| match progress {
        Progress::Queued => under_way.stands(Some(Update::Waiting { agent: agent.clone() })),
        Progress::Started => {
            clock.started = Instant::now();
            (offset, since) = (0, if stream { tree.read(|state| state.position) } else { 0 });
            under_way.stands(Some(Update::Asking { agent: agent.clone() }));
        }
        Progress::Text(text) if stream => {
            tree.tell(Update::Text { text: text.to_owned(), offset, since });
            offset += text.len();
        }
        Progress::Text(_) => {}
        Progress::Backoff { delay, error } => {
            under_way.stands(None);
            let event = Event::Retrying {
                error: error.to_string(),
                delay_ms: delay.as_millis() as u64,
                timing: clock.timing(),
            };
            tree.record([(agent.clone(), event)]);
            clock.asked = Instant::now() + delay;
        }
    };
    let priority = if agent.is_lead() { Priority::Lead } else { Priority::SubAgent };
    let call = tree.shared.gateway.call(&choice.lane, priority, &*choice.model, request, &mut observe);
    let unless_unsure = async {
        tokio::select! {
            biased;
            () = tree.shared.store.until_unsure() => None,
            outcome = call => Some(outcome),
        }
    };
    let Some(outcome) = unless_stopped(tree, agent, unless_unsure).await? else {
        // Another node may take this user and their limit. Saving this entry shows whether one has.
        let error = "This node lost touch with the database, so it hung up on the model.".into();
        tree.record([(agent.clone(), Event::Retrying { error, delay_ms: 0, timing: clock.timing() })]);
        unless_stopped(tree, agent, tree.shared.store.until_sure()).await?;
        return Err(Halt::Again);
    };
    if let (Ok(completion), Some(_)) = (&outcome, choice.daily_allowance(&tree.shared)) {
        tree.tenant.count_tokens(&clock::today(), completion.usage.tokens());
    }
    Ok(outcome.map(|completion| (completion, clock.timing())))
}

fn spent_budget(tree: &Tree, choice: &Choice, under_way: u64) -> Option<String> {
    tree.read(|state| tree.shared.config.budget.exhausted(&state.spent, under_way)).or_else(|| {
        let allowance = choice.daily_allowance(&tree.shared)?;
        (tree.tenant.count_tokens(&clock::today(), 0) >= allowance).then(|| {
            format!(
                "Today's allowance of {allowance} tokens on the shared model is spent, so all work has stopped. Goals and \
                 unmerged changes are kept: go on tomorrow, or set a personal model."
            )
        })
    })
}

struct Clock {
    asked: Instant,
    started: Instant,
}

impl Clock {
    fn timing(&self) -> Timing {
        let queued = self.started.saturating_duration_since(self.asked);
        Timing { queued_ms: queued.as_millis() as u64, model_ms: self.started.elapsed().as_millis() as u64 }
    }
}
