//! The result cache. An answer is reused only if each call that led to it still gives the same output.

use std::sync::Arc;

use depute_core::{
    agent::{Agent, Setup},
    event::{Event, Timing},
    message::{Content, Message, Reply, Usage},
};
use depute_store::Record;
use serde::{Deserialize, Serialize};

use super::worker::{Claim, Stepped, Worker};
use crate::{
    services::{profile::Choice, secrets},
    support::clock,
    tools::{self, Output},
};

const KIND: &str = "cache";
const ENTRIES_PER_USER: u64 = 500;
const MAX_ENTRY_BYTES: usize = 128 << 10;

#[derive(Serialize, Deserialize)]
struct Cached {
    answer: String,
    evidence: Vec<Evidence>,
}

#[derive(Serialize, Deserialize)]
struct Evidence {
    tool: String,
    arguments: String,
    output: String,
}

impl Worker<'_> {
    /// Whether this is the first step of a new sub-agent in a read-only role with `cache: true`.
    pub(super) fn may_use_cache(&self, setup: &Setup) -> bool {
        let role = self.tree.read(|state| {
            let agent = state.agent(self.id);
            (agent.history.len() == 1 && agent.edition == 0 && agent.parent.is_some())
                .then(|| agent.role.clone())
        });
        role.is_some_and(|role| {
            self.tree
                .project()
                .roles
                .find(&role, false)
                .is_ok_and(|role| role.cache)
        }) && setup.prefix.tools.iter().all(|tool| {
            self.tool(&tool.name)
                .is_some_and(|tool| tool.properties().is_read_only())
        }) && self.cache_claim.is_none()
    }

    /// Returns whether there was an answer. If not, this run is the one that works it out.
    pub(super) async fn answer_from_cache(
        &mut self,
        setup: &Setup,
        choice: &Choice,
    ) -> Stepped<bool> {
        let user = &self.tree.row.user;
        let task = self
            .tree
            .read(|state| state.agent(self.id).brief().map(str::to_owned));
        let key =
            secrets::sha256(&serde_json::json!([user, setup.id, setup.model, task]).to_string());
        let turn = self
            .unless_stopped(
                self.tree
                    .toolkit
                    .cache_turns
                    .get_or_insert(key.clone(), Default::default)
                    .lock_owned(),
            )
            .await?;
        let stored = self
            .tree
            .journals
            .store
            .record(user, KIND, &key)
            .await
            .ok()
            .flatten();
        if let Some(Cached { answer, evidence }) =
            stored.and_then(|json| serde_json::from_str(&json).ok())
            && self.unless_stopped(self.still_holds(&evidence)).await?
        {
            let reply = Arc::new(Reply {
                text: answer,
                ..Reply::default()
            });
            let usage = Usage::default();
            let timing = Timing::default();
            let allowance = choice.allowance(4);
            self.record(Event::Replied {
                reply,
                usage,
                timing,
                allowance,
                truncated: false,
                cached: true,
                endpoint: None,
            });
            return Ok(true);
        }
        self.cache_claim = Some(Claim { key, _turn: turn });
        Ok(false)
    }

    async fn still_holds(&self, evidence: &[Evidence]) -> bool {
        for Evidence {
            tool,
            arguments,
            output,
        } in evidence
        {
            let Some(tool) = self.tool(tool) else {
                return false;
            };
            let now = self
                .call_tool(&*tool, arguments)
                .await
                .unwrap_or_else(Output::from);
            let Output(tools::Reply::Said { content: now, .. }) = now else {
                return false;
            };
            if digest(&now.text, &now) != *output {
                return false;
            }
        }
        true
    }

    /// Stores a completed run's answer, if it has the claim and all that the answer rests on can be checked.
    pub(super) async fn remember_answer(&mut self) {
        let Some(Claim { key, _turn }) = self.cache_claim.take() else {
            return;
        };
        let is_repeatable = |name: &str| {
            self.tool(name)
                .is_some_and(|tool| tool.properties().is_repeatable)
        };
        let cached = self
            .tree
            .read(|state| summarise(state.agent(self.id), is_repeatable));
        let Some(value) = cached.and_then(|cached| serde_json::to_string(&cached).ok()) else {
            return;
        };
        if value.len() <= MAX_ENTRY_BYTES {
            let store = &self.tree.journals.store;
            let user = &self.tree.row.user;
            // A cache that cannot be written only costs a model call later.
            let _ = store
                .put_bounded(
                    user,
                    KIND,
                    Record { key, value },
                    ENTRIES_PER_USER,
                    clock::now(),
                )
                .await;
        }
    }
}

fn summarise(agent: &Agent, is_repeatable: impl Fn(&str) -> bool) -> Option<Cached> {
    let mut messages = agent.history.iter().skip(1);
    let mut cached = Cached {
        answer: String::new(),
        evidence: Vec::new(),
    };
    while let Some(message) = messages.next() {
        // Any further instruction, such as a steer, makes this a different task.
        let Message::Assistant(reply) = message else {
            return None;
        };
        cached.answer.clone_from(&reply.text);
        for call in &reply.calls {
            let Message::Result { content, .. } = messages.next()? else {
                return None;
            };
            if !is_repeatable(&call.name) {
                return None;
            }
            let whole = agent
                .outputs
                .iter()
                .find(|(handle, _)| content.text.contains(&format!("the path {handle} for")));
            let output = digest(whole.map_or(&content.text, |(_, whole)| whole), content);
            cached.evidence.push(Evidence {
                tool: call.name.clone(),
                arguments: call.arguments.clone(),
                output,
            });
        }
    }
    (agent.edition == 0).then_some(cached)
}

fn digest(text: &str, content: &Content) -> String {
    secrets::sha256(&serde_json::json!([text, content.images]).to_string())
}
