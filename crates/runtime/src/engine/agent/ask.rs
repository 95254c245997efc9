//! Asking the model for an agent's next reply.

use depute_core::event::Event;
use depute_models::{Completion, Encoded, ErrorKind, Request};
use depute_text::Text;

use super::{
    model_call::{Purpose, call_model, endpoint},
    worker::{Conversation, Halt, Stepped, Worker},
};
use crate::services::profile::Choice;

impl Worker<'_> {
    /// The model of this agent's role, else of the nearest role above it that names one, else the user's.
    pub(super) fn choose_model(&self) -> Result<Choice, Text> {
        let project = self.tree.project();
        let named = self.tree.read(|state| {
            state.lineage(self.id).find_map(|agent| {
                let role = project
                    .roles
                    .find(&agent.role, agent.parent.is_none())
                    .ok()?;
                self.tree.tenant.models.of_role(role.model.as_deref()?)
            })
        });
        self.tree.tenant.choose(named)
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
        let Conversation {
            edition,
            messages,
            encoded,
            ..
        } = &mut self.conversation;
        self.tree.read(|state| {
            let agent = state.agent(self.id);
            let latest = (agent.edition, choice.model.info().key_id);
            if *edition != latest {
                *edition = latest;
                *messages = Vec::new();
                *encoded = Encoded::default();
            }
            messages.extend_from_slice(&agent.history[messages.len()..]);
        });
        let mut request = Request::new(&setup.prefix, messages, encoded);
        request.thinking = choice.profile.settings.thinking_mode;
        request.cache_key = &self.tree.row.id;
        request.edited = edition.0 > 0;
        match call_model(self.tree, self.id, &choice, request, Purpose::Reply).await? {
            Ok((
                Completion {
                    reply,
                    usage,
                    truncated,
                    ..
                },
                timing,
            )) => {
                self.conversation.compactions = 0;
                self.conversation.refusals = 0;
                let reply = reply.into();
                let allowance = choice.allowance(4);
                self.tree.decide(|state| {
                    let endpoint = Some(endpoint(self.tree, &choice))
                        .filter(|new| !state.endpoints.contains(new));
                    let event = Event::Replied {
                        reply,
                        usage,
                        timing,
                        allowance,
                        truncated,
                        cached: false,
                        endpoint,
                    };
                    (vec![(self.id.clone(), event)], ())
                });
                Ok(())
            }
            Err(error) if error.kind == ErrorKind::Overflow => {
                Box::pin(self.make_room(&choice, Some(error))).await
            }
            Err(error) if error.kind.is_refusal() => Box::pin(self.recover(&choice, error)).await,
            Err(error) => Err(Halt::Failed(error.message)),
        }
    }
}
